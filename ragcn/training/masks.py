"""The masks that a later stream trains under when the streams are trained in turn."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from jaxtyping import Float, Int
from torch import Tensor

from ragcn.core.clip import Clip
from ragcn.core.config import FRAMES_PER_STEP
from ragcn.nn.model import RAGCN
from ragcn.nn.prepare import Batch


@torch.no_grad()
def hidden_from_last_stream(
    model: RAGCN, clips: Sequence[Clip], labels: Int[Tensor, " clip"]
) -> Float[Tensor, "clip step body joint"]:
    """What the earlier streams activate in each clip, for its label (Eq. 3 to 5).

    Those streams no longer change, so this is computed once rather than in every step.
    """
    model.eval()
    hidden = []
    for indices in torch.arange(len(clips)).split(model.config.batch_size):
        batch = Batch.collate([model.prepare(clips[index]) for index in indices.tolist()])
        masks = model(batch.to(model.device), labels=labels[indices].to(model.device)).masks
        hidden.append(1 - masks[:, -1, ::FRAMES_PER_STEP])
    bodies = max(each.shape[2] for each in hidden)
    return torch.cat([F.pad(each, (0, 0, 0, bodies - each.shape[2])) for each in hidden])
