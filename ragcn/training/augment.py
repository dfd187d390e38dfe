"""Random changes to raw training clips."""

import math

import numpy as np

from ragcn import degrade
from ragcn.core.clip import Clip
from ragcn.core.config import Config

_MOST_TRIMMED = 0.12  # of the clip, at each end
_MOST_TILT_DEGREES = 8
_MOST_STRETCH = 0.12
_WARP = 0.12


def augment(clip: Clip, config: Config, generator: np.random.Generator) -> Clip:
    if config.augment:
        clip = _reshape(_retime(clip, generator), config.rotation, generator)
    return _degrade(clip, generator) if config.train_degraded else clip


def _retime(clip: Clip, generator: np.random.Generator) -> Clip:
    """Trim both ends, and play the first half faster or slower than the second."""
    start, end = generator.uniform(0, _MOST_TRIMMED, 2) * (clip.frames - 1)
    even = np.linspace(0, 1, max(1, round(clip.frames - start - end)))
    warped = even + generator.uniform(-_WARP, _WARP) * np.sin(np.pi * even)
    time = start + warped * (clip.frames - 1 - start - end)
    before = time.astype(int).clip(0, clip.frames - 1)
    poses = clip.positions.reshape(clip.frames, -1)
    held = poses[before]
    change = poses[np.minimum(before + 1, clip.frames - 1)] - held
    change[np.isnan(change)] = 0  # a gap keeps its length
    retimed = held + change * (time - before).astype(np.float32)[:, None]
    return clip.with_positions(retimed.reshape(-1, *clip.positions.shape[1:]))


def _reshape(clip: Clip, most_turn: float, generator: np.random.Generator) -> Clip:
    """Stretch, turn about the vertical, and tilt. A 2D clip can only tilt in its plane."""
    coords = clip.positions.shape[-1]
    matrix = np.diag(1 + generator.uniform(-_MOST_STRETCH, _MOST_STRETCH, coords))
    for a, b, most in ((0, 2, most_turn), (1, 2, _MOST_TILT_DEGREES), (0, 1, _MOST_TILT_DEGREES)):
        if b < coords:
            angle = math.radians(generator.uniform(-most, most))
            cos, sin = math.cos(angle), math.sin(angle)
            matrix[a], matrix[b] = cos * matrix[a] - sin * matrix[b], sin * matrix[a] + cos * matrix[b]
    points = clip.upright.reshape(-1, coords)
    pivot = points[np.argmin(np.isnan(points[:, 0]))]  # turn on the spot, not about the sensor
    moved = points @ matrix.T.astype(np.float32) + (pivot - matrix @ pivot).astype(np.float32)
    changed = clip.with_positions(moved.reshape(clip.positions.shape))
    changed.up = "y"
    return changed


def _degrade(clip: Clip, generator: np.random.Generator) -> Clip:
    """Block occlusion is left out, so that one test degradation stays unseen."""
    draws = generator.random(4)
    if draws[0] < 0.3:
        clip = degrade.jitter(clip, generator.uniform(0, 0.15), generator.uniform(0.03, 0.12), generator)
    if draws[1] < 0.3:
        clip = degrade.occlude_frames(clip, generator.uniform(0.1, 0.45), generator)
    if draws[2] < 0.15:
        clip = degrade.occlude_random(clip, generator.uniform(0, 0.7), generator)
    if draws[3] < 0.4:
        parts = degrade.parts_of(clip.skeleton)
        clip = degrade.occlude_part(clip, parts[generator.integers(len(parts))])
    return clip
