"""How other projects turn a raw NTU RGB+D clip into their networks' input, at test time."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
import torch.nn.functional as F
from jaxtyping import Float
from torch import Tensor

from ragcn.core.clip import Clip, Positions
from ragcn.core.errors import RagcnError, check_choice
from ragcn.core.layouts import layout
from ragcn.core.skeleton import Skeleton
from ragcn.models.wrapped import poses
from ragcn.models.wrapped.geometry import SPINE_MID, Poses, bones, efficientgcn_streams, facing_forward, motion
from ragcn.models.wrapped.placement import Placement

MODALITIES = ("joint", "bone", "joint_motion", "bone_motion")
_PADDED_FRAMES, _EFFICIENTGCN_FRAMES, _CTR_GCN_FRAMES, _PYSKL_FRAMES = 300, 288, 64, 100

Step = Callable[[Poses], Tensor]


@dataclass(frozen=True)
class Route:
    """One clip's way through a preset. Its choices of frames and bodies stay fixed, so that gradients can pass."""

    table: poses.Table
    finish: Step  # from the poses that the table picks to the network's input
    sampling: Float[Tensor, "frame table_frame"] | None = None  # how `finish` resamples them in time, if it does

    def convert(self, joints: Poses) -> Tensor:
        return self.finish(_picked(joints, self.table))

    def placement(self) -> Placement:
        table = torch.from_numpy(self.table)
        sampling = torch.eye(len(table)) if self.sampling is None else self.sampling
        frame, source, slot = ((sampling > 0)[..., None] & (table >= 0)).nonzero().T
        links = frame * poses.SLOTS + slot, table[source, slot], sampling[frame, source]
        return Placement(len(sampling), poses.SLOTS, *links)


def _picked(joints: Poses, table: poses.Table) -> Poses:
    with_nobody = F.pad(joints.flatten(0, 1), (0, 0, 0, 0, 1, 0))
    return with_nobody.index_select(0, torch.from_numpy(table.ravel() + 1)).unflatten(0, table.shape)


def _present(joints: Positions, table: poses.Table) -> Tensor:
    return _picked(torch.from_numpy(joints), table).any(dim=-1, keepdim=True)


def _channels_first(x: Poses) -> Float[Tensor, "*stream channel frame joint body"]:
    return x.movedim(-1, -4).transpose(-1, -2)


def _st_gcn(joints: Positions, modality: Step) -> Route:
    table = poses.padded(poses.as_given(joints)[:, : poses.SLOTS], _PADDED_FRAMES)
    return Route(table, lambda x: _channels_first(modality(x)))


def _aligned(joints: Positions) -> tuple[poses.Table, Step]:
    table = poses.looped(poses.ranked(joints), _PADDED_FRAMES)
    present = _present(joints, table)
    return table, lambda x: facing_forward((x - x[:, :1, [SPINE_MID]]) * present[: len(x)])


def _agcn(joints: Positions, modality: Step) -> Route:
    table, align = _aligned(joints)
    return Route(table, lambda x: _channels_first(modality(align(x))))


def _ctr_gcn(joints: Positions, modality: Step) -> Route:
    table = poses.cleaned(joints)
    present, first = _present(joints, table).any(dim=2, keepdim=True), int((table[:, 0] >= 0).argmax())
    cut = len(table) // 40  # a crop to the middle 95%
    kept = len(table) - 2 * cut
    places = cut + ((torch.arange(_CTR_GCN_FRAMES).double() + 0.5) * kept / _CTR_GCN_FRAMES - 0.5).clamp(0, kept - 1)
    sampling = (1 - (places[:, None] - torch.arange(len(table))).abs()).clamp(min=0).float()

    def finish(x: Poses) -> Tensor:
        centred = (x - x[first, 0, SPINE_MID]) * present
        return _channels_first(modality(torch.tensordot(sampling, centred, dims=1)))

    return Route(table, finish, sampling)


def _pyskl(joints: Positions, modality: Step) -> Route:
    table = poses.led_by_the_longest(poses.cleaned(joints))
    present, frames, time = _present(joints, table), len(table), torch.arange(_PYSKL_FRAMES)
    sampled = time % frames if frames < _PYSKL_FRAMES else (2 * time + 1) * frames // (2 * _PYSKL_FRAMES)

    def finish(x: Poses) -> Tensor:
        return modality(facing_forward((x - x[0, 0, SPINE_MID]) * present))[sampled].transpose(0, 1)

    return Route(table, finish, F.one_hot(sampled, frames).float())


def _efficientgcn(joints: Positions, modality: Step, aligned: bool = False) -> Route:
    table, align = _aligned(joints) if aligned else (poses.padded(poses.ranked(joints), _PADDED_FRAMES), None)
    return Route(
        table[:_EFFICIENTGCN_FRAMES], lambda x: _channels_first(efficientgcn_streams(align(x) if align else x))
    )


PRESETS: dict[str, Callable[[Positions, Step], Route]] = {
    "st-gcn": _st_gcn,
    "2s-agcn": _agcn,
    "ctr-gcn": _ctr_gcn,
    "pyskl": _pyskl,
    "efficientgcn": _efficientgcn,
    "efficientgcn-aligned": partial(_efficientgcn, aligned=True),
}
_ANY_LENGTH = ("ctr-gcn", "pyskl")


class Preset:
    """A project's preprocessing, for one kind of input."""

    def __init__(self, name: str, modality: str, skeleton: Skeleton) -> None:
        self.name, self.modality = name, "joint_motion" if modality == "motion" else modality
        check_choice("preset", name, PRESETS)
        check_choice("modality", self.modality, MODALITIES)
        if name.startswith("efficientgcn") and modality != "joint":
            raise RagcnError("EfficientGCN takes joints, motion and bones in one input. Leave out `modality`.")
        self.needs_ntu = name != "st-gcn" or "bone" in modality
        if self.needs_ntu and skeleton != layout("ntu25"):
            raise RagcnError(
                f"The {name} preset is for the ntu25 layout, not {skeleton.name!r}. Give a function as to_input."
            )

    def check(self, clip: Clip) -> None:
        if self.needs_ntu and clip.positions.shape[-1] != 3:
            raise RagcnError(f"Clip {clip.name!r} is 2D, and the {self.name} preset takes 3D positions in metres.")
        if self.name not in _ANY_LENGTH and clip.frames > _PADDED_FRAMES:
            raise RagcnError(
                f"Clip {clip.name!r} has {clip.frames:,} frames, and the {self.name} preset takes at most "
                f"{_PADDED_FRAMES}. Cut out one action, or use ragcn.scan."
            )

    def route(self, joints: Poses) -> Route:
        return PRESETS[self.name](joints.detach().cpu().numpy(), self._modality)

    def _modality(self, x: Poses) -> Poses:
        x = bones(x) if "bone" in self.modality else x
        return motion(x) if "motion" in self.modality else x
