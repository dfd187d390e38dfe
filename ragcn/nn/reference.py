"""The typical body of a training set, against which clips are centred and scaled."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ragcn.core.clip import Clip, Positions
from ragcn.core.errors import RagcnError
from ragcn.core.skeleton import Skeleton
from ragcn.nn.reel import Reel, track_means, zero_for_nan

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
        """Make the body of an untrained model.

        Args:
            skeleton: The layout.
            coords: 2 or 3.

        Returns:
            A body with every joint at its centre, and bones of length 1.
        """
        pose = np.zeros((len(skeleton.joints), coords), np.float32)
        return ReferenceBody(pose, np.ones(len(skeleton.bones), np.float32))

    @staticmethod
    def fit(clips: Sequence[Clip]) -> "ReferenceBody":
        """Find the typical body of some clips.

        Args:
            clips: Training clips on one layout.

        Returns:
            Their mean pose and bone lengths, and their median size.
        """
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
            reel = Reel.of([clip.upright[:, :1]])
            poses.append((track_means(reel, reel.positions)[..., 0].T - origin) / size)
            lengths.append(track_means(reel, _bone_lengths(reel.positions, skeleton))[:, 0] / size)
            sizes.append(size)
        pose, bone_lengths = (
            np.ma.masked_invalid(each).mean(axis=0).filled(0).astype(np.float32) for each in (poses, lengths)
        )
        return ReferenceBody(pose, bone_lengths, float(np.median(sizes)))

    def locate(self, positions: Positions, skeleton: Skeleton) -> tuple[NDArray[np.float32], float]:
        """Find where a clip is centred, and how large its bodies are.

        Args:
            positions: Upright (frame, body, joint, coord), with NaN for missing joints.
            skeleton: The layout.

        Returns:
            The centre joint's mean position and the length of a typical bone, both in the clip's units.
        """
        origins, sizes = self.locate_each(Reel.of([positions]), skeleton)
        return origins[:, 0], float(sizes[0])

    def locate_each(self, reel: Reel, skeleton: Skeleton) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Do what `locate` does, for many clips at once.

        Args:
            reel: The upright clips.
            skeleton: The layout.

        Returns:
            (coord, clip) origins and (clip,) sizes.
        """
        positions = np.ascontiguousarray(reel.positions)
        ratios = (
            _bone_lengths(positions, skeleton) / np.where(self.bone_lengths > 0, self.bone_lengths, np.inf)[:, None]
        )
        sizes = np.array([_median_of_positive(ratios[:, span]) or self.size for span in reel.spans], np.float32)

        centres = track_means(reel, positions) - sizes.repeat(reel.bodies) * self.pose.T[..., None]
        weights = _WEIGHT_PER_HOP ** np.minimum(skeleton.hops[skeleton.center, :, None], 20) * ~np.isnan(centres[0])
        sums = np.add.reduceat((zero_for_nan(centres) * weights).sum(axis=1), reel.first_tracks, axis=1)
        totals = np.add.reduceat(weights.sum(axis=0), reel.first_tracks)
        return (sums / np.where(totals, totals, 1)).astype(np.float32), sizes


def _bone_lengths(positions: NDArray[np.float32], skeleton: Skeleton) -> NDArray[np.float32]:
    """(bone, pose), from a reel's positions."""
    start, end = np.array(skeleton.bones, dtype=int).reshape(-1, 2).T
    bones = positions.take(start, axis=1)
    bones -= positions.take(end, axis=1)
    return np.sqrt(np.einsum("cbp,cbp->bp", bones, bones))


def _median_of_positive(values: NDArray[np.floating]) -> float:
    positive = values[values > 0]
    positive.sort()
    return positive[len(positive) // 2] if positive.size else 0.0
