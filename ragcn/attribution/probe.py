"""The model as gradient methods need it: a smooth function from variants of clips to their explained logits.

Masks, the origin, the size and the record of missing joints stay those of each clip.
"""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import torch
from jaxtyping import Float
from torch import Tensor, nn

from ragcn.attribution.question import Question
from ragcn.core.clip import Clip
from ragcn.core.errors import RagcnError
from ragcn.models.interface import Joints, differentiating, joints_of


def inputs_of(question: Question, clip: Clip) -> Tensor:
    """What gradient methods attribute to, for the question's clip or its baseline."""
    return question.run.inputs(joints_of(clip)[None])[0]


def part_term(part: int, questions: Sequence[Question], inputs: Sequence[Tensor]) -> Float[Tensor, " n"]:
    """One part's term in each explained logit. Taking parts one at a time bounds the memory of a backward pass."""
    logits = questions[0].adapter.part_logits(part, [question.run for question in questions], inputs)
    weights = torch.stack([question.through_parts[0][part] for question in questions])
    return (logits.float().cpu() * weights).sum(dim=1)


def in_batches(questions: Sequence[Question]) -> Iterator[slice]:
    """Stretches of the questions that fit in one backward pass, of about equal length."""
    first = questions[0]
    limit = min(first.adapter.gradient_batch(run) for run in {question.run for question in questions})
    size = -(-len(questions) // -(-len(questions) // limit))
    for start in range(0, len(questions), size):
        yield slice(start, start + size)
        first.request.progress.advance(min(size, len(questions) - start))


def values_at(questions: Sequence[Question], inputs: Sequence[Tensor]) -> list[float]:
    """The explained logit of each question, at the input beside it."""
    values = torch.tensor([question.through_parts[1] for question in questions])
    with differentiating(questions[0].adapter.model), torch.no_grad():
        for batch in in_batches(questions):
            values[batch] += sum(part_term(part, questions[batch], inputs[batch]) for part in questions[0].parts)
    return values.tolist()


def gradients_at(questions: Sequence[Question], inputs: Sequence[Tensor]) -> tuple[list[float], list[Tensor]]:
    """The explained logit of each question at the input beside it, and its gradient there."""
    values = torch.tensor([question.through_parts[1] for question in questions])
    leaves = [each.detach().requires_grad_() for each in inputs]
    with differentiating(questions[0].adapter.model):
        for batch in in_batches(questions):
            for part in questions[0].parts:
                values[batch] += backward(part_term(part, questions[batch], leaves[batch]), leaves[batch], questions[0])
    return values.tolist(), gradients_of(leaves)


def backward(terms: Float[Tensor, " n"], leaves: Sequence[Tensor], question: Question) -> Float[Tensor, " n"]:
    """Add the gradients of the terms to the leaves."""
    if not terms.requires_grad:
        raise RagcnError(
            f"No gradient passes from the logits of {question.adapter.model.name!r} to the joints. Write to_input and "
            "the network in torch, without no_grad or detach, or use occlusion, feature_ablation or shapley."
        )
    torch.autograd.backward(terms.sum(), inputs=list(leaves))
    return terms.detach()


def gradients_of(leaves: Sequence[Tensor]) -> list[Tensor]:
    return [torch.zeros_like(leaf) if leaf.grad is None else leaf.grad for leaf in leaves]


class Probe(nn.Module):
    """One question as Captum takes it: a module from joints, measured from the network's origin, to the logit.

    Given a `part`, it is that part's term.
    """

    def __init__(self, question: Question, part: int | None = None) -> None:
        super().__init__()
        self.question, self.parts = question, question.parts if part is None else [part]
        self.network = question.adapter.model  # so that Captum finds the modules to hook
        self.origin = torch.from_numpy(question.adapter.locate(question.clip)[0])
        self.joints = self._centred(question.clip)
        self.batch_size = question.adapter.gradient_batch(question.run)

    def baseline(self) -> Joints:
        return self._centred(self.question.baseline)

    def forward(self, joints: Joints) -> Float[Tensor, " n"]:
        question = self.question
        inputs = question.run.inputs(joints + self.origin).unbind()
        terms = [part_term(part, [question] * len(inputs), inputs) for part in self.parts]
        question.request.progress.advance(len(inputs))
        return torch.stack(terms).sum(dim=0) + question.through_parts[1]

    def _centred(self, clip: Clip) -> Joints:
        return (torch.tensor(clip.upright) - self.origin).nan_to_num()[None]


@contextmanager
def seeded(question: Question) -> Iterator[None]:
    """Captum draws from the global generators. Seed them for the block, then put them back."""
    state = np.random.get_state()
    with torch.random.fork_rng([]), warnings.catch_warnings():  # probes take their inputs on the CPU
        warnings.filterwarnings("ignore", "Setting .*hooks|Input Tensor .* did not already require")
        torch.default_generator.manual_seed(question.request.seed)
        np.random.seed(question.request.seed)
        try:
            yield
        finally:
            np.random.set_state(state)
