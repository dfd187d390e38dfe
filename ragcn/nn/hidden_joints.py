"""Occlusion as the RA-GCN authors' code applies it: features come from the whole body, and are zeroed afterwards."""

import numpy as np

from ragcn.core.clip import Clip, Positions
from ragcn.nn.reel import zero_for_nan
from ragcn.nn.resampling import Bridges


def hidden_positions(clip: Clip, bridges: Bridges) -> Positions:
    """Where the hidden joints are. The relative position and the displacement of visible joints depend on them.

    A clip from `ragcn.degrade` remembers. A joint that the recording itself lacks is interpolated, or else put in the
    middle of its body. A body that is absent from a frame is not hidden: it is zeros, as in the authors' reader.

    Args:
        clip: A clip with missing joints.
        bridges: Those of its gaps.

    Returns:
        Upright (frame, body, joint, coord) positions, which are zero for every joint that is not hidden.
    """
    whole = clip if clip.unoccluded is None else clip.with_positions(clip.unoccluded)
    positions, known = whole.upright, whole.present[..., None]
    count = known.sum(axis=2, keepdims=True, dtype=np.float32)
    middle = zero_for_nan(positions).sum(axis=2, keepdims=True) / np.maximum(count, 1)
    interpolated = clip.upright.copy()
    for coordinates in interpolated.reshape(-1, interpolated.shape[-1]).T:
        bridges.fill(coordinates)
    estimates = np.where(np.isnan(interpolated), middle, interpolated) * (count > 0)
    return np.where(known, positions, estimates) * ~clip.present[..., None]
