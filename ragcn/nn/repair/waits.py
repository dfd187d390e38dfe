"""Long spells of standing still, or of an empty scene, before and after a movement."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ragcn.core.clip import Positions
from ragcn.nn.repair.measures import Floats, distance, median

_BLOCK_SECONDS = 1 / 6  # poses are medians over this long, so that noise and jitter are no movement
_REST_BLOCKS = 3
# How far a joint may be from where it began: a share of the furthest that any joint gets, and at most so many reaches.
_STILL = (0.2, 0.1)
_MOVING = (0.5, 0.2)
# A joint is busy if it keeps going so many reaches in a tenth of a second, and so many times as far as in a third of
# that. Noise, however large, gets no further in the longer time.
_BUSY_REACHES, _BUSY_RATIO = 0.05, 1.8
_BUSY_SECONDS = 0.8
_LONG_SECONDS = 1.0
_LONG_ABSENCE_SECONDS = 2.0
_MARGIN = 0.06  # of the movement's length, kept at each end so that its slow start and finish stay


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
    there = np.logical_not(np.isnan(positions[..., 0]).all(axis=(1, 2)))
    absent = int(there.argmax())
    block = max(1, round(_BLOCK_SECONDS * fps))
    blocks = (len(positions) - absent) // block
    if blocks <= _REST_BLOCKS:
        return absent, absent > _LONG_ABSENCE_SECONDS * fps
    poses = median(positions[absent : absent + blocks * block].reshape(blocks, block, -1, positions.shape[-1]), axis=1)
    still = _idle_frames(positions[absent : absent + _still_blocks(poses, reach) * block], reach, fps)
    standing = int(there[: absent + still].sum())
    return absent + still, standing > _LONG_SECONDS * fps or absent > _LONG_ABSENCE_SECONDS * fps


def _still_blocks(poses: Floats, reach: float) -> int:
    """Find the first clear movement, then go back to where it began. A twitch or a sway before that does not count."""
    opening = median(poses[:_REST_BLOCKS], axis=0)
    late = np.isnan(opening[:, 0])
    opening[late] = poses[np.isnan(poses[:, late, 0]).argmin(axis=0), late]
    distances = distance(poses, opening)
    away = np.fmax.reduce(distances, axis=1, initial=0)
    lasting = np.fmax.reduce(np.minimum(distances[1:], distances[:-1]), axis=1, initial=0)
    still, moving = (min(share * away.max(), reaches * reach) for share, reaches in (_STILL, _MOVING))
    clear = int(np.argmax(np.append(lasting > moving, False) | (away > 2 * moving)))
    if not clear:
        return 0
    quiet = np.flatnonzero(away[:clear] <= max(still, median(away[:clear], axis=0)))
    return int(quiet[-1]) + 1


def _idle_frames(positions: Positions, reach: float, fps: float) -> int:
    """The frames before any small movement that goes on, such as clapping, which never gets far from where it began."""
    lag, span = max(1, round(fps / 30)), max(1, round(_BUSY_SECONDS * fps))
    steps, stride = len(positions) - 3 * lag, max(1, span // 4)
    if steps < span:
        return len(positions)

    def travel(frames: int) -> Floats:
        """(stretch, body, joint, start): how far each joint gets in so many frames."""
        distances = distance(positions[frames : frames + steps], positions[:steps])
        return sliding_window_view(distances, span, axis=0)[::stride]

    near, far = travel(lag), travel(3 * lag)
    keeps_going = median(far, axis=3) > _BUSY_REACHES * reach
    # A gap leaves out both distances, and a few that remain would be a poor witness.
    known = ~np.isnan(near + far)
    near_energy, far_energy = (np.sum(each**2, axis=3, where=known) for each in (near, far))
    smooth = (far_energy > _BUSY_RATIO**2 * near_energy) & (known.mean(axis=3) > 0.5)
    busy = (keeps_going & smooth).any(axis=(1, 2))
    return int(busy.argmax()) * stride if busy.any() else len(positions)
