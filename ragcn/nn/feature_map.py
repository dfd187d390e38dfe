"""A stream's last activations, and the two things that are read from them: their mean, and CAM (Eq. 3)."""

from dataclasses import dataclass

import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor


@dataclass(frozen=True)
class FeatureMap:
    """Holds only the cells that were computed. The rest are those of `empty`, or zero in a body that is not pooled."""

    values: Float[Tensor, "row leading_step joint channel"]
    rows: Int[Tensor, " row"]  # indices into the flattened (clip, body) axes
    pooled: Bool[Tensor, "clip body"]
    empty: Float[Tensor, "#body step joint channel"] | None = None
    visible: Float[Tensor, "clip body step joint"] | None = None  # if given, only these cells are averaged

    def mean(self) -> Float[Tensor, "clip channel"]:
        if self.visible is not None:
            return self._visible_mean(self.visible)
        sums = self._whole(self.values.sum(dim=2), None if self.empty is None else self.empty.sum(dim=2)).float()
        cells = self.pooled.sum(dim=1, keepdim=True) * sums.shape[2] * self.values.shape[2]
        return sums.sum(dim=(1, 2)) / cells

    def class_scores(self, weights: Float[Tensor, "clip channel"]) -> Float[Tensor, "clip step body joint"]:
        """Each cell's evidence for the class whose classifier weights are given (Eq. 3).

        The mean over the cells of the pooled bodies is the class's logit, less its bias. A hidden cell scores zero.
        """
        cast = weights.to(self.values.dtype)
        own = self.values.flatten(1, 2) @ cast[self.rows // self.pooled.shape[1], :, None]
        empty = None if self.empty is None else (self.empty @ cast.T).movedim(-1, 0)
        scores = self._whole(own.view(self.values.shape[:3]), empty).to(weights.dtype)
        if self.visible is not None:
            cells = self.pooled.sum(dim=1) * scores[0, 0].numel()
            scores = scores * self.visible * (cells / _count(self.visible))[:, None, None, None]
        return scores.transpose(1, 2)

    def of_clip(self, index: int) -> "FeatureMap":
        bodies = self.pooled.shape[1]
        own = slice(*torch.searchsorted(self.rows // bodies, self.rows.new_tensor([index, index + 1])).tolist())
        visible = None if self.visible is None else self.visible[index, None]
        return FeatureMap(self.values[own], self.rows[own] % bodies, self.pooled[index, None], self.empty, visible)

    def _visible_mean(self, visible: Tensor) -> Float[Tensor, "clip channel"]:
        own = visible.flatten(0, 1)[self.rows, : self.values.shape[1]].to(self.values.dtype)
        row_sums = (own.flatten(1)[:, None] @ self.values.flatten(1, 2))[:, 0].to(visible.dtype)
        sums = row_sums.new_zeros(self.pooled.numel(), row_sums.shape[1]).index_copy(0, self.rows, row_sums)
        return sums.unflatten(0, self.pooled.shape).sum(dim=1) / _count(visible)[:, None]

    def _whole(
        self, own: Float[Tensor, "row leading_step item"], empty: Float[Tensor, "*any step item"] | None
    ) -> Float[Tensor, "clip body step item"]:
        background = own.new_zeros(own.shape[1:]) if empty is None else empty.to(own.dtype)
        whole = (background * self.pooled[:, :, None, None]).flatten(0, 1)
        whole[self.rows, : own.shape[1]] = own
        return whole.unflatten(0, self.pooled.shape)


def _count(visible: Tensor) -> Float[Tensor, " clip"]:
    """At least 1, so that a stream that sees nothing gives its bias."""
    return visible.sum(dim=(1, 2, 3)).clamp(min=1)
