"""Does a map stay the same when the clip is jittered slightly?"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ragcn.attribution.methods.random_map import clip_generator
from ragcn.attribution.metrics.agreement import Map, rank_correlation
from ragcn.attribution.question import Question
from ragcn.core.clip import Clip
from ragcn.degrade import jitter

JITTER_METRES = 0.005


@dataclass(frozen=True)
class Neighbour:
    """A jittered copy of a clip, and the relative changes of the input and of the logits."""

    clip: Clip
    input_change: float
    output_change: float


def neighbours(question: Question, count: int) -> list[Neighbour]:
    """Those of `count` jittered copies that keep the prediction."""
    clip, own = question.clip, question.run.logits[0].numpy()
    generator = clip_generator(clip, question.request.seed, "jitter")
    copies = [jitter(clip, 1.0, JITTER_METRES, generator) for _ in range(count)]
    joints = clip.positions[clip.present]
    centre = joints.mean(axis=0)
    return [
        Neighbour(each, _change(joints - centre, each.positions[clip.present] - centre), _change(own, scores))
        for each, scores in zip(copies, question.adapter.logits(copies)[:, 0].numpy(), strict=True)
        if scores.argmax() == own.argmax()
    ]


def stability(score: Map, near: Sequence[Neighbour], maps: Sequence[Map], clip: Clip) -> dict[str, float]:
    """RIS and ROS: the map's largest relative change, over that of the input and over that of the logits.

    A relative change is ‖after - before‖ / ‖before‖ in the L2 norm. The other published form divides cell by cell,
    which is undefined wherever a map is zero.
    """
    if not near:
        return dict.fromkeys(("jitter_correlation", "ris", "ros"), np.nan)
    changes = np.array([_change(score[clip.present], other[clip.present]) for other in maps])
    return {
        "jitter_correlation": float(np.mean([rank_correlation(score, other, clip) for other in maps])),
        "ris": float(np.max(changes / [each.input_change for each in near])),
        "ros": float(np.max(changes / [max(each.output_change, 1e-6) for each in near])),
    }


def _change(before: np.ndarray, after: np.ndarray) -> float:
    size = float(np.linalg.norm(before))
    return float(np.linalg.norm(after - before)) / size if size else np.nan
