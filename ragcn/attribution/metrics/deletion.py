"""The real model, masks and all, on a clip with some of its joints moved to the baseline."""

import hashlib

import numpy as np
import torch
from jaxtyping import Float, Int
from torch import Tensor

from ragcn.attribution.baselines import baseline_clip
from ragcn.attribution.explanation import GROUPINGS
from ragcn.attribution.question import Question
from ragcn.core.errors import check_choice
from ragcn.inference import logits

Kept = Float[Tensor, "n frame body joint"]  # 1 leaves a joint where it is, and 0 moves it to the baseline


class Deletion:
    """Hiding a joint would not delete it, because gaps are filled. Each distinct variant is run once."""

    def __init__(self, question: Question) -> None:
        self.question, self._baseline = question, baseline_clip(question)
        self.present = torch.from_numpy(question.clip.present)
        self.whole: Kept = torch.ones(1, *self.present.shape)
        self._known = {_key(self.whole[0]): question.logits[question.stream or 0]}

    def __call__(self, kept: Kept) -> Float[Tensor, " n"]:
        """The explained logit."""
        return self.logits(kept) @ self.question.direction

    def logits(self, kept: Kept) -> Float[Tensor, "n class_"]:
        keys = [_key(each) for each in kept]
        new = {key: each[..., None].numpy() for key, each in zip(keys, kept.detach(), strict=True)}
        new = {key: share for key, share in new.items() if key not in self._known}
        if new:
            moving, still = self.question.clip.upright, self._baseline.positions
            clips = (self._baseline.with_positions(share * moving + (1 - share) * still) for share in new.values())
            self._known.update(zip(new, logits(self.question.model, clips)[:, self.question.stream or 0], strict=True))
        return torch.stack([self._known[key] for key in keys])

    def groups(self, by: str) -> Int[Tensor, "1 frame body joint"]:
        """A number for each joint, or each part, of each body."""
        check_choice("grouping", by, GROUPINGS)
        frames, bodies, joints = self.present.shape
        numbers = torch.arange(joints)
        if by == "part":
            for number, members in enumerate(self.question.clip.skeleton.parts.values()):
                numbers[list(members)] = number
        return (numbers + (numbers.max() + 1) * torch.arange(bodies)[:, None]).repeat(1, frames, 1, 1)

    def shared_out(self, effects: Kept, groups: Tensor) -> Float[Tensor, "frame body joint"]:
        """Captum gives each cell its whole group's effect. Divide it among those present, so that sums hold."""
        sizes = torch.bincount(groups[0].flatten(), self.present.flatten().float())
        return effects[0] * self.present / sizes[groups[0]].clamp(min=1)


def _key(kept: Tensor) -> bytes:
    return hashlib.blake2b(np.ascontiguousarray(kept.detach().numpy()).data).digest()
