"""Captum's perturbation methods, on the real model."""

import math

import torch
from captum.attr import FeatureAblation, Occlusion, ShapleyValues, ShapleyValueSampling

from ragcn.attribution.explanation import Explanation
from ragcn.attribution.metrics.deletion import Deletion
from ragcn.attribution.probe import seeded
from ragcn.attribution.question import Question, check_count

AT_ONCE = 128  # variants handed over together; inference batches them further
_EXACT_PARTS = 5


def occlusion(question: Question, window: int | None = None, stride: int | None = None) -> Explanation:
    """Delete one joint for `window` frames at a time. The default is a fifth of the clip, without overlap."""
    deletion, frames = Deletion(question), question.clip.frames
    window = math.ceil(frames / 5) if window is None else window
    check_count("window", window)
    window = min(window, frames)
    stride = window if stride is None else stride
    check_count("stride", stride, high=window)
    effects = Occlusion(deletion).attribute(
        deletion.whole, (int(window), 1, 1), (int(stride), 1, 1), baselines=0, perturbations_per_eval=AT_ONCE
    )
    return question.answer("occlusion", effects[0] * deletion.present / window, baseline=question.baseline)


def feature_ablation(question: Question, by: str = "joint") -> Explanation:
    """Delete one joint, or one part, for the whole clip."""
    deletion = Deletion(question)
    groups = deletion.groups(by)
    effects = FeatureAblation(deletion).attribute(
        deletion.whole, baselines=0, feature_mask=groups, perturbations_per_eval=AT_ONCE
    )
    return question.answer("feature_ablation", deletion.shared_out(effects, groups), baseline=question.baseline)


def shapley(question: Question, samples: int = 12) -> Explanation:
    """Shapley values of the body parts: exact for up to five, and from `samples` random orders for more."""
    check_count("samples", samples)
    deletion = Deletion(question)
    groups = deletion.groups("part")
    count = int(groups.max()) + 1
    options = {"baselines": 0, "perturbations_per_eval": min(count, AT_ONCE)}

    def play(parts: torch.Tensor) -> torch.Tensor:
        return deletion(parts[:, groups[0]])

    if count <= _EXACT_PARTS:
        play(torch.cartesian_prod(*[torch.tensor([0.0, 1.0])] * count).view(-1, count))  # every coalition, in one batch
        values = ShapleyValues(play).attribute(torch.ones(1, count), **options)
    else:
        with seeded(question):
            values = ShapleyValueSampling(play).attribute(torch.ones(1, count), n_samples=samples, **options)
    return question.answer(
        "shapley",
        deletion.shared_out(values[:, groups[0]], groups),
        baseline=question.baseline,
        baseline_logit=float(deletion(0 * deletion.whole)),
    )
