"""Short digests that tell whether a stored run had the same inputs."""

import hashlib

import numpy as np
import torch

from ragcn.data.dataset import Clips
from ragcn.nn.model import RAGCN

_SAMPLED_CLIPS = 1024


def even_sample(clips: Clips) -> Clips:
    """All clips of a small set; of a large one, as many as can be read in a moment."""
    return clips.take(np.linspace(0, len(clips) - 1, min(len(clips), _SAMPLED_CLIPS)).round().astype(int).tolist())


def data_fingerprint(clips: Clips) -> str:
    digest = hashlib.sha256(repr((clips.names, clips.labels)).encode())
    for clip in even_sample(clips):
        digest.update(clip.upright.tobytes())
    return digest.hexdigest()[:16]


def model_fingerprint(model: RAGCN) -> str:
    weights = torch.cat([parameter.detach().flatten().cpu() for parameter in model.parameters()])
    return hashlib.sha256(weights.numpy().tobytes()).hexdigest()[:16]
