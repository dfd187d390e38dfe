"""Positions that no body could have, such as a tracker's -9999 for a joint that it lost."""

import numpy as np
from numpy.typing import NDArray

from ragcn.core.clip import Positions
from ragcn.core.skeleton import Skeleton
from ragcn.nn.repair.measures import Floats

_FURTHEST = 2.5  # reaches from the middle of the body
_OUTSIDE = 0.1  # of the space that the clip fills


def placeholders(positions: Positions) -> NDArray[np.bool_]:
    """Points like (-1, -1) or (9999, 9999, 9999): one value on every axis, away from all the other points.

    These are found without a measure of the body, so they may make up whole frames, or most of a clip.
    """
    alike = (positions[..., 0] == positions[..., 1]) & (positions[..., 0] == positions[..., -1])
    if not alike.any():
        return alike
    others = positions[~alike & ~np.isnan(positions[..., 0])]
    if len(others) < 2 * positions.shape[2]:
        return np.zeros_like(alike)
    low, high = others.min(axis=0), others.max(axis=0)
    margin = _OUTSIDE * (high - low).max()
    return alike & ((positions < low - margin) | (positions > high + margin)).any(axis=-1)


def out_of_reach(radii: Floats, reach: float, skeleton: Skeleton) -> NDArray[np.bool_]:
    """Joints far from the rest of their body. A point with no bone, such as a ball, may go anywhere."""
    far = radii > _FURTHEST * reach
    if not far.any():
        return far
    seen = ~np.isnan(radii)
    visible = seen[seen.any(axis=2)].mean()  # a mostly hidden body reaches further than it seems to
    return (radii > _FURTHEST * reach / visible) & (skeleton.hops == 1).any(axis=0)
