"""From raw clips to the network's fixed-length input, and back to the clips' own frames."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
import torch.nn.functional as F
from jaxtyping import Bool, Float, Int
from torch import Tensor

from ragcn.core.clip import Clip
from ragcn.core.config import FRAMES_PER_STEP, Config
from ragcn.core.errors import RagcnError
from ragcn.core.skeleton import Skeleton
from ragcn.nn.reference import ReferenceBody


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
        moved = {name: getattr(self, name).to(device, non_blocking=True) for name in ("positions", "present", "rows")}
        return replace(self, **moved)

    @staticmethod
    def of(positions: Tensor, present: Tensor, extent: int) -> "Batch":
        # Whole steps cost little more, and each new length makes a CPU compile its convolutions anew.
        extent += -extent % FRAMES_PER_STEP
        return Batch(positions, present, existing_bodies(present).flatten().nonzero()[:, 0], extent)

    @staticmethod
    def collate(prepared: Sequence["Prepared"]) -> "Batch":
        frames, _, joints = prepared[0].present.shape
        bodies = max(each.present.shape[1] for each in prepared)
        positions = torch.zeros(len(prepared), frames, bodies, joints, prepared[0].raw.shape[-1])
        present = torch.zeros(positions.shape[:-1], dtype=torch.bool)
        for index, each in enumerate(prepared):
            own = each.present.shape[1]
            positions[index, :, :own], present[index, :, :own] = each.transform(each.raw[None])[0], each.present
        return Batch.of(positions, present, max(each.extent for each in prepared))


class Prepared:
    """One clip's route into the network: fill gaps, centre, scale, then resample or pad.

    The route is settled here, from the clip. It is affine in the joint positions, so gradient methods can send other
    positions along it with the origin, the size and the record of missing joints held fixed.
    """

    def __init__(self, clip: Clip, config: Config, reference: ReferenceBody) -> None:
        positions, observed = clip.upright, clip.present
        self.origin, self.size = torch.zeros(positions.shape[-1]), 1.0
        if config.normalize:
            origin, self.size = reference.locate(positions, clip.skeleton)
            self.origin = torch.from_numpy(origin)
        self.raw: Float[Tensor, "frame body joint coord"] = torch.tensor(positions).nan_to_num_()
        self._gaps = None if observed.all() else _bridge_gaps(observed)

        # A padded model resamples only what would not fit: no frame is ever cut off.
        self.extent = config.frames if config.resample else min(clip.frames, config.frames)
        nearest = ((np.arange(self.extent) + 0.5) * clip.frames / self.extent).astype(int)
        present = np.zeros((config.frames, max(config.body_slots, clip.bodies), observed.shape[2]), dtype=bool)
        present[: self.extent, : clip.bodies] = observed.any(axis=0) if config.fill_gaps else observed[nearest]
        self.present: Bool[Tensor, "frame body joint"] = torch.from_numpy(present)

    def transform(
        self, raw: Float[Tensor, "n own_frame own_body joint coord"]
    ) -> Float[Tensor, "n frame body joint coord"]:
        count, frames, bodies, joints, coords = raw.shape
        if self._gaps is not None:
            before, after, blend = (each.to(raw.device) for each in self._gaps)
            cells = raw.flatten(1, 3)
            raw = torch.lerp(cells.index_select(1, before), cells.index_select(1, after), blend.to(raw.dtype))
        x = ((raw - self.origin.to(raw.device)) / self.size).reshape(count, 1, frames, -1)
        if frames != self.extent:
            # With antialiasing every frame counts, so jitter averages out and gradient maps have no holes.
            x = F.interpolate(x, (self.extent, x.shape[-1]), mode="bilinear", antialias=True)
        x = x.reshape(count, self.extent, bodies, joints, coords)
        x = F.pad(x, (0, 0, 0, 0, 0, self.present.shape[1] - bodies, 0, len(self.present) - self.extent))
        return x * self.present[..., None].to(raw.device)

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


def _bridge_gaps(observed: np.ndarray) -> tuple[Tensor, Tensor, Tensor]:
    """For each flattened cell: its joint's nearest observed cells before and after, and its place between them."""
    frames = len(observed)
    observed = observed.reshape(frames, -1)
    time = np.arange(frames)[:, None]
    before = np.maximum.accumulate(np.where(observed, time, -1))
    after = np.minimum.accumulate(np.where(observed, time, frames)[::-1])[::-1]
    before = np.where(before < 0, after, before) % frames  # at either end, hold the nearest position
    after = np.where(after == frames, before, after)
    blend = np.clip((time - before) / np.maximum(after - before, 1), 0, 1).astype(np.float32)
    columns = np.arange(observed.shape[1])
    before_cell, after_cell = (torch.from_numpy((each * len(columns) + columns).ravel()) for each in (before, after))
    return before_cell, after_cell, torch.from_numpy(blend).reshape(-1, 1)
