"""The groups of joints that perturbation methods delete together."""

import numpy as np
import torch
from jaxtyping import Float, Int
from numpy.typing import NDArray
from torch import Tensor

from ragcn.attribution.explanation import GROUPINGS
from ragcn.core.clip import Clip
from ragcn.core.errors import check_choice

# For each body. A pass costs in line with the joints, so one pass for each joint would cost their square.
MOST_GROUPS = 33


class Groups:
    """Each joint or each part of each body. Without `by`, a large skeleton's joints go with their neighbours."""

    def __init__(self, clip: Clip, by: str | None) -> None:
        if by is not None:
            check_choice("grouping", by, GROUPINGS)
        own = np.arange(len(clip.skeleton.joints))
        if by == "part":
            own = _parts(clip)
        elif by is None and len(own) > MOST_GROUPS:
            own = _neighbourhoods(clip)
        each_body = len(clip.skeleton.parts) if by == "part" else int(own.max()) + 1
        self.numbers: Int[Tensor, "body joint"] = torch.from_numpy(own + each_body * np.arange(clip.bodies)[:, None])
        self.count, self._present = each_body * clip.bodies, torch.from_numpy(clip.present)

    def shared_out(
        self, effects: Float[Tensor, " group"], span: slice = slice(None)
    ) -> Float[Tensor, "frame body joint"]:
        """Divide each group's effect equally among its joints, and each joint's among the frames that it is in."""
        present = self._present[span]
        joints = torch.bincount(self.numbers.flatten(), present.any(dim=0).flatten().float(), self.count)
        return (effects / joints.clamp(min=1))[self.numbers] * present / present.sum(dim=0).clamp(min=1)


def _parts(clip: Clip) -> NDArray[np.intp]:
    numbers = np.zeros(len(clip.skeleton.joints), np.intp)
    for number, members in enumerate(clip.skeleton.parts.values()):
        numbers[list(members)] = number
    return numbers


def _neighbourhoods(clip: Clip) -> NDArray[np.intp]:
    """Joints that lie close together in the clip's mean pose, and in the same part."""
    from scipy.cluster.hierarchy import fcluster, linkage  # slow to import, and only large skeletons need it

    counts = clip.present.sum(axis=(0, 1))[:, None]
    pose = np.nansum(clip.positions, axis=(0, 1), dtype=float) / counts.clip(min=1)
    pose = np.where(counts, pose, pose[counts.argmax()])
    apart = _parts(clip) * 2 * np.ptp(pose, axis=0).sum() * (len(clip.skeleton.parts) <= MOST_GROUPS)
    return fcluster(linkage(np.column_stack([pose, apart]), "complete"), MOST_GROUPS, "maxclust").astype(np.intp) - 1
