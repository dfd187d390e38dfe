"""A skeleton model of the user's own, made fit for `explain`, `compare` and the explorer."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain, groupby, islice

import numpy as np
import torch
from jaxtyping import Float
from torch import Tensor, nn

from ragcn import inference
from ragcn.core.clip import Clip
from ragcn.core.errors import RagcnError
from ragcn.core.layouts import SkeletonLike, layout
from ragcn.nn.model import RAGCN

Joints = Float[Tensor, "n frame body joint coord"]


class CustomModel(nn.Module):
    """Wraps any PyTorch `network` that returns logits as (n, class).

    It is given upright joint positions as (n, frame, body, joint, coord), with zeros for missing joints. `to_input`
    turns those into the network's own input; write it in torch, so that gradients pass through.
    """

    def __init__(
        self,
        network: nn.Module,
        skeleton: SkeletonLike,
        classes: Sequence[str],
        *,
        to_input: Callable[[Joints], Tensor] | None = None,
        name: str | None = None,
        batch_size: int = 8,
    ) -> None:
        super().__init__()
        if not isinstance(network, nn.Module):
            raise RagcnError(f"The network must be a torch.nn.Module, not a {type(network).__name__}.")
        if batch_size < 1:
            raise RagcnError(f"batch_size must be at least 1, not {batch_size}.")
        self.network, self.to_input, self.batch_size = network, to_input, batch_size
        self.skeleton, self.classes = layout(skeleton), tuple(map(str, classes))
        self.name = name or type(network).__name__

    @property
    def device(self) -> torch.device:
        return next(chain(self.parameters(), self.buffers()), torch.empty(0)).device

    def joints(self, clip: Clip) -> Float[Tensor, "frame body joint coord"]:
        if clip.skeleton != self.skeleton:
            raise RagcnError(
                f"Model {self.name!r} was wrapped for {self.skeleton}, and clip {clip.name!r} has {clip.skeleton}. "
                "Use clip.to(model.skeleton)."
            )
        return torch.from_numpy(np.nan_to_num(clip.upright))

    def forward(self, joints: Joints) -> Float[Tensor, "n class_"]:
        scores = self.network(joints if self.to_input is None else self.to_input(joints))
        expected = (len(joints), len(self.classes))
        if not isinstance(scores, Tensor) or scores.shape != expected:
            found = tuple(scores.shape) if isinstance(scores, Tensor) else f"a {type(scores).__name__}"
            raise RagcnError(f"Model {self.name!r} returned {found}, but logits of shape {expected} were expected.")
        return scores

    def __repr__(self) -> str:
        return f"<CustomModel {self.name!r}: {len(self.classes)} classes on {self.skeleton.name}>"


Model = RAGCN | CustomModel


@inference.logits.register(CustomModel)
def _logits(model: CustomModel, clips: Iterable[Clip]) -> Float[Tensor, "clip 1 class_"]:
    rows = [torch.empty(0, len(model.classes))]
    with inference.evaluating(model), torch.no_grad():
        for _, alike in groupby(map(model.joints, clips), key=lambda joints: joints.shape):
            while batch := list(islice(alike, model.batch_size)):
                rows.append(model(torch.stack(batch).to(model.device)).float().cpu())
    return torch.cat(rows)[:, None]
