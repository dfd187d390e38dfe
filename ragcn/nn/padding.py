"""Skips the padding and the absent bodies of a padded clip, with the same result.

In eval mode, whatever lies beyond the reach of the real frames has the activations of an empty clip. Those are
computed once; the part that depends on the clip grows by one kernel radius a layer.
"""

import math
from collections.abc import Sequence

import torch
from jaxtyping import Float, Int
from torch import Tensor

from ragcn.nn.layer import Layer

Rows = Float[Tensor, "row channel frame joint"]


class EmptyClip:
    """The input of each layer, and the output of the last, for every body slot of a clip with nothing in it."""

    def __init__(self, layers: Sequence[Layer], x: Rows) -> None:
        self.activations = [x]
        for layer in layers:
            self.activations.append(layer(self.activations[-1]))

    def run(self, layers: Sequence[Layer], x: Rows, slots: Int[Tensor, " row"]) -> Rows:
        """The layers' output for `x`, which holds only the leading frames that differ from the empty clip."""
        for layer, empty in zip(layers, self.activations, strict=False):
            changed = math.ceil((x.shape[2] + layer.radius) / layer.stride)
            needed = (changed - 1) * layer.stride + layer.radius + 1
            x = layer(_extend(x, empty[:, :, :needed], slots))[:, :, :changed]
        return _extend(x, self.activations[-1], slots)


def _extend(x: Rows, empty: Rows, slots: Tensor) -> Rows:
    if x.shape[2] >= empty.shape[2]:
        return x
    tail = empty.permute(0, 2, 3, 1)[:, x.shape[2] :].index_select(0, slots)
    return torch.cat([x.permute(0, 2, 3, 1), tail], dim=1).permute(0, 3, 1, 2)
