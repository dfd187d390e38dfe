"""The geometry of a moving body: its tree of bones, its sides, where it faces, and when it moves."""

from functools import cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ragcn.core.clip import Clip, Positions
from ragcn.core.mapping import joint_key
from ragcn.core.skeleton import Skeleton

_STARTED = 0.15  # of the farthest that any joint gets from its place at rest


def outwards(skeleton: Skeleton) -> list[tuple[int, int]]:
    """Each joint with its parent, parents first. The centre, and any joint not linked to it, is its own parent."""
    depth = skeleton.hops[skeleton.center]
    parents = list(range(len(depth)))
    for bone in skeleton.bones:
        inner, outer = sorted(bone, key=depth.__getitem__)
        if depth[inner] < depth[outer]:
            parents[outer] = inner
    return [(joint, parents[joint]) for joint in np.argsort(depth, kind="stable").tolist()]


@cache
def sides(joints: tuple[str, ...]) -> tuple[list[int], list[int]]:
    """The left joints and their right twins, known by names such as "left knee", "LKnee" or "knee_l"."""
    places = {joint_key(name): index for index, name in enumerate(joints)}
    twins = {
        index: places[twin]
        for key, index in places.items()
        for left, right in (("left", "right"), ("l", "r"))  # the second is for markers such as "LKNE"
        if key.startswith(left) and (twin := key.replace(left, right, 1)) in places
    }
    return list(twins), list(twins.values())


def filled(clip: Clip) -> Positions:
    """Upright positions with no NaN: gaps are interpolated, and a joint that is never seen sits on its parent."""
    positions = clip.upright
    if clip.present.all():
        return positions
    tracks = pd.DataFrame(positions.reshape(clip.frames, -1)).interpolate(limit_direction="both")
    positions = tracks.to_numpy(np.float32, copy=True).reshape(positions.shape)
    seen = np.asarray(clip.present.any(axis=0))
    middle = np.nansum(positions, axis=2) / seen.sum(axis=1, keepdims=True).clip(min=1)
    for joint, parent in outwards(clip.skeleton):
        stand_in = middle if parent == joint else positions[:, :, parent]
        positions[:, ~seen[:, joint], joint] = stand_in[:, ~seen[:, joint]]
    return positions


def from_upright(clip: Clip, upright: Positions) -> Clip:
    """The clip with these upright positions, turned back to its own axes."""
    to_upright = clip.with_positions(np.eye(upright.shape[-1], dtype=np.float32)).upright
    return clip.with_positions(upright @ to_upright.T)


def resampled(positions: Positions, frames: int) -> Positions:
    """The same movement in another number of frames. Gaps keep their share of the time."""
    time = np.linspace(0, len(positions) - 1, frames)
    before, after = positions[np.floor(time).astype(int)], positions[np.ceil(time).astype(int)]
    between = before + (after - before) * (time % 1).astype(np.float32)[:, None, None, None]
    return np.where(np.isnan(between), positions[time.round().astype(int)], between)


def body_axes(body: NDArray[np.float32], skeleton: Skeleton) -> NDArray[np.float32]:
    """The turn about the vertical that puts a body's right at +x: apply it as `positions @ axes`.

    `body` is upright (frame, joint, coord). A 2D body, or one whose joints have no sides, is not turned.
    """
    left, right = sides(tuple(skeleton.joints))
    if body.shape[-1] == 2 or not left:
        return np.eye(body.shape[-1], dtype=np.float32)
    # The pairs nearest the centre are the shoulders and hips, which a gesture moves least.
    nearest = np.argsort(skeleton.hops[skeleton.center, left], kind="stable")[:2]
    across = body[:, np.take(right, nearest)] - body[:, np.take(left, nearest)]
    x, _, z = np.nansum(across, axis=(0, 1))
    angle = np.arctan2(z, x)
    return np.array([[np.cos(angle), 0, -np.sin(angle)], [0, 1, 0], [np.sin(angle), 0, np.cos(angle)]], np.float32)


def bone_lengths(positions: Positions, skeleton: Skeleton) -> NDArray[np.float32]:
    """(body, joint): the median distance from each joint to its parent."""
    parents = [parent for _, parent in sorted(outwards(skeleton))]
    return np.median(np.linalg.norm(positions - positions[:, :, parents], axis=-1), axis=0)


def action_span(clip: Clip) -> tuple[int, int]:
    """The frame on which the body leaves its opening pose, and the one after it last differs from its closing pose."""
    positions = filled(clip)

    def first_away(frames: Positions) -> int:
        distance = np.linalg.norm(frames - frames[0], axis=-1).max(axis=(1, 2))
        return int(np.argmax(distance > _STARTED * distance.max()))

    start, stop = first_away(positions), clip.frames - first_away(positions[::-1])
    return (start, stop) if start < stop else (0, clip.frames)
