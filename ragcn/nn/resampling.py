"""The linear maps over time that a clip goes through: bridging its gaps, and changing its length."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

_CACHED_UP_TO = 512  # frames; longer clips rarely share a length, and their matrices are large


class Bridges(NamedTuple):
    """Each missing cell, its joint's nearest observed cells, and its place between them."""

    missing: NDArray[np.intp]
    before: NDArray[np.intp]
    after: NDArray[np.intp]
    blend: NDArray[np.float32]

    def fill(self, values: NDArray[np.float32]) -> None:
        """Interpolate the missing cells.

        Args:
            values: (cell,), changed in place.
        """
        start = values[self.before]
        values[self.missing] = start + (values[self.after] - start) * self.blend

    def hand_back(self, scores: Tensor, cells: NDArray[np.bool_]) -> None:
        """Move the scores of some missing cells to the cells that they were interpolated from.

        Args:
            scores: (any, cell), changed in place.
            cells: (cell,), True for those to move.
        """
        missing, before, after, blend = (torch.from_numpy(each[cells[self.missing]]) for each in self)
        moved = scores[:, missing]
        scores.index_add_(1, before, moved * (1 - blend)).index_add_(1, after, moved * blend).index_fill_(1, missing, 0)


def bridge_gaps(observed: NDArray[np.bool_], lengths: NDArray[np.intp]) -> Bridges:
    """Plan a linear interpolation over every gap. At either end of its track, a joint holds its nearest position.

    Args:
        observed: (joint, pose), False where a joint is missing. One that is missing from a whole track stays so.
        lengths: Of the tracks that lie end to end along the pose axis.

    Returns:
        The plan, in indices into `observed` flattened.
    """
    starts = lengths.cumsum() - lengths
    never = ~np.logical_or.reduceat(observed, starts, axis=1)
    settled = (observed | never.repeat(lengths, axis=1)).ravel()
    missing = np.flatnonzero(~settled)
    # Each gap is a run of consecutive cells that stops at the end of its track.
    opens_track = np.zeros(observed.size + 1, bool)
    opens_track[:-1].reshape(observed.shape)[:, starts] = opens_track[-1] = True
    opens_gap = opens_track[missing]
    opens_gap[1:] |= np.diff(missing) > 1
    gaps = np.flatnonzero(opens_gap | (missing == missing[:1]))
    widths = np.diff(gaps, append=len(missing))
    first = missing[gaps]
    before = np.where(opens_track[first], first + widths, first - 1)
    after = np.where(opens_track[first + widths], before, first + widths)
    blend = (missing - (first - 1).repeat(widths)).astype(np.float32) / (widths + 1).astype(np.float32).repeat(widths)
    return Bridges(missing, before.repeat(widths), after.repeat(widths), blend)


def bridge_clip(observed: NDArray[np.bool_]) -> Bridges:
    """`bridge_gaps` for one clip's (frame, body, joint) cells, in indices into those axes flattened."""
    by_joint = np.ascontiguousarray(observed.reshape(len(observed), -1).T)
    missing, before, after, blend = bridge_gaps(by_joint, np.array([len(observed)]))
    cells = np.arange(observed.size).reshape(len(observed), -1).T.ravel()
    return Bridges(cells[missing], cells[before], cells[after], blend)


def covering_matrix(frames: int, steps: int, filled: float) -> Tensor:
    """The way back from the network's time: each frame averages the span of steps that it covers.

    Args:
        frames: The clip's length.
        steps: The length of one of the network's maps.
        filled: The share of those steps that the clip fills. The rest are padding.

    Returns:
        (frame, step) weights in float64, which add up to 1 in each row.
    """
    edges = torch.linspace(0, filled * steps, frames + 1, dtype=torch.float64)[:, None]
    overlap = (edges - torch.arange(steps)).clamp(0, 1).diff(dim=0)
    return overlap / overlap.sum(dim=1, keepdim=True)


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
