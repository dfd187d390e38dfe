"""One ST-GCN layer (Fig. 4)."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from jaxtyping import Float
from torch import Tensor, nn

from ragcn.core.config import Config
from ragcn.nn.graph import GraphConv
from ragcn.nn.kernels import Pointwise

Rows = Float[Tensor, "row channel frame joint"]  # a row is one body of one clip


class Norm(nn.BatchNorm2d):
    """On MPS, BatchNorm's gradients are silently wrong for channels-last input (pytorch/pytorch#175189)."""

    def forward(self, x: Rows) -> Rows:
        return super().forward(x.contiguous() if x.is_mps else x)


class Layer(nn.Module):
    """Each use of ReLU is its own module and none is in place, as DeepLift needs."""

    def __init__(self, inputs: int, outputs: int, stride: int, adjacency: Tensor, config: Config, first: bool) -> None:
        super().__init__()
        self.stride, self.radius = stride, config.window // 2
        self.graph = GraphConv(inputs, outputs, adjacency, config.neighbour_importance)
        self.graph_norm = Norm(outputs)
        self.graph_relu = nn.ReLU()
        self.dropout = nn.Dropout(config.dropout)
        self.temporal = nn.Conv2d(outputs, outputs, (config.window, 1))
        self.temporal_norm = Norm(outputs)
        self.residual: nn.Module | None = None if first else nn.Identity()
        if stride > 1:
            self.residual = nn.Sequential(Pointwise(inputs, outputs), Norm(outputs))
        self.relu = nn.ReLU()
        self.to(memory_format=torch.channels_last)

    def spatial(self, x: Rows) -> Rows:
        return self.dropout(self.graph_relu(self.graph_norm(self.graph(x))))

    def forward(self, x: Rows, continued: Callable[[Rows, Rows], tuple[Rows, Rows]] | None = None) -> Rows:
        """`continued` extends a clip's leading frames, before and after the spatial part, with its padding's."""
        y, padding = self.spatial(x), self.radius
        if continued:
            (x, y), padding = continued(x, y), 0
        y = F.conv2d(y, self.temporal.weight, self.temporal.bias, (self.stride, 1), (padding, 0))
        y = self.temporal_norm(y)
        if self.stride > 1:
            # A slice, since oneDNN's strided 1x1 convolution crashes in the backward pass of narrow layers. It is taken
            # in memory order, or the gradients of all earlier layers would stop being channels-last.
            x = x.permute(0, 2, 3, 1)[:, :: self.stride].permute(0, 3, 1, 2)
        return self.relu(y if self.residual is None else y.add_(self.residual(x)))
