"""Skeletons on a sheet: the drawing that print figures and video share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.colors import to_rgba
from matplotlib.transforms import IdentityTransform
from numpy.typing import NDArray

from viz import theme
from viz.drawing.captions import once_each
from viz.drawing.colouring import Row
from viz.drawing.keyframes import Stretch
from viz.drawing.marks import FAINTEST, marker_path, marks_of
from viz.drawing.scene import Points, ViewLike
from viz.drawing.shot import TRAIL_SECONDS, pose_in, shots_of

_PADDING = 0.05  # round the figure, in body heights
_WHITE = np.array(to_rgba("white"))
_TRAIL = np.array(to_rgba(theme.MUTED))
_TRAIL_OPACITY = 0.55

Arrays = dict[str, NDArray[Any]]  # each has an item for every joint, bone or piece of trail


class SkeletonArtist:
    """Draws rows of skeletons at one scale, on axes whose unit is the inch.

    Call `fit`, then `add_to` once, then `pose` as often as needed.

    Args:
        rows: The clips and their colourings.
        view: "front", "side", "top", (azimuth, elevation), or None for each clip's three-quarter view.
        trails: Whether hands, feet and head leave fading trails.
    """

    def __init__(self, rows: Sequence[Row], view: ViewLike, trails: bool = False) -> None:
        self.rows, self.trails = rows, trails
        self.shots = shots_of(rows, view)
        self.points = [shot.project(row) for shot, row in zip(self.shots, rows, strict=True)]
        self.scale = 1.0  # inches for a body's height

    @property
    def views(self) -> str:
        """The cameras' angles, as a saved file records them."""
        return once_each(str(tuple(map(float, shot.view))) for shot in self.shots)

    def fit(self, frames: Sequence[Sequence[int]], width: float, tallest: float) -> float:
        """Choose the largest scale at which every pose fits its cell.

        Args:
            frames: For each row, the frames that it will show.
            width: The width of a cell.
            tallest: The greatest height that a cell may have.

        Returns:
            The height of a cell.
        """
        shown = {shot: [shot.floor.reshape(-1, 2)] for shot in self.shots}
        for row, own in enumerate(frames):
            reached = sorted({past for frame in own for past in self._trail_frames(row, frame)})
            shown[self.shots[row]].append(self.points[row][reached, ..., :2].reshape(-1, 2))
        sizes, self._middles = [], {}
        for shot, points in shown.items():
            low, high = np.fmin.reduce(np.vstack(points)), np.fmax.reduce(np.vstack(points))
            high[1] += _PADDING / 2
            sizes.append(high - low + _PADDING * np.array([1.5, 1]))
            self._middles[shot] = (low + high) / 2
        across, up = np.max(sizes, axis=0)
        self.scale = min(width / across, tallest / up)
        return self.scale * up

    def at(self, row: int, projected: Points, centre: Points) -> Points:
        """Place points on the sheet.

        Args:
            row: The row whose camera projected them.
            projected: The points, such as some of `points[row]`.
            centre: The middle of their cell.

        Returns:
            (..., 2) positions in inches.
        """
        return (projected[..., :2] - self._middles[self.shots[row]]) * self.scale + centre

    def level_line(self, row: int, height: float, centre: Points, width: float) -> Points:
        """Find a line that passes through the bodies at one height.

        Args:
            row: The row.
            height: The height, in the clip's upright coordinates.
            centre: The middle of the cell.
            width: The width of the line.

        Returns:
            Its two ends on the sheet.
        """
        shot = self.shots[row]
        x, _, z = shot.scene.origin if shot.scene.flat else np.nanmedian(shot.clip.upright, axis=(0, 1, 2))
        plumb = np.array([[[[x, height, z], [x, height + 1, z]]]])
        through, above = shot.view.project(shot.scene.place(plumb))[0, 0]
        (start_x, start_y), up = self.at(row, through, centre), above - through
        xs = centre[0] + width * np.array([-0.5, 0.5])
        return np.column_stack([xs, start_y - (xs - start_x) * up[0] / max(up[1], np.linalg.norm(up) / 2)])

    def add_to(self, axes: Axes, cells: Sequence[tuple[int, Points]]) -> list[LineCollection | PathCollection]:
        """Draw a floor in each cell.

        Args:
            axes: Axes whose unit is the inch.
            cells: The row and the centre of each cell.

        Returns:
            The artists that `pose` fills, from back to front.
        """
        self._cells = cells
        floors = [line for row, centre in cells for line in self.at(row, self.shots[row].floor, centre)]
        axes.add_collection(LineCollection(floors, colors=theme.FAINT, linewidths=0.5, zorder=1, gid="floor"))
        self._trails: Any = LineCollection([], linewidths=0.8, capstyle="butt", zorder=1.5, gid="trails")
        self._bones: Any = LineCollection([], capstyle="round", zorder=3, gid="bones")
        self._glow, self._joints = _dots(axes, 2, "glow"), _dots(axes, 4, "joints")
        artists: list[LineCollection | PathCollection] = [self._trails, self._glow, self._bones, self._joints]
        for artist in artists:
            axes.add_collection(artist)
        return artists

    def pose(self, shown: Sequence[Stretch]) -> None:
        """Fill the cells.

        Args:
            shown: The key frame of each cell, in the order given to `add_to`.
        """
        cells = [(row, centre, stretch) for (row, centre), stretch in zip(self._cells, shown, strict=True)]
        joints, bones = zip(*(self._skeleton(*cell) for cell in cells), strict=True)
        self._draw_bones(**_back_to_front(bones))
        self._draw_joints(**_back_to_front(joints))
        if self.trails:
            pieces = _back_to_front([self._trail(row, centre, stretch.frame) for row, centre, stretch in cells])
            self._trails.set(segments=list(pieces["ends"]), color=pieces["color"])

    def _skeleton(self, row: int, centre: Points, stretch: Stretch) -> tuple[Arrays, Arrays]:
        shot = self.shots[row]
        bones = shot.scene.bones
        marks = marks_of(self.rows[row], stretch.frame, bones)
        pose = pose_in(self.points[row], stretch, marks.strength > FAINTEST)
        xy, depth = self.at(row, pose, centre), pose[..., 2]
        crowding = min(1.0, (20 / len(shot.head)) ** 0.4)
        unit = np.clip(self.scale, 0.5, 1.7) ** 0.9 * 0.93 * crowding  # marks shrink more slowly than bodies
        width = np.maximum(2.6 + 2.3 * marks.strength + 0.7 * marks.hollow * (1 - marks.strength), 6.0 * shot.head)
        joints = {
            "depth": depth + 10 * (marks.strength > 0.3),  # grey joints never cover marked ones
            "xy": xy,
            "width": unit * width,
            "unit": np.full(width.shape, unit),
            "color": marks.color,
            "strength": marks.strength,
            "hollow": marks.hollow,
            "markers": marks.markers,
        }
        lines = {
            "depth": depth[:, bones].mean(axis=-1),
            "ends": xy[:, bones],
            "color": marks.bone_color,
            "width": unit * (1.5 + 0.9 * marks.bone_strength),
        }
        return joints, lines

    def _trail_frames(self, row: int, frame: int) -> range:
        reach = round(TRAIL_SECONDS * self.rows[row].clip.fps) if self.trails else 0
        return range(max(0, frame - reach), frame + 1)

    def _trail(self, row: int, centre: Points, frame: int) -> Arrays:
        frames = np.array(self._trail_frames(row, frame))
        path = self.points[row][frames][:, :, self.shots[row].trailing]
        path = path.reshape(len(frames), path.shape[1] * path.shape[2], 3)
        ends = np.stack([path[:-1], path[1:]], axis=2)  # (step, joint, 2, 3)
        age = (frame - frames[1:]) / (TRAIL_SECONDS * self.rows[row].clip.fps)
        color = np.tile(_TRAIL, (*ends.shape[:2], 1))
        color[..., 3] = _TRAIL_OPACITY * (1 - age[:, None])
        return {"depth": ends[..., 2].mean(axis=-1), "ends": self.at(row, ends, centre), "color": color}

    def _draw_bones(self, ends: Points, color: Points, width: Points) -> None:
        self._bones.set_segments(list(ends))
        self._bones.set_color(color)
        self._bones.set_linewidth(width)

    def _draw_joints(
        self, xy: Points, width: Points, unit: Points, color: Points, strength: Points, hollow: Any, markers: Any
    ) -> None:
        self._joints.set_paths([marker_path(name) for name in markers])
        self._joints.set_offsets(xy)
        self._joints.set_sizes((width - 0.6 * hollow * strength) ** 2)
        self._joints.set_facecolor(np.where(hollow[:, None], _WHITE, color))
        self._joints.set_edgecolor(np.where(hollow[:, None], color, _WHITE))
        self._joints.set_linewidth(unit * np.where(hollow, 0.55 + 0.35 * strength, 0.35))

        lit = (strength > 0.5) & ~hollow
        self._glow.set_offsets(xy[lit])
        self._glow.set_sizes((width[lit] + 4.5 * unit[lit]) ** 2)
        self._glow.set_facecolor(color[lit] * [1, 1, 1, 0.14])
        self._glow.set_linewidth(0)


def _dots(axes: Axes, zorder: int, name: str) -> Any:
    """Markers placed on the sheet and sized in points."""
    placing: dict[str, Any] = {"offsets": np.empty((0, 2)), "offset_transform": axes.transData}
    return PathCollection([marker_path("o")], [], transform=IdentityTransform(), zorder=zorder, gid=name, **placing)


def _back_to_front(cells: Sequence[Arrays]) -> Arrays:
    """What is present in all the cells, as one list with the farthest first."""
    present = [{name: values[np.isfinite(cell["depth"])] for name, values in cell.items()} for cell in cells]
    joined = {name: np.concatenate([cell[name] for cell in present]) for name in present[0]}
    order = np.argsort(joined.pop("depth"), kind="stable")
    return {name: values[order] for name, values in joined.items()}
