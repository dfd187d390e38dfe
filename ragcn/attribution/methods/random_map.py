"""The map that every method must beat."""

import zlib

import numpy as np
import torch

from ragcn.attribution.explanation import Explanation
from ragcn.attribution.question import Question
from ragcn.core.clip import Clip


def random(question: Question) -> Explanation:
    """Uniform noise, drawn afresh for each clip."""
    clip = question.clip
    noise = clip_generator(clip, question.request.seed, "control").random(clip.present.shape, dtype=np.float32)
    return question.answer("random", torch.from_numpy(noise), unit=None)


def clip_generator(clip: Clip, seed: int, purpose: str) -> np.random.Generator:
    """Draws that depend on the clip's positions alone, and are independent from one purpose to the next."""
    return np.random.default_rng([seed, zlib.crc32(clip.positions.tobytes()), *purpose.encode()])
