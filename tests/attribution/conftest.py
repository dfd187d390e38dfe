import numpy as np
import pytest
import torch
from torch import nn

import ragcn
from ragcn.attribution import CustomModel
from ragcn.nn.prepare import Batch
from ragcn.nn.reference import ReferenceBody

SKELETON = ragcn.Skeleton(
    ["hip", "chest", "hand", "knee", "foot"],
    [(0, 1), (1, 2), (0, 3), (3, 4)],
    parts={"trunk": [0, 1], "arm": [2], "leg": [3, 4]},
)
CLASSES = ("a", "b", "c")


def _clip(frames=11, bodies=1, coords=3, gaps=False, seed=0, **facts):
    generator = np.random.default_rng(seed)
    positions = generator.normal(size=(1, bodies, 5, coords)) + 0.3 * generator.normal(size=(frames, bodies, 5, coords))
    if gaps:
        positions[:3, 0, 2] = positions[:, -1, 4] = np.nan
    return ragcn.Clip(positions, SKELETON, **{"name": f"clip {seed}"} | facts)


def _model(coords=3, **settings):
    """Small, with batch norms fitted to some clips so that its logits really depend on the input."""
    torch.manual_seed(0)
    clips = [_clip(coords=coords, seed=seed) for seed in range(100, 108)]
    config = ragcn.Config(**{"streams": 2, "width": 4, "frames": 8} | settings)
    model = ragcn.RAGCN(config, SKELETON, CLASSES, coords, ReferenceBody.fit(clips))
    for module in model.modules():
        if isinstance(module, nn.modules.batchnorm._BatchNorm):
            module.momentum = 0.9
    with torch.no_grad():
        model(Batch.collate([model.prepare(clip) for clip in clips]))
        if model.fusion is not None:
            model.fusion.weight += 0.2 * torch.randn_like(model.fusion.weight)
            model.fusion.bias += 0.3
    return model.eval()


class HandOnly(nn.Module):
    """Class "a" is 4 times the hand's mean rise since the first frame, and nothing else matters."""

    def __init__(self):
        super().__init__()
        self.weight = nn.Parameter(torch.tensor([[4.0, 0.0, -1.0]]))

    def forward(self, joints):
        height = joints[:, :, 0, 2, 1]
        return (height - height[:, :1]).mean(dim=1, keepdim=True) @ self.weight


@pytest.fixture(scope="session")
def make_clip():
    return _clip


@pytest.fixture(scope="session")
def make_model():
    return _model


@pytest.fixture(scope="session")
def model():
    return _model()


@pytest.fixture(scope="session")
def hand_model():
    return CustomModel(HandOnly(), SKELETON, CLASSES)


@pytest.fixture(scope="session")
def raised_hands():
    clips = []
    for seed in range(4):
        truth = np.zeros((10, 1, 5), np.float32)
        truth[:, :, 2] = 1
        clip = _clip(10, seed=seed, simulated=True, truth=truth)
        clip.positions[1:, 0, 2, 1] = clip.positions[0, 0, 2, 1] + np.linspace(0.5, 1.5, 9)
        clips.append(clip)
    return clips
