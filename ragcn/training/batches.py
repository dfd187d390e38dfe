"""The batches of one epoch. Every draw follows from the seed, so a resumed run sees what an unbroken one would."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import torch
from jaxtyping import Bool, Int
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from ragcn.core.clip import Clip, Positions
from ragcn.core.processes import WORKERS
from ragcn.devices import Hardware
from ragcn.nn.prepare import Batch, Intake, extent_of
from ragcn.nn.reel import Reel, zero_for_nan
from ragcn.nn.resampling import bridge_gaps, nearest_frames, resampling_matrix
from ragcn.nn.transfer import send
from ragcn.training.augment import augment

_HELD_BYTES = 2**28  # of clips that each process keeps, rather than read again in every epoch


@dataclass(frozen=True)
class Step:
    """What one training step needs. `indices` are the clips' places in the training set."""

    batch: Batch
    labels: Int[Tensor, " clip"]
    masked: Bool[Tensor, " clip"]
    indices: Int[Tensor, " clip"]

    def to(self, device: torch.device) -> "Step":
        """This step on a device."""
        return Step(self.batch.to(device), *(send(each, device) for each in (self.labels, self.masked, self.indices)))

    def pin_memory(self) -> "Step":
        """PyTorch's loader calls this, so that copies to a GPU need no waiting."""
        return Step(self.batch.pin_memory(), *(each.pin_memory() for each in (self.labels, self.masked, self.indices)))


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
            multiprocessing_context=WORKERS if hardware.loader_workers else None,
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
        self._held: dict[int, Positions] = {}
        self._sound: set[int] = set()
        self._room = _HELD_BYTES

    def _positions(self, index: int) -> Positions:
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
            self._held[index] = clip.upright
        return clip.upright

    def __getitem__(self, order: _Order) -> Step:
        config, generator = self.prepare.config, np.random.default_rng(order.seed)
        skeleton, indices = self.prepare.skeleton, torch.tensor(order.indices)
        reel = augment(Reel.of([self._positions(index) for index in order.indices]), skeleton, config, generator)
        masked = torch.from_numpy(generator.random(len(indices)) < config.masked_share)
        return Step(prepare_reel(reel, self.prepare), self.labels[indices], masked, indices)


def prepare_reel(reel: Reel, prepare: Intake) -> Batch:
    """What `Batch.collate` gives for these clips when each is prepared alone, several times as fast.

    Args:
        reel: Upright clips that need no repair. It may be overwritten.
        prepare: The model's `prepare`.

    Returns:
        The network's input.
    """
    config = prepare.config
    reel = replace(reel, positions=np.ascontiguousarray(reel.positions))
    positions, observed = reel.positions, ~np.isnan(reel.positions[0])
    if config.normalize:
        origins, sizes = prepare.reference.locate_each(reel, prepare.skeleton)
        positions -= reel.for_poses(origins)[:, None]
        positions /= reel.for_poses(sizes)
    bridges = bridge_gaps(observed, reel.lengths)
    for coordinates in positions:
        bridges.fill(coordinates.reshape(-1))

    coords, joints, poses = positions.shape
    shape = (len(reel.frames), config.frames, max(config.body_slots, int(reel.bodies.max())), joints)
    resampled, present = np.zeros((*shape, coords), np.float32), np.zeros(shape, bool)
    by_pose = zero_for_nan(positions.swapaxes(0, 1)).reshape(-1, poses).T
    ever = np.logical_or.reduceat(observed, reel.starts, axis=1).T
    places = [(clip, body) for clip, bodies in enumerate(reel.bodies.tolist()) for body in range(bodies)]
    for (clip, body), start, frames, seen in zip(
        places, reel.starts.tolist(), reel.lengths.tolist(), ever, strict=True
    ):
        extent = extent_of(frames, config)
        track = by_pose[start : start + frames]
        track = track if frames == extent else resampling_matrix(frames, extent) @ track
        resampled[clip, :extent, body] = track.reshape(extent, joints, coords)
        present[clip, :extent, body] = seen if config.fill_gaps else observed.T[start + nearest_frames(frames, extent)]
    if not config.fill_gaps:
        resampled[~present] = 0
    return Batch.of(torch.from_numpy(resampled), torch.from_numpy(present), extent_of(int(reel.frames.max()), config))
