"""The real model, masks and all, on a clip with some of its joints moved to the baseline."""

import hashlib

import numpy as np
import torch
from jaxtyping import Float
from torch import Tensor

from ragcn.attribution.question import Question
from ragcn.inference import check_finite

AT_ONCE = 32  # variants handed to the model together

Kept = Float[Tensor, "n frame body joint"]  # 1 leaves a joint where it is, and 0 moves it to the baseline


class Deletion:
    """Hiding a joint would not delete it, because gaps are filled. Each distinct variant is run once."""

    def __init__(self, question: Question) -> None:
        self.question, self._baseline = question, question.baseline
        self.present = torch.from_numpy(question.clip.present)
        self.whole: Kept = torch.ones(1, *self.present.shape)
        self._known = {_key(self.whole[0]): question.run.logits[question.output]}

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
            found = self.question.run.rerun(clips)[:, self.question.output]
            check_finite(self.question.adapter.model, f"{self.question.clip.name}, with joints deleted", found)
            self._known.update(zip(new, found, strict=True))
            self.question.request.progress.advance(len(new))
        return torch.stack([self._known[key] for key in keys])


def _key(kept: Tensor) -> bytes:
    return hashlib.blake2b(np.ascontiguousarray(kept.detach().numpy()).data).digest()
