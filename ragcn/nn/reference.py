"""The typical body of a training set, against which clips are centred and scaled."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from ragcn.core.clip import Clip, Positions
from ragcn.core.errors import RagcnError
from ragcn.core.skeleton import Skeleton

_WEIGHT_PER_HOP = 1e-3  # a joint stands in for the centre only when all nearer ones are missing


@dataclass(frozen=True)
class ReferenceBody:
    """Comparing what is visible of a clip with this body gives the same origin and size whichever joints are hidden.

    `pose` (joint, coord) and `bone_lengths` are in units of the median bone; `size` is that unit in the training data.
    """

    pose: NDArray[np.float32]
    bone_lengths: NDArray[np.float32]
    size: float = 1.0

    @staticmethod
    def neutral(skeleton: Skeleton, coords: int) -> "ReferenceBody":
        pose = np.zeros((len(skeleton.joints), coords), np.float32)
        return ReferenceBody(pose, np.ones(len(skeleton.bones), np.float32))

    @staticmethod
    def fit(clips: Sequence[Clip]) -> "ReferenceBody":
        skeleton = clips[0].skeleton
        neutral = ReferenceBody.neutral(skeleton, clips[0].positions.shape[-1])
        poses, lengths, sizes = [], [], []
        for clip in clips:
            if clip.skeleton != skeleton or clip.positions.shape[-1] != neutral.pose.shape[-1]:
                raise RagcnError(
                    f"Clip {clip.name!r} has the {clip.positions.shape[-1]}D layout {clip.skeleton.name!r}, but "
                    f"{clips[0].name!r} has the {neutral.pose.shape[-1]}D layout {skeleton.name!r}. A model takes one."
                )
            origin, size = neutral.locate(clip.upright, skeleton)
            poses.append((_mean_of_present(clip.upright)[0] - origin) / size)
            lengths.append(_mean_of_present(_bone_lengths(clip.upright, skeleton))[0] / size)
            sizes.append(size)
        pose, bone_lengths = (np.nan_to_num(_mean_of_present(np.array(each))) for each in (poses, lengths))
        return ReferenceBody(pose, bone_lengths, float(np.median(sizes)))

    def locate(self, positions: Positions, skeleton: Skeleton) -> tuple[NDArray[np.float32], float]:
        """Where the bodies' centre joint lies on average, and their size in the clip's own units."""
        ratios = (_bone_lengths(positions, skeleton) * self._per_length).ravel(order="K")
        ratios = ratios[ratios > 0]
        ratios.sort()
        size = float(ratios[len(ratios) // 2]) if ratios.size else self.size

        centres = _mean_of_present(positions) - size * self.pose
        absent = np.isnan(centres)
        centres[absent] = 0
        weights = (_WEIGHT_PER_HOP ** np.minimum(skeleton.hops[skeleton.center], 20) * ~absent[..., 0]).ravel()
        origin = weights @ centres.reshape(len(weights), -1) / (weights.sum() or 1)
        return origin.astype(np.float32), size

    @cached_property
    def _per_length(self) -> NDArray[np.float32]:
        return 1 / np.where(self.bone_lengths > 0, self.bone_lengths, np.inf)


def _bone_lengths(positions: Positions, skeleton: Skeleton) -> NDArray[np.float32]:
    """(frame, body, bone)"""
    start, end = _bone_ends(tuple(skeleton.bones))
    by_joint = np.ascontiguousarray(positions.transpose(2, 3, 0, 1))  # whole rows are far quicker to pick
    bones = by_joint.take(start, axis=0) - by_joint.take(end, axis=0)
    return np.sqrt(np.einsum("jcfb,jcfb->jfb", bones, bones)).transpose(1, 2, 0)


@lru_cache(64)
def _bone_ends(bones: tuple[tuple[int, int], ...]) -> tuple[NDArray[np.intp], ...]:
    return tuple(np.array(bones, dtype=np.intp).reshape(-1, 2).T.copy())


def _mean_of_present(values: NDArray[np.float32]) -> NDArray[np.float32]:
    """The mean over the first axis without NaN, and NaN where there is nothing else."""
    rows = values.reshape(len(values), -1)
    ones = np.ones(len(rows), np.float32)
    missing = np.isnan(rows)
    if not missing.any():
        return (ones @ rows / len(rows)).reshape(values.shape[1:])
    counts = ones @ ~missing
    counts[counts == 0] = np.nan
    return (ones @ np.where(missing, np.float32(0), rows) / counts).reshape(values.shape[1:])
