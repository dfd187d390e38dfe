"""Attribution at a layer inside the network."""

from collections.abc import Callable

import torch
from jaxtyping import Float
from torch import Tensor

from ragcn.attribution.probe import inputs_of, part_term
from ragcn.attribution.question import Question
from ragcn.core.errors import RagcnError
from ragcn.models.interface import Cells, LayerName, LayerView, differentiating

LayerScores = Float[Tensor, "step cell"]


def at_layer(question: Question, layer: LayerName, attribute: Callable[[int, LayerView], LayerScores]) -> Cells:
    """Run a layer method on each part of the model, and add the scores up on the clip's own frames."""
    maps = []
    with differentiating(question.adapter.model):
        for part in question.parts:
            with question.run.watch(part, layer) as view:
                maps.append(view.place(attribute(part, view).detach()))
    return torch.stack(maps).sum(dim=0)


def activation_and_gradient(
    question: Question, part: int, view: LayerView
) -> tuple[Float[Tensor, "channel step cell"], Float[Tensor, "channel step cell"]]:
    """A layer's output for the clip, and the gradient of the explained logit there. No earlier layer keeps a graph."""
    outputs = []

    def start_graph(_tap: object, _inputs: object, output: Tensor) -> Tensor:
        outputs.append(output.detach().requires_grad_())
        return outputs[-1]

    with view.tap.register_forward_hook(start_graph):
        term = part_term(part, [question], [inputs_of(question, question.clip)])
    if not term.requires_grad:
        raise RagcnError(f"The logits of {question.adapter.model.name!r} do not depend on that layer. Name another.")
    question.request.progress.advance(1)
    return outputs[-1].detach()[0], torch.autograd.grad(term.sum(), outputs[-1])[0][0]
