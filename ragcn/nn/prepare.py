"""From raw clips to the network's fixed-length input, and back to the clips' own frames."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from jaxtyping import Bool, Float, Int
from numpy.typing import NDArray
from torch import Tensor

from ragcn.core.clip import Clip, Positions, as_version_1
from ragcn.core.config import FRAMES_PER_STEP, Config
from ragcn.core.errors import RagcnError
from ragcn.core.skeleton import Skeleton
from ragcn.nn.hidden_joints import hidden_positions
from ragcn.nn.reel import zero_for_nan
from ragcn.nn.reference import ReferenceBody
from ragcn.nn.repair import Repair, find_repair
from ragcn.nn.resampling import bridge_clip, covering_matrix, nearest_frames, resampling_matrix
from ragcn.nn.transfer import send


def existing_bodies(present: Bool[Tensor, "clip frame body joint"]) -> Bool[Tensor, "clip body"]:
    """Which bodies have a joint in some frame."""
    exists = present.any(dim=3).any(dim=1)
    exists[:, 0] |= ~exists.any(dim=1)  # a wholly hidden clip still gets a prediction
    return exists


@dataclass(frozen=True)
class Batch:
    """The network's input. Positions are zero wherever `present` is False, except under `config.occlude_features`."""

    positions: Float[Tensor, "clip frame body joint coord"]
    present: Bool[Tensor, "clip frame body joint"]
    rows: Int[Tensor, " row"]  # the bodies that exist, as indices into the flattened (clip, body) axes
    extent: int  # all later frames are padding

    def to(self, device: torch.device) -> "Batch":
        """This batch on a device."""
        return self._map(lambda tensor: send(tensor, device))

    def pin_memory(self) -> "Batch":
        """This batch in memory that a GPU can copy from without waiting."""
        return self._map(Tensor.pin_memory)

    def _map(self, change: Callable[[Tensor], Tensor]) -> "Batch":
        return Batch(change(self.positions), change(self.present), change(self.rows), self.extent)

    @staticmethod
    def of(positions: Tensor, present: Tensor, extent: int) -> "Batch":
        """Make a batch from tensors.

        Args:
            positions: The prepared positions.
            present: Which cells hold a joint. On a GPU, reading this would wait for the device.
            extent: The frames that the longest clip fills.

        Returns:
            The batch.
        """
        # Whole steps cost little more, and each new length makes a CPU compile its convolutions anew.
        extent += -extent % FRAMES_PER_STEP
        return Batch(positions, present, existing_bodies(present).flatten().nonzero()[:, 0], extent)

    @staticmethod
    def collate(prepared: Sequence["Prepared"]) -> "Batch":
        """Stack prepared clips, padded to the most bodies that any has.

        Args:
            prepared: From `model.prepare(clip)`.

        Returns:
            The batch, on the CPU.
        """
        frames, _, joints = prepared[0].present.shape
        shape = (len(prepared), frames, max(each.present.shape[1] for each in prepared), joints)
        positions, present = np.zeros((*shape, len(prepared[0].origin)), np.float32), np.zeros(shape, bool)
        for index, each in enumerate(prepared):
            own = each.positions()
            positions[index, :, : own.shape[1]], present[index, :, : own.shape[1]] = own, each.present.numpy()
        return Batch.of(torch.from_numpy(positions), torch.from_numpy(present), max(each.extent for each in prepared))


def extent_of(frames: int, config: Config) -> int:
    """How many of the network's frames a clip fills. A padded model resamples what would not fit, and cuts nothing."""
    return config.frames if config.resample else min(frames, config.frames)


class Prepared:
    """One clip's route into the network: repair, fill gaps, centre, scale, then resample or pad.

    `model.prepare(clip)` fixes every choice on that route from the clip. What is left is affine in the joint positions,
    so gradients can flow back to them. "Own" frames and bodies are those of the clip as it was given.

    Attributes:
        clip: The clip as it was given.
        repairs: A sentence for each repair. It is empty if the clip needed none.
        repaired: The clip after those repairs.
        kept: The own frames that the network sees.
        bodies: How many bodies it sees.
        extent: How many of its frames the clip fills. The rest are padding.
        size: The length of a typical bone, in the clip's units.
    """

    def __init__(self, clip: Clip, config: Config, reference: ReferenceBody, repair: Repair | None = None) -> None:
        self.clip, self.repair = clip, repair
        self.repairs = () if repair is None else repair.sentences
        self.kept = range(clip.frames) if repair is None else repair.kept
        self.repaired = clip = clip if repair is None else repair.apply(clip)

        positions, observed = clip.upright, clip.present
        frames, self.bodies, joints, coords = positions.shape
        self._origin, self.size = np.zeros(coords, np.float32), 1.0
        if config.normalize:
            self._origin, self.size = reference.locate(positions, clip.skeleton)
        self.extent = extent_of(frames, config)
        self._present = np.zeros((config.frames, max(config.body_slots, self.bodies), joints), dtype=bool)
        if observed.all():
            self._positions, self._bridges = positions, None
            self._present[: self.extent, : self.bodies] = True
        else:
            self._positions, self._bridges = zero_for_nan(positions), bridge_clip(observed)
            self._present[: self.extent, : self.bodies] = (
                observed.any(axis=0) if config.fill_gaps else observed[nearest_frames(frames, self.extent)]
            )
        self._hidden: Positions | None = None
        if config.occlude_features and self._bridges is not None:
            hidden = hidden_positions(clip, self._bridges)[nearest_frames(frames, self.extent)]
            self._hidden = np.zeros((*self._present.shape, coords), np.float32)
            self._hidden[: self.extent, : self.bodies] = np.where(hidden, (hidden - self._origin) / self.size, 0)
            self._hidden[self._present] = 0

    @cached_property
    def raw(self) -> Float[Tensor, "own_frame own_body joint coord"]:
        """The clip's upright positions, with zeros for missing joints."""
        return torch.from_numpy(zero_for_nan(self.clip.upright))

    @cached_property
    def origin(self) -> Float[Tensor, " coord"]:
        """The upright point that the network sees as zero."""
        return torch.from_numpy(self._origin)

    @cached_property
    def present(self) -> Bool[Tensor, "frame body joint"]:
        """Which cells of the network's input hold a joint."""
        return torch.from_numpy(self._present)

    @cached_property
    def used(self) -> NDArray[np.bool_]:
        """(own frame, own body, joint): the observed cells that reach the network."""
        if self.repair is None:
            return self.clip.present
        return self.repair.put_back(torch.from_numpy(self.repaired.present).double()).numpy() > 0

    @cached_property
    def opening_pose(self) -> Positions:
        """(own body, joint, coord): where each body's person starts, upright. NaN for a joint that is never used."""
        repaired = self.repaired
        pose = np.take_along_axis(repaired.upright, repaired.present.argmax(axis=0)[None, ..., None], axis=0)[0]
        if self.repair is None:
            return pose
        own = np.full((self.clip.bodies, *pose.shape[1:]), np.nan, np.float32)
        for slots in self.repair.slots[::-1]:  # a body that holds two people in turn takes the first one's
            own[slots] = pose
        return own

    def positions(self) -> Positions:
        """The network's input for the clip itself: `transform(raw)` without gradients, and quicker."""
        positions = np.zeros((*self._present.shape, len(self._origin)), np.float32)
        positions[: self.extent, : self.bodies] = self._route(self._positions[None], np.asarray)[0]
        positions *= self._present[..., None]
        return positions if self._hidden is None else positions + self._hidden

    def transform(
        self, raw: Float[Tensor, "n own_frame own_body joint coord"]
    ) -> Float[Tensor, "n frame body joint coord"]:
        """Send other positions along this clip's route, differentiably.

        Args:
            raw: Variants of `self.raw`, on any device.

        Returns:
            The network's input positions, on that device.
        """

        def constant(array: np.ndarray) -> Tensor:
            return torch.as_tensor(array, dtype=raw.dtype if array.dtype.kind == "f" else None, device=raw.device)

        if self.repair is not None:
            frames, slots = map(constant, self.repair.cells)
            raw = raw[:, frames, slots] * constant(self.repair.seen)[..., None]
        kind = raw.device.type
        with torch.autocast(kind, enabled=False) if torch.amp.is_autocast_available(kind) else nullcontext():
            x = self._route(raw, constant)
        length, bodies, _ = self._present.shape
        x = F.pad(x, (0, 0, 0, 0, 0, bodies - self.bodies, 0, length - self.extent))
        x = x * constant(self._present)[..., None]
        return x if self._hidden is None else x + constant(self._hidden)

    def _route(self, repaired: Any, constant: Callable[[Any], Any]) -> Any:
        """Takes tensors, which carry gradients, or arrays, which are several times as quick."""
        count, frames, bodies, joints, coords = repaired.shape
        x = repaired.reshape(count, frames, -1) - constant(self._origin[None].repeat(bodies * joints, axis=0).ravel())
        if self._bridges is not None:
            missing, before, after, blend = map(constant, self._bridges)
            cells = x.reshape(count, -1, coords)
            for coord in range(coords):
                values = cells[..., coord]
                start = values[:, before]
                values[:, missing] = start + (values[:, after] - start) * blend
            x = cells.reshape(x.shape)
        if frames != self.extent:
            x = constant(resampling_matrix(frames, self.extent)) @ x
        return (x / self.size).reshape(count, self.extent, bodies, joints, coords)

    def batch(self, raw: Float[Tensor, "n own_frame own_body joint coord"]) -> Batch:
        """Make a batch of variants of this clip, differentiably.

        Args:
            raw: Variants of `self.raw`, on any device.

        Returns:
            The batch. Only its positions are on that device.
        """
        return Batch.of(self.transform(raw), self.present.expand(len(raw), -1, -1, -1), self.extent)

    def to_own_frames(
        self, values: Float[Tensor, "*any time body joint"]
    ) -> Float[Tensor, "*any own_frame own_body joint"]:
        """Put a map of the network's cells on the clip's own frames and bodies.

        Args:
            values: The map, at any of the network's time resolutions.

        Returns:
            For each frame, the average over the span of time that it covers. What a repair left out gets zero.
        """
        on_kept = self._on_kept_frames(values)
        if self.repair is not None:
            on_kept = self.repair.put_back(on_kept * torch.from_numpy(~self.repair.wild))
        return on_kept.float().to(values.device)

    def spread(
        self, values: Float[Tensor, "*any time body joint"], *, gaps: bool = False
    ) -> Float[Tensor, "*any own_frame own_body joint"]:
        """Like `to_own_frames`, for scores whose total must be kept although a repair left cells out.

        Args:
            values: The scores, at any of the network's time resolutions.
            gaps: Move the score of every interpolated cell to the cells that it came from, as a wild joint's always is.

        Returns:
            Scores whose mean is that of `values` over the `extent` frames and the `bodies` that the clip fills.
        """
        scores = self._on_kept_frames(values)
        wild = None if self.repair is None else self.repair.wild
        emptied = ~self.repaired.present if gaps else wild
        if self._bridges is not None and emptied is not None:
            self._bridges.hand_back(scores.view(-1, emptied.size), emptied.ravel())
        if self.repair is not None:
            scores = self.repair.put_back(scores) * (self.clip.frames * self.clip.bodies / self.repair.slots.size)
        return scores.float().to(values.device)

    def _on_kept_frames(self, values: Tensor) -> Tensor:
        """In float64 on the CPU, which autocast leaves alone."""
        steps = values.shape[-3]
        weights = covering_matrix(len(self.kept), steps, self.extent / len(self._present))
        return torch.einsum("ft,...tbj->...fbj", weights, values[..., : self.bodies, :].cpu().double()).contiguous()


@dataclass(frozen=True)
class Intake:
    """What a model asks of its clips. It holds no weights, so data loader processes can have a copy."""

    model: str
    config: Config
    skeleton: Skeleton
    coords: int
    reference: ReferenceBody

    def __call__(self, clip: Clip, like: Prepared | None = None) -> Prepared:
        """Check a clip, and fix its route into the network.

        Args:
            clip: A raw clip on the model's layout.
            like: The route of a clip that this one is an edited copy of. Its repairs are used, and no others.

        Returns:
            The route.

        Examples:
            >>> import ragcn
            >>> clip = ragcn.load_dataset("demo").test.first("wave")
            >>> prepared = ragcn.load_model("demo-1s").prepare(clip)
            >>> prepared.repairs, len(prepared.kept) == clip.frames
            ((), True)
        """
        if self.config.version_1_axes:
            clip = as_version_1(clip)
        repair = self.repair(clip) if like is None else like.repair
        return Prepared(clip, self.config, self.reference, repair)

    def repair(self, clip: Clip) -> Repair | None:
        """Check that a clip fits the model, and find what to repair in it.

        Args:
            clip: A raw clip.

        Returns:
            None if the clip needs no repair, or if the model makes none.
        """
        given, model, coords = f"Clip {clip.name!r}", f"model {self.model!r}", clip.positions.shape[-1]
        if clip.skeleton != self.skeleton:
            raise RagcnError(
                f"{given} has the layout {clip.skeleton.name!r}, but {model} takes {self.skeleton.name!r}. "
                "Map it by joint name with clip.to(model.skeleton)."
            )
        if coords != self.coords:
            raise RagcnError(f"{given} is {coords}D, but {model} is {self.coords}D.")
        repair = find_repair(clip) if self.config.repair else None
        bodies = clip.bodies if repair is None else repair.slots.shape[1]
        if 0 < self.config.body_slots < bodies:
            raise RagcnError(f"{given} has {bodies} bodies, but {model} takes {self.config.body_slots}.")
        return repair
