"""Charts over a whole data set."""

import io
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, Protocol

import numpy as np
import plotly.graph_objects as go
import xarray as xr
from plotly.subplots import make_subplots

import viz
from ragcn.core.errors import RagcnError
from ragcn.evaluation import Evaluation
from viz import theme
from viz.drawing import colouring
from viz.drawing.captions import table_caption
from viz.interactive.plotly_charts.figures import Chart, LiveChart
from viz.interactive.plotly_charts.layout import layout

_PITCH = 17  # pixels for a labelled row
_SCALE = theme.hex_colors(theme.SEQUENTIAL)


class Opener(Protocol):
    """What a chart needs of `viz.explorer`."""

    def ask(self, **changes: Any) -> None: ...


def confusion_chart(evaluation: Evaluation, explorer: Opener | None = None) -> go.Figure:
    """Chart which classes are taken for which: true classes run down, and predicted ones across.

    Args:
        evaluation: What `ragcn.evaluate` returns.
        explorer: If one is given, a click on a cell lists that cell's clips in it.

    Returns:
        A plotly figure. With an explorer it is a `FigureWidget`.

    Examples:
        >>> import ragcn, viz
        >>> clips = ragcn.load_dataset("demo").test[:6]
        >>> chart = viz.confusion_chart(ragcn.evaluate(ragcn.load_model("demo-1s"), clips))
        >>> chart.layout.yaxis.title.text
        'true class'
    """
    if not isinstance(evaluation, Evaluation):
        raise RagcnError(f"Expected what ragcn.evaluate(model, clips) returns, not {type(evaluation).__name__}.")
    classes = evaluation.classes
    cells, axes = confusion_cells(evaluation.confusion.to_numpy(), classes)
    score = repr(evaluation).splitlines()[0].removesuffix(".")
    subtitle = score + (". Click a cell to open its clips." if explorer is not None else "")
    height = 220 + max(_PITCH * len(classes), 260)
    page = layout("Confusion matrix", subtitle, height=height, plot_bgcolor="#F6F7F8", **axes)
    if explorer is None:
        figure = Chart([cells], page)
    else:

        def open_cell(trace: Any, points: Any, state: Any) -> None:
            if points.xs:
                cell = {"label": classes[points.ys[0]], "predicted": classes[points.xs[0]]}
                explorer.ask(**cell, mistakes=False, target=None, against=None)

        figure = LiveChart([cells], page, still=partial(_confusion_png, evaluation))
        figure.data[0].on_click(open_cell)
    return theme.record(figure, model=evaluation.model, simulated=evaluation.simulated)


def confusion_cells(counts: np.ndarray, classes: Sequence[str]) -> tuple[go.Heatmap, dict[str, Any]]:
    """Draw a confusion matrix as one trace. A cell's y is its true class's position, and its x the predicted one's.

    Args:
        counts: The number of clips, as (true class, predicted class).
        classes: The class names.

    Returns:
        The trace, and the "xaxis" and "yaxis" of a layout for it.
    """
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
    return cells, {
        "xaxis": _axis(names, title="predicted class", tickangle=-45),
        "yaxis": _axis(names, title="true class", autorange="reversed"),
    }


def atlas_chart(shares: xr.DataArray) -> go.Figure:
    """Chart where each class is recognised: classes run down and joints across, with a map for each stream.

    Args:
        shares: What `ragcn.attribution.atlas` returns.

    Returns:
        A plotly figure.
    """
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
    figure.update_layout(layout("Where each class is recognised", table_caption(shares.attrs), **more))
    return theme.record(Chart(figure.update_layout(margin_t=100)), **theme.recorded(shares))


def _confusion_png(evaluation: Evaluation) -> bytes:
    png = io.BytesIO()
    viz.confusion_matrix(evaluation.confusion, columns=2).savefig(png, format="png")
    return png.getvalue()


def _axis(names: Iterable[str], **more: Any) -> dict[str, Any]:
    # Cells are numbered and the ticks named, since plotly would read class names such as "1" or "2020" as values.
    ticks = dict(enumerate(names))
    return {"tickvals": list(ticks), "ticktext": list(ticks.values()), "showgrid": False, "zeroline": False, **more}


def _bar(title: str) -> dict[str, Any]:
    return {"title": {"text": title, "side": "right"}, "thickness": 12, "outlinewidth": 0, "tickformat": ".0%"}
