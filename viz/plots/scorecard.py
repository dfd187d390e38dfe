"""Every measure of every attribution method, on one page."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from viz import theme
from viz.drawing.page_layout import LINE, MARGIN, PageLayout, text_width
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
_ACROSS = 4
_PITCH = 0.125
_NUMBERS = 0.33  # the width of the column of means beside each panel
_DOT: dict[str, Any] = {"color": theme.PALETTE[1], "marker": "o", "markersize": 3}


@theme.style()
def scorecard(scores: Evidence, localisation: Evidence | None = None) -> theme.PrintFigure:
    """Takes a comparison, or its `scores`. `localisation` adds that panel from a comparison on simulated clips."""
    own = table = summary_of(scores, "scores", ("method", "metric"))
    facts = caption(own)
    if localisation is not None:
        simulated = summary_of(localisation, "scores", ("method", "metric"))
        table = pd.concat([own[own["metric"] != "share_on_cue"], simulated[simulated["metric"] == "share_on_cue"]])
        facts += f". On the cue: {caption(simulated).rpartition(' · ')[0]}."
    methods = list(own["method"].unique())
    metrics = [metric for metric in _PANELS if table.loc[table["metric"] == metric, "clips"].any()]
    labels = method_labels(methods)
    sheet = PageLayout(2, "Which attribution method to trust", facts)
    left, gap, height = MARGIN + max(map(text_width, labels)) + 0.08, 0.2, _PITCH * len(methods)
    across = math.ceil(len(metrics) / math.ceil(len(metrics) / _ACROSS))
    width = (sheet.width - left - MARGIN - 0.06 + gap) / across - gap
    for index, metric in enumerate(metrics):
        panel, x = _PANELS[metric], left + index % across * (width + gap)
        rows = table[table["metric"] == metric].set_index("method").reindex(methods)
        sheet.text(x, sheet.y, panel.title, weight="bold")
        sheet.text(
            x, sheet.y - LINE + 0.015, f"{panel.better} is better · n = {rows['clips'].max():.0f}", color=theme.MUTED
        )
        top = sheet.y - 2 * LINE
        _dots(sheet.axes(x, top, width - _NUMBERS, height), rows, panel, [] if index % across else labels)
        for row, mean in enumerate(rows["mean"]):
            sheet.text(x + width - 0.02, top - (row + 0.5) * _PITCH, _number(mean), ha="right", va="center_baseline")
        if index % across == across - 1 or index == len(metrics) - 1:
            sheet.y = top - height - 0.28
    sheet.y += 0.1
    sheet.legend([("mean and its interval", _DOT), ("the random control", CONTROL)])
    if notes := " ".join(note for metric, note in _NOTES.items() if metric in metrics):
        sheet.y -= sheet.paragraph(MARGIN, sheet.y - 0.02, notes, sheet.width - 2 * MARGIN, color=theme.MUTED) + 0.02
    return theme.record(sheet.finish(), **theme.recorded(own))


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
