"""An RA-GCN as an `Adapter`."""

from collections.abc import Iterable, Iterator, Sequence
from typing import cast

import numpy as np
import torch
import torch.nn.functional as F
from jaxtyping import Float
from torch import Tensor

from ragcn.core.clip import Clip, Positions
from ragcn.models.interface import Adapter, Answers, Run, in_order
from ragcn.models.native.batching import answer, run_batches
from ragcn.models.native.run import NativeRun
from ragcn.nn.model import RAGCN
from ragcn.nn.prepare import Batch

# First-layer activations in one batch. The backward pass keeps about 150 times as many: 0.25 GB and 2.4 GB.
_CPU_BATCH_VALUES, _GPU_BATCH_VALUES = 400_000, 4_000_000


class NativeAdapter(Adapter):
    model: RAGCN

    def __init__(self, model: RAGCN) -> None:
        self.model, config = model, model.config
        self.streams, self.delta, self.masks = config.streams, config.delta, config.masks
        self.can_mask = config.streams > 1 and config.activation == "threshold"

    def answers(self, clips: Iterable[Clip]) -> Answers:
        return answer(self.model, map(self.model.prepare, clips))

    def embeddings(self, clips: Iterable[Clip]) -> Float[Tensor, "clip feature"]:
        batches = (
            (done.indices, torch.cat([each.mean() for each in done.output.feature_maps], dim=1))
            for done in run_batches(self.model, map(self.model.prepare, clips))
        )
        return in_order(batches, torch.empty(0, self.streams * self.model.streams[0].classifier.in_features))

    def runs(self, clips: Iterable[Clip], for_cam: bool = False) -> Iterator[dict[int, Run]]:
        for done in run_batches(self.model, map(self.model.prepare, clips)):
            logits, masks = done.logits.float().cpu(), done.output.masks.cpu()
            yield {
                index: NativeRun(self.model, done, row, logits[row], masks[row])
                for row, index in enumerate(done.indices)
            }

    def part_logits(self, part: int, runs: Sequence[Run], inputs: Sequence[Tensor]) -> Float[Tensor, "n class_"]:
        own, device = cast(Sequence[NativeRun], runs), self.model.device
        features = _stack_bodies(inputs)
        present = _stack_bodies([run.prepared.present for run in own])
        batch = Batch.of(features.detach(), present, max(run.prepared.extent for run in own)).to(device)
        masks = _stack_bodies([run.masks[part] for run in own])
        return self.model.streams[part](features.to(device), batch, masks.to(device))[0]

    def fusion(self) -> tuple[Float[Tensor, "class_ part class_"], Float[Tensor, " class_"]]:
        classes, layer = len(self.model.classes), self.model.fusion
        if layer is None:
            return torch.eye(classes)[:, None], torch.zeros(classes)
        return layer.weight.detach().cpu().view(classes, -1, classes), layer.bias.detach().cpu()

    def gradient_batch(self, run: Run) -> int:
        values = self.model.config.width * cast(NativeRun, run).prepared.extent * run.clip.present[0].size
        return max(1, (_CPU_BATCH_VALUES if self.model.device.type == "cpu" else _GPU_BATCH_VALUES) // values)

    def with_masks(self, delta: float | None = None) -> RAGCN:
        return self.model.with_settings(delta=delta, masks="predicted") if self.can_mask else self.model

    def repaired(self, clip: Clip) -> Clip:
        return self.model.prepare(clip).repaired

    def locate(self, clip: Clip) -> tuple[Positions, float]:
        prepared = self.model.prepare(clip)
        return np.asarray(prepared.origin), prepared.size

    def mean_pose(self, clip: Clip) -> Positions:
        reference = self.model.reference
        if not reference.pose.any():
            return super().mean_pose(clip)
        used = np.where(self.model.prepare(clip).used[..., None], clip.upright, np.float32(np.nan))
        places = [reference.locate(used[:, [body]], clip.skeleton) for body in range(clip.bodies)]
        return np.stack([centre + size * reference.pose for centre, size in places])


def _stack_bodies(items: Sequence[Tensor]) -> Tensor:
    """Stack (frame, body, ...) tensors, with zeros for the bodies that some lack."""
    bodies = max(item.shape[1] for item in items)
    padded = [
        item if item.shape[1] == bodies else F.pad(item, (0, 0) * (item.ndim - 2) + (0, bodies - item.shape[1]))
        for item in items
    ]
    return torch.stack(padded)
