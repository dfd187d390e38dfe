"""Tables of numbers as colour: the timeline, the atlas and the confusion matrix."""

import math
from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import Colormap, Normalize

from ragcn.attribution.explanation import Explanation
from ragcn.core.errors import RagcnError
from viz import theme
from viz.drawing import colouring
from viz.drawing.captions import table_caption
from viz.drawing.page_layout import LINE, MARGIN, PageLayout, text_width, wrap
from viz.drawing.picture import Picture

_LABEL_PITCH = 0.112  # the least distance between labels, in inches
_TALLEST = 14.0
_TIME_BINS = 150
_GAP = 0.08
_OUTLINE: dict[str, Any] = {"color": theme.INK, "linewidth": 0.6}
_BLANK = ("no data", {"marker": "s", "markerfacecolor": theme.GREY, "markeredgewidth": 0, "markersize": 6})


@theme.style()
def timeline(explanation: Explanation, *, delta: float | None = None, columns: int = 2) -> theme.PrintFigure:
    """Joints down, grouped by body part, and frames across, for each stream and fused. Activated cells are outlined."""
    if not isinstance(explanation, Explanation):
        raise RagcnError(f"Expected what ragcn.explain returns, not {type(explanation).__name__}.")
    scores, outlined = Picture.of(explanation), Picture.of(explanation, mode="activated", threshold=delta)
    heats, actives = scores.rows(), outlined.rows()
    clip = explanation.clip
    parts = clip.skeleton.parts
    order = [joint for members in parts.values() for joint in members]
    who = [f" ({body + 1})" if clip.bodies > 1 else "" for body in range(clip.bodies)]
    labels = _fitted([clip.skeleton.joints[joint] + body for body in who for joint in order], 1.2)
    borders = np.cumsum([len(members) for members in parts.values()] * clip.bodies)[:-1]
    starts = np.arange(0, clip.frames, math.ceil(clip.frames / _TIME_BINS))
    edges = np.append(starts, clip.frames) - 0.5

    def binned(values: Any) -> np.ndarray:
        cells = np.where(clip.present, values, 0.0)[..., order].reshape(clip.frames, -1)
        counts = np.add.reduceat(clip.present[..., order].reshape(clip.frames, -1), starts, dtype=float)
        return (np.add.reduceat(cells, starts) / np.where(counts, counts, np.nan)).T

    sheet = PageLayout(columns, f"{scores.title} over time", outlined.facts)
    left = MARGIN + _widest(labels) + 0.06
    across = len(heats) if columns == 2 else 1
    width = (sheet.width - left - 0.12 + _GAP) / across - _GAP
    height = min(len(labels) * _LABEL_PITCH, 7.0)
    for index, (heat, active) in enumerate(zip(heats, actives, strict=True)):
        column = index % across
        axes = sheet.axes(left + column * (width + _GAP), sheet.y - LINE - 0.02, width, height)
        _title(sheet, left + column * (width + _GAP), width, heat.label)
        _mesh(axes, binned(heat.paint.heat), theme.DIVERGING, Normalize(-1, 1), edges)
        axes.hlines(borders - 0.5 if len(parts) < len(order) else [], edges[0], edges[-1], color="white", linewidth=1)
        axes.add_collection(
            LineCollection(
                _outline(binned(active.paint.marks) >= 0.5, edges), gid="activated", capstyle="projecting", **_OUTLINE
            )
        )
        _label(axes.yaxis, labels if column == 0 else [], height)
        step = min(step for step in np.outer(10 ** np.arange(7), [1, 2, 5]).flat if step * width > 0.42 * clip.frames)
        axes.set_xticks(
            [
                tick
                for tick in range(0, clip.frames, step)
                if not tick or (clip.frames - tick) * width > 0.12 * clip.frames
            ]
        )
        axes.tick_params(axis="x", length=2)
        if column == across - 1:
            sheet.y -= height + LINE + 0.21
    sheet.text((left + sheet.width - 0.12) / 2, sheet.y + 0.02, "frame", ha="center")
    sheet.y -= 0.1
    entries = [("outline of activated cells", _OUTLINE)] + ([] if clip.present.all() else [_BLANK])
    sheet.legend(entries, (heats[0].paint.scale, theme.DIVERGING, Normalize(-1, 1)))
    return theme.record(sheet.finish(), **outlined.provenance)


@theme.style()
def atlas(shares: xr.DataArray, *, columns: int = 2) -> theme.PrintFigure:
    """What `ragcn.attribution.atlas` returns: classes down and joints across, for each stream."""
    shares = colouring.by_part(shares)
    parts = [str(part) for part in shares["part"].values] if "part" in shares.coords else []
    values = shares.to_numpy()
    streams, count, joints = values.shape
    sheet = PageLayout(columns, "Where each class is recognised", table_caption(shares.attrs))
    classes = _fitted(shares["class"].values, 0.24 * sheet.width)
    left = MARGIN + _widest(classes) + 0.06
    room = sheet.width - left - MARGIN + _GAP
    runs = [(name, len(list(members))) for name, members in groupby(parts)]
    # Side by side where the joints, or failing that their parts, can still be named; else one under another.
    narrowest = joints * _LABEL_PITCH / min((size for _, size in runs), default=1)
    across = math.ceil(streams / math.ceil(streams / max(1, int(room / (narrowest + _GAP)))))
    width, height = room / across - _GAP, min(count * 0.125, _TALLEST)
    by_part = bool(runs) and width < joints * _LABEL_PITCH
    names = _fitted([name for name, _ in runs] if by_part else shares["joint"].values, 1.2)
    sizes = np.array([size for _, size in runs])
    peak = float(np.nan_to_num(np.abs(values)).max()) or 1.0
    scale, norm = (
        (theme.DIVERGING, Normalize(-peak, peak)) if (values < 0).any() else (theme.SEQUENTIAL, Normalize(0, peak))
    )

    for index, stream in enumerate(shares["stream"].values):
        x = left + index % across * (width + _GAP)
        axes = sheet.axes(x, sheet.y - LINE - 0.02, width, height)
        _title(sheet, x, width, f"Stream {stream}" if str(stream).isdigit() else str(stream).capitalize())
        _mesh(axes, values[index], scale, norm)
        axes.vlines(sizes.cumsum()[:-1] - 0.5, -0.5, count - 0.5, color="white", linewidth=1)
        _label(axes.yaxis, classes if x == left else [], height)
        lowest = index + across >= streams
        _label(axes.xaxis, names if lowest else [], width, sizes.cumsum() - sizes / 2 - 0.5 if by_part else None)
        if index % across == across - 1 or index == streams - 1:
            sheet.y -= height + LINE + 0.08 + (_widest(names) if lowest else 0)
    meaning = str(shares.name or "share")
    sheet.legend([_BLANK] if np.isnan(values).any() else [], (meaning, scale, norm))
    return theme.record(sheet.finish(), **theme.recorded(shares))


@theme.style()
def confusion_matrix(counts: pd.DataFrame, *, columns: int | None = None) -> theme.PrintFigure:
    """Counts, with true classes down and predicted across. It is one column wide for up to 12 classes."""
    if not isinstance(counts, pd.DataFrame) or counts.empty or counts.select_dtypes("number").shape != counts.shape:
        raise RagcnError("Expected a DataFrame of counts, such as ragcn.evaluate(model, clips).confusion.")
    classes = list(dict.fromkeys([*counts.index, *counts.columns]))
    values = counts.reindex(index=classes, columns=classes).fillna(0).to_numpy(float)
    if (values < 0).any() or not values.any() or (values % 1).any():
        raise RagcnError("A confusion matrix holds whole counts of clips: none negative, and not all zero.")
    shares = values / values.sum(axis=1, keepdims=True).clip(min=1)
    correct = f"{values.trace() / values.sum():.1%} of {values.sum():.0f} clips correct"
    columns = columns or (1 if len(classes) <= 12 else 2)
    sheet = PageLayout(columns, "Confusion matrix", " · ".join(filter(None, [table_caption(counts.attrs), correct])))
    labels = _fitted(classes, 0.26 * sheet.width)
    left = MARGIN + LINE + _widest(labels) + 0.08
    side = min(sheet.width - left - MARGIN, 0.45 * len(classes) + 0.4)
    axes = sheet.axes(left, sheet.y, side, side)
    _mesh(axes, shares, theme.SEQUENTIAL, Normalize(0, 1))
    axes.collections[0].set(edgecolor="white", linewidth=min(0.6, 3 * side / len(classes)))
    _label(axes.xaxis, labels, side)
    _label(axes.yaxis, labels, side)
    if side / len(classes) >= max(_LABEL_PITCH, text_width(f"{values.max():.0f}")):
        for true, predicted in np.argwhere(values):
            color = "white" if shares[true, predicted] > 0.5 else theme.INK
            number = f"{values[true, predicted]:.0f}"
            axes.text(predicted, true, number, ha="center", va="center_baseline", size=theme.SMALL_FONT_SIZE, c=color)
    sheet.text(MARGIN, sheet.y - side / 2, "true class", theme.FONT_SIZE, rotation=90, va="center")
    sheet.y -= side + _widest(labels) + 0.08
    sheet.text(left + side / 2, sheet.y, "predicted class", theme.FONT_SIZE, ha="center")
    sheet.y -= LINE
    sheet.legend([], ("share of the true class", theme.SEQUENTIAL, Normalize(0, 1)))
    return theme.record(sheet.finish(), **theme.recorded(counts))


def _fitted(names: Any, width: float) -> list[str]:
    return [wrap(str(name), width, lines=1) for name in names]


def _widest(labels: Sequence[str]) -> float:
    return max(map(text_width, labels))


def _title(sheet: PageLayout, left: float, width: float, text: str) -> None:
    sheet.paragraph(left + width / 2, sheet.y, text, width, size=theme.FONT_SIZE, bold=True, lines=1, ha="center")


def _mesh(axes: Axes, values: np.ndarray, scale: Colormap, norm: Normalize, edges: np.ndarray | None = None) -> None:
    """Vector cells centred on whole numbers, the first row on top. NaN is grey."""
    rows, across = (np.arange(size + 1) - 0.5 for size in values.shape)
    # Edges in the cells' own colours close the seams that PDF viewers would show.
    look: dict[str, Any] = {"cmap": scale.with_extremes(bad=theme.GREY), "edgecolors": "face", "linewidth": 0.1}
    axes.pcolormesh(across if edges is None else edges, rows, values, norm=norm, **look)
    axes.set_ylim(rows[-1], rows[0])
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0, pad=2.5)


def _label(axis: Any, labels: Sequence[str], length: float, at: np.ndarray | None = None) -> None:
    """Name each row or column, or every so many where they would collide."""
    step = math.ceil(len(labels) * _LABEL_PITCH / length - 1e-6) or 1
    ticks = range(len(labels)) if at is None else at[: len(labels)]
    axis.set_ticks(ticks[::step], map(theme.literal, labels[::step]), rotation=90 * (axis.axis_name == "x"))


def _outline(inside: np.ndarray, edges: np.ndarray) -> list[Any]:
    padded = np.pad(inside, 1)
    upright = [[(edges[x], y - 0.5), (edges[x], y + 0.5)] for y, x in np.argwhere(np.diff(padded, axis=1)[1:-1])]
    level = [[(edges[x], y - 0.5), (edges[x + 1], y - 0.5)] for y, x in np.argwhere(np.diff(padded, axis=0)[:, 1:-1])]
    return upright + level
