"""Plotly charts, the canvas player and the notebook widgets."""
