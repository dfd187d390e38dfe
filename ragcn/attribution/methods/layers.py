"""Attribution at a layer inside the streams."""

import math
from collections.abc import Callable, Sequence
from typing import cast

import torch
from captum.attr import LayerGradCam
from torch import Tensor, nn

from ragcn.attribution.explanation import Explanation
from ragcn.attribution.probe import Probe, probing
from ragcn.attribution.question import Cells, Question
from ragcn.core.errors import RagcnError, check_choice
from ragcn.nn.layer import Layer
from ragcn.nn.stream import WIDTH_FACTORS, Stream

LAST = len(WIDTH_FACTORS)


def grad_cam(question: Question, layer: int = LAST) -> Explanation:
    """Signed, and summed over the streams. Layers count from 1."""
    with probing(question) as probe:
        score = at_layer(probe, layer, lambda term, tap: LayerGradCam(term, tap).attribute(probe.joints))
    return question.answer("grad_cam", score)


def at_layer(probe: Probe, layer: int, attribute: Callable[[Probe, nn.Module], Tensor]) -> Cells:
    """Run a layer method on each stream, and spread its scores over the clip's own frames with their sum kept."""
    trace = probe.question.trace
    if trace is None:
        raise RagcnError(f"Layer methods need an RA-GCN, and {probe.question.model.name!r} is not one.")
    check_choice("layer", layer, range(1, LAST + 1))
    prepared = trace.prepared
    bodies = prepared.batch(prepared.raw[None]).rows.to(probe.joints.device)
    maps = []
    for term in probe.terms():
        layers = cast(Sequence[Layer], cast(Stream, term.streams[0]).layers)[: int(layer)]
        term.tap = tap = _Tap(len(bodies))
        with layers[-1].register_forward_hook(tap.divert):
            scores = attribute(term, tap).detach().sum(dim=(0, 1)).unflatten(1, (len(bodies), -1))
        # A padded model computes only the leading steps, and only for the bodies that exist.
        steps = len(prepared.present) // math.prod(each.stride for each in layers)
        whole = scores.new_zeros(steps, *prepared.present.shape[1:])
        whole[: len(scores), bodies] = scores
        maps.append(prepared.to_own_frames(whole) * (steps * prepared.extent / len(prepared.present)))
    return torch.stack(maps).sum(dim=0) / probe.question.clip.frames


class _Tap(nn.Identity):
    """Shows Captum a layer's output with one item for each clip. The layer itself has one for each body."""

    def __init__(self, bodies: int) -> None:
        super().__init__()
        self.bodies = bodies

    def divert(self, _layer: nn.Module, _inputs: object, rows: Tensor) -> Tensor:
        clips = self(rows.unflatten(0, (-1, self.bodies)).permute(0, 2, 3, 1, 4).flatten(3))
        return clips.unflatten(3, (self.bodies, -1)).permute(0, 3, 1, 2, 4).flatten(0, 1)
