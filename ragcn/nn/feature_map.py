"""A stream's last activations, and the two things that are read from them: their mean, and CAM (Eq. 3)."""

from dataclasses import dataclass, replace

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

    def mean(self) -> Float[Tensor, "clip channel"]:
        sums = self._whole(self.values.sum(dim=2), None if self.empty is None else self.empty.sum(dim=2)).float()
        cells = self.pooled.sum(dim=1, keepdim=True) * sums.shape[2] * self.values.shape[2]
        return sums.sum(dim=(1, 2)) / cells

    def class_scores(self, weights: Float[Tensor, "clip channel"]) -> Float[Tensor, "clip step body joint"]:
        """Each cell's evidence for the class whose classifier weights are given (Eq. 3)."""
        cast = weights.to(self.values.dtype)
        own = self.values.flatten(1, 2) @ cast[self.rows // self.pooled.shape[1], :, None]
        empty = None if self.empty is None else (self.empty @ cast.T).movedim(-1, 0)
        return self._whole(own.view(self.values.shape[:3]), empty).transpose(1, 2).to(weights.dtype)

    def of_clip(self, index: int) -> "FeatureMap":
        bodies = self.pooled.shape[1]
        own = slice(*torch.searchsorted(self.rows // bodies, self.rows.new_tensor([index, index + 1])).tolist())
        return replace(self, values=self.values[own], rows=self.rows[own] % bodies, pooled=self.pooled[index, None])

    def _whole(
        self, own: Float[Tensor, "row leading_step item"], empty: Float[Tensor, "*any step item"] | None
    ) -> Float[Tensor, "clip body step item"]:
        background = own.new_zeros(own.shape[1:]) if empty is None else empty.to(own.dtype)
        whole = (background * self.pooled[:, :, None, None]).flatten(0, 1)
        whole[self.rows, : own.shape[1]] = own
        return whole.unflatten(0, self.pooled.shape)
