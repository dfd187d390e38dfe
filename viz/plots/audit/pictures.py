"""A picture for each check of an audit."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import Normalize
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ragcn.analysis.audit import Audit
from viz import theme
from viz.drawing.colouring import HEAT
from viz.drawing.labelled_rows import cells, rows_axes
from viz.drawing.page_layout import LINE, MARGIN, PageLayout
from viz.drawing.portrait import draw_totals

_MOST_ROWS = 30
_MOST_BODIES = 6
_LEAST_CENTIMETRES = 10  # the colour scale reaches at least this, so that a trifle looks like one
_VALUE: dict[str, Any] = {"marker": "o", "color": theme.INK, "markersize": 4}
_FLAGGED: dict[str, Any] = {"marker": "D", "color": theme.PALETTE[0], "markersize": 4.5}
_CONTROL: dict[str, Any] = {"marker": "|", "color": theme.PALETTE[1], "markersize": 8, "markeredgewidth": 1.5}


@theme.style()
def picture(audit: Audit, check: str) -> theme.PrintFigure | None:
    """The picture for one check, or None if the check could not be made."""
    findings = audit.findings[audit.findings["check"] == check]
    if findings["value"].isna().all():
        return None
    sheet = PageLayout(2, "", "")
    _DRAW[check](sheet, findings, audit.tables[check], audit)
    return sheet.finish()


def _postures(sheet: PageLayout, findings: pd.DataFrame, offsets: pd.DataFrame, audit: Audit) -> None:
    """The flagged classes first, and then those whose resting posture is least usual."""
    flagged = [name for name in offsets.index if findings.query("flagged")["where"].str.startswith(f"{name}: ").any()]
    largest = offsets.max(axis=1).sort_values(ascending=False)
    names = sorted(largest.index, key=lambda name: name not in flagged)[:_MOST_BODIES]
    width, limit = (sheet.width - 2 * MARGIN) / _MOST_BODIES, max(largest[names].max(), _LEAST_CENTIMETRES)
    lefts = MARGIN + width * np.arange(len(names))
    sheet.y -= max(
        sheet.heading(
            left + width / 2, width - 0.08, name, f"up to {largest[name]:.0f} cm", "flagged" * (name in flagged)
        )
        for left, name in zip(lefts, names, strict=True)
    )
    for left, name in zip(lefts, names, strict=True):
        draw_totals(sheet.axes(left, sheet.y, width, 1.5), audit.pose, offsets.loc[name].to_numpy(), limit, paths=False)
    sheet.y -= 1.5
    upper_half = HEAT.from_list("distance", HEAT(np.linspace(0.5, 1, 9)))
    sheet.legend([], ("distance from the usual pose at both ends of a clip (cm)", upper_half, Normalize(0, limit)))


def _accuracies(value: str, control: str) -> Callable[..., None]:
    def draw(sheet: PageLayout, findings: pd.DataFrame, *_: object) -> None:
        shown = findings.sort_values("flagged", ascending=False, kind="stable")[:_MOST_ROWS]
        axes, places = rows_axes(sheet, shown["where"], width=sheet.width - 0.3), np.arange(len(shown))
        flagged = shown["flagged"].to_numpy()
        axes.hlines(places, shown["value"], shown["control"], color=theme.GREY, linewidth=1)
        axes.plot(shown["control"], places, linestyle="", clip_on=False, **_CONTROL)
        for rows, look in ((~flagged, _VALUE), (flagged, _FLAGGED)):
            axes.plot(shown["value"][rows], places[rows], linestyle="", clip_on=False, **look)
        axes.set(xlim=(0, 1), xlabel="accuracy")
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.grid(axis="x")
        sheet.y -= 2 * LINE + 0.1
        sheet.legend([(value, _VALUE), (control, _CONTROL), *([("flagged", _FLAGGED)] if flagged.any() else [])])
        if len(shown) < len(findings):
            sheet.footnote(f"The first {len(shown)} of {len(findings)} are shown.")

    return draw


def _lengths(sheet: PageLayout, findings: pd.DataFrame, lengths: pd.DataFrame, _: Audit) -> None:
    spans = lengths.groupby("label")["frames"].quantile(np.array([0.05, 0.5, 0.95])).unstack()
    spans = spans.set_axis(["short", "median", "long"], axis=1).sort_values("median")
    axes, places = rows_axes(sheet, spans.index, width=sheet.width - 0.3), np.arange(len(spans))
    flagged = spans.index.isin(findings.query("flagged")["where"])
    axes.hlines(places, spans["short"], spans["long"], color=theme.GREY, linewidth=2.5)
    for rows, look in ((~flagged, _VALUE), (flagged, _FLAGGED)):
        axes.plot(spans["median"][rows], places[rows], linestyle="", **look)
    axes.set(xlim=(0, None), xlabel="frames")
    axes.grid(axis="x")
    sheet.y -= 2 * LINE + 0.1
    entries = [("median", _VALUE), ("nine clips in ten", {"color": theme.GREY, "linewidth": 2.5})]
    sheet.legend(entries + ([("flagged", _FLAGGED)] if flagged.any() else []))


def _hidden(sheet: PageLayout, _: pd.DataFrame, accuracies: pd.DataFrame, __: Audit) -> None:
    lost = accuracies.iloc[:, 1:].rsub(accuracies.iloc[:, 0], axis=0).clip(lower=0) * 100
    cells(sheet, lost, theme.SEQUENTIAL, Normalize(0, 100))
    sheet.legend([], ("points of accuracy lost with the part hidden", theme.SEQUENTIAL, Normalize(0, 100)))


def _histogram(meaning: str, counted: str, control: str) -> Callable[..., None]:
    def draw(sheet: PageLayout, findings: pd.DataFrame, clips: pd.DataFrame, _: Audit) -> None:
        usual, clips = findings["control"].iloc[0], clips.dropna(subset="value")
        # A clip that is copied under two labels is endlessly far from one of them.
        values = clips["value"].clip(upper=10 * usual or None)
        axes = sheet.axes(0.55, sheet.y, sheet.width - 0.8, 1.2)
        bins = np.linspace(0, 1.02 * max(values.max(), usual) or 1, 61)
        groups = [values[~clips["flagged"]], values[clips["flagged"]]]
        axes.hist(groups, bins.tolist(), stacked=True, color=[theme.GREY, theme.PALETTE[0]])
        axes.plot(groups[1], np.zeros(len(groups[1])), linestyle="", clip_on=False, zorder=4, **_FLAGGED)
        axes.axvline(usual, color=theme.PALETTE[1], linewidth=1.2)
        axes.set(xlim=bins[[0, -1]], xlabel=meaning, ylabel=counted)
        axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
        sheet.y -= 1.2 + 2 * LINE + 0.1
        flagged = [("flagged", _FLAGGED)] if clips["flagged"].any() else []
        sheet.legend([(control, {"color": theme.PALETTE[1], "linewidth": 1.2}), *flagged])

    return draw


_DRAW: dict[str, Callable[..., None]] = {
    "still pose": _postures,
    "idle part": _accuracies("part taken from another class", "from the same class"),
    "time order": _accuracies("edited", "as recorded"),
    "clip length": _lengths,
    "subject": _accuracies("this subject", "all others"),
    "class": _accuracies("this class", "all others"),
    "hidden part": _hidden,
    "label": _histogram("distance to its own class, over that to the nearest other", "training clips", "median"),
    "duplicate": _histogram("distance to the closest training clip (cm)", "test clips", "usual among training clips"),
}
