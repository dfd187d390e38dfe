"""Which frames stand for an action."""

from collections.abc import Sequence
from numbers import Integral

import numpy as np
from numpy.typing import NDArray

from ragcn.core.clip import Clip
from ragcn.core.errors import RagcnError

MAX_FRAMES = 12
Frames = int | Sequence[int] | None


def motion(clip: Clip) -> NDArray[np.float64]:
    """How far the pose moves around each frame, less the sensor's noise."""
    reach = max(1, round(clip.frames / 40))
    time = np.arange(clip.frames)
    moved = clip.positions[np.minimum(time + reach, time[-1])] - clip.positions[np.maximum(time - reach, 0)]
    speed = np.sqrt(np.nansum(moved.astype(np.float64) ** 2, axis=(1, 2, 3)))
    return (speed - np.quantile(speed, 0.25)).clip(min=0)


def key_frames(clip: Clip, frames: Frames = None) -> list[int]:
    """The listed frames, or that many (five by default) at equal steps of movement, which skips standing still."""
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
