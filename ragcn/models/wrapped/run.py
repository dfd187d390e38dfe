"""One clip's pass through wrapped networks, and the ways back from their feature maps to the clip."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import cached_property, partial

import torch
import torch.nn.functional as F
from jaxtyping import Float
from torch import Tensor, nn

from ragcn.core.clip import Clip
from ragcn.core.errors import RagcnError
from ragcn.models.interface import Adapter, Cells, Joints, LayerName, LayerView, Run, differentiating, evaluating
from ragcn.models.wrapped.axes import Ordered
from ragcn.models.wrapped.custom import CustomModel
from ragcn.models.wrapped.placement import Placement
from ragcn.models.wrapped.survey import MapSite, find_map
from ragcn.models.wrapped.tracing import trace


class Entry:
    """One clip on its way into one network."""

    def __init__(self, model: CustomModel, clip: Clip) -> None:
        self.model, self.joints = model, model.joints(clip)
        self.route = None if model.preset is None else model.preset.route(self.joints)
        self.watching: Callable[[int], AbstractContextManager[object]] = nullcontext  # entered for each pass

    @cached_property
    def placement(self) -> Placement:
        if self.route is not None:
            return self.route.placement()
        with evaluating(self.model):
            return trace(lambda joints: self.model.network_input([joints]), self.joints, self.model.skeleton)

    def map_site(self, layer: LayerName = None) -> MapSite:
        return find_map(self.model, self.joints, lambda: self.placement, layer)

    def ordered(self, site: MapSite, tensor: Tensor, clips: int) -> Ordered:
        sizes = site.axes.sizes(tensor.shape, clip=clips, body=self.placement.bodies, joint=self.joints.shape[2])
        if sizes is None:
            raise RagcnError(f"The feature map {tuple(tensor.shape)} of {self.model.name!r} is not '{site.axes}'.")
        return site.axes.ordered(tensor, sizes)

    def place(self, scores: Float[Tensor, "step body joint"]) -> Cells:
        return self.placement.place(scores.float().cpu(), self.joints.shape[:3])


@dataclass(frozen=True)
class Head:
    """A batch's last feature map, and its logits as a differentiable function of that map."""

    feature_map: Tensor
    logits: Float[Tensor, "clip class_"]

    @staticmethod
    def of(entries: Sequence[Entry]) -> "Head":
        model, site, maps = entries[0].model, entries[0].map_site().site, []

        def start_graph(tensor: Tensor) -> Tensor:
            maps.append(tensor.requires_grad_())
            return tensor

        with evaluating(model), torch.no_grad():
            given = model.network_input([entry.joints for entry in entries], [entry.route for entry in entries])
        with differentiating(model), site.diverting(model.network, start_graph):
            logits = model.logits_for(given, len(entries))
        if not maps or not logits.requires_grad:
            raise RagcnError(f"Model {model.name!r} takes another path for this clip. Name a layer with layer=.")
        return Head(maps[0], logits)


class WrappedRun(Run):
    """Gradient methods attribute to the clip's joints, through the conversion to the network's input."""

    def __init__(
        self, adapter: Adapter, clip: Clip, entries: Sequence[Entry], logits: Tensor, heads: Sequence[Head], row: int
    ) -> None:
        self.clip, self.entries, self.logits, self._heads, self._row = clip, entries, logits, heads, row
        self._adapter = adapter

    def rerun(self, variants: Iterable[Clip]) -> Float[Tensor, "clip output class_"]:
        return self._adapter.logits(variants)

    def inputs(self, joints: Joints) -> Joints:
        return joints * torch.from_numpy(self.clip.present)[..., None]

    def credit(self, gradients: Joints, changes: Joints) -> dict[str, Cells]:
        """By positions or by frame-to-frame movements, whichever cancels less. Each joint's total is the same.

        A network that reads movement gives neighbouring positions opposite signs, and one that reads a pose gives
        opposite signs to the movements towards it and back.
        """
        present = torch.from_numpy(self.clip.present)[..., None]
        gradients = gradients.where(present, 0)
        # A gap holds the last position, so that a joint's disappearance is not a movement.
        last_seen = (torch.arange(len(present)).view(-1, 1, 1, 1) * present).cummax(dim=0).values
        held = changes.gather(1, last_seen.expand(changes.shape))
        movements = F.pad(held, (0, 0, 0, 0, 0, 0, 1, 0)).diff(dim=1)
        from_then_on = gradients.flip(1).cumsum(dim=1).flip(1)
        by_position = (gradients * changes).sum(dim=(0, -1))
        by_movement = (from_then_on * movements).sum(dim=(0, -1))
        cancels_less = by_movement.abs().sum() < 0.95 * by_position.abs().sum()
        # An offset that is there from the start, as against a baseline of zeros, is not a movement.
        offsets = by_movement.gather(0, present[..., 0].byte().argmax(dim=0, keepdim=True))
        is_movement = offsets.abs().sum() <= 0.2 * by_movement.abs().sum()
        return {"movement": by_movement} if cancels_less and is_movement else {"position": by_position}

    def cams(self, directions: Float[Tensor, "part class_"]) -> Float[Tensor, "part frame body joint"]:
        heads, row = (self._heads, self._row) if self._heads else ([Head.of([each]) for each in self.entries], 0)
        maps = []
        for entry, head, direction in zip(self.entries, heads, directions, strict=True):
            weights = torch.zeros_like(head.logits)
            weights[row] = direction
            (gradient,) = torch.autograd.grad(head.logits, head.feature_map, weights, retain_graph=True)
            site, clips = entry.map_site(), len(weights)
            slope, values = (entry.ordered(site, each, clips)[row] for each in (gradient, head.feature_map.detach()))
            maps.append(entry.place((slope * values).sum(dim=0)))
        return torch.stack(maps)

    @contextmanager
    def watch(self, part: int, layer: LayerName) -> Iterator[LayerView]:
        entry, tap = self.entries[part], nn.Identity()
        site, bodies = entry.map_site(layer), entry.placement.bodies

        def divert(clips: int, tensor: Tensor) -> Tensor:
            tapped = tap(entry.ordered(site, tensor, clips).flatten(3))
            restored = site.axes.restored(tapped.unflatten(3, (bodies, -1)), tensor.shape)
            return restored.clone(memory_format=torch.contiguous_format)  # the network may change it in place

        entry.watching = lambda clips: site.site.diverting(entry.model.network, partial(divert, clips))
        try:
            yield LayerView(tap, lambda values: values, lambda scores: entry.place(scores.unflatten(1, (bodies, -1))))
        finally:
            entry.watching = nullcontext


def logits_of(entries: Sequence[Entry], joints: Sequence[Tensor]) -> Float[Tensor, "n class_"]:
    """One network's logits for a variant of each entry's clip."""
    model = entries[0].model
    given = model.network_input(joints, [entry.route for entry in entries])
    with entries[0].watching(len(entries)):
        return model.logits_for(given, len(entries))
