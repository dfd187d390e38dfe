"""Does a map change when the model forgets what it has learnt?"""

import copy

import numpy as np
import torch

from ragcn.attribution.metrics.agreement import Map, rank_correlation
from ragcn.core.clip import Clip
from ragcn.models.kinds import Model


@torch.no_grad()
def randomised(model: Model, seed: int) -> Model:
    """A copy with the entries of each weight matrix shuffled, which keeps their scale and nothing that was learnt."""
    shuffled, generator = copy.deepcopy(model), torch.Generator().manual_seed(seed)
    for weight in shuffled.parameters():
        if weight.ndim > 1:
            order = torch.randperm(weight.numel(), generator=generator).to(weight.device)
            weight.copy_(weight.flatten()[order].view(weight.shape))
    return shuffled


def sanity(score: Map, untrained: Map, clip: Clip) -> dict[str, float]:
    """Rank correlations with the randomised model's map. Signs can differ while the magnitudes stay."""
    return {
        "randomised_correlation": rank_correlation(score, untrained, clip),
        "randomised_magnitude_correlation": rank_correlation(np.abs(score), np.abs(untrained), clip),
    }
