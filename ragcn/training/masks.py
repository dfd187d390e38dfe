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

Cells = Float[Tensor, "clip step body joint"]


class TrainingMasks:
    """What the `earlier` streams activate in each clip, for its label (Eq. 3 to 5).

    Those streams no longer change, so this is computed once rather than in every step.
    """

    @torch.no_grad()
    def __init__(self, earlier: RAGCN, clips: Sequence[Clip], labels: Int[Tensor, " clip"]) -> None:
        self.kind, self.classes = earlier.config.training_masks, len(earlier.classes)
        # What two streams leave of a clip seldom shows its class, and a stream made to name it would learn noise.
        self.smoothing = earlier.config.mask_smoothing if len(earlier.streams) > 1 else 0.0
        earlier.eval()
        found = []
        for indices in torch.arange(len(clips)).split(earlier.config.batch_size):
            batch = Batch.collate([earlier.prepare(clips[index]) for index in indices.tolist()])
            left = earlier.left_over(batch.to(earlier.device), labels[indices].to(earlier.device))
            found.append(1 - left[:, ::FRAMES_PER_STEP])
        bodies = max(each.shape[2] for each in found)
        self.activated = self.hidden = torch.cat([_with_bodies(each, bodies) for each in found])

    def draw(self) -> None:
        """Choose what to hide from each clip in the next epoch, if it is among those that are masked."""
        self.hidden = exchange(self.activated, self.kind)

    def of(self, step: Step) -> tuple[Float[Tensor, "clip 1 frame body joint"], Float[Tensor, "clip class_"]]:
        """The masks of one step's clips, and their labels, which are less sure the more of their evidence is hidden."""
        hidden, evidence = self.hidden[step.indices] * step.masked[:, None, None, None], self.activated[step.indices]
        lost = (hidden * evidence).sum(dim=(1, 2, 3)) / evidence.sum(dim=(1, 2, 3)).clamp(min=1)
        doubt = self.smoothing * lost[:, None]
        labels = F.one_hot(step.labels, self.classes) * (1 - doubt) + doubt / self.classes
        whole = torch.ones_like(step.batch.positions[..., 0])
        return next_mask(whole, _with_bodies(hidden, whole.shape[2]))[:, None], labels


def _with_bodies(cells: Cells, bodies: int) -> Cells:
    """Padded or cut to that many bodies."""
    return F.pad(cells, (0, 0, 0, bodies - cells.shape[2]))
