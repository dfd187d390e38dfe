"""The plain gradient methods, for many clips at once."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from ragcn.attribution.axes import labelled
from ragcn.attribution.explanation import Explanation
from ragcn.attribution.probe import gradients_at, inputs_of, values_at
from ragcn.attribution.question import MOST, Question
from ragcn.core.errors import check_range
from ragcn.degrade import units_per_metre
from ragcn.models.interface import joints_of

_SAMPLES_AT_ONCE = 32


def saliency(questions: Sequence[Question]) -> list[Explanation]:
    """How steeply the logit changes as each joint moves. It has no sign, because a joint can move either way."""
    joints = [joints_of(question.clip)[None].requires_grad_() for question in questions]
    with torch.enable_grad():
        inputs = [question.run.inputs(each)[0] for question, each in zip(questions, joints, strict=True)]
    gradients = torch.autograd.grad(inputs, joints, gradients_at(questions, inputs)[1])
    return [
        question.answer(
            "saliency", gradient[0].norm(dim=-1) * units_per_metre(question.clip) / 100, unit="logit per cm"
        )
        for question, gradient in zip(questions, gradients, strict=True)
    ]


def input_x_gradient(questions: Sequence[Question]) -> list[Explanation]:
    """The gradient times the input, which is measured from the network's origin."""
    inputs = [inputs_of(question, question.clip) for question in questions]
    return [
        by_input(question, "input_x_gradient", question.run.credit(gradient[None], point[None]))
        for question, point, gradient in zip(questions, inputs, gradients_at(questions, inputs)[1], strict=True)
    ]


def gradient_shap(questions: Sequence[Question], samples: int = 24, noise: float = 0.01) -> list[Explanation]:
    """Gradients at random points between the baseline and the clip, with `noise` in metres added to the clip."""
    check_range("samples", samples, MOST, low=1, whole=True)
    check_range("noise (in metres)", noise, 1)
    questions[0].request.progress.expect(len(questions) * (samples + 1))
    starts = [inputs_of(question, question.baseline) for question in questions]
    found = []
    for question, start, start_logit in zip(questions, starts, values_at(questions, starts), strict=True):
        generator, joints = torch.Generator().manual_seed(question.request.seed), joints_of(question.clip)
        # One point in each equal stretch of the path: as random as Captum's, and closer to the sum.
        places = (torch.arange(samples) + torch.rand(samples, generator=generator)) / samples
        gradients, changes = [], []
        for batch in places.split(_SAMPLES_AT_ONCE):
            jitter = (
                noise * units_per_metre(question.clip) * torch.randn(len(batch), *joints.shape, generator=generator)
            )
            change = question.run.inputs(joints + jitter) - start
            points = [start + place * each for place, each in zip(batch, change, strict=True)]
            gradients += gradients_at([question] * len(points), points)[1]
            changes.append(change)
        scores = question.run.credit(torch.stack(gradients) / samples, torch.cat(changes))
        found.append(from_baseline(question, "gradient_shap", scores, start_logit))
    return found


def by_input(question: Question, method: str, scores: dict[str, Tensor], **details: Any) -> Explanation:
    """The explanation whose score is the sum of those for each kind of input."""
    stacked = question.on_clip(torch.stack(list(scores.values())))
    return question.answer(method, stacked.sum(dim=0), inputs=labelled(stacked, question.clip, list(scores)), **details)


def from_baseline(question: Question, method: str, scores: dict[str, Tensor], baseline_logit: float) -> Explanation:
    """The explanation of a method whose scores should add up to the change in the logit."""
    change, total = question.logit - baseline_logit, float(question.on_clip(torch.stack(list(scores.values()))).sum())
    details = {"baseline_logit": baseline_logit, "convergence_error": relative_error(total - change, change)}
    return by_input(question, method, scores, baseline=question.baseline_name, **details)


def relative_error(error: float, change: float) -> float:
    return abs(error) / max(abs(change), 1e-3)  # below this, the change is mostly rounding
