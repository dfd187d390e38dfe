"""A scan of a long recording: which class, when."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import Normalize

from ragcn.analysis.scan import segments
from viz import theme
from viz.drawing.captions import table_caption
from viz.drawing.labelled_rows import rows_axes
from viz.drawing.page_layout import LINE, PageLayout

_SHOWN = 0.25  # a class gets a row if it ever reaches this probability
_TIME_BINS = 1500


@theme.style()
def classes_over_time(scanned: pd.DataFrame, *, columns: int = 2) -> theme.PrintFigure:
    """Draw a scan, with classes down in the order in which they are found, and time across.

    Args:
        scanned: What `ragcn.scan` returns, or some of its rows.
        columns: The width, in columns of a page: 1 or 2.

    Returns:
        The figure.
    """
    found = segments(scanned)
    facts: dict[Any, Any] = scanned.attrs
    peaks = scanned.max()
    names = list(dict.fromkeys([*found["predicted"], *peaks.index[peaks >= min(_SHOWN, peaks.max())]]))
    caption = f"{table_caption(facts)} · windows of {facts['window']} frames"
    sheet = PageLayout(columns, f"Classes over time in {facts['clip']}", caption)
    axes = rows_axes(sheet, names, pitch=0.17)
    first, last, fps = scanned.index[0], scanned.index[-1] + 1, facts["fps"]
    binned = scanned[names].groupby(np.arange(len(scanned)) * _TIME_BINS // len(scanned)).mean()
    extent = (first / fps, last / fps, len(names) - 0.5, -0.5)
    axes.imshow(binned.T, theme.SEQUENTIAL, Normalize(0, 1), aspect="auto", interpolation="nearest", extent=extent)
    for start, stop in facts["still"]:
        axes.axvspan(start / fps, stop / fps, color=theme.FAINT, linewidth=0, gid="still")
    rows, lengths = [names.index(name) for name in found["predicted"]], (found["stop"] - found["start"]) / fps
    axes.barh(rows, lengths, 1, found["start"] / fps, fill=False, edgecolor=theme.INK, linewidth=0.6, gid="segment")
    axes.set(xlim=extent[:2], ylim=extent[2:], xlabel="seconds")
    sheet.y -= 2 * LINE + 0.1
    square = {"marker": "s", "markersize": 6, "markeredgewidth": 0.6}
    entries = [("action found", square | {"markerfacecolor": "white", "markeredgecolor": theme.INK})]
    if facts["still"]:
        entries.append(("nobody moves", square | {"color": theme.FAINT}))
    sheet.legend(entries, ("probability", theme.SEQUENTIAL, Normalize(0, 1)))
    if len(names) < len(peaks):
        sheet.footnote(f"The other {len(peaks) - len(names)} classes never reach {_SHOWN:.0%}.")
    return theme.record(sheet.finish(), **{name: value for name, value in facts.items() if name != "still"})
