"""Captum's gradient methods, on raw joints."""

import warnings
from typing import NamedTuple

import torch
from captum.attr import DeepLift, GradientShap, InputXGradient, IntegratedGradients, Saliency
from torch import Tensor

from ragcn.attribution.explanation import Explanation
from ragcn.attribution.probe import Probe, probing, seeded
from ragcn.attribution.question import Question, check_count
from ragcn.core.errors import RagcnError
from ragcn.degrade import units_per_metre

_POINTS = 4  # Gauss-Legendre points on each piece of the path
_DEEPLIFT_NEEDS = "It needs each non-linearity to be its own module, used once. integrated_gradients does not."


class _Piece(NamedTuple):
    """A stretch of the path from the baseline (0) to the clip (1)."""

    start: float
    end: float
    rise: float  # of the logit
    error: float  # the sum of the scores, less that rise
    score: Tensor


def saliency(question: Question) -> Explanation:
    """The length of the gradient at each joint. It has no sign: a joint can move either way."""
    with probing(question) as probe:
        gradient = sum(Saliency(term).attribute(probe.joints, abs=False) for term in probe.terms())
    return question.answer("saliency", torch.linalg.vector_norm(gradient, dim=-1)[0])


def input_x_gradient(question: Question) -> Explanation:
    with probing(question) as probe:
        scores = torch.cat([InputXGradient(term).attribute(probe.joints) for term in probe.terms()])
    return question.answer("input_x_gradient", scores.sum(dim=(0, -1)))


def integrated_gradients(
    question: Question, steps: int = 24, tolerance: float = 0.01, max_steps: int = 512
) -> Explanation:
    """Starts with `steps`, then halves the least accurate piece of the path until the sum is within `tolerance`."""
    check_count("steps", steps)
    check_count("max_steps", max_steps)
    with probing(question) as probe:
        baseline, terms = probe.baseline(), probe.terms()

        def pieces(edges: Tensor) -> list[_Piece]:
            points = torch.lerp(baseline, probe.joints, edges.to(baseline).view(-1, 1, 1, 1, 1))
            scores = torch.stack([_integrate(term, points) for term in terms]).sum(dim=0)
            rises = probe.logits(points).diff()
            errors = scores.sum(dim=(1, 2, 3)) - rises
            return list(map(_Piece, edges[:-1].tolist(), edges[1:].tolist(), rises.tolist(), errors.tolist(), scores))

        path = pieces(torch.linspace(0, 1, -(-steps // _POINTS) + 1))
        change = sum(piece.rise for piece in path)
        for _ in range((max_steps - steps) // (2 * _POINTS)):
            error = sum(piece.error for piece in path)
            if _relative(error, change) <= tolerance:
                break
            worst = path.pop(max(range(len(path)), key=lambda index: path[index].error * error))
            path += pieces(torch.linspace(worst.start, worst.end, 3))
    return _complete(question, "integrated_gradients", torch.stack([piece.score for piece in path]).sum(0), change)


def _integrate(term: Probe, points: Tensor) -> Tensor:
    """Scores from each point to the next, as (piece, frame, body, joint)."""
    at_once = max(1, term.batch_size // _POINTS)
    return torch.cat(
        [
            IntegratedGradients(term).attribute(ends, starts, n_steps=_POINTS, internal_batch_size=term.batch_size)
            for starts, ends in zip(points[:-1].split(at_once), points[1:].split(at_once), strict=True)
        ]
    ).sum(dim=-1, dtype=torch.float32)


def deeplift(question: Question) -> Explanation:
    with probing(question) as probe:
        baseline = probe.baseline()
        terms = probe.terms(each_body=True)  # DeepLift keeps copies of every activation, for the baseline too
        try:
            scores = torch.cat([DeepLift(term).attribute(probe.joints, baseline) for term in terms])
        except RuntimeError as error:
            raise RagcnError(f"DeepLift failed on {question.model.name!r}: {error}\n{_DEEPLIFT_NEEDS}") from error
        found = _complete(question, "deeplift", scores.sum(dim=(0, -1)), _change(probe, baseline))
    if (found.convergence_error or 0) > 0.02:
        warnings.warn(f"DeepLift does not add up on {question.model.name!r}. {_DEEPLIFT_NEEDS}", stacklevel=2)
    return found


def gradient_shap(question: Question, samples: int = 24, noise: float = 0.01) -> Explanation:
    """Gradients at random points between the baseline and the clip, with `noise` in metres added to the clip."""
    check_count("samples", samples)
    if not 0 <= noise <= 1:
        raise RagcnError(f"noise must be from 0 to 1 metre, not {noise}.")
    with probing(question) as probe:
        baseline, total = probe.baseline(), torch.zeros_like(probe.joints)
        stdev = float(noise * units_per_metre(question.clip))
        for term in probe.terms():
            with seeded(question):  # the same points for every stream
                for batch in torch.arange(samples).split(probe.batch_size):
                    mean = GradientShap(term).attribute(probe.joints, baseline, n_samples=len(batch), stdevs=stdev)
                    total += mean.detach() * len(batch) / samples
        return _complete(question, "gradient_shap", total.sum(dim=(0, -1)), _change(probe, baseline))


def _change(probe: Probe, baseline: Tensor) -> float:
    return float(probe.logits(torch.cat([baseline, probe.joints])).diff())


def _relative(error: float, change: float) -> float:
    return abs(error) / max(abs(change), 1e-3)  # below this, the change is mostly rounding


def _complete(question: Question, method: str, score: Tensor, change: float) -> Explanation:
    error = _relative(float(score.detach().sum()) - change, change)
    return question.answer(
        method, score, baseline=question.baseline, baseline_logit=question.logit - change, convergence_error=error
    )
