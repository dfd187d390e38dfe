"""Random changes to raw training clips. This runs for every clip in every epoch, so it makes few NumPy calls."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from ragcn import degrade
from ragcn.core.clip import Clip, Positions
from ragcn.core.config import Config

_MOST_TRIMMED = 0.12  # of the clip, at each end
_MOST_TILT_DEGREES = 8
_MOST_STRETCH = 0.12
_WARP = 0.12


def augment(clip: Clip, config: Config, generator: np.random.Generator) -> Clip:
    """Change a training clip at random.

    Args:
        clip: The clip, which is left as it is.
        config: Its `augment`, `rotation` and `train_degraded` say which changes are made.
        generator: The source of every draw.

    Returns:
        The changed clip.
    """
    if config.augment:
        clip = clip.with_positions(_reshape(_retime(clip.upright, generator), config.rotation, generator))
        clip.up = "y"
    return _degrade(clip, generator) if config.train_degraded else clip


def _uniform(generator: np.random.Generator, low: float, high: float) -> float:
    return low + (high - low) * generator.random()  # `generator.uniform` spends most of its time on checks


@lru_cache(512)
def _even_and_arched(frames: int) -> NDArray[np.float64]:
    even = np.linspace(0, 1, frames)
    return np.stack([np.ones(frames), even, np.sin(np.pi * even)], axis=1)


def _retime(positions: Positions, generator: np.random.Generator) -> Positions:
    """Trim both ends, and play the first half faster or slower than the second."""
    last = len(positions) - 1
    start = _uniform(generator, 0, _MOST_TRIMMED) * last
    span = last - start - _uniform(generator, 0, _MOST_TRIMMED) * last
    time = _even_and_arched(round(span + 1)).dot((start, span, span * _uniform(generator, -_WARP, _WARP)))
    before = time.astype(np.intp)
    held = positions.take(before, axis=0)
    change = positions.take(before + 1, axis=0, mode="clip")
    change -= held
    change[np.isnan(change)] = 0  # a gap keeps its length
    change *= (time - before).astype(np.float32)[:, None, None, None]
    change += held
    return change


def _reshape(positions: Positions, most_turn: float, generator: np.random.Generator) -> Positions:
    """Stretch, turn about the vertical, and tilt. A 2D clip can only tilt in its plane."""
    coords = positions.shape[-1]
    images = []  # of each axis
    for axis in range(coords):
        images.append([0.0] * coords)
        images[axis][axis] = 1 + _uniform(generator, -_MOST_STRETCH, _MOST_STRETCH)
    for a, b, most in ((0, 2, most_turn), (1, 2, _MOST_TILT_DEGREES), (0, 1, _MOST_TILT_DEGREES)):
        if b < coords:
            angle = math.radians(_uniform(generator, -most, most))
            cos, sin = math.cos(angle), math.sin(angle)
            for image in images:
                image[a], image[b] = cos * image[a] - sin * image[b], sin * image[a] + cos * image[b]
    points = positions.reshape(-1, coords)
    moved = points.dot(np.array(images, np.float32))
    pivot = np.isnan(points[:, 0]).argmin()  # turn on the spot, not about the sensor
    poses = moved.reshape(len(positions), -1)
    poses += (points[pivot] - moved[pivot])[None].repeat(len(points) // len(poses), axis=0).ravel()
    return poses.reshape(positions.shape)


def _degrade(clip: Clip, generator: np.random.Generator) -> Clip:
    """Block occlusion is left out, so that one test degradation stays unseen."""
    if generator.random() < 0.3:
        clip = degrade.jitter(clip, _uniform(generator, 0, 0.15), _uniform(generator, 0.03, 0.12), generator)
    if generator.random() < 0.3:
        clip = degrade.occlude_frames(clip, _uniform(generator, 0.1, 0.45), generator)
    if generator.random() < 0.15:
        clip = degrade.occlude_random(clip, _uniform(generator, 0, 0.7), generator)
    if generator.random() < 0.4:
        parts = degrade.parts_of(clip.skeleton)
        clip = degrade.occlude_part(clip, parts[generator.integers(len(parts))])
    return clip
