"""The 1x1 convolution, on the fastest kernel for the device and precision."""

import torch
import torch.nn.functional as F
from jaxtyping import Float
from torch import Tensor, nn


def mix_channels(
    x: Float[Tensor, "row input frame joint"], weight: Float[Tensor, "output input"], bias: Tensor | None = None
) -> Float[Tensor, "row output frame joint"]:
    if x.is_cpu and x.dtype == torch.float32 and torch.backends.mkldnn.is_available():
        # A dilation changes nothing in a 1x1 kernel, but sends it to oneDNN: on AMD, twice as fast as MKL's product.
        return F.conv2d(x, weight[:, None, None].permute(0, 3, 1, 2), bias, dilation=2)
    return F.linear(x.permute(0, 2, 3, 1), weight, bias).permute(0, 3, 1, 2)


class Pointwise(nn.Conv2d):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs, 1)

    def forward(self, x: Tensor) -> Tensor:
        return mix_channels(x, self.weight.flatten(1), self.bias)
