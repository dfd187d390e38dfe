"""The two linear maps over time that a clip goes through: bridging its gaps, and changing its length."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

_CACHED_UP_TO = 512  # frames; longer clips rarely share a length, and their matrices are large


class Bridges(NamedTuple):
    """Each missing cell, its joint's nearest observed cells, and its place between them.

    Cells are indices into the flattened (frame, body, joint) axes.
    """

    missing: NDArray[np.intp]
    before: NDArray[np.intp]
    after: NDArray[np.intp]
    blend: NDArray[np.float32]

    def hand_back(self, scores: Tensor, cells: NDArray[np.bool_]) -> None:
        """Move the scores of some missing cells to the cells that they were interpolated from.

        Args:
            scores: (any, cell), changed in place.
            cells: (cell,), True for those to move.
        """
        missing, before, after, blend = (torch.from_numpy(each[cells[self.missing]]) for each in self)
        moved = scores[:, missing]
        scores.index_add_(1, before, moved * (1 - blend)).index_add_(1, after, moved * blend).index_fill_(1, missing, 0)


def bridge_gaps(observed: NDArray[np.bool_]) -> Bridges | None:
    """Plan a linear interpolation over every gap. At either end, a joint holds its nearest position.

    Args:
        observed: (frame, body, joint), False where a joint is missing.

    Returns:
        The plan, or None if each joint is either always or never there.
    """
    frames = len(observed)
    by_joint = observed.reshape(frames, -1).T
    # With a border on both sides of each joint's frames, every gap lies between two marks of its own joint.
    marks = np.ones((len(by_joint), frames + 2), bool)
    marks[:, 1:-1] = by_joint
    marks[~marks[:, 1:-1].any(axis=1)] = True
    gaps = np.flatnonzero(~marks)
    if not gaps.size:
        return None
    marked = np.flatnonzero(marks)
    marks_before = gaps - np.arange(len(gaps))
    joint = gaps // (frames + 2)
    first = joint * (frames + 2) + 1
    time, before, after = gaps - first, marked[marks_before - 1] - first, marked[marks_before] - first
    blend = ((time - before) / (after - before)).astype(np.float32)
    before = np.where(before < 0, after, before)
    after = np.where(after == frames, before, after)
    joints = len(by_joint)
    return Bridges(time * joints + joint, before * joints + joint, after * joints + joint, blend)


def nearest_frames(frames: int, steps: int) -> NDArray[np.intp]:
    """The frame at the middle of each step, when `frames` are resampled to `steps`."""
    return ((np.arange(steps) + 0.5) * frames / steps).astype(np.intp)


def resampling_matrix(frames: int, steps: int) -> NDArray[np.float32]:
    """Linear interpolation with antialiasing: every frame counts, so jitter averages out and gradients have no holes.

    Args:
        frames: The length to resample from.
        steps: The length to resample to.

    Returns:
        (step, frame) weights, which add up to 1 in each row. The array is shared, so do not change it.
    """
    return (_cached_triangles if frames <= _CACHED_UP_TO else _triangles)(frames, steps)


def _triangles(frames: int, steps: int) -> NDArray[np.float32]:
    stride = frames / steps
    distances = np.abs(np.arange(frames) + 0.5 - stride * (np.arange(steps)[:, None] + 0.5))
    weights = np.maximum(1 - distances / max(stride, 1), 0)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


_cached_triangles = lru_cache(_CACHED_UP_TO)(_triangles)
