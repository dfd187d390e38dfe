"""The map that every method must beat."""

import zlib

import numpy as np
import torch

from ragcn.attribution.explanation import Explanation
from ragcn.attribution.question import Question


def random(question: Question) -> Explanation:
    """Uniform noise, drawn afresh for each clip."""
    clip = question.clip
    generator = np.random.default_rng([question.seed, zlib.crc32(clip.positions.tobytes())])
    noise = generator.random(clip.present.shape, dtype=np.float32)
    return question.answer("random", torch.from_numpy(noise * clip.present))
