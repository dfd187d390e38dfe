"""Random changes to a batch of raw training clips."""

import numpy as np
from numpy.typing import NDArray

from ragcn import degrade
from ragcn.core.config import Config
from ragcn.core.skeleton import Skeleton
from ragcn.nn.reel import Reel, zero_for_nan

_MOST_TILT_DEGREES = 8
_MOST_STRETCH = 0.12


def augment(reel: Reel, skeleton: Skeleton, config: Config, generator: np.random.Generator) -> Reel:
    """Change each clip of a batch at random.

    Args:
        reel: The upright clips. It may be overwritten.
        skeleton: Their layout.
        config: Says which changes are made, and how large they are.
        generator: The source of every draw.

    Returns:
        The changed clips.
    """
    if config.augment:
        reel = _reshape(_retime(reel, config, generator), config.rotation, generator)
    if config.train_degraded:
        for index in range(len(reel.frames)):
            _degrade(reel.clip(index), skeleton, config.part_share, generator)
    return reel


def _retime(reel: Reel, config: Config, generator: np.random.Generator) -> Reel:
    """Trim both ends, and play the first half faster or slower than the second."""
    last = reel.frames - 1
    start, end = generator.uniform(0, config.trim, (2, len(last))) * last
    span, warp = last - start - end, generator.uniform(-config.time_warp, config.time_warp, len(last))
    frames = np.rint(span + 1).astype(np.intp)

    lengths = frames.repeat(reel.bodies)
    track = np.arange(len(lengths)).repeat(lengths)
    clip = np.arange(len(frames)).repeat(frames * reel.bodies)
    frame = np.arange(len(track)) - (lengths.cumsum() - lengths)[track]
    even = frame / np.maximum(frames - 1, 1)[clip]
    time = start[clip] + span[clip] * (even + warp[clip] * np.sin(np.pi * even))

    before = time.astype(np.intp)
    after = np.minimum(before + 1, last[clip])
    poses = reel.positions.T
    held = poses.take(reel.starts[track] + before, axis=0)
    retimed = zero_for_nan(poses.take(reel.starts[track] + after, axis=0) - held)  # a gap keeps its length
    retimed *= (time - before).astype(np.float32)[:, None, None]
    retimed += held
    return Reel(np.ascontiguousarray(retimed.T), frames, reel.bodies)


def _reshape(reel: Reel, most_turn: float, generator: np.random.Generator) -> Reel:
    """Stretch, turn about the vertical, and tilt. A 2D clip can only tilt in its plane."""
    coords, clips = len(reel.positions), len(reel.frames)
    matrices = np.eye(coords)[..., None] * (1 + generator.uniform(-_MOST_STRETCH, _MOST_STRETCH, (coords, clips)))
    for a, b, most in ((0, 2, most_turn), (1, 2, _MOST_TILT_DEGREES), (0, 1, _MOST_TILT_DEGREES)):
        if b < coords:
            angles = np.radians(generator.uniform(-most, most, clips))
            cos, sin = np.cos(angles), np.sin(angles)
            matrices[a], matrices[b] = cos * matrices[a] - sin * matrices[b], sin * matrices[a] + cos * matrices[b]
    pivots = _first_points(reel)  # turn on the spot, not about the sensor
    shifts = pivots - np.einsum("dcn,cn->dn", matrices, pivots)
    moved = np.einsum("dcp,cjp->djp", reel.for_poses(matrices.astype(np.float32)), reel.positions)
    moved += reel.for_poses(shifts.astype(np.float32))[:, None]
    return Reel(moved, reel.frames, reel.bodies)


def _first_points(reel: Reel) -> NDArray[np.float32]:
    """(coord, clip): the first joint that is present in each clip."""
    missing = np.isnan(reel.positions[0])
    poses = np.arange(missing.shape[1])
    first = np.minimum.reduceat(np.where(missing.all(axis=0), poses[-1], poses), reel.starts[reel.first_tracks])
    return reel.positions[:, missing[:, first].argmin(axis=0), first]


def _degrade(clip: NDArray[np.float32], skeleton: Skeleton, part_share: float, generator: np.random.Generator) -> None:
    """Apply the degradations of `ragcn.degrade` to a (coord, joint, body, frame) clip, in place.

    Block occlusion is left out, so that one test degradation stays unseen.
    """
    cells = clip.shape[1:]
    if generator.random() < 0.3:
        moved = generator.random(cells, np.float32) < generator.uniform(0, 0.15)
        sigma = generator.uniform(0.03, 0.12) * degrade.metre_in(clip.T)
        noise = np.zeros((len(clip), moved.size), np.float32)
        noise[:, np.flatnonzero(moved)] = generator.normal(0, sigma, (len(clip), np.count_nonzero(moved)))
        clip += noise.reshape(clip.shape)
    if generator.random() < 0.3:
        clip[..., degrade.draw_frames(cells[-1], generator.uniform(0.1, 0.45), generator)] = np.nan
    if generator.random() < 0.15:
        hidden = generator.random(cells, np.float32) < generator.uniform(0, 0.7)
        clip += np.array([0, np.nan], np.float32).take(hidden)
    if generator.random() < part_share:
        parts = degrade.parts_of(skeleton)
        clip[:, skeleton.groups[parts[generator.integers(len(parts))]]] = np.nan
