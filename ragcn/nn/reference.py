"""The typical body of a training set, against which clips are centred and scaled."""

from collections.abc import Sequence
from dataclasses import dataclass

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
        known = self.bone_lengths > 0
        ratios = _bone_lengths(positions, skeleton)[..., known] / self.bone_lengths[known]
        ratios = np.sort(ratios[ratios > 0])
        size = float(ratios[len(ratios) // 2]) if ratios.size else self.size

        centres = _mean_of_present(positions) - size * self.pose
        body, joint = np.nonzero(~np.isnan(centres[..., 0]))
        weights = _WEIGHT_PER_HOP ** np.minimum(skeleton.hops[skeleton.center, joint], 20)
        origin = weights @ centres[body, joint] / (weights.sum() or 1)
        return origin.astype(np.float32), size


def _bone_lengths(positions: Positions, skeleton: Skeleton) -> NDArray[np.float32]:
    start, end = np.array(skeleton.bones, dtype=int).reshape(-1, 2).T
    squares = np.square(positions.take(start, axis=2) - positions.take(end, axis=2))
    return np.sqrt(sum(squares[..., coord] for coord in range(positions.shape[-1])))


def _mean_of_present(values: NDArray[np.float32]) -> NDArray[np.float32]:
    """The mean over the first axis without NaN, and NaN where there is nothing else."""
    present = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return np.where(present, values, 0).sum(axis=0) / present.sum(axis=0, dtype=np.float32)
