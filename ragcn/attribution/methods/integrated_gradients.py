"""Integrated Gradients, with steps added where the path needs them."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from ragcn.attribution.explanation import Explanation
from ragcn.attribution.methods.gradients import from_baseline, relative_error
from ragcn.attribution.probe import gradients_at, inputs_of, values_at
from ragcn.attribution.question import MOST, Question
from ragcn.core.errors import check_range

_OFF_THE_BASELINE = 1e-4  # at the baseline itself, a speed or a bone can be zero and have no gradient


class _Path:
    """The straight line from the baseline (0) to the clip (1), integrated by the trapezoid rule.

    Each gradient comes with the logit at that point, so the error of every step is known, and none is thrown away.
    """

    def __init__(self, question: Question) -> None:
        self.question, self.start = question, inputs_of(question, question.baseline)
        self.change = inputs_of(question, question.clip) - self.start
        self.logits: dict[float, float] = {}
        self.slopes: dict[float, float] = {}
        self.gradients: dict[float, Tensor] = {}

    def point(self, place: float) -> Tensor:
        return self.start + max(place, _OFF_THE_BASELINE) * self.change

    def add(self, place: float, logit: float, gradient: Tensor) -> None:
        self.logits[place], self.gradients[place] = logit, gradient
        self.slopes[place] = float((gradient * self.change).nansum())  # a missing joint may have no gradient

    def next_places(self, tolerance: float, max_steps: int) -> list[float]:
        """The middle of the step that adds most to the error, or nothing if the sum is close enough."""
        places = np.array(sorted(self.logits))
        logits, slopes = (np.array([known[place] for place in places]) for known in (self.logits, self.slopes))
        errors = np.diff(places) * (slopes[1:] + slopes[:-1]) / 2 - np.diff(logits)
        if len(places) >= max_steps or not relative_error(errors.sum(), logits[-1] - logits[0]) > tolerance:
            return []
        worst = int(np.argmax(errors * errors.sum()))
        middle = float(places[worst : worst + 2].mean())
        return [middle] if middle - places[worst] > _OFF_THE_BASELINE else []  # no step resolves a jump

    def mean_gradient(self) -> Tensor:
        places = sorted(self.gradients)
        return torch.trapezoid(torch.stack([self.gradients[each] for each in places]), torch.tensor(places), dim=0)


def integrated_gradients(
    questions: Sequence[Question], steps: int = 12, tolerance: float = 0.01, max_steps: int = 512
) -> list[Explanation]:
    """Starts with `steps` points, then adds one at a time until the sum is within `tolerance`."""
    check_range("steps", steps, MOST, low=1, whole=True)
    check_range("max_steps", max_steps, MOST, low=1, whole=True)
    check_range("tolerance", tolerance, 1)
    questions[0].request.progress.expect(len(questions) * (steps + 6))
    paths = [_Path(question) for question in questions]
    baseline_logits = values_at(questions, [path.start for path in paths])
    wanted = [(path, place) for path in paths for place in np.linspace(0, 1, max(steps, 2)).tolist()]
    while wanted:
        found = gradients_at([path.question for path, _ in wanted], [path.point(place) for path, place in wanted])
        for (path, place), logit, gradient in zip(wanted, *found, strict=True):
            path.add(place, logit, gradient)
        for path, logit in zip(paths, baseline_logits, strict=True):
            path.logits[0.0] = logit
        open_paths = dict.fromkeys(path for path, _ in wanted)
        wanted = [(path, place) for path in open_paths for place in path.next_places(tolerance, max_steps)]
    return [
        from_baseline(
            path.question,
            "integrated_gradients",
            path.question.run.credit(path.mean_gradient()[None], path.change[None]),
            logit,
        )
        for path, logit in zip(paths, baseline_logits, strict=True)
    ]
