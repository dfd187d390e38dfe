"""The canvas player: the same JavaScript in a notebook widget and in a page of its own."""

from viz.interactive.player.page import write_page

__all__ = ["write_page"]
