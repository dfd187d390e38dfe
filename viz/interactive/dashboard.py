"""What a notebook keeps of a widget when there is no kernel: a still picture, and words that say what to do."""

import base64
from collections.abc import Callable, Sequence
from typing import Any

import ipywidgets as widgets
from IPython.display import display

from viz.interactive.assets import stylesheet

_WORDS = "This is a still picture. Run the cell again to make it interactive."
_STILL = """<style>{style}
body:has(.ragcn-live-{key} .ragcn-started) .ragcn-still-{key} {{ display: none; }}</style>
<div class="ragcn-still ragcn-still-{key}"><p><em>{words}</em></p>
<img alt="A still picture of the interactive view" width="860" src="data:image/png;base64,{png}"></div>"""


class Dashboard(widgets.VBox):
    """Controls round a player or a live chart. Keys stay inside it, and it says so when its kernel has gone.

    Args:
        children: The widgets, from top to bottom.
    """

    def __init__(self, children: Sequence[Any] = ()) -> None:
        super().__init__(children)
        self.add_class("ragcn-dashboard")

    def still(self) -> bytes:
        """Draw the picture that stands in after a reload, on GitHub and in an exported notebook.

        Returns:
            A PNG file's contents.
        """
        raise NotImplementedError

    def _ipython_display_(self) -> None:
        display_with_still(self, self.still)


def display_with_still(widget: Any, still: Callable[[], bytes]) -> None:
    """Show a widget, and then a picture that is hidden for as long as the widget is on the page.

    The picture is an output of its own, since JupyterLab never falls back to one that shares the widget's.

    Args:
        widget: A dashboard or a live chart.
        still: Returns the picture as a PNG. It is called once the widget is on its way.
    """
    widget.add_class("ragcn-live").add_class(f"ragcn-live-{widget.model_id}")
    display({"text/plain": f"<{type(widget).__name__}>"} | widget._repr_mimebundle_(), raw=True)
    png = base64.b64encode(still()).decode()
    page = _STILL.format(style=stylesheet("still"), key=widget.model_id, words=_WORDS, png=png)
    display({"text/html": page, "image/png": png, "text/plain": _WORDS}, raw=True)
