"""From raw clips to the network's fixed-length input, and back to the clips' own frames."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from jaxtyping import Bool, Float, Int
from torch import Tensor

from ragcn.core.clip import Clip, Positions
from ragcn.core.config import FRAMES_PER_STEP, Config
from ragcn.core.errors import RagcnError
from ragcn.core.skeleton import Skeleton
from ragcn.devices import send
from ragcn.nn.reference import ReferenceBody
from ragcn.nn.resampling import bridge_gaps, resampling_matrix


def existing_bodies(present: Bool[Tensor, "clip frame body joint"]) -> Bool[Tensor, "clip body"]:
    exists = present.any(dim=3).any(dim=1)
    exists[:, 0] |= ~exists.any(dim=1)  # a wholly hidden clip still gets a prediction
    return exists


@dataclass(frozen=True)
class Batch:
    """The network's input. Positions are zero wherever `present` is False."""

    positions: Float[Tensor, "clip frame body joint coord"]
    present: Bool[Tensor, "clip frame body joint"]
    rows: Int[Tensor, " row"]  # the bodies that exist, as indices into the flattened (clip, body) axes
    extent: int  # all later frames are padding

    def to(self, device: torch.device) -> "Batch":
        return self._map(lambda tensor: send(tensor, device))

    def pin_memory(self) -> "Batch":
        return self._map(Tensor.pin_memory)

    def _map(self, change: Callable[[Tensor], Tensor]) -> "Batch":
        return Batch(change(self.positions), change(self.present), change(self.rows), self.extent)

    @staticmethod
    def of(positions: Tensor, present: Tensor, extent: int) -> "Batch":
        # Whole steps cost little more, and each new length makes a CPU compile its convolutions anew.
        extent += -extent % FRAMES_PER_STEP
        return Batch(positions, present, existing_bodies(present).flatten().nonzero()[:, 0], extent)

    @staticmethod
    def collate(prepared: Sequence["Prepared"]) -> "Batch":
        frames, _, joints = prepared[0]._present.shape
        bodies = max(each._present.shape[1] for each in prepared)
        positions = np.zeros((len(prepared), frames, bodies, joints, prepared[0].coords), np.float32)
        present = np.zeros(positions.shape[:-1], bool)
        for index, each in enumerate(prepared):
            own = each.positions()
            positions[index, : each.extent, : own.shape[1]] = own
            present[index, :, : each._present.shape[1]] = each._present
        positions.reshape(-1, positions.shape[-1])[np.flatnonzero(~present)] = 0
        return Batch.of(torch.from_numpy(positions), torch.from_numpy(present), max(each.extent for each in prepared))


class Prepared:
    """One clip's route into the network: fill gaps, centre, scale, then resample or pad.

    The route is settled here, from the clip. It is affine in the joint positions, so gradient methods can send other
    positions along it with the origin, the size and the record of missing joints held fixed.
    """

    def __init__(self, clip: Clip, config: Config, reference: ReferenceBody) -> None:
        positions, observed = clip.upright, clip.present
        self.coords, complete = positions.shape[-1], observed.all()
        self._origin, self.size = np.zeros(self.coords, np.float32), 1.0
        if config.normalize:
            self._origin, self.size = reference.locate(positions, clip.skeleton)
        self._raw = positions if complete else np.where(np.isnan(positions), np.float32(0), positions)
        self._bridges = None if complete else bridge_gaps(observed)

        # A padded model resamples only what would not fit: no frame is ever cut off.
        self.extent = config.frames if config.resample else min(clip.frames, config.frames)
        if complete:
            seen: Any = True
        elif config.fill_gaps:
            seen = observed.any(axis=0)
        else:
            seen = observed[((np.arange(self.extent) + 0.5) * clip.frames / self.extent).astype(int)]
        self._present = np.zeros((config.frames, max(config.body_slots, clip.bodies), observed.shape[2]), dtype=bool)
        self._present[: self.extent, : clip.bodies] = seen

    @cached_property
    def raw(self) -> Float[Tensor, "own_frame own_body joint coord"]:
        return torch.tensor(self._raw)

    @cached_property
    def origin(self) -> Float[Tensor, " coord"]:
        return torch.from_numpy(self._origin)

    @cached_property
    def present(self) -> Bool[Tensor, "frame body joint"]:
        return torch.from_numpy(self._present)

    def positions(self) -> Positions:
        return self._route(self._raw[None], np.asarray)[0]

    def transform(
        self, raw: Float[Tensor, "n own_frame own_body joint coord"]
    ) -> Float[Tensor, "n frame body joint coord"]:
        def constant(array: np.ndarray) -> Tensor:
            return torch.as_tensor(array, dtype=raw.dtype if array.dtype.kind == "f" else None, device=raw.device)

        with torch.autocast(raw.device.type, enabled=False):
            x = self._route(raw, constant)
        frames, bodies, _ = self._present.shape
        x = F.pad(x, (0, 0, 0, 0, 0, bodies - x.shape[2], 0, frames - self.extent))
        return x * constant(self._present)[..., None]

    def _route(self, raw: Any, constant: Callable[[np.ndarray], Any]) -> Any:
        """Written once for tensors, which carry gradients, and for arrays, which are several times as quick."""
        count, frames, bodies, joints, coords = raw.shape
        x = raw.reshape(count, frames, -1) - constant(self._origin[None].repeat(bodies * joints, axis=0).ravel())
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
        """Variants of `self.raw` as a batch, differentiably."""
        return Batch.of(self.transform(raw), self.present.expand(len(raw), -1, -1, -1), self.extent)

    def to_own_frames(
        self, values: Float[Tensor, "*any time body joint"]
    ) -> Float[Tensor, "*any own_frame own_body joint"]:
        """Values at any of the network's time resolutions, on the clip's frames and bodies.

        Each frame gets the average over the span of time that it covers, which keeps the mean.
        """
        frames, bodies = self.raw.shape[:2]
        steps = values.shape[-3]
        edges = torch.linspace(0, self.extent * steps / len(self.present), frames + 1, dtype=torch.float64)[:, None]
        overlap = (edges - torch.arange(steps)).clamp(0, 1).diff(dim=0)
        weights = overlap / overlap.sum(dim=1, keepdim=True)
        own = torch.einsum("ft,...tbj->...fbj", weights, values[..., :bodies, :].cpu().double())  # exempt from autocast
        return own.float().to(values.device)


@dataclass(frozen=True)
class Intake:
    """What a model asks of its clips. It holds no weights, so data loader processes can have a copy."""

    model: str
    config: Config
    skeleton: Skeleton
    coords: int
    reference: ReferenceBody

    def __call__(self, clip: Clip) -> Prepared:
        given, model, coords = f"Clip {clip.name!r}", f"model {self.model!r}", clip.positions.shape[-1]
        if clip.skeleton != self.skeleton:
            raise RagcnError(
                f"{given} has the layout {clip.skeleton.name!r}, but {model} takes {self.skeleton.name!r}. "
                "Map it by joint name with clip.to(model.skeleton)."
            )
        if coords != self.coords:
            raise RagcnError(f"{given} is {coords}D, but {model} is {self.coords}D.")
        if 0 < self.config.body_slots < clip.bodies:
            raise RagcnError(f"{given} has {clip.bodies} bodies, but {model} takes {self.config.body_slots}.")
        return Prepared(clip, self.config, self.reference)
