"""Muon (Jordan et al., 2024): momentum whose update is made orthogonal, so that rare directions are learnt too.

PyTorch's own takes only 2D weights, and always multiplies in bfloat16, which most CPUs do slowly.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from jaxtyping import Float
from torch import Tensor

_MOMENTUM = 0.9
_POLYNOMIAL = (3.4445, -4.775, 2.0315)  # pulls every singular value towards 1
_ITERATIONS = 5
_ADAMW_SIZE = 0.2  # the root mean square of a typical AdamW update, so that learning rates compare


class Muon(torch.optim.Optimizer):
    """Takes each weight as a matrix with a row for each output channel. The products are computed in `dtype`."""

    def __init__(self, weights: Iterable[Tensor], lr: float, weight_decay: float, dtype: torch.dtype) -> None:
        super().__init__(weights, {"lr": lr, "weight_decay": weight_decay})
        self.dtype = dtype

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        by_shape = defaultdict(list)
        for weight in group["params"]:
            by_shape[weight.shape].append(weight)
        for weights in by_shape.values():
            directions = torch.stack([self._direction(weight) for weight in weights])
            size = _ADAMW_SIZE * max(directions.shape[1:]) ** 0.5
            for weight, update in zip(weights, orthogonalize(directions, self.dtype), strict=True):
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.sub_(update.reshape(weight.shape), alpha=group["lr"] * size)

    def _direction(self, weight: Tensor) -> Float[Tensor, "row column"]:
        """The gradient with Nesterov momentum."""
        assert weight.grad is not None
        state = self.state[weight]
        if not state:
            state["momentum"] = torch.zeros_like(weight)
        state["momentum"].lerp_(weight.grad, 1 - _MOMENTUM)
        return weight.grad.lerp(state["momentum"], _MOMENTUM).flatten(1)


def orthogonalize(matrices: Float[Tensor, "n row column"], dtype: torch.dtype) -> Float[Tensor, "n row column"]:
    """Keep each matrix's singular vectors, and bring its singular values near 1 (Newton-Schulz iteration)."""
    linear, cubic, quintic = _POLYNOMIAL
    x = (matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp(min=1e-7)).to(dtype)
    for _ in range(_ITERATIONS):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=cubic, alpha=quintic), x, beta=linear)
    return x
