"""Interactive plotly charts."""

from viz.charts.animation import animate
from viz.charts.overview import atlas_chart, confusion_chart

__all__ = ["animate", "atlas_chart", "confusion_chart"]
