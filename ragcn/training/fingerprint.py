"""Short digests that tell whether a stored run had the same inputs."""

import hashlib

import numpy as np
import torch

from ragcn.core.skeleton import Skeleton
from ragcn.data.dataset import Clips
from ragcn.nn.model import RAGCN

_SAMPLED_CLIPS = 1024


def even_sample(clips: Clips) -> Clips:
    """Return all clips of a small set, or as many of a large one as can be read in a moment."""
    return clips.take(np.linspace(0, len(clips) - 1, min(len(clips), _SAMPLED_CLIPS)).round().astype(int).tolist())


def data_fingerprint(clips: Clips) -> str:
    """Return a digest of the names, the labels and a sample's positions. Stored runs depend on its exact value."""
    digest = hashlib.sha256(repr((clips.names, clips.labels)).encode())
    for clip in even_sample(clips):
        digest.update(clip.upright.tobytes())
    return digest.hexdigest()[:16]


def recordings_fingerprint(clips: Clips) -> str:
    """Return a digest that changes with any recording, including those outside the sample of `data_fingerprint`."""
    return _short("".join(clips.digests).encode())


def skeleton_fingerprint(skeleton: Skeleton) -> str:
    """Return a digest of all that training takes from a layout. Its name and the order of its bones do not count."""
    bones = sorted({tuple(sorted(bone)) for bone in skeleton.bones})
    return _short(repr((skeleton.joints, bones, skeleton.center, dict(skeleton.parts), skeleton.hands)).encode())


def model_fingerprint(model: RAGCN) -> str:
    """Return a digest of a model's weights."""
    weights = torch.cat([parameter.detach().flatten().cpu() for parameter in model.parameters()])
    return _short(weights.numpy().tobytes())


def _short(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
