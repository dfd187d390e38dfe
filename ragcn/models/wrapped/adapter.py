"""A wrapped network, or an ensemble of them, as an `Adapter`."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import groupby, islice
from typing import cast

import numpy as np
import torch
from jaxtyping import Float
from torch import Tensor, nn

from ragcn.core.clip import Clip
from ragcn.core.errors import RagcnError
from ragcn.models.interface import Adapter, Answers, Run, evaluating, in_order
from ragcn.models.wrapped.custom import CustomModel, Ensemble
from ragcn.models.wrapped.run import Entry, Head, WrappedRun, logits_of

_SORTED_AT_ONCE = 128

_Batch = tuple[list[int], list[Clip], list[list[Entry]]]  # places, clips, and each network's entries


class WrappedAdapter(Adapter):
    model: CustomModel | Ensemble

    def __init__(self, model: CustomModel | Ensemble) -> None:
        self.model = model
        if isinstance(model, Ensemble):
            self.networks, self.weights, self.streams = list(model.members), model.weights, len(model.members)
            alike = len({each.name for each in self.networks}) < self.streams
            self.members = tuple(each.modality if alike and each.preset else each.name for each in self.networks)
        else:
            self.networks, self.weights, self.streams = [model], (1.0,), 0
        self.batch_size = min(network.batch_size for network in self.networks)

    def answers(self, clips: Iterable[Clip]) -> Answers:
        batches = ((places, self._outputs(map(_plain_logits, entries))) for places, _, entries in self._batches(clips))
        return Answers(in_order(batches, torch.empty(0, 1 + self.streams, len(self.model.classes))), {})

    def embeddings(self, clips: Iterable[Clip]) -> Float[Tensor, "clip feature"]:
        batches = (
            (places, torch.cat([_embeddings(each).cpu() for each in entries], dim=1))
            for places, _, entries in self._batches(clips)
        )
        return in_order(batches, torch.empty(0, 0))

    def runs(self, clips: Iterable[Clip], for_cam: bool = False) -> Iterator[dict[int, Run]]:
        for places, batch, entries in self._batches(clips):
            heads = [Head.of(each) for each in entries] if for_cam else []
            logits = self._outputs((head.logits.detach() for head in heads) if heads else map(_plain_logits, entries))
            yield {
                place: WrappedRun(self, batch[row], [each[row] for each in entries], logits[row], heads, row)
                for row, place in enumerate(places)
            }

    def part_logits(self, part: int, runs: Sequence[Run], inputs: Sequence[Tensor]) -> Float[Tensor, "n class_"]:
        return logits_of([cast(WrappedRun, run).entries[part] for run in runs], inputs)

    def fusion(self) -> tuple[Float[Tensor, "class_ part class_"], Float[Tensor, " class_"]]:
        classes = len(self.model.classes)
        return torch.eye(classes)[:, None] * torch.tensor(self.weights)[:, None], torch.zeros(classes)

    def gradient_batch(self, run: Run) -> int:
        return self.batch_size

    def offers_cam(self, clip: Clip | None = None) -> bool:
        if all(any(layer is None for layer, _ in network.surveyed) for network in self.networks):
            return True
        return all(_has_map(Entry(network, clip or self._any_clip())) for network in self.networks)

    def _any_clip(self) -> Clip:
        skeleton = self.model.skeleton
        shape = (64, 1, len(skeleton.joints), 2 if skeleton.planar else 3)
        return Clip(np.random.default_rng(0).normal(size=shape), skeleton)

    def _outputs(self, parts: Iterable[Tensor]) -> Float[Tensor, "clip output class_"]:
        own = torch.stack([each.float().cpu() for each in parts], dim=1)
        fused = (own * torch.tensor(self.weights)[:, None]).sum(dim=1, keepdim=True)
        return torch.cat([fused, own[:, : self.streams]], dim=1)

    def _batches(self, clips: Iterable[Clip]) -> Iterator[_Batch]:
        """A preset gives every clip the same shape. Otherwise, only clips of one shape can share a batch."""
        any_shape = all(network.preset for network in self.networks)

        def shape(item: tuple[int, Clip]) -> tuple[int, ...]:
            return () if any_shape else item[1].positions.shape

        pending = enumerate(clips)
        while chunk := sorted(islice(pending, _SORTED_AT_ONCE), key=shape):
            for _, alike in groupby(chunk, key=shape):
                while batch := dict(islice(alike, self.batch_size)):
                    entries = [[Entry(network, clip) for clip in batch.values()] for network in self.networks]
                    yield list(batch), list(batch.values()), entries


@torch.no_grad()
def _plain_logits(entries: Sequence[Entry]) -> Float[Tensor, "clip class_"]:
    with evaluating(entries[0].model):
        return logits_of(entries, [entry.joints for entry in entries])


def _has_map(entry: Entry) -> bool:
    if entry.joints.shape in entry.model.mapless:
        return False
    try:
        entry.map_site()
    except RagcnError, RuntimeError, IndexError:  # the last two if the network cannot take this clip
        entry.model.mapless.add(entry.joints.shape)
        return False
    return True


def _embeddings(entries: Sequence[Entry]) -> Float[Tensor, "clip feature"]:
    """The mean of the last feature map. For a network without one, what its last linear layer is given."""
    first = entries[0]
    if _has_map(first):
        feature_map = Head.of(entries).feature_map.detach()
        return first.ordered(first.map_site(), feature_map, len(entries)).mean(dim=(2, 3, 4))
    given: list[Tensor] = []
    with ExitStack() as hooks:
        for module in first.model.network.modules():
            if isinstance(module, nn.Linear):
                hooks.enter_context(module.register_forward_pre_hook(lambda _, inputs: given.append(inputs[0])))
        _plain_logits(entries)
    if not given or len(given[-1]) != len(entries):
        raise RagcnError(f"Model {first.model.name!r} has no feature map and no last linear layer to embed clips by.")
    return given[-1].flatten(1)
