"""Runs an RA-GCN on many clips, in batches of similar length."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import torch
from jaxtyping import Float
from torch import Tensor

from ragcn.models.interface import Answers, evaluating, in_order
from ragcn.nn.model import RAGCN, Output
from ragcn.nn.prepare import Batch, Prepared

_SORTED_AT_ONCE = 512
# Joints over all frames of a batch, and the spread of lengths in it. A CPU is fastest while they fit its cache.
_CPU_BATCH, _GPU_BATCH = (16_000, 1.1), (500_000, 2.0)
_FEWEST_FRAMES = 160  # each pass also reads a large skeleton's adjacency, whose size is the square of its joints


@dataclass(frozen=True)
class Pass:
    """One batch through the model. `indices` are its clips' places among those given."""

    indices: list[int]
    prepared: list[Prepared]
    output: Output

    @property
    def logits(self) -> Float[Tensor, "clip output class_"]:
        return torch.cat([self.output.logits[:, None], self.output.stream_logits], dim=1)


def run_batches(model: RAGCN, clips: Iterable[Prepared]) -> Iterator[Pass]:
    """Run the clips in batches of similar length, and so in another order, with bounded memory."""
    cells, slack = _CPU_BATCH if model.device.type == "cpu" else _GPU_BATCH
    frames = max(cells // len(model.skeleton.joints), _FEWEST_FRAMES)
    pending = enumerate(clips)
    while chunk := dict(islice(pending, _SORTED_AT_ONCE)):
        for indices in _similar_groups(chunk, frames, slack):
            group = [chunk[index] for index in indices]
            batch = Batch.collate(group).to(model.device)
            with evaluating(model), torch.no_grad():
                output = model(batch)
            yield Pass(indices, group, output)


def answer(model: RAGCN, clips: Iterable[Prepared]) -> Answers:
    batches = []
    repairs: dict[int, tuple[str, ...]] = {}
    for done in run_batches(model, clips):
        batches.append((done.indices, done.logits))
        repairs |= {at: each.repairs for at, each in zip(done.indices, done.prepared, strict=True) if each.repairs}
    return Answers(in_order(batches, torch.empty(0, 1 + len(model.streams), len(model.classes))), repairs)


def _similar_groups(clips: dict[int, Prepared], budget: int, slack: float) -> Iterator[list[int]]:
    """Each has about `budget` frames over all bodies, and no clip over `slack` times as long as its shortest."""
    group: list[int] = []
    frames = 0
    for index in sorted(clips, key=lambda index: clips[index].extent):
        if group and (frames >= budget or clips[index].extent > slack * clips[group[0]].extent):
            yield group
            group, frames = [], 0
        group.append(index)
        frames += clips[index].extent * clips[index].raw.shape[1]
    yield group
