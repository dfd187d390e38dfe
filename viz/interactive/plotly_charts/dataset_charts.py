"""Charts over a whole data set."""

from collections.abc import Iterable
from typing import Any, Protocol

import numpy as np
import plotly.graph_objects as go
import xarray as xr
from plotly.subplots import make_subplots

from ragcn.core.errors import RagcnError
from ragcn.evaluation import Evaluation
from viz import theme
from viz.drawing import colouring
from viz.interactive.plotly_charts.layout import layout

_PITCH = 17  # pixels for a labelled row
_SCALE = theme.hex_colors(theme.SEQUENTIAL)


class Opener(Protocol):
    """What a chart needs of `viz.explorer`."""

    def ask(self, **changes: Any) -> None: ...


def confusion_chart(evaluation: Evaluation, explorer: Opener | None = None) -> go.Figure:
    """True classes down and predicted across. A click on a cell lists its clips in `explorer`, if one is given."""
    if not isinstance(evaluation, Evaluation):
        raise RagcnError(f"Expected what ragcn.evaluate(model, clips) returns, not {type(evaluation).__name__}.")
    counts, classes = evaluation.confusion.to_numpy(), evaluation.classes
    names = [theme.literal_plotly(name) for name in classes]
    hover = np.full(counts.shape, "", dtype=object)
    for true, predicted in np.argwhere(counts):
        hover[true, predicted] = f"{names[true]} taken for {names[predicted]}<br>{counts[true, predicted]} clip(s)"
    shares = counts / counts.sum(axis=1, keepdims=True).clip(min=1)
    cells = go.Heatmap(
        z=np.where(counts > 0, shares, np.array(None)).tolist(),  # a widget's JSON has no NaN
        text=np.where(counts > 0, counts.astype(str), "").tolist(),
        texttemplate="%{text}",
        hovertext=hover.tolist(),
        hovertemplate="%{hovertext}<extra></extra>",
        hoverongaps=False,
        colorscale=_SCALE[3:],  # a lone mistake must stand out from an empty cell
        zmin=0,
        zmax=1,
        colorbar=_bar("share of the true class"),
        xgap=1,
        ygap=1,
    )
    subtitle = repr(evaluation) + (". Click a cell to open its clips." if explorer is not None else "")
    axes = {
        "xaxis": _axis(names, title="predicted class", tickangle=-45),
        "yaxis": _axis(names, title="true class", autorange="reversed"),
    }
    height = 220 + max(_PITCH * len(names), 260)
    kind = go.Figure if explorer is None else go.FigureWidget
    figure = kind([cells], layout("Confusion matrix", subtitle, height=height, plot_bgcolor="#F6F7F8", **axes))
    if explorer is not None:

        def open_cell(trace: Any, points: Any, state: Any) -> None:
            if points.xs:
                cell = {"label": classes[points.ys[0]], "predicted": classes[points.xs[0]]}
                explorer.ask(**cell, mistakes=False, target=None, against=None)

        figure.data[0].on_click(open_cell)
    return theme.record(figure, model=evaluation.model, simulated=evaluation.simulated)


def atlas_chart(shares: xr.DataArray) -> go.Figure:
    """What `ragcn.attribution.atlas` returns: classes down and joints across, a map for each stream."""
    shares = colouring.by_part(shares)
    classes, joints = ([theme.literal_plotly(name) for name in shares[axis].values] for axis in ("class", "joint"))
    streams = [f"Stream {stream}" for stream in shares["stream"].values]
    figure = make_subplots(1, len(streams), shared_yaxes=True, subplot_titles=streams, horizontal_spacing=0.015)
    hover = [[f"{name}<br>{joint}" for joint in joints] for name in classes]
    for column, values in enumerate(shares.to_numpy(), start=1):
        template = "%{hovertext}: %{z:.1%}<extra></extra>"
        cells = go.Heatmap(z=values, hovertext=hover, hovertemplate=template, coloraxis="coloraxis")
        figure.add_trace(cells, 1, column)
    figure.update_xaxes(_axis(joints, tickangle=-90))
    if "part" in shares.coords:
        parts, starts, sizes = np.unique(shares["part"].values, return_index=True, return_counts=True)
        figure.update_xaxes(
            tickvals=starts + sizes / 2 - 0.5, ticktext=list(map(theme.literal_plotly, parts)), tickangle=-45
        )
        for start in starts[starts > 0] if len(parts) < len(joints) else ():
            figure.add_vline(start - 0.5, line={"color": "white", "width": 2})
    figure.update_yaxes(_axis(classes, autorange="reversed")).update_annotations(font_size=13)
    colours = {"colorscale": _SCALE, "cmin": 0, "colorbar": _bar(str(shares.name or "share"))}
    more = {"coloraxis": colours, "height": 200 + _PITCH * max(len(classes), 8)}
    figure.update_layout(layout("Where each class is recognised", colouring.table_caption(shares.attrs), **more))
    return theme.record(figure.update_layout(margin_t=100), **theme.recorded(shares))


def _axis(names: Iterable[str], **more: Any) -> dict[str, Any]:
    # Cells are numbered and the ticks named, since plotly would read class names such as "1" or "2020" as values.
    ticks = dict(enumerate(names))
    return {"tickvals": list(ticks), "ticktext": list(ticks.values()), "showgrid": False, "zeroline": False, **more}


def _bar(title: str) -> dict[str, Any]:
    return {"title": {"text": title, "side": "right"}, "thickness": 12, "outlinewidth": 0, "tickformat": ".0%"}
