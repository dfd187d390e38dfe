"""The activation module: from CAM to threshold and masks (Eq. 4 and 5)."""

import torch
from jaxtyping import Bool, Float, Shaped
from torch import Tensor

from ragcn.core.config import FRAMES_PER_STEP

Scores = Float[Tensor, "clip step body joint"]
Cells = Bool[Tensor, "clip step body joint"]

_OWN_SHARE, _SHUFFLED_SHARE = 0.4, 0.45  # of mixed masks; the rest are another clip's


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


def exchange(activated: Scores, kind: str) -> Scores:
    """What to hide from each training clip: its own activated cells, another clip's, or those with shuffled joints.

    A clip's own mask has the shape of its class, and a stream learns to read that shape rather than the body.
    """
    if kind == "own":
        return activated
    clips, joints, device = len(activated), activated.shape[-1], activated.device
    others = activated[torch.randperm(clips, device=device)]
    order = torch.rand(clips, 1, 1, joints, device=device).argsort(dim=-1)
    shuffled = others.gather(-1, order.expand_as(others))
    if kind == "shuffled":
        return shuffled
    draw = torch.rand(clips, 1, 1, 1, device=device)
    return activated.where(draw < _OWN_SHARE, others.where(draw < 1 - _SHUFFLED_SHARE, shuffled))
