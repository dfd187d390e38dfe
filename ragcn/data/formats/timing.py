"""Frames from frame numbers, and the frame rate from times."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ragcn.core.clip_input import check_size

Indices = NDArray[np.intp]

_RATES = (5, 500)  # narrower than a factor of 1,000, so at most one unit of time fits


def frame_indices(numbers: ArrayLike, notes: list[str]) -> Indices:
    """The frame of each number, from 0. Where numbers rise in even steps, a step that is skipped is a missing frame."""
    stamps = np.asarray(numbers, np.float64)
    distinct, rank = np.unique(stamps, return_inverse=True)
    steps = np.diff(distinct)
    if not (len(steps) and (distinct % 1 == 0).all() and (steps % steps.min() == 0).all()):
        return rank
    if steps.max() > steps.min():
        notes.append("skipped frame numbers kept as missing")
    frames = (stamps - distinct[0]) // steps.min()
    check_size(int(frames.max()) + 1, 1)
    return frames.astype(np.intp)


def frame_rate(times: NDArray[np.float64], frame_of: Indices) -> float | None:
    """Frames a second, from times in seconds, or in milli-, micro- or nanoseconds. None if they are not times."""
    frames, first = np.unique(frame_of, return_index=True)
    with np.errstate(invalid="ignore", over="ignore"):
        steps = np.diff(times[first]) / np.diff(frames)
    forward = np.sort(steps[np.isfinite(steps) & (steps > 0)])
    if len(forward) <= len(steps) / 2:
        return None
    usual = forward[len(forward) // 2]
    step = float(forward[abs(forward - usual) <= usual / 2].mean())  # undoes rounding, and leaves out pauses
    if step < 1:
        return round(1 / step, 2) if step > 1e-4 else None
    rates = [unit / step for unit in (1e3, 1e6, 1e9)]
    return next((round(rate, 2) for rate in rates if _RATES[0] <= rate <= _RATES[1]), None)
