"""Which frames stand for an action."""

from collections.abc import Sequence
from itertools import pairwise
from numbers import Integral
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ragcn.core.clip import Clip
from ragcn.core.errors import RagcnError
from viz.drawing.strays import without_strays

MAX_FRAMES = 12
Frames = int | Sequence[int] | None


class Stretch(NamedTuple):
    """A key frame, and the frames from `start` up to `stop` that it stands for."""

    frame: int
    start: int
    stop: int

    @property
    def frames(self) -> int:
        """How many frames it stands for."""
        return self.stop - self.start

    @property
    def span(self) -> slice:
        """Those frames, as an index."""
        return slice(self.start, self.stop)

    def moved(self, clip: Clip, copy: Clip) -> "Stretch":
        """Find this stretch of `clip` in a copy that may run at another speed.

        Args:
            clip: The clip that the stretch belongs to.
            copy: Its copy.

        Returns:
            The copy's stretch.
        """
        frame = matching_frame(self.frame, clip, copy)
        if self.frames == 1:
            return Stretch(frame, frame, frame + 1)
        start, stop = (round(edge * copy.frames / clip.frames) for edge in (self.start, self.stop))
        return Stretch(frame, min(start, frame), max(stop, frame + 1))


def stretches(clip: Clip, frames: Frames = None) -> list[Stretch]:
    """Choose key frames, and share the clip's frames among them.

    Args:
        clip: The clip.
        frames: How many key frames to pick, or a list. A listed frame stands only for itself.

    Returns:
        A stretch for each key frame. Picked ones cover the clip: each frame belongs to the nearest.
    """
    chosen = key_frames(clip, frames)
    if frames is not None and not isinstance(frames, Integral):
        return [Stretch(frame, frame, frame + 1) for frame in chosen]
    borders = [0, *((early + late) // 2 + 1 for early, late in pairwise(chosen)), clip.frames]
    return [Stretch(frame, *ends) for frame, ends in zip(chosen, pairwise(borders), strict=True)]


def matching_frame(frame: int, clip: Clip, copy: Clip) -> int:
    """Find the same moment in a copy of a clip that runs at another speed.

    Args:
        frame: A frame of `clip`.
        clip: The clip.
        copy: Its copy.

    Returns:
        The frame that is as far through the copy.
    """
    return int(frame * (copy.frames - 1) / max(clip.frames - 1, 1) + 0.5)


def motion(clip: Clip) -> NDArray[np.float64]:
    """Measure how far the pose moves around each frame, less the sensor's noise.

    Args:
        clip: The clip.

    Returns:
        A distance for each frame.
    """
    reach = max(1, round(clip.frames / 40))
    time = np.arange(clip.frames)
    positions = without_strays(clip.positions)
    moved = positions[np.minimum(time + reach, time[-1])] - positions[np.maximum(time - reach, 0)]
    speed = np.sqrt(np.nansum(moved.astype(np.float64) ** 2, axis=(1, 2, 3)))
    return (speed - np.quantile(speed, 0.25)).clip(min=0)


def key_frames(clip: Clip, frames: Frames = None) -> list[int]:
    """Pick frames at equal steps of movement, which skips standing still.

    Args:
        clip: The clip.
        frames: How many to pick (five by default), or a list, which is checked and kept.

    Returns:
        The frame numbers, counted from 0.
    """
    if frames is None or isinstance(frames, Integral):
        count = 5 if frames is None else int(frames)
        _check_count(count)
        return _spread(clip, min(count, clip.frames))
    chosen = list(np.ravel(frames))
    _check_count(len(chosen))
    for frame in chosen:
        if not isinstance(frame, Integral) or not 0 <= int(frame) < clip.frames:
            raise RagcnError(f"{clip.name} has frames 0 to {clip.frames - 1}, and no frame {frame}.")
    return [int(frame) for frame in chosen]


def _check_count(count: int) -> None:
    if not 1 <= count <= MAX_FRAMES:
        raise RagcnError(f"A figure shows 1 to {MAX_FRAMES} frames, not {count}. viz.movie shows them all.")


def _spread(clip: Clip, count: int) -> list[int]:
    usable = np.flatnonzero(clip.present.any(axis=(1, 2)))
    if len(usable) < count:
        usable = np.arange(clip.frames)
    weight = motion(clip)[usable]
    travelled = np.cumsum(weight if weight.any() else np.ones(len(usable)))
    steps = np.arange(count)
    picks = np.searchsorted(travelled, (steps + 0.5) / count * travelled[-1])
    distinct = np.minimum(np.maximum.accumulate(picks - steps), len(usable) - count) + steps
    return usable[distinct].tolist()
