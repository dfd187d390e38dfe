"""Every measure of every attribution method, on one page."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from ragcn.core.errors import RagcnError
from viz import theme
from viz.drawing.cells import widest
from viz.drawing.lettering import wrap
from viz.drawing.page_layout import LINE, MARGIN, PageLayout, even_lines
from viz.plots.evidence import CONTROL, Evidence, caption, method_labels, summary_of


class _Panel(NamedTuple):
    title: str
    better: str
    log: bool = False


_PANELS = {
    "deletion_auc": _Panel("Deletion area", "lower"),
    "insertion_auc": _Panel("Insertion area", "higher"),
    "pgi": _Panel("PGI", "higher"),
    "pgu": _Panel("PGU", "lower"),
    "infidelity": _Panel("Infidelity", "lower"),
    "cpu_seconds": _Panel("CPU seconds a clip", "lower", log=True),
    "jitter_correlation": _Panel("Jitter: correlation", "higher"),
    "ris": _Panel("Jitter: RIS", "lower", log=True),
    "ros": _Panel("Jitter: ROS", "lower", log=True),
    "randomised_correlation": _Panel("Sanity: signed map", "nearer 0"),
    "randomised_magnitude_correlation": _Panel("Sanity: magnitudes", "nearer 0"),
    "share_on_cue": _Panel("On the cue (simulated)", "higher"),
}
_NOTES = {
    "pgi": "PGI and PGU are the change in probability when the top fifth of joints go, and when all others do.",
    "ris": "RIS and ROS are the map's relative change over that of the input, and of the logits.",
    "randomised_correlation": "Sanity is the rank correlation with the map once the model's weights are shuffled.",
}
_ARROWS = {"lower": "↓", "higher": "↑", "nearer 0": "→0"}
_ACROSS = {1: 1, 2: 4}
_ROUND_A_PANEL = 2 * LINE + 0.28  # its title and its ticks
_PITCH = 0.125
_NUMBERS = 0.33  # the width of the column of means beside each panel
_DOT: dict[str, Any] = {"color": theme.PALETTE[1], "marker": "o", "markersize": 3}
_BEST: dict[str, Any] = {"color": theme.PALETTE[1], "weight": "bold"}

_Measures = Mapping[_Panel, pd.DataFrame]  # each has a row a method


@theme.style()
def scorecard(scores: Evidence, localisation: Evidence | None = None, *, columns: int = 2) -> theme.PrintFigure:
    """Show every measure of every attribution method, beside the random control.

    Each measure gets a panel of means with their intervals. Where those panels would not fit the page, as with many
    methods in one column, the figure is a table of the means.

    Args:
        scores: What `ragcn.attribution.compare` returns, or its `scores`.
        localisation: A comparison on simulated clips, which adds how much of each map lies on the known cue.
        columns: The figure's width: 1 or 2 columns of a page.

    Returns:
        The figure.
    """
    own = table = summary_of(scores, "scores", ("method", "metric"))
    facts = caption(own)
    if localisation is not None:
        simulated = summary_of(localisation, "scores", ("method", "metric"))
        table = pd.concat([own[own["metric"] != "share_on_cue"], simulated[simulated["metric"] == "share_on_cue"]])
        facts += f". On the cue: {caption(simulated).rpartition(' · ')[0]}."
    methods = list(own["method"].unique())
    measures = {
        panel: table[table["metric"] == metric].set_index("method").reindex(methods)
        for metric, panel in _PANELS.items()
        if table.loc[table["metric"] == metric, "clips"].any()
    }
    notes = " ".join(note for metric, note in _NOTES.items() if _PANELS[metric] in measures)
    sheet = PageLayout(columns, "Which attribution method to trust", facts)
    labels = method_labels(methods)
    words = 0.6 + LINE * (wrap(notes, sheet.width - 2 * MARGIN, lines=12).count("\n") + 1)
    lines, _ = even_lines(len(measures), _ACROSS[columns])
    if lines * (_PITCH * len(methods) + _ROUND_A_PANEL) + words <= sheet.room_left:
        _panels(sheet, measures, labels)
    else:
        _table(sheet, measures, labels, words)
    sheet.footnote(notes)
    return theme.record(sheet.finish(), **theme.recorded(own))


def _panels(sheet: PageLayout, measures: _Measures, labels: Sequence[str]) -> None:
    left, gap, height = MARGIN + widest(labels) + 0.08, 0.2, _PITCH * len(labels)
    _, across = even_lines(len(measures), _ACROSS[sheet.columns])
    width = (sheet.width - left - MARGIN - 0.06 + gap) / across - gap
    for index, (panel, rows) in enumerate(measures.items()):
        x = left + index % across * (width + gap)
        sheet.text(x, sheet.y, panel.title, weight="bold")
        reading = f"{panel.better} is better · n = {rows['clips'].max():.0f}"
        sheet.text(x, sheet.y - LINE + 0.015, reading, color=theme.MUTED)
        top = sheet.y - 2 * LINE
        _dots(sheet.axes(x, top, width - _NUMBERS, height), rows, panel, [] if index % across else labels)
        for row, mean in enumerate(rows["mean"]):
            sheet.text(x + width - 0.02, top - (row + 0.5) * _PITCH, _number(mean), ha="right", va="center_baseline")
        if index % across == across - 1 or index == len(measures) - 1:
            sheet.y -= height + _ROUND_A_PANEL
    sheet.y += 0.1
    sheet.legend([("mean and its interval", _DOT), ("the random control", CONTROL)])


def _table(sheet: PageLayout, measures: _Measures, labels: Sequence[str], words: float) -> None:
    labels = [*labels, "widest interval, ±", "clips"]
    left = MARGIN + widest(labels) + 0.04
    lines, across = even_lines(len(measures), int((sheet.width - MARGIN - left) / _NUMBERS))
    width = (sheet.width - MARGIN - left) / across
    heads = {panel: wrap(panel.title, 0.7, lines=2) for panel in measures}
    above = widest(heads.values()) + LINE + 0.06
    if lines * (above + _PITCH * len(labels) + 0.1) + words > sheet.room_left:
        raise RagcnError(f"{len(labels) - 2} methods do not fit on a page. Split them between figures.")
    for start in range(0, len(measures), across):
        sheet.y -= above
        middles = sheet.y - _PITCH * (np.arange(len(labels)) + 0.5)
        for y in (sheet.y, middles[-2] + _PITCH / 2):
            sheet.canvas.plot([MARGIN, sheet.width - MARGIN], [y, y], color=theme.GREY, linewidth=0.6)
        for label, y in zip(labels, middles, strict=True):
            sheet.text(MARGIN, y, label, va="center_baseline")
        for place, (panel, rows) in enumerate(list(measures.items())[start : start + across], start=1):
            right = left + place * width
            middle = right - 0.11
            sheet.text(middle, sheet.y + LINE + 0.02, heads[panel], rotation=90, ha="center", va="bottom", ma="left")
            sheet.text(middle, sheet.y + 0.02, _ARROWS[panel.better], ha="center", va="bottom")
            for (text, look), y in zip(_column(panel, rows), middles, strict=True):
                sheet.text(right, y, text, ha="right", va="center_baseline", **look)
        sheet.y -= _PITCH * len(labels) + 0.1
    sheet.footnote("↑ higher is better, ↓ lower, →0 nearer 0. Each column’s best mean is in bold.")


def _column(panel: _Panel, rows: pd.DataFrame) -> list[tuple[str, dict[str, Any]]]:
    """Each mean with its look, and then the widest interval and the number of clips."""
    means = rows["mean"].drop("random", errors="ignore")
    cost = {"lower": means, "higher": -means, "nearer 0": means.abs()}[panel.better]
    best = cost.index[cost == cost.min()]
    cells = [(_number(mean), _BEST if method in best else {}) for method, mean in rows["mean"].items()]
    margin = ((rows["high"] - rows["low"]) / 2).max()
    return cells + [(text, {"color": theme.MUTED}) for text in (_number(margin), f"{rows['clips'].max():.0f}")]


def _dots(axes: Axes, rows: pd.DataFrame, panel: _Panel, labels: Sequence[str]) -> None:
    ys = np.arange(len(rows))
    colors = [theme.MUTED if method == "random" else _DOT["color"] for method in rows.index]
    axes.hlines(ys, rows["low"], rows["high"], colors=colors, linewidth=1.1)
    axes.scatter(rows["mean"], ys, s=_DOT["markersize"] ** 2, c=colors, zorder=3)
    if "random" in rows.index and np.isfinite(control := rows["mean"]["random"]):
        axes.axvline(control, **CONTROL)
    if panel.log:
        axes.set_xscale("log")
        decades = np.log10(rows["mean"].max() / max(rows["mean"].min(), 1e-9))
        axes.xaxis.set_major_locator(LogLocator(subs=(1,) if decades > 1.6 else (1, 3)))
        axes.xaxis.set_minor_locator(NullLocator())
    else:
        axes.xaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}".replace("-", "−")))
    axes.set_yticks(ys, map(theme.literal, labels or [""] * len(ys)))
    axes.set_ylim(len(ys) - 0.5, -0.5)
    axes.margins(x=0.08)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.grid(axis="y")


def _number(value: float) -> str:
    if np.isnan(value):
        return "–"
    digits = 2 if abs(value) < 9.995 else 1 if abs(value) < 99.95 else 0
    return f"{round(value, digits) + 0.0:.{digits}f}".replace("-", "−")
