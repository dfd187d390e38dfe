"""Attribution methods beside one another: their maps, their agreement and their faithfulness."""

import math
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
from viz.drawing.captions import method_name
from viz.drawing.keyframes import Frames
from viz.drawing.page_layout import LINE, MARGIN, PageLayout, text_width
from viz.drawing.panels import listed
from viz.drawing.picture import Picture
from viz.drawing.scene import ViewLike
from viz.plots.evidence import CONTROL, Evidence, caption, method_labels, summary_of
from viz.plots.grid import picture_grid

_AGREEMENTS = {"rank_correlation": "Rank correlation of cells", "top_k_overlap": "Overlap of the top fifth of joints"}
_CURVES = {"deletion": (0, "top joints deleted (lower is better)"), "insertion": (1, "top joints restored (higher)")}
_CURVES_ACROSS = 5


def method_rows(
    explanations: Sequence[Explanation],
    *,
    frames: Frames = None,
    columns: int = 2,
    view: ViewLike = None,
    labels: Sequence[str] | None = None,
    shared_scale: bool = False,
) -> theme.PrintFigure:
    """A row for each explanation of one clip, over the same frames, each on its own colour scale."""
    found = listed(explanations)
    if labels is None and len({each.method for each in found}) == len(found):
        labels = [method_name(each.method) for each in found]
    picture = Picture.of(found, mode="heat", labels=labels, shared_scale=shared_scale)
    if frames is None and columns == 2 and len(found) > 6 and found[0].clip.bodies == 1:
        frames = min(8, found[0].clip.frames)  # many rows make small skeletons, with room for more
    title, notes = f"{picture.title}, method by method", [_note(each) for each in found]
    return picture_grid(picture, frames=frames, columns=columns, view=view, title=title, notes=notes)


def _note(explanation: Explanation) -> str:
    by = "part" if explanation.method == "shapley" else "joint"
    return "the control" if explanation.method == "random" else f"top {by}: {explanation.ranking(by).index[0]}"


@theme.style()
def agreement_matrix(agreement: Evidence) -> theme.PrintFigure:
    """The mean agreement of every two methods. Takes a comparison, or its `agreement` or `stream_agreement`."""
    table = summary_of(agreement, "agreement", ("first", "second", "metric"))
    names = list(dict.fromkeys([*table["first"], *table["second"]]))
    labels, count = method_labels(names), len(names) - 1
    subject = "streams" if names[0] == "stream 1" else "methods"
    margin = np.nan_to_num((table["high"] - table["low"]) / 2).max()
    facts = caption(table, intervals=False) + (f"; 95% intervals are ±{margin:.2f} or less" if margin else "")
    sheet = PageLayout(2, f"How far the {subject} agree", facts)
    widest = max(map(text_width, labels))
    left, gap = MARGIN + widest + 0.08, 0.12
    room = (sheet.width - left - MARGIN - gap) / 2
    cell = min(room / count, 0.7)
    height = count * min(cell, 0.3) * 0.8
    slanted = cell < max(map(text_width, labels[:-1]))
    for index, (metric, title) in enumerate(_AGREEMENTS.items()):
        x = left + index * (room + gap)
        sheet.text(x, sheet.y, title, theme.FONT_SIZE, weight="bold")
        axes = sheet.axes(x, sheet.y - LINE - 0.03, cell * count, height)
        means = table[table["metric"] == metric].pivot(index="second", columns="first", values="mean")
        _triangle(axes, means.reindex(index=names[1:], columns=names[:-1]).to_numpy(), annotate=cell > 0.26)
        slant: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if slanted else {}
        axes.set_xticks(np.arange(count) + 0.5, map(theme.literal, labels[:-1]), **slant)
        axes.set_yticks(np.arange(count) + 0.5, map(theme.literal, [""] * count if index else labels[1:]))
    sheet.y -= LINE + height + 0.2 + slanted * 0.62 * widest
    sheet.legend([], ("mean over clips", theme.DIVERGING, Normalize(-1, 1)))
    return theme.record(sheet.finish(), **theme.recorded(table))


def _triangle(axes: Axes, values: np.ndarray, annotate: bool) -> None:
    axes.pcolormesh(values, cmap=theme.DIVERGING, vmin=-1, vmax=1, edgecolors="white", linewidth=0.6)
    axes.invert_yaxis()
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    for row, column in np.argwhere(np.isfinite(values) & annotate):
        value = round(values[row, column], 2) + 0.0  # no negative zero
        text = f"{value:.2f}".replace("0.", ".").replace("-", "−")
        look: dict[str, Any] = {"color": "white" if abs(value) > 0.7 else theme.INK, "fontsize": theme.SMALL_FONT_SIZE}
        axes.text(column + 0.5, row + 0.5, text, ha="center", va="center_baseline", **look)


@theme.style()
def faithfulness_curves(curves: Evidence) -> theme.PrintFigure:
    """Deletion and insertion for each method, over the random control's. Takes a comparison, or its `curves`."""
    table = summary_of(curves, "curves", ("method", "curve", "share"))
    methods = [method for method in table["method"].unique() if method != "random"]
    if not methods:
        raise RagcnError("These curves are all of the random control. Compare at least one other method.")
    sheet = PageLayout(2, "Does the model need the joints that each method ranks highest?", caption(table))
    across = math.ceil(len(methods) / math.ceil(len(methods) / _CURVES_ACROSS))
    left, gap, top = 0.52, 0.2, sheet.y
    width = (sheet.width - left - 0.18 + gap) / across - gap
    height = min(width, 1.6)
    for index, (method, label) in enumerate(zip(methods, method_labels(methods, width + gap), strict=True)):
        x = left + index % across * (width + gap)
        sheet.text(x + width / 2, sheet.y, label, weight="bold", ha="center")
        axes = sheet.axes(x, sheet.y - LINE, width, height)
        for curve, (number, _) in _CURVES.items():
            own = table[table["curve"] == curve]
            _curve(axes, own[own["method"] == "random"], CONTROL)
            _curve(axes, own[own["method"] == method], _look(number))
        axes.set(xlim=(-0.03, 1.03), ylim=(0, 1), xticks=[0, 0.5, 1], yticks=[0, 0.25, 0.5, 0.75, 1])
        axes.xaxis.set_major_formatter(PercentFormatter(1, symbol=""))
        axes.tick_params(labelleft=index % across == 0)
        axes.grid(axis="y")
        if index % across == across - 1 or index == len(methods) - 1:
            sheet.y -= LINE + height + 0.24
    sheet.text(MARGIN, (top + sheet.y) / 2, "probability of the target", theme.FONT_SIZE, rotation=90, va="center")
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
