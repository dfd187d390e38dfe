"""The typical body of a training set, against which clips are centred and scaled."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ragcn.clip import Clip, Positions
from ragcn.skeleton import Skeleton

_WEIGHT_PER_HOP = 1e-3  # a joint stands in for the centre only when all nearer ones are missing


@dataclass(frozen=True)
class ReferenceBody:
    """Comparing what is visible of a clip with this body gives the same origin and size whichever joints are hidden.

    `pose` (joint, coord) and `bone_lengths` are in units of the mean bone; `size` is that unit in the training data.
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
            origin, size = neutral.locate(clip.upright, skeleton)
            poses.append((_finite_median(clip.upright, axis=(0, 1)) - origin) / size)
            lengths.append(_finite_median(_bone_lengths(clip.upright, skeleton), axis=(0, 1)) / size)
            sizes.append(size)
        pose, bone_lengths = (np.nan_to_num(_finite_median(np.array(each), axis=0)) for each in (poses, lengths))
        return ReferenceBody(pose, bone_lengths, float(np.median(sizes)))

    def locate(self, positions: Positions, skeleton: Skeleton) -> tuple[NDArray[np.float32], float]:
        """Where the bodies' centre joint lies on average, and their size in the clip's own units."""
        known = self.bone_lengths > 0
        ratios = _bone_lengths(positions, skeleton)[..., known] / self.bone_lengths[known]
        ratios = ratios[ratios > 0]
        size = float(np.median(ratios)) if ratios.size else self.size

        present = ~np.isnan(positions[..., :1])
        counts = present.sum(axis=0)
        weights = (counts > 0) * _WEIGHT_PER_HOP ** np.minimum(skeleton.hops[skeleton.center], 20)[:, None]
        centres = np.where(present, positions, 0).sum(axis=0) / np.maximum(counts, 1) - size * self.pose
        origin = (weights * centres).sum(axis=(0, 1)) / (weights.sum() or 1)
        return origin.astype(np.float32), size


def _bone_lengths(positions: Positions, skeleton: Skeleton) -> NDArray[np.float32]:
    start, end = np.array(skeleton.bones, dtype=int).reshape(-1, 2).T
    bones = positions.take(start, axis=2) - positions.take(end, axis=2)
    return np.sqrt(np.einsum("...c,...c->...", bones, bones))


def _finite_median(values: NDArray[np.float32], axis: int | tuple[int, int]) -> NDArray[np.float32]:
    """The median without NaN, and NaN, with no warning, where there is nothing else."""
    empty = np.isnan(values).all(axis=axis, keepdims=True)
    medians = np.nanmedian(np.where(empty, 0, values), axis=axis)
    return np.where(empty.squeeze(axis), np.nan, medians).astype(np.float32)
