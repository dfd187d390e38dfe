"""A clip as something to look at: upright points on a floor, and a camera that faces the person."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ragcn.core.clip import Clip
from ragcn.core.errors import RagcnError, check_choice
from ragcn.core.mapping import anatomical_keys
from ragcn.core.skeleton import Skeleton
from viz.drawing.strays import without_strays

if TYPE_CHECKING:
    from ragcn.attribution.explanation import Explanation

Points = NDArray[np.floating]  # (..., 3)

_TILE = 0.15
_FEET_TO_SHOULDERS = (("ankle", "foot"), ("knee",), ("hip",), ("shoulder",))
_TILTS = (10, 40)  # degrees; less is posture, and more is someone lying or leaning on something
_SIZED_FRAMES = 200  # enough to place a clip of any length


class View(NamedTuple):
    """An orthographic camera, in degrees. (0, 0) faces the person; azimuth grows towards their left."""

    azimuth: float
    elevation: float

    def project(self, points: Points) -> Points:
        """Look at points.

        Args:
            points: (..., 3) points of a scene.

        Returns:
            The same points as (rightwards, upwards, towards the camera).
        """
        (sin_a, sin_e), (cos_a, cos_e) = np.sin(np.radians(self)), np.cos(np.radians(self))
        axes = [[cos_a, 0, -sin_a], [-sin_a * sin_e, cos_e, -cos_a * sin_e], [sin_a * cos_e, sin_e, cos_a * cos_e]]
        return points @ np.array(axes).T


VIEWS = {"front": View(0, 0), "side": View(90, 0), "top": View(0, 90)}
ViewLike = str | Sequence[float] | None


@dataclass(frozen=True, eq=False)
class Scene:
    """A clip turned, moved and scaled, never mirrored: the body is about 1 tall, stands on y = 0 and faces +z.

    Two people stand side by side along x. A 2D clip keeps its picture plane, at z = 0.
    """

    points: Points  # (frame, body, joint, 3); NaN is a missing joint
    bones: NDArray[np.intp]  # (bone, 2)
    limits: Points  # (2, 3): the corners of a box round the whole clip and its floor
    floor: Points  # (line, 2, 3)
    view: View  # three-quarter, from the side that leaves the busier limbs clear of the trunk
    flat: bool
    origin: Points
    matrix: Points

    def place(self, upright: Points) -> Points:
        """Put other positions in this scene.

        Args:
            upright: Upright (frame, body, joint, coord) positions, such as those of a degraded copy of the clip.

        Returns:
            Their points. Strays are missing.
        """
        return (_in_3d(without_strays(upright)) - self.origin) @ self.matrix

    def camera(self, view: ViewLike = None) -> View:
        """Choose a camera. A 2D clip has only one.

        Args:
            view: "front", "side", "top", (azimuth, elevation), or None for the scene's own.

        Returns:
            The camera.
        """
        if isinstance(view, str):
            check_choice("view", view, VIEWS)
            view = VIEWS[view]
        angles = np.asarray(self.view if view is None else view)
        if angles.shape != (2,) or angles.dtype.kind not in "if" or not np.isfinite(angles).all():
            raise RagcnError(f"A view is {', '.join(VIEWS)} or (azimuth, elevation) in degrees, not {view!r}.")
        return self.view if self.flat else View(*angles.tolist())


def scene(source: "Clip | Explanation") -> Scene:
    """Stand a clip on a floor, facing the camera.

    Args:
        source: The clip, or an explanation of it.

    Returns:
        The scene.
    """
    clip = source if isinstance(source, Clip) else source.clip
    flat = clip.positions.shape[-1] == 2
    upright = _in_3d(without_strays(clip.upright))
    shown = np.flatnonzero(np.isfinite(upright[..., 0]).any(axis=(1, 2)))
    sample = upright[shown[:: len(shown) // _SIZED_FRAMES + 1]] if len(shown) else np.zeros_like(upright[:1])
    tilt = np.eye(3) if flat else _levelling(sample, clip.skeleton)
    sample = sample @ tilt
    low, high = np.fmin.reduce(sample, axis=2), np.fmax.reduce(sample, axis=2)  # (frame, body, 3)
    size = np.nanpercentile((high - low).max(axis=-1), 90) or 1.0
    middles = np.nanmedian(sample[np.isfinite(low[..., 0])], axis=1)  # a median, so a reaching arm does not move it
    origin = middles.mean(axis=0)
    origin[1] = np.percentile(np.fmin.reduce(low[..., 1], axis=1), 25)
    across = np.array([1.0, 0, 0]) if flat else _across(sample, clip.skeleton)
    matrix = np.stack([across, [0, 1, 0], np.cross(across, [0, 1, 0])], axis=1) / size
    floor = _floor((middles - origin) @ matrix, flat)
    origin, matrix = origin @ tilt.T, tilt @ matrix
    points = (upright - origin) @ matrix

    everywhere = np.vstack([points.reshape(-1, 3), floor.reshape(-1, 3), np.zeros(3)])
    limits = np.stack([np.fmin.reduce(everywhere), np.fmax.reduce(everywhere)])
    view = VIEWS["front"] if flat else _three_quarter(points)
    return Scene(
        points, np.array(clip.skeleton.bones, np.intp).reshape(-1, 2), limits, floor, view, flat, origin, matrix
    )


def _in_3d(positions: Points) -> Points:
    positions = np.asarray(positions, np.float64)
    return positions if positions.shape[-1] == 3 else np.concatenate([positions, 0 * positions[..., :1]], axis=-1)


def _mean(vectors: Points) -> Points:
    """The mean of the vectors that are present, or zero."""
    vectors = vectors.reshape(-1, 3)
    return np.nansum(vectors, axis=0) / max(int(np.isfinite(vectors[:, 0]).sum()), 1)


def _levelling(upright: Points, skeleton: Skeleton) -> Points:
    """The rotation that undoes a tilted sensor, judged from frames in which someone stands straight."""
    names = anatomical_keys(skeleton.joints)
    chain = [[at for at, name in enumerate(names) if name.endswith(ends)] for ends in _FEET_TO_SHOULDERS]
    if not all(chain):
        return np.eye(3)
    stations = np.stack([upright[:, :, joints].mean(axis=2) for joints in chain])
    axis = stations[-1] - stations[0]
    straight = np.linalg.norm(axis, axis=-1) > 0.97 * np.linalg.norm(np.diff(stations, axis=0), axis=-1).sum(axis=0)
    up = _mean(axis[straight])
    tilt = math.atan2(math.hypot(up[0], up[2]), up[1])
    if not _TILTS[0] < math.degrees(tilt) < _TILTS[1]:
        return np.eye(3)
    up /= np.linalg.norm(up)
    forward = np.cross([1, 0, 0], up) / np.hypot(up[1], up[2])
    return np.stack([np.cross(up, forward), up, forward], axis=1)


def _across(upright: Points, skeleton: Skeleton) -> Points:
    """The level unit vector that will point rightwards in the front view."""
    level = upright * [1, 0, 1]
    names = anatomical_keys(skeleton.joints)
    pairs = [
        (at, names.index(twin))
        for at, name in enumerate(names)
        if (twin := name.replace("left", "right")) != name and twin in names
    ]
    girdles = [pair for pair in pairs if "shoulder" in names[pair[0]] or "hip" in names[pair[0]]]
    left, right = np.array(girdles or pairs, np.intp).reshape(-1, 2).T
    bodies = np.flatnonzero(np.isfinite(level[..., 0]).any(axis=(0, 2)))
    across = _mean(level[:, bodies[0], left] - level[:, bodies[0], right])
    if len(bodies) > 1 and (apart := _mean(level[:, bodies[1]] - level[:, bodies[0]])).any():
        across = apart if apart @ across >= 0 else -apart
    if not across.any():  # no sides are named: show the widest outline
        spread = np.nan_to_num(level - _mean(level)).reshape(-1, 3)[:, ::2]
        x, z = np.linalg.eigh(spread.T @ spread).eigenvectors[:, -1]
        across = np.array([x, 0, z], np.float64) * (-1.0 if x < 0 else 1.0)
    return across / np.linalg.norm(across)


def _floor(middles: Points, flat: bool) -> Points:
    """Grid lines under everywhere that a body goes."""
    low, high = np.percentile(middles[:, ::2], [2, 98], axis=0)
    tile = max(_TILE, (high - low).max() / 12)
    counts = np.round((high - low) / tile + 3)
    xs, zs = (
        (np.arange(count + 1) - count / 2) * tile + mid for count, mid in zip(counts, (low + high) / 2, strict=True)
    )
    if flat:
        return np.array([[[xs[0], 0, 0], [xs[-1], 0, 0]]])
    return np.array([[[x, 0, zs[0]], [x, 0, zs[-1]]] for x in xs] + [[[xs[0], 0, z], [xs[-1], 0, z]] for z in zs])


def _three_quarter(points: Points) -> View:
    if np.isfinite(points[..., 0]).any(axis=(0, 2)).sum() > 1:
        return View(25, 12)
    travel = np.linalg.norm(np.fmax.reduce(points) - np.fmin.reduce(points), axis=-1)
    side = np.fmin.reduce(points[..., 0]) + np.fmax.reduce(points[..., 0])
    on_left, on_right = np.nansum(travel[side > 0] ** 2), np.nansum(travel[side <= 0] ** 2)
    return View(-30 if on_left > 2 * on_right else 30, 12)
