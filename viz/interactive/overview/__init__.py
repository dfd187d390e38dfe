"""Linked charts of a study, which feed an explorer."""

from viz.interactive.overview.app import Overview, overview

__all__ = ["Overview", "overview"]
