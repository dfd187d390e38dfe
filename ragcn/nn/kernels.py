"""The two products of a graph convolution, each on the fastest kernel for the device, precision and size."""

from typing import Any

import torch
import torch.nn.functional as F
from jaxtyping import Float
from torch import Tensor, nn

_SPARSE_FROM = 100_000  # values; below this, listing the edges of every pose costs more than it saves
_ONEDNN_FROM = 4_000_000  # multiplications; below this, its overhead does


def mix_joints(
    edges: Float[Tensor, "target joint"], poses: Float[Tensor, "pose joint channel"]
) -> Float[Tensor, "pose target channel"]:
    """Gather each joint's neighbours.

    Args:
        edges: Their weights, most of which are zero.
        poses: The activations.

    Returns:
        `edges @ poses`.
    """
    if poses.is_cpu and poses.numel() >= _SPARSE_FROM:
        return _SparseProduct.apply(edges, poses)
    return torch.bmm(edges.expand(len(poses), -1, -1), poses)


class _SparseProduct(torch.autograd.Function):
    """An embedding bag sums weighted rows several times as fast as a dense product, but its own gradient is slow."""

    @staticmethod
    def forward(ctx: Any, edges: Tensor, poses: Tensor) -> Tensor:
        ctx.save_for_backward(edges, poses if ctx.needs_input_grad[0] else None)
        targets, sources = edges.nonzero().T.contiguous()
        pose = torch.arange(len(poses))[:, None]
        starts = torch.searchsorted(targets, torch.arange(len(edges)))
        sums = F.embedding_bag(
            (sources + pose * poses.shape[1]).flatten(),
            poses.detach().flatten(0, 1),
            (starts + pose * len(sources)).flatten(),
            mode="sum",
            per_sample_weights=edges[targets, sources].repeat(len(poses)),
        )
        return sums.view(len(poses), len(edges), -1)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, Tensor | None]:
        edges, poses = ctx.saved_tensors
        of_edges = None if poses is None else torch.bmm(poses, gradient.mT).sum(dim=0).T
        return of_edges, mix_joints(edges.T, gradient) if ctx.needs_input_grad[1] else None


def mix_channels(
    x: Float[Tensor, "row input frame joint"], weight: Float[Tensor, "output input"], bias: Tensor | None = None
) -> Float[Tensor, "row output frame joint"]:
    """Apply a 1x1 convolution.

    Args:
        x: The activations.
        weight: The matrix that each cell's channels are multiplied by.
        bias: Added to each cell.

    Returns:
        The new activations, channels-last.
    """
    large = x.numel() * len(weight) >= _ONEDNN_FROM
    if large and x.is_cpu and x.dtype == torch.float32 and torch.backends.mkldnn.is_available():
        # A dilation changes nothing in a 1x1 kernel, but sends it to oneDNN: on AMD, twice as fast as MKL's product.
        return F.conv2d(x, weight[:, None, None].permute(0, 3, 1, 2), bias, dilation=2)
    return F.linear(x.permute(0, 2, 3, 1).contiguous(), weight, bias).permute(0, 3, 1, 2)


class Pointwise(nn.Conv2d):
    """A 1x1 convolution that runs through `mix_channels`."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs, 1)

    def forward(self, x: Tensor) -> Tensor:
        return mix_channels(x, self.weight.flatten(1), self.bias)
