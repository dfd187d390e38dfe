"""Attribution methods beside one another: their maps, their agreement and their faithfulness."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.ticker import PercentFormatter

from ragcn.attribution.explanation import Explanation
from ragcn.core.errors import RagcnError
from viz import theme
from viz.drawing.cells import name_cells, widest
from viz.drawing.facts import method_of
from viz.drawing.keyframes import Frames
from viz.drawing.page_layout import LINE, MARGIN, PageLayout, even_lines
from viz.drawing.panels import listed
from viz.drawing.picture import Picture
from viz.drawing.scene import ViewLike
from viz.plots.evidence import CONTROL, Evidence, caption, method_labels, summary_of
from viz.plots.grid import picture_grid

_AGREEMENTS = {"rank_correlation": "Rank correlation of cells", "top_k_overlap": "Overlap of the top fifth of joints"}
_CURVES = {
    "deletion": (0, "top joints deleted (lower is better)"),
    "insertion": (1, "top joints restored (higher is better)"),
}
_CURVES_ACROSS = {1: 3, 2: 5}


def method_rows(
    explanations: Sequence[Explanation],
    *,
    frames: Frames = None,
    columns: int = 2,
    view: ViewLike = None,
    labels: Sequence[str] | None = None,
    shared_scale: bool = False,
) -> theme.PrintFigure:
    """Compare what several methods make of one clip: a row of signed scores for each, with its top joint.

    Args:
        explanations: An explanation for each method.
        frames: How many key frames to pick, each of which stands for its stretch of time. Or a list of frames,
            counted from 0, each of which shows only its own scores.
        columns: The figure's width: 1 or 2 columns of a page.
        view: "front", "side", "top" or (azimuth, elevation) in degrees. By default, a three-quarter view.
        labels: A name for each row. By default, its method's.
        shared_scale: Whether all rows use one colour scale. Their scores must then be in one unit.

    Returns:
        The figure.

    Examples:
        >>> import ragcn, viz
        >>> model, clip = ragcn.load_model("demo-1s"), ragcn.load_dataset("demo").test.first("throw")
        >>> found = [ragcn.explain(model, clip, method) for method in ("cam", "deeplift")]
        >>> viz.theme.recorded(viz.method_rows(found, shared_scale=True))["method"]
        'cam, deeplift'
    """
    found = listed(explanations)
    if labels is None and len({method_of(each) for each in found}) == len(found):
        labels = [method_of(each) for each in found]
    picture = Picture.of(found, mode="heat", labels=labels, shared_scale=shared_scale)
    if frames is None and columns == 2 and len(found) > 6 and found[0].clip.bodies == 1:
        frames = 8  # many rows make small skeletons, with room for more
    notes = ["the control" if panel.explanation.method == "random" else panel.top for panel in picture.panels]
    title = f"{picture.title}, method by method"
    return picture_grid(picture, frames=frames, columns=columns, view=view, title=title, notes=notes)


@theme.style()
def agreement_matrix(agreement: Evidence, *, columns: int = 2) -> theme.PrintFigure:
    """Show how far every two methods, or every two streams, agree on what matters.

    Args:
        agreement: What `ragcn.attribution.compare` returns, or its `agreement` or `stream_agreement`.
        columns: The figure's width: 1 or 2 columns of a page.

    Returns:
        The figure.
    """
    table = summary_of(agreement, "agreement", ("first", "second", "metric"))
    names = list(dict.fromkeys([*table["first"], *table["second"]]))
    labels, count = method_labels(names), len(names) - 1
    subject = "streams" if names[0] == "stream 1" else "methods"
    margin = np.nan_to_num((table["high"] - table["low"]) / 2).max()
    facts = caption(table, intervals=False) + (f"; 95% intervals are ±{margin:.2f} or less" if margin else "")
    sheet = PageLayout(columns, f"How far the {subject} agree", facts)
    left, gap = MARGIN + widest(labels) + 0.08, 0.12
    room = (sheet.width - left - MARGIN + gap) / columns - gap
    cell = min(room / count, 0.7)
    upright = cell < widest(labels[:-1])
    below = 0.1 + (widest(labels[:-1]) if upright else LINE)
    lines = len(_AGREEMENTS) // columns
    height = sheet.fitted(count * np.clip(0.8 * cell, 0.125, 0.24), lines, lines * (LINE + 0.03 + below) + 0.5)
    for index, (metric, title) in enumerate(_AGREEMENTS.items()):
        x = left + index % columns * (room + gap)
        sheet.text(x if columns == 2 else MARGIN, sheet.y, title, theme.FONT_SIZE, weight="bold")
        axes = sheet.axes(x, sheet.y - LINE - 0.03, cell * count, height)
        means = table[table["metric"] == metric].pivot(index="second", columns="first", values="mean")
        _triangle(axes, means.reindex(index=names[1:], columns=names[:-1]).to_numpy(), annotate=cell > 0.255)
        name_cells(axes.xaxis, labels[:-1], cell * count)
        name_cells(axes.yaxis, labels[1:] if x == left else [], height)
        axes.tick_params(axis="x", labelrotation=90 * upright)
        if index % columns == columns - 1:
            sheet.y -= LINE + 0.03 + height + below
    sheet.legend([], ("mean over clips", theme.DIVERGING, Normalize(-1, 1)))
    return theme.record(sheet.finish(), **theme.recorded(table))


def _triangle(axes: Axes, values: np.ndarray, annotate: bool) -> None:
    edges = np.arange(len(values) + 1) - 0.5
    axes.pcolormesh(edges, edges, values, cmap=theme.DIVERGING, vmin=-1, vmax=1, edgecolors="white", linewidth=0.6)
    axes.invert_yaxis()
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    for row, column in np.argwhere(np.isfinite(values) & annotate).tolist():
        value = round(values[row, column], 2) + 0.0  # no negative zero
        text = f"{value:.2f}".replace("0.", ".").replace("-", "−")
        look: dict[str, Any] = {"color": "white" if abs(value) > 0.7 else theme.INK, "fontsize": theme.SMALL_FONT_SIZE}
        axes.text(column, row, text, ha="center", va="center_baseline", **look)


@theme.style()
def faithfulness_curves(curves: Evidence, *, columns: int = 2) -> theme.PrintFigure:
    """Show whether the model needs the joints that each method ranks highest, beside a random ranking.

    Args:
        curves: What `ragcn.attribution.compare` returns, or its `curves`.
        columns: The figure's width: 1 or 2 columns of a page.

    Returns:
        The figure, with a panel for each method.
    """
    table = summary_of(curves, "curves", ("method", "curve", "share"))
    methods = [method for method in table["method"].unique() if method != "random"]
    if not methods:
        raise RagcnError("These curves are all of the random control. Compare at least one other method.")
    sheet = PageLayout(columns, "Does the model need the joints that each method ranks highest?", caption(table))
    left, top = 0.52, sheet.y
    across = _CURVES_ACROSS[columns]
    height = min(1.6, sheet.width / min(across, len(methods)) - 0.25)
    panels = sheet.panels(method_labels(methods, 3), across, height, left=left, gap=0.2, below=0.24, keep=0.9)
    _, on_a_line = even_lines(len(methods), across)
    for index, (method, axes) in enumerate(zip(methods, panels, strict=True)):
        for curve, (number, _) in _CURVES.items():
            own = table[table["curve"] == curve]
            _curve(axes, own[own["method"] == "random"], CONTROL)
            _curve(axes, own[own["method"] == method], _look(number))
        axes.set(xlim=(-0.03, 1.03), ylim=(0, 1), xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
        axes.xaxis.set_major_formatter(PercentFormatter(1, symbol=""))
        axes.tick_params(labelleft=index % on_a_line == 0)
        axes.grid(axis="y")
    sheet.text(MARGIN, (top + sheet.y) / 2, "target’s probability", theme.FONT_SIZE, rotation=90, va="center")
    sheet.text((left + sheet.width) / 2, sheet.y, "joints deleted or restored (%)", theme.FONT_SIZE, ha="center")
    sheet.y -= LINE
    lines = [(label, _look(number)) for number, label in _CURVES.values()]
    sheet.legend([*lines, ("the same in random order", CONTROL)])
    return theme.record(sheet.finish(), **theme.recorded(table))


def _look(number: int) -> dict[str, Any]:
    return {"color": theme.mark(number).color, "marker": theme.mark(number).marker, "markersize": 2.8}


def _curve(axes: Axes, points: pd.DataFrame, look: dict[str, Any]) -> None:
    axes.fill_between(points["share"], points["low"], points["high"], color=look["color"], alpha=0.15, linewidth=0)
    axes.plot(points["share"], points["mean"], clip_on=False, **look)
