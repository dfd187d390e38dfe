"""Checks on a map that need no deletion: stability, sanity and localisation."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from ragcn.attribution.agreement import Map, rank_correlation
from ragcn.attribution.control import clip_generator
from ragcn.attribution.custom import Model
from ragcn.attribution.question import Question
from ragcn.clip import Clip
from ragcn.degrade import jitter
from ragcn.inference import logits

JITTER_METRES = 0.005


@dataclass(frozen=True)
class Neighbour:
    """A jittered copy of a clip, and the relative changes of the input and of the logits."""

    clip: Clip
    input_change: float
    output_change: float


def neighbours(question: Question, count: int) -> list[Neighbour]:
    """Those of `count` jittered copies that keep the prediction."""
    clip, own = question.clip, question.logits[0].numpy()
    generator = clip_generator(clip, question.seed, "jitter")
    copies = [jitter(clip, 1.0, JITTER_METRES, generator) for _ in range(count)]
    joints = clip.positions[clip.present]
    centre = joints.mean(axis=0)
    return [
        Neighbour(each, _change(joints - centre, each.positions[clip.present] - centre), _change(own, scores))
        for each, scores in zip(copies, logits(question.model, copies)[:, 0].numpy(), strict=True)
        if scores.argmax() == own.argmax()
    ]


def stability(score: Map, near: Sequence[Neighbour], maps: Sequence[Map], clip: Clip) -> dict[str, float]:
    """RIS and ROS: the map's largest relative change over that of the input, and of the logits."""
    if not near:
        return dict.fromkeys(("jitter_correlation", "ris", "ros"), np.nan)
    changes = np.array([_change(score[clip.present], other[clip.present]) for other in maps])
    return {
        "jitter_correlation": float(np.mean([rank_correlation(score, other, clip) for other in maps])),
        "ris": float(np.max(changes / [each.input_change for each in near])),
        "ros": float(np.max(changes / [max(each.output_change, 1e-6) for each in near])),
    }


@torch.no_grad()
def randomised(model: Model, seed: int) -> Model:
    """A copy with the entries of each weight matrix shuffled, which keeps their scale and nothing that was learnt."""
    shuffled, generator = copy.deepcopy(model), torch.Generator().manual_seed(seed)
    for weight in shuffled.parameters():
        if weight.ndim > 1:
            order = torch.randperm(weight.numel(), generator=generator).to(weight.device)
            weight.copy_(weight.flatten()[order].view(weight.shape))
    return shuffled


def sanity(score: Map, untrained: Map, clip: Clip) -> dict[str, float]:
    """Rank correlations with the randomised model's map. Signs can differ while the magnitudes stay."""
    return {
        "randomised_correlation": rank_correlation(score, untrained, clip),
        "randomised_magnitude_correlation": rank_correlation(np.abs(score), np.abs(untrained), clip),
    }


def localisation(score: Map, clip: Clip) -> dict[str, float]:
    """The share of the positive score that lies on the class's cues, and whether the peak does."""
    assert clip.truth is not None
    positive, cue = score[clip.present].clip(min=0), clip.truth[clip.present] > 0
    if not positive.any():
        return {"share_on_cue": 0.0, "peak_on_cue": 0.0}
    return {
        "share_on_cue": float(positive[cue].sum() / positive.sum()),
        "peak_on_cue": float(cue[positive == positive.max()].mean()),
    }


def _change(before: np.ndarray, after: np.ndarray) -> float:
    size = float(np.linalg.norm(before))
    return float(np.linalg.norm(after - before)) / size if size else np.nan
