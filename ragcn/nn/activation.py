"""The activation module: from CAM to threshold and masks (Eq. 4 and 5)."""

import torch
from jaxtyping import Bool, Float, Shaped
from torch import Tensor

from ragcn.core.config import FRAMES_PER_STEP

Scores = Float[Tensor, "clip step body joint"]
Cells = Bool[Tensor, "clip step body joint"]


def by_step(cells: Shaped[Tensor, "clip frame body joint"]) -> Shaped[Tensor, "clip step body joint"]:
    """Each step of the last feature map covers four frames, and takes the largest of their values."""
    return cells.unflatten(1, (-1, FRAMES_PER_STEP)).amax(dim=2)


def activation_map(score: Scores, present: Cells, delta: float) -> Cells:
    """Joints scoring above `delta` times the clip's peak (Eq. 4). Missing joints and padding never count."""
    score = score.where(present, 0)
    return score > delta * score.amax(dim=(1, 2, 3), keepdim=True).clamp(min=0)


def softmax_map(score: Scores, present: Cells) -> Scores:
    """The soft activation of the paper's earlier version (Table II)."""
    return score.where(present, torch.finfo(score.dtype).min).flatten(1).softmax(dim=1).view(score.shape)


def next_mask(
    mask: Float[Tensor, "clip frame body joint"], activated: Scores | Cells
) -> Float[Tensor, "clip frame body joint"]:
    """What is left for the next stream (Eq. 5)."""
    return mask * (1 - activated.to(mask.dtype)).repeat_interleave(mask.shape[1] // activated.shape[1], dim=1)
