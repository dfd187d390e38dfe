"""Long spells of standing still, or of an empty scene, before and after a movement."""

import numpy as np

from ragcn.core.clip import Positions
from ragcn.nn.repair.measures import distance, median

_BLOCK_SECONDS = 1 / 6  # poses are medians over this long, so that noise and jitter are no movement
_REST_BLOCKS = 3
_SHARE_OF_PEAK = 0.2
_MOST_SWAY = 0.1  # reaches
_LONG_SECONDS = 1.0
_LONG_ABSENCE_SECONDS = 2.0
_MARGIN = 0.12  # of the movement's length: the rest that a well-cut clip has at each end


def without_waits(positions: Positions, reach: float, fps: float) -> range:
    """The frames to keep. A clip without a long wait, or without any movement, keeps all."""
    frames = len(positions)
    if frames <= _LONG_SECONDS * fps:
        return range(frames)
    (before, long_before), (after, long_after) = (_wait(each, reach, fps) for each in (positions, positions[::-1]))
    moving = frames - before - after
    if moving <= 0:
        return range(frames)
    margin = round(_MARGIN * moving)
    return range(max(before - margin, 0) if long_before else 0, frames - (max(after - margin, 0) if long_after else 0))


def _wait(positions: Positions, reach: float, fps: float) -> tuple[int, bool]:
    """The frames before any joint leaves its opening position, and whether that is long."""
    there = ~np.isnan(positions[..., 0]).all(axis=(1, 2))
    absent = int(there.argmax())
    block = max(1, round(_BLOCK_SECONDS * fps))
    blocks = (len(positions) - absent) // block
    if blocks <= _REST_BLOCKS:
        return absent, absent > _LONG_ABSENCE_SECONDS * fps
    poses = median(positions[absent : absent + blocks * block].reshape(blocks, block, -1, positions.shape[-1]), axis=1)
    away = np.fmax.reduce(distance(poses, median(poses[:_REST_BLOCKS], axis=0)), axis=1, initial=0)
    tolerance = min(_SHARE_OF_PEAK * away.max(), _MOST_SWAY * reach)
    still = int(np.argmax(away > tolerance)) * block
    return absent + still, there[: absent + still].sum() > _LONG_SECONDS * fps or absent > _LONG_ABSENCE_SECONDS * fps
