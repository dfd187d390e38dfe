"""The colour, size and shape of each joint and bone in one frame, and the legend that explains them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from matplotlib.colors import Normalize, to_rgba
from matplotlib.markers import MarkerStyle
from matplotlib.path import Path
from matplotlib.transforms import Affine2D
from numpy.typing import NDArray

from viz import theme
from viz.drawing.colouring import AGAINST, FOR, HEAT, Key, Paint, Row
from viz.drawing.page_layout import Bar, Entry
from viz.drawing.scene import Points

EDGE_LINE: dict[str, Any] = {"color": theme.INK, "linewidth": 0.7, "linestyle": (0, (4, 2))}
FAINTEST = 0.15  # the strength below which a joint looks grey

_JOINT_GREY = "#969BA2"
_WHITE, _BONE, _JOINT, _PLAIN = (np.array(to_rgba(c)) for c in ("white", theme.GREY, _JOINT_GREY, "#5B6470"))
_MASKED = Key("hollow: hidden from the stream", theme.MUTED, hollow=True)
_GHOST = Key("faint: hidden from the model", theme.GREY, hollow=True)
_MARKER_WIDTHS = {"s": 0.86, "^": 1.1, "v": 1.05, "D": 0.78}  # so that all look the same size
_BRIEFEST = 0.3  # the strength of a mark that lasts for an instant


@dataclass(frozen=True)
class Marks:
    """How each (body, joint) and (body, bone) of one frame is drawn."""

    color: Points
    strength: Points  # 0 for a grey joint, 1 for a fully marked one
    markers: NDArray[np.str_]
    hollow: NDArray[np.bool_]
    bone_color: Points
    bone_strength: Points


def marks_of(row: Row, frame: int, bones: NDArray[np.intp]) -> Marks:
    """Work out how one frame of a row is drawn.

    Args:
        row: The clip and its colouring.
        frame: The frame.
        bones: (bone, 2) joint numbers.

    Returns:
        The marks. A bone is coloured only where both its joints are, and alike.
    """
    paint, shape = row.paint, row.clip.positions.shape[1:3]
    if paint.heat is not None:
        value = paint.heat[frame]
        ends = value[:, bones]
        along = np.where(ends.prod(axis=-1) > 0, ends.mean(axis=-1), 0)
        color, bone_color = HEAT((value + 1) / 2), HEAT((along + 1) / 2)
        strength, bone_strength = np.abs(value), np.abs(along)
        markers = np.where(value < -FAINTEST, AGAINST.marker, "o")
    else:
        kinds = np.zeros(shape, int) if paint.marks is None else paint.marks[frame]
        joined = np.where(kinds[:, bones[:, 0]] == kinds[:, bones[:, 1]], kinds[:, bones[:, 0]], 0)
        plain = not paint.unmarked and paint.hidden is None
        colors = [to_rgba(key.color) for key in paint.keys]
        color = np.array([_PLAIN if plain else _JOINT, *colors])[kinds]
        bone_color = np.array([_JOINT if plain else _BONE, *colors])[joined]
        weight = 1.0 if paint.weight is None else _BRIEFEST + (1 - _BRIEFEST) * paint.weight[frame]
        strength = (kinds > 0) * weight
        bone_strength = (joined > 0) * strength[:, bones].min(axis=-1)
        markers = np.array(["o", *(key.marker for key in paint.keys)])[kinds]

    masked = np.zeros(shape, bool) if paint.hidden is None else paint.hidden[frame]
    ghost = _ghosts(row, frame) & (strength == 0)
    faded = masked[:, bones].all(axis=-1) | ghost[:, bones].any(axis=-1)
    return Marks(
        color=np.where(ghost[..., None], _BONE, color),
        strength=strength,
        markers=markers,
        hollow=masked | ghost,
        bone_color=np.where(faded[..., None], 0.45 * bone_color + 0.55 * _WHITE, bone_color),
        bone_strength=np.where(faded, -0.4, bone_strength),
    )


def legend_of(rows: Sequence[Row]) -> tuple[list[Entry], Bar | None]:
    """List what the rows' colours and shapes mean.

    Args:
        rows: The rows of a picture.

    Returns:
        The entries and the colour bar, as `PageLayout.legend` takes them.
    """
    paints = [row.paint for row in rows]
    entries = {key.label: _sample(key, 5) for paint in paints for key in paint.keys}
    entries |= {paint.unmarked: _sample(Key("", _JOINT_GREY), 3) for paint in paints if paint.unmarked}
    if any(paint.hidden is not None and paint.hidden.any() for paint in paints):
        entries[_MASKED.label] = _sample(_MASKED, 4)
    if any(_ghosts(row, slice(None)).any() for row in rows):
        entries[_GHOST.label] = _sample(_GHOST, 4)
    if any(row.edge is not None for row in rows):
        entries["top of the occluding block"] = EDGE_LINE
    bars = [_bar(paint) for paint in paints if paint.heat is not None]
    return list(entries.items()), bars[0] if bars else None


@cache
def marker_path(name: str) -> Path:
    """Give a marker's outline, scaled so that all shapes look the same size.

    Args:
        name: A matplotlib marker, such as "o".

    Returns:
        The outline.
    """
    style = MarkerStyle(str(name))
    return style.get_path().transformed(style.get_transform() + Affine2D().scale(_MARKER_WIDTHS.get(name, 1)))


def _ghosts(row: Row, frames: int | slice) -> NDArray[np.bool_]:
    missing = np.isnan(row.clip.positions[frames, ..., 0])
    return missing & ~np.isnan(row.unhidden.positions[frames, ..., 0])


def _bar(paint: Paint) -> Bar:
    return paint.scale, HEAT, Normalize(-paint.limit, paint.limit)


def _sample(key: Key, size: float) -> dict[str, Any]:
    return {
        "marker": key.marker,
        "markersize": size * _MARKER_WIDTHS.get(key.marker, 1),
        "markerfacecolor": "white" if key.hollow else key.color,
        "markeredgecolor": key.color,
        "markeredgewidth": 0.7 * key.hollow,
    }


SIGN_KEYS: list[Entry] = [(key.label, _sample(key, 5)) for key in (FOR, AGAINST)]
