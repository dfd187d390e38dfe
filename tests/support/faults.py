"""Faults of real recordings that leave the movement as it was. Each takes a clip and gives a new one."""

import zlib
from functools import partial

import numpy as np

from ragcn import degrade


def _generator(clip):
    return np.random.default_rng(zlib.crc32(clip.positions.tobytes()))


def _with(clip, positions):
    changed = clip.with_positions(positions.astype(np.float32))
    changed.truth = None
    return changed


def wild_joint(clip, value=-9999):
    positions, generator = clip.positions.copy(), _generator(clip)
    positions[generator.integers(clip.frames), 0, generator.integers(positions.shape[2])] = value
    return _with(clip, positions)


def waits(clip, before=3.0, after=3.0, noise=0.0, sway=0.0):
    """Seconds of the first and the last pose, with sensor noise and a slow sway of so many metres."""
    generator, metre = _generator(clip), degrade.units_per_metre(clip)

    def wait(pose, seconds):
        time = np.arange(1, round(seconds * clip.fps) + 1)[:, None, None, None] / clip.fps
        drift = sway * np.sin(time * generator.uniform(1, 2, pose.shape[-1]))
        return pose + metre * (drift + generator.normal(0, noise, (len(time), *pose.shape)))

    first, last = clip.positions[[0, -1]]
    return _with(clip, np.concatenate([wait(first, before)[::-1], clip.positions, wait(last, after)]))


def ghost(clip, frames=2, first=False):
    """One more body, a metre and a half away, as the first or the last."""
    start = _generator(clip).integers(max(clip.frames - frames, 1))
    extra = np.full_like(clip.positions[:, :1], np.nan)
    extra[start : start + frames] = clip.positions[0, :1]
    extra[..., 0] += 1.5 * degrade.units_per_metre(clip)
    return _with(clip, np.concatenate([extra, clip.positions] if first else [clip.positions, extra], axis=1))


def new_track(clip, gap=0):
    """The first body goes on in a new slot, after `gap` frames. With a negative gap, the two overlap."""
    change = int(clip.frames * _generator(clip).uniform(0.3, 0.7))
    positions = np.concatenate([clip.positions, clip.positions[:, :1]], axis=1)
    positions[change:, 0] = np.nan
    positions[: change + gap, -1] = np.nan
    return _with(clip, positions)


def swap(clip):
    positions = clip.positions.copy()
    positions[clip.frames // 2 :] = clip.positions[clip.frames // 2 :, ::-1]
    return _with(clip, positions)


FAULTS = {
    "a joint at -9999": wild_joint,
    "3 s still at each end": waits,
    "the same, 1 cm noise, 2 cm sway": partial(waits, noise=0.01, sway=0.02),
    "a ghost for 2 frames": ghost,
    "a new track id": new_track,
    "all at once": lambda clip: wild_joint(ghost(new_track(waits(clip, 2, 4, noise=0.005), gap=2), first=True)),
}
