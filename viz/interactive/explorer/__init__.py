"""Notebook widgets wired to `ragcn`."""

from viz.interactive.explorer.app import Explorer, explorer

__all__ = ["Explorer", "explorer"]
