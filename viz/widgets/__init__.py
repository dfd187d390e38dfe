"""Notebook widgets wired to `ragcn`."""

from viz.widgets.app import Explorer, explorer

__all__ = ["Explorer", "explorer"]
