"""Skeletons on a sheet: the drawing that print figures and video share."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.colors import LinearSegmentedColormap, Normalize, to_rgba
from matplotlib.markers import MarkerStyle
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, IdentityTransform
from numpy.typing import NDArray

from ragcn.core.errors import RagcnError
from viz import theme
from viz.drawing.colouring import AGAINST, HIDDEN, Key, Row
from viz.drawing.page_layout import PageLayout
from viz.drawing.scene import Points, ViewLike, scene

EDGE_LINE: dict[str, Any] = {"color": theme.INK, "linewidth": 0.7, "linestyle": (0, (4, 2))}

_PADDING = 0.05  # round the figure, in body heights
_JOINT_GREY = "#969BA2"
_WHITE, _GREY, _JOINT, _PLAIN = (np.array(to_rgba(c)) for c in ("white", theme.GREY, _JOINT_GREY, "#5B6470"))
# The diverging scale with a grey middle, since near-white bones would vanish.
_HEAT = LinearSegmentedColormap.from_list(
    "joints", np.insert(theme.DIVERGING([0, 0.15, 0.82, 1.0]), 2, to_rgba("#C4C7CB"), axis=0)
)
_MARKER_WIDTHS = {"s": 0.86, "^": 1.1, "v": 1.05, "D": 0.78}  # so that all look the same size


@dataclass(frozen=True)
class _Look:
    """How each (body, joint) of one frame is drawn."""

    color: Points
    strength: Points  # 0 for a grey joint, 1 for a fully marked one
    markers: NDArray[np.str_]
    hollow: NDArray[np.bool_]
    bone_color: Points
    bone_strength: Points


class SkeletonArtist:
    """Rows of one recording under one camera. Call `fit`, then `add_to` once, then `pose` as often as needed."""

    def __init__(self, rows: Sequence[Row], view: ViewLike) -> None:
        clips = [row.clip for row in rows]
        if len({(clip.name, clip.positions.shape) for clip in clips}) != 1:
            names = ", ".join(dict.fromkeys(f"{clip.name} ({clip.frames} frames)" for clip in clips)) or "none"
            raise RagcnError(f"One picture shows one clip, or degraded copies of it. These are: {names}.")
        self.rows = rows
        self.clip = max(clips, key=lambda clip: clip.present.sum())
        self.scene = scene(self.clip)
        self.view = self.scene.camera(view)
        self._points = [self.view.project(self.scene.place(clip.upright)) for clip in clips]
        self._floor = self.view.project(self.scene.floor)[..., :2]
        joints = self.clip.skeleton.joints
        self._head = np.array([name.lower() == "head" for name in joints])
        self._crowding = min(1.0, (20 / len(joints)) ** 0.4)
        self.scale, self._middle = 1.0, np.zeros(2)

    def fit(self, frames: Sequence[int], width: float, tallest: float) -> float:
        """Scale for cells of this width, and return their height."""
        shown = [points[frames, ..., :2].reshape(-1, 2) for points in self._points]
        everything = np.vstack([*shown, self._floor.reshape(-1, 2)])
        low, high = np.fmin.reduce(everything), np.fmax.reduce(everything)
        high[1] += _PADDING / 2
        across, up = high - low + _PADDING * np.array([1.5, 1])
        self.scale, self._middle = min(width / across, tallest / up), (low + high) / 2
        return self.scale * up

    def at(self, projected: Points, centre: Points) -> Points:
        """Projected points on the sheet, in the cell with this centre."""
        return (projected[..., :2] - self._middle) * self.scale + centre

    def position(self, row: int, frame: int, centre: Points) -> Points:
        return self.at(self._points[row][frame], centre)

    def level_line(self, height: float, centre: Points, width: float) -> Points:
        """The ends of a line across a cell, through the bodies at this upright height."""
        x, _, z = np.nanmean(self.clip.upright, axis=(0, 1, 2)) if not self.scene.flat else self.scene.origin
        through, above = self.view.project(self.scene.place(np.array([[x, height, z], [x, height + 1, z]])))
        (start_x, start_y), up = self.at(through, centre), above - through
        xs = centre[0] + width * np.array([-0.5, 0.5])
        return np.column_stack([xs, start_y - (xs - start_x) * up[0] / max(up[1], np.linalg.norm(up) / 2)])

    def add_to(self, sheet: PageLayout, centres: Points) -> list[LineCollection | PathCollection]:
        """Draw a floor in each cell, and return the artists that `pose` fills."""
        self._centres = centres
        floors = np.concatenate([self.at(self._floor, centre) for centre in centres])
        sheet.canvas.add_collection(
            LineCollection(list(floors), colors=theme.FAINT, linewidths=0.5, zorder=1, gid="floor")
        )
        self._bones: Any = LineCollection([], capstyle="round", zorder=3, gid="bones")
        self._glow, self._joints = _dots(sheet, 2, "glow"), _dots(sheet, 4, "joints")
        artists: list[LineCollection | PathCollection] = [self._glow, self._bones, self._joints]
        for artist in artists:
            sheet.canvas.add_collection(artist)
        return artists

    def pose(self, cells: Sequence[tuple[int, int]]) -> None:
        """Show a (row, frame) in each cell."""
        projected = np.stack([self._points[row][frame] for row, frame in cells])  # (cell, body, joint, 3)
        xy, depth = self.at(projected, self._centres[:, None, None]), projected[..., 2]
        looks = [vars(self._look(self.rows[row], frame)) for row, frame in cells]
        look = _Look(**{name: np.stack([each[name] for each in looks]) for name in looks[0]})
        unit = np.clip(self.scale, 0.5, 1.7) ** 0.9 * 0.93 * self._crowding  # marks shrink more slowly than bodies

        bones = self.scene.bones
        order = _back_to_front(depth[..., bones].mean(axis=-1))
        self._bones.set_segments(list(xy[..., bones, :].reshape(-1, 2, 2)[order]))
        self._bones.set_color(look.bone_color.reshape(-1, 4)[order])
        self._bones.set_linewidth(unit * (1.5 + 0.9 * look.bone_strength.ravel()[order]))

        order = _back_to_front(depth + 10 * (look.strength > 0.3))  # grey joints never cover marked ones
        width = unit * np.maximum(2.6 + 2.3 * look.strength + 0.7 * look.hollow * (1 - look.strength), 6.0 * self._head)
        width, strength, hollow = width.ravel()[order], look.strength.ravel()[order], look.hollow.ravel()[order]
        xy, color = xy.reshape(-1, 2)[order], look.color.reshape(-1, 4)[order]
        self._joints.set_paths([_marker(name) for name in look.markers.ravel()[order]])
        self._joints.set_offsets(xy)
        self._joints.set_sizes((width - 0.6 * hollow * strength) ** 2)
        self._joints.set_facecolor(np.where(hollow[:, None], _WHITE, color))
        self._joints.set_edgecolor(np.where(hollow[:, None], color, _WHITE))
        self._joints.set_linewidth(unit * np.where(hollow, 0.55 + 0.35 * strength, 0.35))

        lit = (strength > 0.5) & ~hollow
        self._glow.set_offsets(xy[lit])
        self._glow.set_sizes((width[lit] + 4.5 * unit) ** 2)
        self._glow.set_facecolor(color[lit] * [1, 1, 1, 0.14])
        self._glow.set_linewidth(0)

    def _look(self, row: Row, frame: int) -> _Look:
        paint, bones = row.paint, self.scene.bones
        shape = row.clip.positions.shape[1:3]
        hollow = np.zeros(shape, bool) if paint.hidden is None else paint.hidden[frame]
        if paint.heat is not None:
            value = paint.heat[frame]
            along = value[:, bones].mean(axis=-1)
            color, bone_color = _HEAT((value + 1) / 2), _HEAT((along + 1) / 2)
            strength, bone_strength = np.abs(value), np.abs(along)
            markers = np.where(value < -0.15, AGAINST.marker, "o")
        else:
            marks = np.zeros(shape, int) if paint.marks is None else paint.marks[frame]
            ends = marks[:, bones]
            joined = np.where(ends[..., 0] == ends[..., 1], ends[..., 0], 0)
            plain = not paint.unmarked and paint.hidden is None
            colors = [to_rgba(key.color) for key in paint.keys]
            color = np.array([_PLAIN if plain else _JOINT, *colors])[marks]
            bone_color = np.array([_JOINT if plain else _GREY, *colors])[joined]
            strength, bone_strength = (marks > 0) * 1.0, (joined > 0) * 1.0
            markers = np.array(["o", *(key.marker for key in paint.keys)])[marks]
        unseen = hollow[:, bones[:, 0]] & hollow[:, bones[:, 1]]
        bone_color = np.where(unseen[..., None], 0.45 * bone_color + 0.55 * _WHITE, bone_color)
        return _Look(color, strength, markers, hollow, bone_color, np.where(unseen, -0.4, bone_strength))

    def legend(self, sheet: PageLayout) -> None:
        paints = [row.paint for row in self.rows]
        keys = [key for paint in paints for key in paint.keys]
        entries = {key.label: _sample(key, 5) for key in keys}
        entries |= {paint.unmarked: _sample(Key("", _JOINT_GREY), 3) for paint in paints if paint.unmarked}
        if any(paint.hidden is not None and paint.hidden.any() for paint in paints):
            entries[HIDDEN.label] = _sample(HIDDEN, 4)
        if any(row.edge is not None for row in self.rows):
            entries["top of the occluding block"] = EDGE_LINE
        scales = [paint.scale for paint in paints if paint.heat is not None]
        sheet.legend(list(entries.items()), (scales[0], _HEAT, Normalize(-1, 1)) if scales else None)


def _dots(sheet: PageLayout, zorder: int, name: str) -> Any:
    """Markers placed on the sheet and sized in points."""
    placing: dict[str, Any] = {"offsets": np.empty((0, 2)), "offset_transform": sheet.canvas.transData}
    return PathCollection([_marker("o")], [], transform=IdentityTransform(), zorder=zorder, gid=name, **placing)


def _back_to_front(depth: Points) -> NDArray[np.intp]:
    """Flat indices of what is present, farthest first."""
    return np.argsort(depth, axis=None, kind="stable")[: np.isfinite(depth).sum()]


@cache
def _marker(name: str) -> Path:
    style = MarkerStyle(str(name))
    return style.get_path().transformed(style.get_transform() + Affine2D().scale(_MARKER_WIDTHS.get(name, 1)))


def _sample(key: Key, size: float) -> dict[str, Any]:
    return {
        "marker": key.marker,
        "markersize": size * _MARKER_WIDTHS.get(key.marker, 1),
        "markerfacecolor": "white" if key.hollow else key.color,
        "markeredgecolor": key.color,
        "markeredgewidth": 0.7 * key.hollow,
    }
