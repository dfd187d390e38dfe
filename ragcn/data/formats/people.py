"""From the people that a pose estimator found in each frame to a body for each person."""

from collections.abc import Hashable, Sequence

import numpy as np

from ragcn.core.clip_input import MAX_BODIES, Positions, check_size
from ragcn.data.formats.timing import Indices

_UNSEEN = 1e12  # the cost of a body that has had no pose yet, which is more than any distance in an image


def arrange(
    poses: Positions, frame_of: Indices, frames: int, ids: Sequence[Hashable] | None, notes: list[str]
) -> Positions:
    """(frame, body, joint, channel) from (detection, joint, channel), where the last channel is a confidence.

    Tracking ids give the bodies if they can. Otherwise people are followed by position, the most prominent first.
    """
    index = {key: at for at, key in enumerate(dict.fromkeys(ids or ()))}
    body_of = np.array([index[key] for key in ids or ()], np.intp)
    tracked = 0 < len(index) <= MAX_BODIES and len(np.unique(frame_of * len(index) + body_of)) == len(poses)
    if not tracked:
        body_of = _follow(np.where(poses[..., -1:] <= 0, np.nan, poses[..., :2]), frame_of)
        if body_of.any():
            notes.append("people followed by position, for want of tracking ids")
    check_size(frames, int(body_of.max()) + 1, poses.shape[1])
    grid = np.full((frames, body_of.max() + 1, *poses.shape[1:]), np.nan, np.float32)
    grid[frame_of, body_of] = poses
    return grid


def _follow(points: Positions, frame_of: Indices) -> Indices:
    """Give each frame's detections to the bodies that were last seen nearest to them."""
    bodies = int(np.bincount(frame_of).max())
    body_of = np.zeros(len(points), np.intp)
    if bodies == 1:
        return body_of
    from scipy.optimize import linear_sum_assignment  # slow to import

    check_size(1, bodies)
    last = np.full((bodies, *points.shape[1:]), np.nan)
    order = np.argsort(frame_of, kind="stable")
    with np.errstate(invalid="ignore", over="ignore"):
        for found in np.split(order, np.flatnonzero(np.diff(frame_of[order])) + 1):
            distances = np.linalg.norm(points[found, None] - last, axis=-1)  # (detection, body, joint)
            costs = np.nansum(distances, axis=-1) / (~np.isnan(distances)).sum(axis=-1)
            _, chosen = linear_sum_assignment(np.fmin(costs, _UNSEEN))
            body_of[found] = chosen
            last[chosen] = np.where(np.isnan(points[found]), last[chosen], points[found])
        sizes = np.nan_to_num(np.fmax.reduce(points, axis=1) - np.fmin.reduce(points, axis=1)).max(axis=1)
    by_prominence = np.argsort(-np.bincount(body_of, sizes), kind="stable")
    return np.argsort(by_prominence)[body_of]
