"""Clips described without any model, so that the audit can ask what the data alone gives away."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from jaxtyping import Float, Int

from ragcn.core.clip import Clip, Positions
from ragcn.core.motion import action_span, body_axes, bone_lengths, filled, resampled
from ragcn.core.skeleton import Skeleton
from ragcn.data.dataset import Clips
from ragcn.degrade import units_per_metre

_STEPS = 10
_RESTING_FRAMES = 3
_POSED = 50


@dataclass(frozen=True)
class Outlines:
    """A few poses of each clip, in the units of `standardised`."""

    path: Float[np.ndarray, "clip step joint coord"]  # through the action, with any waiting left out
    ends: Float[np.ndarray, "clip 2 joint coord"]  # the opening and the closing pose
    frames: Int[np.ndarray, " clip"]

    @classmethod
    def of(cls, clips: Clips) -> "Outlines":
        paths, ends, frames = [], [], []
        for clip in clips:
            poses = standardised(clip)
            paths.append(resampled(poses[slice(*action_span(clip)), None], _STEPS)[:, 0])
            ends.append([poses[:_RESTING_FRAMES].mean(axis=0), poses[-_RESTING_FRAMES:].mean(axis=0)])
            frames.append(clip.frames)
        return cls(np.array(paths), np.array(ends), np.array(frames))

    @property
    def vectors(self) -> Float[np.ndarray, "clip feature"]:
        """Close together for clips that move alike. How each person stands counts for less than how they move."""
        posture = self.path.mean(axis=1, keepdims=True)
        return (self.path - 0.5 * posture).reshape(len(self.path), -1)


def standardised(clip: Clip) -> Float[np.ndarray, "frame joint coord"]:
    """The mean of the clip's bodies, each centred, turned to face the same way, and divided by its size."""
    positions = filled(clip)
    centred = positions - positions[:, :, [clip.skeleton.center]].mean(axis=0)
    axes, sizes = _frames_of_reference(positions, clip)
    return (centred @ axes / sizes[:, None, None]).mean(axis=1)


def in_place(vectors: Float[np.ndarray, "frame joint coord"], clip: Clip) -> Positions:
    """Standardised displacements as upright ones for each of the clip's bodies."""
    axes, sizes = _frames_of_reference(filled(clip), clip)
    return (vectors[:, None] @ axes.transpose(0, 2, 1) * sizes[:, None, None]).astype(np.float32)


def centimetres(clip: Clip) -> float:
    """The length of one standardised unit on this clip's bodies."""
    return 100 * float(bone_lengths(filled(clip), clip.skeleton).sum(axis=1).mean()) / units_per_metre(clip)


def usual_pose(clips: Sequence[Clip]) -> Clip:
    """The median opening pose of some of the clips, as a clip of one frame and one body, to draw results on."""
    some = clips[:: len(clips) // _POSED + 1]
    return as_pose(np.median([standardised(clip)[0] for clip in some], axis=0)[None, None], some[0].skeleton)


def as_pose(positions: Positions, skeleton: Skeleton) -> Clip:
    # Made from ones and then filled in, since a joint at the origin would be read as missing.
    channels = "xyz"[: positions.shape[-1]]
    return Clip(np.ones_like(positions), skeleton, name="usual pose", up="y", channels=channels).with_positions(
        positions
    )


def _frames_of_reference(positions: Positions, clip: Clip) -> tuple[np.ndarray, np.ndarray]:
    """For each body: its `body_axes`, and its size, which is the length of all its bones together."""
    axes = np.array([body_axes(positions[:, body], clip.skeleton) for body in range(clip.bodies)])
    sizes = bone_lengths(positions, clip.skeleton).sum(axis=1)
    return axes, np.where(sizes > 0, sizes, np.float32(1))
