"""The batches of one epoch. Every draw follows from the seed, so a resumed run sees what an unbroken one would."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from ragcn.core.clip import Clip
from ragcn.core.config import Config
from ragcn.nn.prepare import Batch, Intake
from ragcn.training.augment import augment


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
