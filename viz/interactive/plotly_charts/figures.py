"""Plotly's two kinds of figure, made to follow the notebook's theme and to be relied on."""

from collections.abc import Callable
from typing import Any

import plotly.graph_objects as go
import traitlets
from IPython.display import display

from viz.interactive.assets import stylesheet
from viz.interactive.dashboard import display_with_still
from viz.interactive.hosted import Hosted


class Chart(go.Figure):
    """A `go.Figure` that turns dark with the notebook. Its layout must come from `layout`."""

    def _ipython_display_(self) -> None:
        display({"text/html": f"<style>{stylesheet('charts')}</style>"}, raw=True)
        super()._ipython_display_()


class LiveChart(Hosted, go.FigureWidget):
    """A `go.FigureWidget` that turns dark with the notebook, and misses no change however slow the browser is.

    Args:
        data: The traces, or a whole figure.
        layout: What `layout` returns.
        still: Returns the PNG that stands in for the chart when there is no kernel. A chart inside a dashboard needs
            none.
    """

    _drawn = False

    def __init__(self, data: Any = None, layout: Any = None, *, still: Callable[[], bytes] | None = None) -> None:
        super().__init__(data, layout)
        self._still = still
        self._host()

    def get_state(self, key: Any = None, drop_defaults: bool = False) -> dict[str, Any]:
        """Report the figure as it is now, where plotly would report it as it was made.

        Args:
            key: The traits to report, or None for all.
            drop_defaults: Whether to leave out those that have their default value.

        Returns:
            What the browser is sent.
        """
        state: dict[str, Any] = super().get_state(key, drop_defaults)
        for name, attribute in {"_widget_data": "_data", "_widget_layout": "_layout"}.items():
            if name in state and attribute in vars(self):
                state[name] = self.trait_metadata(name, "to_json")(vars(self)[attribute], self)
        return state

    @traitlets.observe("_last_layout_edit_id")
    def _send_whole_until_drawn(self, _: object) -> None:
        # Plotly sends each edit as a difference, which only a chart that is already drawn can apply.
        if not self._drawn:
            self.send_state(["_widget_data", "_widget_layout"])

    @traitlets.observe("_js2py_traceDeltas")
    def _note_drawn(self, _: object) -> None:
        self._drawn = True

    def _ipython_display_(self) -> None:
        if self._still is None:
            display(self._repr_mimebundle_(), raw=True)
        else:
            display_with_still(self, self._still)
