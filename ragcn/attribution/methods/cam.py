"""Class activation maps (Eq. 3), and Grad-CAM."""

import torch

from ragcn.attribution.axes import labelled
from ragcn.attribution.explanation import Explanation
from ragcn.attribution.methods.layers import LayerScores, activation_and_gradient, at_layer
from ragcn.attribution.question import Question
from ragcn.models.interface import LayerName, LayerView


def cam(question: Question, layer: LayerName = None) -> Explanation:
    """Gradient times activation, cell by cell. At the last feature map this is each cell's exact term in the logit."""

    def cell_by_cell(part: int, view: LayerView) -> LayerScores:
        activation, gradient = activation_and_gradient(question, part, view)
        return (activation * gradient).sum(dim=0)

    run, streams = question.run, None
    if layer is not None:
        score = question.on_clip(at_layer(question, layer, cell_by_cell))
    else:
        score = question.on_clip(run.cams(question.through_parts[0]).sum(dim=0))
        if question.adapter.streams:
            own = run.cams(question.direction.expand(question.adapter.streams, -1))
            streams = labelled(question.on_clip(own), question.clip)
    return question.answer("cam", score, streams=streams, layer=layer, bias=question.logit - float(score.sum()))


def grad_cam(question: Question, layer: LayerName = None) -> Explanation:
    """Each channel is weighted by its mean gradient over the cells that were seen. The sign is kept."""

    def by_channel(part: int, view: LayerView) -> LayerScores:
        activation, gradient = activation_and_gradient(question, part, view)
        visible = view.visible(torch.ones_like(activation[0]))
        weights = (gradient * visible).sum(dim=(1, 2)) / visible.sum().clamp(min=1)
        return torch.tensordot(weights, activation, dims=1) * visible

    return question.answer("grad_cam", at_layer(question, layer, by_channel), layer=layer)
