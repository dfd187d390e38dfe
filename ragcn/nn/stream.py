"""One stream: the ten-layer ST-GCN baseline with its classifier."""

from collections.abc import Sequence
from typing import cast

import torch
from jaxtyping import Float
from torch import Tensor, nn

from ragcn.config import Config
from ragcn.nn.layer import Layer, Rows
from ragcn.nn.padding import EmptyClip
from ragcn.nn.prepare import Batch

WIDTH_FACTORS = (1, 1, 1, 1, 2, 2, 2, 4, 4, 4)

FeatureMap = Float[Tensor, "clip step body joint channel"]


class Stream(nn.Module):
    """Bodies pass through the layers as separate rows.

    By default only the bodies that exist are computed and pooled, all alike. With `config.body_slots`, as in the
    authors' checkpoints, each slot has its own input statistics and an empty one is pooled like any other.
    """

    def __init__(self, config: Config, adjacency: Tensor, channels: int, classes: int) -> None:
        super().__init__()
        self.slots, self.padded = config.body_slots, not config.resample
        self.input_norm = nn.BatchNorm1d(max(self.slots, 1) * adjacency.shape[1] * channels)
        self.layers = nn.ModuleList()
        for index, factor in enumerate(WIDTH_FACTORS):
            stride = 2 if index and factor > WIDTH_FACTORS[index - 1] else 1
            self.layers.append(Layer(channels, config.width * factor, stride, adjacency, config, first=index == 0))
            channels = config.width * factor
        self.classifier = nn.Linear(channels, classes)
        self._empty: tuple[object, EmptyClip] | None = None

    def forward(self, x: Float[Tensor, "clip frame body joint channel"], batch: Batch) -> tuple[Tensor, FeatureMap]:
        """Class scores, and the feature map that they are pooled from."""
        clips, _, bodies = x.shape[:3]
        layers = cast(Sequence[Layer], self.layers)
        if not self.training and (self.padded or self.slots):
            empty = self._empty_clip(x)
            rows = self._input_rows(x[:, : batch.extent], batch.rows)
            y = empty.run(layers, rows, batch.rows % max(self.slots, 1))
            absent = empty.output if self.slots else None
        else:
            y, absent = self._input_rows(x, None if self.slots else batch.rows), None
            for layer in layers:
                y = layer(y)

        y = y.permute(0, 2, 3, 1)
        if len(y) < clips * bodies:
            fill = y.new_zeros(bodies, *y.shape[1:]) if absent is None else absent.permute(0, 2, 3, 1)
            y = fill.repeat(clips, 1, 1, 1).index_copy_(0, batch.rows, y)
        y = y.unflatten(0, (clips, bodies))
        cells = self.pooled_bodies(batch) * y.shape[2] * y.shape[3]
        pooled = y.sum(dim=(1, 2, 3), dtype=x.dtype) / cells[:, None]
        return self.classifier(pooled).to(x.dtype), y.transpose(1, 2)

    def pooled_bodies(self, batch: Batch) -> Float[Tensor, " clip"]:
        exists = batch.present.any(dim=3).any(dim=1)
        return (exists | bool(self.slots)).sum(dim=1).clamp(min=1)

    def _input_rows(self, x: Tensor, rows: Tensor | None) -> Rows:
        if self.slots:
            x = self.input_norm(x.flatten(0, 1).flatten(1)).view_as(x)
        x = x.transpose(1, 2).flatten(0, 1)
        if rows is not None and len(rows) < len(x):
            x = x.index_select(0, rows)
        if not self.slots:
            x = self.input_norm(x.flatten(0, 1).flatten(1)).view_as(x)
        return x.permute(0, 3, 1, 2)

    def _empty_clip(self, x: Tensor) -> EmptyClip:
        weights = [(tensor.data_ptr(), tensor._version) for tensor in (*self.parameters(), *self.buffers())]
        precision = (x.new_zeros(1, 1) @ x.new_zeros(1, 1)).dtype  # follows autocast
        key = (weights, x.shape[1], precision)
        if self._empty is None or self._empty[0] != key:
            with torch.inference_mode(False), torch.no_grad():
                nothing = x.new_zeros(1, x.shape[1], max(self.slots, 1), *x.shape[3:])
                self._empty = key, EmptyClip(cast(Sequence[Layer], self.layers), self._input_rows(nothing, None))
        return self._empty[1]
