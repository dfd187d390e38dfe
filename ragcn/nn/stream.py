"""One stream: the ten-layer ST-GCN baseline with its classifier."""

from collections.abc import Sequence
from typing import cast

import torch
from jaxtyping import Float
from torch import Tensor, nn

from ragcn.core.config import Config
from ragcn.nn.activation import by_step
from ragcn.nn.feature_map import FeatureMap
from ragcn.nn.layer import Layer, Rows
from ragcn.nn.padding import EmptyClip, EmptyClipCache
from ragcn.nn.prepare import Batch, existing_bodies

WIDTH_FACTORS = (1, 1, 1, 1, 2, 2, 2, 4, 4, 4)


class Stream(nn.Module):
    """Bodies pass through the layers as separate rows.

    By default only the bodies that exist are computed and pooled, all alike. With `config.body_slots`, as in the
    authors' checkpoints, each slot has its own input statistics and an empty one is pooled like any other.
    """

    def __init__(self, config: Config, adjacency: Tensor, channels: int, classes: int, first: bool) -> None:
        super().__init__()
        self.slots, self.padded = config.body_slots, not config.resample
        # The first stream is never masked, and its CAM is sharper if it is trained to average every cell.
        self.pools_visible = config.pooling == "visible" and not first
        self.input_norm = nn.BatchNorm1d(max(self.slots, 1) * adjacency.shape[1] * channels)
        self.layers = nn.ModuleList()
        for index, factor in enumerate(WIDTH_FACTORS):
            stride = 2 if index and factor > WIDTH_FACTORS[index - 1] else 1
            self.layers.append(Layer(channels, config.width * factor, stride, adjacency, config, first=index == 0))
            channels = config.width * factor
        self.classifier = nn.Linear(channels, classes)
        self._empty = EmptyClipCache()

    def forward(
        self,
        features: Float[Tensor, "clip frame body joint channel"],
        batch: Batch,
        mask: Float[Tensor, "#clip frame body joint"],
    ) -> tuple[Float[Tensor, "clip class_"], FeatureMap]:
        """Class scores from the features that `mask` lets through (Eq. 6), and the map that they are pooled from."""
        x = features * mask[..., None]
        layers = cast(Sequence[Layer], self.layers)
        pooled, rows, rest = existing_bodies(batch.present) | bool(self.slots), batch.rows, None
        if not self.training and (self.padded or self.slots):
            empty = self._empty.get(self, x, lambda: self._empty_clip(x))
            y = empty.run(layers, self._input_rows(x[:, : batch.extent], rows), rows % max(self.slots, 1))
            rest = empty.output.permute(0, 2, 3, 1)
        else:
            if self.slots:
                rows = torch.arange(pooled.numel(), device=x.device)
            y = self._input_rows(x, rows)
            for layer in layers:
                y = layer(y)
        visible = by_step(mask.to(x.dtype) * batch.present).transpose(1, 2) if self.pools_visible else None
        feature_map = FeatureMap(y.permute(0, 2, 3, 1), rows, pooled, rest, visible)
        return self.classifier(feature_map.mean().to(x.dtype)).to(x.dtype), feature_map

    def _input_rows(self, x: Tensor, rows: Tensor | None = None) -> Rows:
        if self.slots:
            x = self.input_norm(x.flatten(0, 1).flatten(1)).view_as(x)
        x = x.transpose(1, 2).flatten(0, 1)
        if rows is not None and len(rows) < len(x):
            x = x.index_select(0, rows)
        if not self.slots:
            x = self.input_norm(x.flatten(0, 1).flatten(1)).view_as(x)
        return x.permute(0, 3, 1, 2)

    def _empty_clip(self, x: Tensor) -> EmptyClip:
        nothing = x.new_zeros(1, x.shape[1], max(self.slots, 1), *x.shape[3:])
        return EmptyClip(cast(Sequence[Layer], self.layers), self._input_rows(nothing))
