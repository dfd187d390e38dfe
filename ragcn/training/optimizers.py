"""Which optimiser trains which weights, and how its learning rate changes over a stage."""

import math

import torch

from ragcn.devices import Hardware
from ragcn.nn.model import RAGCN
from ragcn.training.muon import Muon

_WARM_UP = 0.15
_MUON_RATE = 2.5  # times that of the other weights


def optimizers_for(model: RAGCN, rate: float, hardware: Hardware) -> dict[str, torch.optim.Optimizer]:
    """The optimisers at their peak rates, by their names in a run's saved state."""
    config, weights = model.config, dict(model.named_parameters())
    if config.optimizer == "sgd":
        sgd = torch.optim.SGD(weights.values(), rate, momentum=0.9, weight_decay=config.weight_decay, fused=True)
        return {"optimizer": sgd}
    optimizers: dict[str, torch.optim.Optimizer] = {}
    if config.optimizer == "muon":
        hidden = [weights.pop(name) for name in list(weights) if _is_hidden_convolution(name)]
        dtype = torch.bfloat16 if hardware.dtype == torch.bfloat16 else torch.float32
        optimizers["muon"] = Muon(hidden, rate * _MUON_RATE, config.weight_decay, dtype)
    adamw = torch.optim.AdamW(weights.values(), rate, weight_decay=config.weight_decay, fused=True)
    return optimizers | {"optimizer": adamw}


def _is_hidden_convolution(name: str) -> bool:
    """Muon suits the matrices between two hidden layers. Inputs, classifiers and norms are left to AdamW."""
    return name.endswith(("graph.weight", "temporal.weight")) and not name.endswith("layers.0.graph.weight")


def rate_factor(optimizer: str, progress: float) -> float:
    """SGD divides by 10 after each third (section IV-B). The others warm up, then follow a cosine to zero."""
    if optimizer == "sgd":
        return 0.1 ** int(3 * progress)
    return min(progress / _WARM_UP, 0.5 + 0.5 * math.cos(math.pi * max(progress - _WARM_UP, 0) / (1 - _WARM_UP)))
