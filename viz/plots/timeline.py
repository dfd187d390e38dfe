"""A map as joints by frames."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from ragcn.attribution.explanation import Explanation
from ragcn.core.clip import Clip
from ragcn.core.errors import check_type
from viz import theme
from viz.drawing.cells import BLANK, LABEL_PITCH, draw_cells, name_cells, shortened, widest
from viz.drawing.colouring import Row
from viz.drawing.page_layout import LINE, MARGIN, PageLayout, even_lines
from viz.drawing.picture import Picture
from viz.drawing.single_panel import check_axes, finish_axes, inches

_TIME_BINS = 150
_ACROSS = {1: 2, 2: 5}
_GAP = 0.08
_TICKS = 0.21  # the room for the frame numbers under a panel
_OUTLINE: dict[str, Any] = {"color": theme.INK, "linewidth": 0.6}


@theme.style()
def timeline(
    explanation: Explanation,
    *,
    delta: float | None = None,
    columns: int = 2,
    shared_scale: bool = False,
    ax: Axes | None = None,
) -> Figure:
    """Show when each joint counts: joints down, grouped by body part, and frames across.

    There is a panel for the fused map and one for each stream. Activated cells are outlined.

    Args:
        explanation: What `ragcn.explain` returns.
        delta: The share of a map's peak above which a cell is outlined. By default, the model's own δ.
        columns: The figure's width: 1 or 2 columns of a page.
        shared_scale: Whether all panels use one colour scale, so that they can be compared.
        ax: Your own axes, which get the explanation's own map alone. `ragcn.explain(..., stream=2)` picks a stream.

    Returns:
        The figure.

    Examples:
        >>> import ragcn, viz
        >>> clip = ragcn.load_dataset("demo").test.first("throw")
        >>> figure = viz.timeline(ragcn.explain(ragcn.load_model("demo-3s"), clip), columns=1)
        >>> bool(figure.get_figheight() <= viz.theme.PAGE_HEIGHT)
        True
    """
    check_type("The first argument", explanation, Explanation, "what ragcn.explain returns")
    scores = Picture.of(explanation, shared_scale=shared_scale)
    outlined = Picture.of(explanation, mode="activated", threshold=delta)
    if ax is not None:
        check_axes(ax)
        scores, outlined = scores.only(0), outlined.only(0)
    panels = list(zip(scores.rows(), outlined.rows(), strict=True))
    paint = panels[0][0].paint
    bar = paint.scale, theme.DIVERGING, Normalize(-paint.limit, paint.limit)
    if ax is not None:
        _draw(ax, *panels[0], named=True)
        ax.set_xlabel("frame (activated cells are outlined)", fontsize=theme.FONT_SIZE)
        return finish_axes(ax, scores.title, outlined.provenance, bar=bar, warning=" ".join(scores.caveats))

    clip = explanation.clip
    sheet = PageLayout(columns, f"{scores.title} over time", outlined.facts)
    joints = _joint_names(clip)
    left = MARGIN + widest([*joints, *_part_names(clip)]) + 0.06
    lines, across = even_lines(len(panels), _ACROSS[columns])
    width = (sheet.width - left - 0.12 + _GAP) / across - _GAP
    caveats = " ".join(scores.caveats)
    words = lines * (4 * LINE + _TICKS) + 0.8 + 8 * LINE * bool(caveats)
    height = sheet.fitted(len(joints) * LABEL_PITCH, lines, words)
    for start in range(0, len(panels), across):
        line = list(zip(left + np.arange(across) * (width + _GAP), panels[start : start + across], strict=False))
        sheet.y -= 0.02 + max(
            sheet.heading(x + width / 2, width, row.label, _share_and_scale(row)) for x, (row, _) in line
        )
        for x, (heat, active) in line:
            _draw(sheet.axes(x, sheet.y, width, height), heat, active, named=x == left)
        sheet.y -= height + _TICKS
    sheet.text((left + sheet.width - 0.12) / 2, sheet.y + 0.02, "frame", ha="center")
    sheet.y -= 0.1
    sheet.legend([("outline of activated cells", _OUTLINE), *([] if clip.present.all() else [BLANK])], bar)
    sheet.footnote(caveats, theme.WARNING)
    return theme.record(sheet.finish(), **outlined.provenance)


def _share_and_scale(row: Row) -> str:
    """The row's note without the prediction that leads it, for which a narrow panel has no room."""
    return row.note.partition(" · ")[2]


def _draw(axes: Axes, heat: Row, active: Row, named: bool) -> None:
    clip, (width, height) = heat.clip, inches(axes)
    starts = np.arange(0, clip.frames, math.ceil(clip.frames / _TIME_BINS))
    edges = np.append(starts, clip.frames) - 0.5
    draw_cells(axes, _binned(heat.paint.heat, clip, starts), theme.DIVERGING, Normalize(-1, 1), edges)
    sizes = [len(members) for members in clip.skeleton.parts.values()] * clip.bodies
    if max(sizes) > 1:
        axes.hlines(np.cumsum(sizes)[:-1] - 0.5, edges[0], edges[-1], color="white", linewidth=1)
    outline = _outline(_binned(active.paint.marks, clip, starts) > 0, edges)
    axes.add_collection(LineCollection(outline, gid="activated", capstyle="projecting", **_OUTLINE))

    if not named:
        axes.set_yticks([])
    elif height >= sum(sizes) * LABEL_PITCH - 1e-6:
        name_cells(axes.yaxis, _joint_names(clip), height)
    else:
        name_cells(axes.yaxis, _part_names(clip), height, sizes)
    step = min(step for step in np.outer(10 ** np.arange(8), [1, 2, 5]).flat if step * width > 0.42 * clip.frames)
    ticks = range(0, clip.frames, step)
    axes.set_xticks([tick for tick in ticks if not tick or (clip.frames - tick) * width > 0.12 * clip.frames])
    axes.tick_params(axis="x", length=2)


def _order(clip: Clip) -> list[int]:
    return [joint for members in clip.skeleton.parts.values() for joint in members]


def _joint_names(clip: Clip) -> list[str]:
    return _on_each_body([clip.skeleton.joints[joint] for joint in _order(clip)], clip)


def _part_names(clip: Clip) -> list[str]:
    return _on_each_body(list(clip.skeleton.parts), clip)


def _on_each_body(names: list[str], clip: Clip) -> list[str]:
    if clip.bodies == 1:
        return shortened(names, 1.2)
    return [f"{name} ({body + 1})" for body in range(clip.bodies) for name in shortened(names, 1.0)]


def _binned(values: Any, clip: Clip, starts: np.ndarray) -> np.ndarray:
    """(joint of each body, bin) means over the frames in which the joint is present."""
    order = _order(clip)
    cells = np.where(clip.present, values, 0.0)[..., order].reshape(clip.frames, -1)
    counts = np.add.reduceat(clip.present[..., order].reshape(clip.frames, -1), starts, dtype=float)
    return (np.add.reduceat(cells, starts) / np.where(counts, counts, np.nan)).T


def _outline(inside: np.ndarray, edges: np.ndarray) -> list[Any]:
    padded = np.pad(inside, 1)
    upright = [[(edges[x], y - 0.5), (edges[x], y + 0.5)] for y, x in np.argwhere(np.diff(padded, axis=1)[1:-1])]
    level = [[(edges[x], y - 0.5), (edges[x + 1], y - 0.5)] for y, x in np.argwhere(np.diff(padded, axis=0)[:, 1:-1])]
    return upright + level
