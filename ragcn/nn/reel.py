"""Clips laid end to end, so that one NumPy call does the same work on a whole batch."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ragcn.core.clip import Positions

Counts = NDArray[np.intp]


@dataclass(frozen=True)
class Reel:
    """A pose is one body in one frame. A track is one body's poses in order, and a clip's tracks follow one another.

    Attributes:
        positions: (coord, joint, pose), with NaN for a missing joint.
        frames: Of each clip.
        bodies: Of each clip.
    """

    positions: NDArray[np.float32]
    frames: Counts
    bodies: Counts

    @staticmethod
    def of(clips: Sequence[Positions]) -> "Reel":
        """Copy the (frame, body, joint, coord) positions of some clips into a reel."""
        frames, bodies = np.array([each.shape[:2] for each in clips], np.int64).T
        poses = np.concatenate([each.swapaxes(0, 1).reshape(-1, *each.shape[2:]) for each in clips])
        return Reel(poses.T, frames, bodies)

    @cached_property
    def lengths(self) -> Counts:
        """The frames of each track."""
        return self.frames.repeat(self.bodies)

    @cached_property
    def starts(self) -> Counts:
        """The first pose of each track."""
        return self.lengths.cumsum() - self.lengths

    @cached_property
    def first_tracks(self) -> Counts:
        """The first track of each clip."""
        return self.bodies.cumsum() - self.bodies

    @cached_property
    def spans(self) -> list[slice]:
        """The poses of each clip."""
        ends = (self.frames * self.bodies).cumsum().tolist()
        return [slice(start, end) for start, end in zip([0, *ends], ends, strict=False)]

    def for_poses(self, values: np.ndarray) -> np.ndarray:
        """Repeat the last axis, which has a value for each clip, so that it has one for each pose."""
        return values.repeat(self.frames * self.bodies, axis=-1)

    def clip(self, index: int) -> NDArray[np.float32]:
        """One clip as (coord, joint, body, frame). Writing to it changes the reel."""
        poses = self.positions[..., self.spans[index]]
        return poses.reshape(*poses.shape[:2], self.bodies[index], -1)


def track_means(reel: Reel, values: NDArray[np.float32]) -> NDArray[np.float32]:
    """The mean of (..., pose) values over each track, without NaN, and NaN where there is nothing else."""
    missing = np.isnan(values)
    if not missing.any():
        return np.divide(np.add.reduceat(values, reel.starts, axis=-1), reel.lengths, dtype=np.float32)
    counts = np.add.reduceat((~missing).astype(np.float32), reel.starts, axis=-1)
    counts[counts == 0] = np.nan
    return np.divide(np.add.reduceat(zero_for_nan(values), reel.starts, axis=-1), counts, dtype=np.float32)


def zero_for_nan(values: NDArray[np.float32]) -> NDArray[np.float32]:
    """A copy without NaN. It is several times as quick as `np.nan_to_num`."""
    zeroed = values.copy()
    zeroed[np.isnan(values)] = 0
    return zeroed
