"""Skips the padding and the absent bodies of a padded clip, with the same result.

In eval mode, whatever lies beyond the reach of the real frames has the activations of an empty clip. Those are
computed once; the part that depends on the clip grows by one kernel radius a layer.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial

import torch
import torch.nn.functional as F
from jaxtyping import Int
from torch import Tensor, nn

from ragcn.nn.layer import Layer, Rows


class EmptyClip:
    """Each layer's activations, for every body slot of a clip with nothing in it."""

    def __init__(self, layers: Sequence[Layer], x: Rows) -> None:
        self.inside: list[tuple[Rows, Rows]] = []  # a layer's input, and its spatial part with the kernel's zero border
        for layer in layers:
            self.inside.append((x, F.pad(layer.spatial(x), (0, 0, layer.radius, layer.radius))))
            x = layer(x)
        self.output = x

    def run(self, layers: Sequence[Layer], x: Rows, slots: Int[Tensor, " row"]) -> Rows:
        """The layers' output for `x`. Both hold only the leading frames, which differ from the empty clip's."""
        for layer, (empty, spatial) in zip(layers, self.inside, strict=True):
            steps = math.ceil(min(x.shape[2] + layer.radius, empty.shape[2]) / layer.stride)
            span = (steps - 1) * layer.stride + 1
            x = layer(x, partial(_continue, empty[:, :, :span], spatial[:, :, : span + 2 * layer.radius], slots))
        return x


class EmptyClipCache:
    """Keeps a stream's `EmptyClip` for as long as its weights, device and precision stay the same."""

    def __init__(self) -> None:
        self._kept: tuple[object, list[Tensor], EmptyClip] | None = None

    def get(self, stream: nn.Module, x: Tensor, build: Callable[[], EmptyClip]) -> EmptyClip:
        """Find the empty clip, or build it anew.

        Args:
            stream: The module whose weights it depends on.
            x: The stream's input, as (clip, frame, ...).
            build: Computes the empty clip.

        Returns:
            The empty clip for the present weights.
        """
        precision = (x.new_zeros(1, 1) @ x.new_zeros(1, 1)).dtype  # follows autocast
        with torch.inference_mode(False), torch.no_grad():
            # Weights are compared by value, since PyTorch keeps no record of a change made through `.data`.
            weights = [each for each in (*stream.parameters(), *stream.buffers()) if each.is_floating_point()]
            if not x.is_cpu:  # each comparison would wait for the device
                weights = [torch.cat([each.flatten() for each in weights])]
            key, kept = (x.shape[1], x.device, precision, len(weights)), self._kept
            if kept is None or kept[0] != key or not all(map(torch.equal, kept[1], weights, strict=True)):
                kept = self._kept = key, [each.clone() for each in weights], build()
        return kept[2]


def _continue(empty: Rows, empty_spatial: Rows, slots: Tensor, x: Rows, spatial: Rows) -> tuple[Rows, Rows]:
    border = (empty_spatial.shape[2] - empty.shape[2]) // 2
    return _overlay(x, empty, slots), _overlay(spatial, empty_spatial, slots, start=border)


def _overlay(x: Rows, empty: Rows, slots: Tensor, start: int = 0) -> Rows:
    """Each row's slot of `empty`, with `x` in place of its frames from `start` on."""
    if x.shape[2] == empty.shape[2]:
        return x
    x, empty = x.permute(0, 2, 3, 1), empty.permute(0, 2, 3, 1)
    before, after = (each.index_select(0, slots) for each in (empty[:, :start], empty[:, start + x.shape[1] :]))
    return torch.cat([before, x, after], dim=1).permute(0, 3, 1, 2)
