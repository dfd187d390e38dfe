"""The notebook widget that plays clips and questions a model about them."""

from viz.interactive.explorer.app import Explorer
from viz.interactive.explorer.opening import explorer
from viz.interactive.explorer.python_code import unnamed

__all__ = ["Explorer", "explorer", "unnamed"]
