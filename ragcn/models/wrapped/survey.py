"""Finds a feature map in another network, and works out what its axes stand for."""

import re
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass

import torch
from torch import Tensor

from ragcn.core.errors import RagcnError, check_choice
from ragcn.models.interface import LayerName, differentiating
from ragcn.models.wrapped.axes import Axes, readings
from ragcn.models.wrapped.custom import CustomModel
from ragcn.models.wrapped.placement import Placement
from ragcn.models.wrapped.sites import ModuleOutput, Operations, Site

_COPIES = 2  # of the clip, to see how clips and bodies share an axis
_LEARNT = re.compile("conv|linear|einsum|mm$|matmul|attention")
_OTHER_METHODS = "Methods that need no feature map, such as integrated_gradients and occlusion, still work."


@dataclass(frozen=True)
class MapSite:
    site: Site
    axes: Axes


def find_map(model: CustomModel, joints: Tensor, placement: Callable[[], Placement], layer: LayerName) -> MapSite:
    """The named layer's output, or the last tensor that still has frames, bodies and joints. It is found only once."""
    key = (layer, None if model.preset else joints.shape[1])
    if key not in model.surveyed:
        with differentiating(model):
            model.surveyed[key] = _Survey(model, joints, placement()).find(layer)
    found: MapSite = model.surveyed[key]
    return found


class _Survey:
    def __init__(self, model: CustomModel, joints: Tensor, placement: Placement) -> None:
        self.model, self.placement = model, placement
        self.given = model.network_input([joints] * _COPIES).detach().requires_grad_()
        self.known = {"clip": _COPIES, "body": placement.bodies, "joint": joints.shape[2]}

    def find(self, layer: LayerName) -> MapSite:
        tensors: list[tuple[Site, Tensor]] = []

        def note(site: Site, tensor: Tensor) -> Tensor:
            if tensor.requires_grad:
                tensors.append((site, tensor))
            return tensor

        watching: AbstractContextManager[object]
        if layer is None:
            watching = Operations(note)
        else:
            check_choice("layer", layer, [name for name, _ in self.model.network.named_modules() if name])
            named = ModuleOutput(str(layer))
            watching = named.diverting(self.model.network, lambda tensor: note(named, tensor).clone())
        with watching:
            logits = self.model.logits_for(self.given.clone(), _COPIES)
        if layer is not None and len(tensors) != 1:
            raise RagcnError(f"Layer {layer!r} gives {len(tensors)} tensors in one pass, not one. Name another.")
        for index in reversed(range(len(tensors))):
            site, tensor = tensors[index]
            options = self._readings(tensor.shape)
            gradient = _gradient(logits, tensor) if options else None
            if gradient is not None:
                if layer is None:
                    self._check_is_last(tensors[: index + 1], tensors[index + 1 :])
                return MapSite(site, self._choose(options, site, gradient))
        raise self._none_found(layer, tensors)

    def _readings(self, shape: Sequence[int]) -> list[Axes]:
        given, known = self.model.axes, self.known
        if given is not None and given.sizes(shape, **known):
            return [given]
        return list(readings(shape, _COPIES, self.placement.frames, known["body"], known["joint"]))

    def _check_is_last(self, before: list[tuple[Site, Tensor]], after: list[tuple[Site, Tensor]]) -> None:
        """Between the last feature map and the logits there is only pooling, and layers that act on pooled values."""
        unpooled = [tensor for site, tensor in after if _LEARNT.search(site.name) and self._has_cells(tensor)]
        if unpooled or not any(_LEARNT.search(site.name) for site, _ in before):
            raise self._none_found(None, [], unpooled[-1] if unpooled else None)

    def _has_cells(self, tensor: Tensor) -> bool:
        return tensor.numel() > _COPIES * self.known["body"] * max(tensor.shape)

    def _choose(self, options: list[Axes], site: Site, gradient: Tensor) -> Axes:
        """Narrow down the readings of the axes by what the network does, and ask if that leaves more than one."""
        if options == [self.model.axes]:
            return options[0]
        ordered = {axes: axes.ordered(gradient, axes.sizes(gradient.shape, **self.known) or {}) for axes in options}
        options = [axes for axes in options if not ordered[axes][1:].any()] or options
        options = [axes for axes in options if _is_averaged(ordered[axes][0])] or options
        if self.model.preset is not None:
            return options[0]  # all of the presets' networks have channels before frames, and frames before joints
        if (other := self._shape_at_another_length(site)) is not None:
            options = [axes for axes in options if other[axes.position("frame")] != ordered[axes].shape[2]]
        if len(options) == 1:
            return options[0]
        doubt = f"could be {' or '.join(repr(str(axes)) for axes in options)}" if options else "has a fixed length"
        raise RagcnError(f"The feature map {tuple(gradient.shape)} of {self.model.name!r} {doubt}. {_ASK}")

    @torch.no_grad()
    def _shape_at_another_length(self, site: Site) -> torch.Size | None:
        """None if the network takes only one length."""
        shapes = []

        def note(tensor: Tensor) -> Tensor:
            shapes.append(tensor.shape)
            return tensor

        try:
            with site.diverting(self.model.network, note):
                self.model.network(torch.cat([self.given] * 2, dim=self.placement.frame_axis or 0))
        except RuntimeError, ValueError, AssertionError:
            return None
        return shapes[0] if shapes else None

    def _none_found(
        self, layer: LayerName, tensors: list[tuple[Site, Tensor]], last: Tensor | None = None
    ) -> RagcnError:
        wanted = f"{self.placement.frames} frames (or a stride of them), {self.known['body']} body slot(s) and joints"
        if layer is not None:
            problem = f"Layer {layer!r} gives {tuple(tensors[0][1].shape)}, in which {wanted} cannot be told apart."
        else:
            ending = "" if last is None else f" Its last one is {tuple(last.shape)}; name an earlier one with layer=."
            problem = f"Model {self.model.name!r} ends in no feature map with axes for {wanted}.{ending}"
        return RagcnError(f"{problem} {_ASK} {_OTHER_METHODS}")


_ASK = (
    "If the map's steps are spread evenly over the input's frames, name its axes, as in "
    "CustomModel(..., axes='clip*body channel frame joint'). "
    "If the network pads or loops clips, or drops a body, do that in to_input."
)


def _gradient(logits: Tensor, tensor: Tensor) -> Tensor | None:
    """Of a mix of the first clip's logits. None for a tensor that the logits do not depend on."""
    if not logits.requires_grad:
        return None
    mix = logits[0] @ torch.linspace(1, 2, logits.shape[1]).to(logits)
    return torch.autograd.grad(mix, tensor, retain_graph=True, allow_unused=True)[0]


def _is_averaged(gradient: Tensor) -> bool:
    """Whether a (channel, frame, body, joint) gradient is the same in every cell, as it is before a mean."""
    return bool((gradient - gradient[:, :1, :1, :1]).abs().max() <= 1e-4 * gradient.abs().max())
