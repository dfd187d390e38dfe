"""DeepLift's rescale rule, for many clips at once.

It gives Captum's scores, with no backward pass for the baseline. It works on functions rather than modules, so a
non-linearity may be functional, in place, or used more than once.
"""

import warnings
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from ragcn.attribution.explanation import Explanation
from ragcn.attribution.methods.gradients import from_baseline
from ragcn.attribution.probe import backward, gradients_of, in_batches, inputs_of, part_term
from ragcn.attribution.question import Question
from ragcn.core.errors import RagcnError
from ragcn.models.interface import differentiating

_ELEMENTWISE = {
    *("relu", "relu6", "leaky_relu", "prelu", "elu", "selu", "celu", "gelu", "silu", "mish", "softplus"),
    *("sigmoid", "tanh", "hardtanh", "hardswish", "hardsigmoid"),
}
_MAX_POOLS = {"max_pool1d", "max_pool2d", "max_pool3d"}
_NO_CHANGE = 1e-3  # over a smaller change than this, rounding would swamp a slope


def deeplift(questions: Sequence[Question]) -> list[Explanation]:
    first = questions[0]
    first.request.progress.expect(len(questions))
    starts = [inputs_of(question, question.baseline) for question in questions]
    leaves = [inputs_of(question, question.clip).requires_grad_() for question in questions]
    baseline_logits = torch.tensor([question.through_parts[1] for question in questions])
    with differentiating(first.adapter.model):
        for batch in in_batches(questions):
            for part in first.parts:
                with _Rescale() as rule:
                    with torch.no_grad():
                        baseline_logits[batch] += part_term(part, questions[batch], starts[batch])
                    rule.recording = False
                    terms = part_term(part, questions[batch], leaves[batch])
                backward(terms, leaves[batch], first)
    found = [
        from_baseline(question, "deeplift", question.run.credit(gradient[None], (leaf.detach() - start)[None]), logit)
        for question, gradient, leaf, start, logit in zip(
            questions, gradients_of(leaves), leaves, starts, baseline_logits.tolist(), strict=True
        )
    ]
    if any((each.convergence_error or 0) > 0.02 for each in found):
        warnings.warn(
            f"DeepLift does not add up on {first.adapter.model.name!r}. It has no rule for attention, angles, or "
            "other functions of several values that depend on the clip. integrated_gradients needs none.",
            stacklevel=2,
        )
    return found


class _Rescale(TorchFunctionMode):
    """Records what each non-linearity gets from the baseline. In the clip's pass, it then replaces the gradient of
    each by its slope between the two."""

    def __init__(self) -> None:
        super().__init__()
        self.recording, self.recorded = True, deque[Tensor]()

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name, kwargs = func.__name__.removesuffix("_"), kwargs or {}
        if (name not in _ELEMENTWISE and name not in _MAX_POOLS) or not args:
            return func(*args, **kwargs)
        x, in_place = args[0], func.__name__.endswith("_") or bool(kwargs.get("inplace"))
        if self.recording:
            self.recorded.append(x.clone() if in_place else x)
            return func(*args, **kwargs)
        if not self.recorded or self.recorded[0].shape != x.shape:
            raise RagcnError("DeepLift needs the network to treat the clip and the baseline alike, and it does not.")

        def function(values: Tensor) -> Tensor:
            result: Tensor = func(values.clone() if in_place else values, *args[1:], **kwargs)
            return result

        start = self.recorded.popleft()
        with torch.no_grad():
            y = function(x.detach())
        if name in _MAX_POOLS:
            y = _WithGradient.apply(x, y, _pool_rule(function, x.detach(), start))
        else:
            slope = _relu_slope(x.detach(), y, start) if name == "relu" else _slope(function, x.detach(), y, start)
            y = _WithGradient.apply(x, y, slope.mul)
        return x.copy_(y) if in_place else y


class _WithGradient(torch.autograd.Function):
    """Gives `y`, whose gradient reaches `x` by `rule`."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, y: Tensor, rule: Callable[[Tensor], Tensor]) -> Tensor:
        ctx.rule = rule
        return y.detach()

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return ctx.rule(gradient), None, None


def _relu_slope(x: Tensor, y: Tensor, start: Tensor) -> Tensor:
    """1 if both are positive, 0 if neither is, and otherwise the positive one's share of the distance."""
    return start.relu().add_(y).div_(x.abs().add_(start.abs()).clamp_(min=torch.finfo(x.dtype).tiny))


@torch.no_grad()
def _slope(function: Callable[[Tensor], Tensor], x: Tensor, y: Tensor, start: Tensor) -> Tensor:
    start = start.where((x - start).abs() >= _NO_CHANGE, x - _NO_CHANGE)
    return ((y - function(start)) / (x - start)).nan_to_num(0, 0, 0)


def _pool_rule(pool: Callable[[Tensor], Tensor], x: Tensor, start: Tensor) -> Callable[[Tensor], Tensor]:
    """A window's change goes to whichever input holds the larger of its two maxima."""

    def rule(gradient: Tensor) -> Tensor:
        with torch.enable_grad():
            ends = [x.detach().requires_grad_(), start.detach().requires_grad_()]
            pooled = [pool(each) for each in ends]
        change = (pooled[0] - pooled[1]).detach()
        routed = torch.autograd.grad(pooled, ends, [gradient * change.clamp(min=0), gradient * change.clamp(max=0)])
        return (routed[0] + routed[1]) / (x - start).where(x != start, 1)

    return rule
