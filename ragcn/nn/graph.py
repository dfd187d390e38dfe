"""Distance-partitioned graph convolution (Eq. 1 and 2)."""

import numpy as np
import torch
from jaxtyping import Float
from torch import Tensor, nn

from ragcn.core.skeleton import Skeleton
from ragcn.nn.kernels import mix_channels, mix_joints

ALPHA = 1e-4


def normalized_adjacency(skeleton: Skeleton, max_distance: int) -> Float[Tensor, "distance joint joint"]:
    """Build the matrices of Eq. 2.

    Args:
        skeleton: The layout.
        max_distance: D, the reach of a graph convolution in bones.

    Returns:
        Λ^-1/2 A Λ^-1/2 for each graph distance from 0 to D.
    """
    rings = np.stack([skeleton.hops == distance for distance in range(max_distance + 1)])
    scale = (rings.sum(axis=2) + ALPHA) ** -0.5
    return torch.tensor(scale[:, :, None] * rings * scale[:, None, :], dtype=torch.float32)


class GraphConv(nn.Module):
    """Eq. 2. Entry [d, v, w] of `adjacency` and `importance` is the weight of joint v in the output at joint w."""

    adjacency: Tensor

    def __init__(self, inputs: int, outputs: int, adjacency: Tensor, neighbour_importance: float = 1.0) -> None:
        super().__init__()
        distances = len(adjacency)
        self.register_buffer("adjacency", adjacency.clone())
        importance = torch.full_like(adjacency, neighbour_importance)
        importance[0] = 1
        self.importance = nn.Parameter(importance)
        bound = inputs**-0.5
        self.weight = nn.Parameter(torch.empty(outputs, distances, inputs).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.zeros(distances, outputs))

    def forward(self, x: Float[Tensor, "row input frame joint"]) -> Float[Tensor, "row output frame joint"]:
        # Memory is channels-last. Gathering neighbours first leaves one dense product, with no copy in between.
        rows, channels, frames, joints = x.shape
        edges = self.adjacency * self.importance
        gather = edges.permute(2, 0, 1).reshape(-1, joints).to(x.dtype)
        poses = x.permute(0, 2, 3, 1).reshape(-1, joints, channels)
        gathered = mix_joints(gather, poses).view(rows, frames, joints, -1)
        mixed = mix_channels(gathered.permute(0, 3, 1, 2), self.weight.flatten(1))
        # Each neighbour brings its bias along, so a joint's bias depends on its edges.
        bias, mixed = (edges.sum(dim=1).T @ self.bias).to(mixed.dtype), mixed.permute(0, 2, 3, 1)
        # In place is faster, except that autograd would copy the whole view.
        return (mixed + bias if torch.is_grad_enabled() else mixed.add_(bias)).permute(0, 3, 1, 2)
