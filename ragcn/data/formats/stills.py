"""Tell rows that are separate pictures from rows that are the frames of a movement."""

from collections.abc import Sequence

import numpy as np

from ragcn.core.clip import Clip

_FEWEST_FRAMES, _MOST_FRAMES = 8, 500
_LEAP = 0.04  # of the body's size: more than a pose estimator's jitter
_UNRELATED = 0.75  # of the distance between two frames taken at random


def look_like_stills(clips: Sequence[Clip]) -> bool:
    """Whether, in most of the rows, the next pose is far off, and no nearer than any other."""
    judged = [clip for clip in clips if clip.frames >= _FEWEST_FRAMES]
    return sum(clip.frames for clip in judged if _leaps(clip)) > sum(clip.frames for clip in judged) / 2


def _leaps(clip: Clip) -> bool:
    poses = clip.positions[clip.present[:, 0].any(axis=-1), 0, :, :2][:_MOST_FRAMES].astype(np.float64)
    size = np.median((np.fmax.reduce(poses, axis=1) - np.fmin.reduce(poses, axis=1)).max(axis=-1))
    step, apart = _usual_step(poses), _usual_step(np.random.default_rng(0).permutation(poses))
    return bool(step > _LEAP * size and step > _UNRELATED * apart)


def _usual_step(poses: np.ndarray) -> float:
    distances = np.linalg.norm(np.diff(poses, axis=0), axis=-1)
    seen = distances[~np.isnan(distances)]
    return float(np.median(seen)) if len(seen) else 0.0
