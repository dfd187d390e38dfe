"""The masks that a later stream trains under when the streams are trained in turn."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from jaxtyping import Float, Int
from torch import Tensor

from ragcn.core.clip import Clip
from ragcn.core.config import FRAMES_PER_STEP
from ragcn.nn.activation import exchange, next_mask
from ragcn.nn.model import RAGCN
from ragcn.nn.prepare import Batch
from ragcn.training.batches import Step


class TrainingMasks:
    """What the earlier streams of `model` activate in each clip, for its label (Eq. 3 to 5).

    Those streams no longer change, so this is computed once rather than in every step.
    """

    @torch.no_grad()
    def __init__(self, model: RAGCN, clips: Sequence[Clip], labels: Int[Tensor, " clip"]) -> None:
        self.kind, self.earlier = model.config.training_masks, len(model.streams) - 1
        model.eval()
        found = []
        for indices in torch.arange(len(clips)).split(model.config.batch_size):
            batch = Batch.collate([model.prepare(clips[index]) for index in indices.tolist()])
            masks = model(batch.to(model.device), labels=labels[indices].to(model.device)).masks
            found.append(1 - masks[:, -1, ::FRAMES_PER_STEP])
        bodies = max(each.shape[2] for each in found)
        self.activated = torch.cat([F.pad(each, (0, 0, 0, bodies - each.shape[2])) for each in found])

    def draw(self) -> Float[Tensor, "clip step body joint"]:
        """What to hide from each clip in one epoch, if it is among those that are masked.

        Several earlier streams hide more than one does, and a stream that is masked that heavily learns too little.
        So the third stream is masked half as often as the second, and the fourth a third as often.
        """
        chosen = torch.rand(len(self.activated), 1, 1, 1, device=self.activated.device) < 1 / self.earlier
        return exchange(self.activated, self.kind) * chosen


def masks_for(step: Step, hidden: Float[Tensor, "clip step body joint"]) -> Float[Tensor, "n 1 frame body joint"]:
    """The masks of one step's clips, from an epoch's draw."""
    own = hidden[step.indices, :, : step.batch.present.shape[2]] * step.masked[:, None, None, None]
    own = F.pad(own, (0, 0, 0, step.batch.present.shape[2] - own.shape[2]))  # a repair may have removed a body
    return next_mask(torch.ones_like(step.batch.positions[..., 0]), own)[:, None]
