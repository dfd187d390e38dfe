"""The batches of one epoch. Every draw follows from the seed, so a resumed run sees what an unbroken one would."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from jaxtyping import Bool, Int
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from ragcn.core.clip import Clip
from ragcn.core.config import Config
from ragcn.devices import Hardware, send
from ragcn.nn.prepare import Batch, Intake, Prepared
from ragcn.training.augment import augment

_HELD_BYTES = 2**28  # of clips that each process keeps, rather than read again in every epoch


class EpochBatches(Dataset[tuple[Batch, Tensor, Tensor]]):
    """Items are (batch, labels, which clips get masks). Each of `processes` takes its share of every batch."""

    def __init__(
        self,
        clips: Sequence[Clip],
        labels: Tensor,
        config: Config,
        prepare: Intake,
        seed: Sequence[int],
        rank: int = 0,
        processes: int = 1,
    ) -> None:
        self.clips, self.labels, self.config, self.prepare, self.seed = clips, labels, config, prepare, seed
        order = np.random.default_rng(seed).permutation(len(clips))
        # Leftover clips are spread over the batches: a tiny last batch would upset BatchNorm.
        self.batches = [
            batch[rank::processes] for batch in np.array_split(order, max(1, len(clips) // config.batch_size))
        ]

    def __len__(self) -> int:
        return len(self.batches)

    def __getitem__(self, step: int) -> tuple[Batch, Tensor, Tensor]:
        prepared, masked = [], []
        for index in self.batches[step].tolist():
            generator = np.random.default_rng([*self.seed, 1 + index])
            prepared.append(self.prepare(augment(self.clips[index], self.config, generator)))
            masked.append(generator.random() < self.config.masked_share)
        return Batch.collate(prepared), self.labels[self.batches[step]], torch.tensor(masked)


@dataclass(frozen=True)
class Step:
    """What one training step needs. `indices` are the clips' places in the training set."""

    batch: Batch
    labels: Int[Tensor, " clip"]
    masked: Bool[Tensor, " clip"]
    indices: Int[Tensor, " clip"]

    def to(self, device: torch.device) -> "Step":
        return Step(self.batch.to(device), *(send(each, device) for each in (self.labels, self.masked, self.indices)))

    def pin_memory(self) -> "Step":
        """PyTorch's loader calls this, so that copies to a GPU need no waiting."""
        return Step(*(each.pin_memory() for each in (self.batch, self.labels, self.masked, self.indices)))


class Feed:
    """The steps of any epoch, on the device. Make one for a whole run, so that its worker processes start once.

    Args:
        clips: The training clips.
        labels: The class index of each.
        prepare: The model's `prepare`. Its config gives the batch size and the augmentation.
        hardware: Each of its processes takes a share of every batch.
    """

    def __init__(self, clips: Sequence[Clip], labels: Tensor, prepare: Intake, hardware: Hardware) -> None:
        self.clips, self.hardware = len(clips), hardware
        self.steps = max(1, len(clips) // prepare.config.batch_size)
        self._orders: list[_Order] = []
        self._loader = DataLoader(
            _Steps(clips, labels, prepare),
            batch_size=None,
            sampler=self._orders,
            num_workers=hardware.loader_workers,
            persistent_workers=hardware.loader_workers > 0,
            pin_memory=hardware.device.type == "cuda",
            generator=torch.Generator(),  # or starting the workers would shift the draws of dropout
        )

    def epoch(self, seed: Sequence[int]) -> Iterator[Step]:
        """Go through the clips once, in `steps` steps.

        Args:
            seed: Decides the order and every random change, whichever epochs came before.

        Returns:
            This process's steps.
        """
        rank, processes = self.hardware.rank, self.hardware.processes
        # Leftover clips are spread over the batches: a tiny last batch would upset BatchNorm.
        batches = np.array_split(np.random.default_rng(seed).permutation(self.clips), self.steps)
        self._orders[:] = [
            _Order(batch[rank::processes].tolist(), [*seed, rank, 1 + step]) for step, batch in enumerate(batches)
        ]
        return (step.to(self.hardware.device) for step in self._loader)


class _Order(NamedTuple):
    indices: list[int]
    seed: list[int]


class _Steps(Dataset[Step]):
    def __init__(self, clips: Sequence[Clip], labels: Tensor, prepare: Intake) -> None:
        self.clips, self.labels, self.prepare = clips, labels, prepare
        self._held: dict[int, Clip] = {}
        self._sound: set[int] = set()
        self._room = _HELD_BYTES

    def _clip(self, index: int) -> Clip:
        if index in self._held:
            return self._held[index]
        clip = self.clips[index]
        if index not in self._sound:
            # Repairs come before the random changes, which would otherwise be repaired too.
            if repair := self.prepare.repair(clip):
                clip = repair.apply(clip)
            else:
                self._sound.add(index)
        if clip.positions.nbytes <= self._room:
            self._room -= clip.positions.nbytes
            self._held[index] = clip
        return clip

    def __getitem__(self, order: _Order) -> Step:
        config, generator = self.prepare.config, np.random.default_rng(order.seed)
        changed = (augment(self._clip(index), config, generator) for index in order.indices)
        prepared = [Prepared(clip, config, self.prepare.reference) for clip in changed]
        masked = torch.from_numpy(generator.random(len(prepared)) < config.masked_share)
        indices = torch.tensor(order.indices)
        return Step(Batch.collate(prepared), self.labels[indices], masked, indices)
