"""Robust measures of a clip's poses, in its own units. NaN is a missing value throughout."""

import numpy as np
from numpy.typing import NDArray

from ragcn.core.clip import Positions

Floats = NDArray[np.float32]


def median(values: Floats, axis: int) -> Floats:
    """The lower median without NaN, and NaN where there is nothing else. `np.nanmedian` is many times as slow."""
    ordered = np.sort(values, axis=axis)
    missing = np.isnan(ordered)
    if not missing.any():
        return ordered.take((values.shape[axis] - 1) // 2, axis=axis)
    middle = np.maximum((~missing).sum(axis=axis, keepdims=True) - 1, 0) // 2
    return np.take_along_axis(ordered, middle, axis=axis).squeeze(axis)


def distance(a: Floats, b: Floats) -> Floats:
    """Between points whose coordinates lie along the last axis."""
    difference = a - b
    return np.sqrt(np.einsum("...c,...c->...", difference, difference))


def radii(positions: Positions) -> Floats:
    """(frame, body, joint): each joint's distance from the middle of its body."""
    return distance(positions, median(positions, axis=2)[:, :, None])


def reach(radii: Floats) -> float:
    """How far the outermost joint usually is from the middle of its body: about 1 m for an adult, and 0 if unknown."""
    usual = median(radii.reshape(-1, radii.shape[2]), axis=0)
    usual = np.sort(usual[usual > 0])
    # The bound discounts a joint that is wild throughout. It is wide, since a face may hold most of the joints.
    return float(usual[usual <= 40 * usual[len(usual) // 2]][-1]) if usual.size else 0.0
