"""A skeleton network of the user's own, or several, made fit for `predict`, `explain`, `compare` and the explorer."""

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from typing import Any, cast

import torch
from jaxtyping import Float
from torch import Tensor, nn

from ragcn.core.clip import Clip
from ragcn.core.errors import RagcnError, check_range, check_type
from ragcn.core.layouts import SkeletonLike, layout
from ragcn.models.interface import Joints, joints_of
from ragcn.models.wrapped.axes import Axes
from ragcn.models.wrapped.presets import Preset, Route


class CustomModel(nn.Module):
    """Wraps any PyTorch network that turns skeletons into class logits.

    Args:
        network: The trained network. It returns logits as (n, class), alone or in a tuple or a dict.
        skeleton: The joint layout that it was trained on, such as "ntu25".
        classes: The class names, in the order of its logits.
        to_input: How a clip becomes the network's input. Give the name of a preset: "st-gcn", "2s-agcn", "ctr-gcn",
            "pyskl", "efficientgcn" or "efficientgcn-aligned". Or give a function, written in torch, that takes
            positions as (n, frame, body, joint, coord) with y up and zeros for missing joints. By default the
            network gets those positions as they are.
        modality: For a preset: "joint", "bone", "joint_motion" or "bone_motion".
        axes: The axes of the feature map, such as "clip*body channel frame joint". They are worked out from the
            network, so give them only when an error asks you to.
        name: The name in tables and figures. The default is the network's class name.
        batch_size: The most clips in one pass. Lower it if memory runs out.

    Examples:
        >>> import torch, ragcn
        >>> from ragcn.attribution import CustomModel
        >>> network = torch.nn.Sequential(
        ...     torch.nn.Conv3d(3, 8, 1), torch.nn.ReLU(), torch.nn.AdaptiveAvgPool3d(1), torch.nn.Flatten(),
        ...     torch.nn.Linear(8, 2),
        ... )
        >>> mine = CustomModel(network, "ntu25", ["wave", "kick"], to_input="ctr-gcn", modality="bone")
        >>> ragcn.explain(mine, ragcn.load_dataset("demo").test[0]).score.dims
        ('frame', 'body', 'joint')
    """

    def __init__(
        self,
        network: nn.Module,
        skeleton: SkeletonLike,
        classes: Sequence[str],
        *,
        to_input: str | Callable[[Joints], Any] | None = None,
        modality: str = "joint",
        axes: str | None = None,
        name: str | None = None,
        batch_size: int = 8,
    ) -> None:
        super().__init__()
        check_type("The network", network, nn.Module, "a torch.nn.Module")
        check_range("batch_size", batch_size, 100_000, low=1, whole=True)
        self.network, self.to_input, self.batch_size = network, to_input, batch_size
        self.skeleton, self.classes = layout(skeleton), tuple(map(str, classes))
        if len(set(self.classes)) < len(self.classes):
            raise RagcnError("Two classes have the same name. Give each logit a name of its own.")
        self.preset = Preset(to_input, modality, self.skeleton) if isinstance(to_input, str) else None
        if self.preset is None and not (to_input is None or callable(to_input)):
            raise RagcnError(f"to_input must be a preset's name or a function, not {type(to_input).__name__}.")
        if self.preset is None and modality != "joint":
            raise RagcnError(f"modality={modality!r} needs a preset. Name one in to_input, or compute it there.")
        self.modality, self.axes = modality, None if axes is None else Axes.parse(axes)
        self.name = name or type(network).__name__
        self.surveyed: dict[tuple[object, object], Any] = {}  # where its feature maps were found
        self.mapless: set[torch.Size] = set()  # the shapes of clips for which none was

    @property
    def device(self) -> torch.device:
        """Where the network's weights are."""
        return next(chain(self.parameters(), self.buffers()), torch.empty(0)).device

    def joints(self, clip: Clip) -> Float[Tensor, "frame body joint coord"]:
        """A clip as the model takes it.

        Args:
            clip: A clip in the model's layout.

        Returns:
            Its upright positions, with zeros for missing joints.
        """
        if clip.skeleton != self.skeleton:
            raise RagcnError(
                f"Model {self.name!r} was wrapped for {self.skeleton}, and clip {clip.name!r} has {clip.skeleton}. "
                "Use clip.to(model.skeleton)."
            )
        if self.preset is not None:
            self.preset.check(clip)
        return joints_of(clip)

    def network_input(self, joints: Sequence[Tensor] | Joints, routes: Sequence[Route | None] | None = None) -> Any:
        """What the network is given.

        Args:
            joints: The `joints` of some clips. Without a preset, they must have one shape.
            routes: A preset's choices of frames and bodies for each. By default they are made afresh.

        Returns:
            One batch for the network, as a differentiable function of the joints.
        """
        if self.preset is None:
            batch = torch.stack(list(joints)).to(self.device)
            return self.to_input(batch) if callable(self.to_input) else batch
        chosen = cast(Sequence[Route], routes or [self.preset.route(each) for each in joints])
        inputs = [route.convert(each.cpu()) for route, each in zip(chosen, joints, strict=True)]
        return torch.stack(inputs).contiguous().to(self.device)

    def forward(
        self, joints: Sequence[Tensor] | Joints, routes: Sequence[Route | None] | None = None
    ) -> Float[Tensor, "n class_"]:
        """Run the network on some clips.

        Args:
            joints: As for `network_input`.
            routes: As for `network_input`.

        Returns:
            A row of logits for each clip.
        """
        return self.logits_for(self.network_input(joints, routes), len(joints))

    def logits_for(self, given: Any, count: int) -> Float[Tensor, "n class_"]:
        """Run the network, and pick the logits out of whatever it returns.

        Args:
            given: What `network_input` made.
            count: How many clips that holds.

        Returns:
            A row of logits for each.
        """
        try:
            output = self.network(given)
        except (RuntimeError, ValueError) as error:
            shape = tuple(given.shape) if isinstance(given, Tensor) else type(given).__name__
            error.add_note(f"Model {self.name!r} was given {shape}. If it takes another shape, change to_input.")
            raise
        several = list(output.values()) if isinstance(output, Mapping) else output
        items = several if isinstance(several, tuple | list) else [several]
        expected = (count, len(self.classes))
        for item in items:
            if isinstance(item, Tensor) and item.shape == expected:
                return item
        found = ", ".join(str(tuple(i.shape)) if isinstance(i, Tensor) else f"a {type(i).__name__}" for i in items)
        raise RagcnError(f"Model {self.name!r} returned {found}, but a tensor of logits {expected} was expected.")

    def __repr__(self) -> str:
        preset = f", {self.to_input} {self.modality} input" if self.preset else ""
        return f"<CustomModel {self.name!r}: {len(self.classes)} classes on {self.skeleton.name}{preset}>"


class Ensemble(nn.Module):
    """A weighted sum of the logits of several wrapped networks. Explanations show each member as a stream.

    Args:
        members: `CustomModel`s with the same skeleton and classes, such as a joint model and a bone model.
        weights: A weight for each member. The default is 1 for each, which adds their logits.
        name: The name in tables and figures.
    """

    def __init__(
        self, members: Sequence[CustomModel], weights: Sequence[float] | None = None, *, name: str = "ensemble"
    ) -> None:
        super().__init__()
        if not isinstance(members, Sequence) or not members or not all(isinstance(m, CustomModel) for m in members):
            raise RagcnError("An ensemble takes a list of networks, each wrapped in a CustomModel.")
        self.members = cast(Sequence[CustomModel], nn.ModuleList(members))
        self.name, self.skeleton, self.classes = name, members[0].skeleton, members[0].classes
        if any((member.skeleton, member.classes) != (self.skeleton, self.classes) for member in members):
            raise RagcnError("The members of an ensemble must have the same skeleton, and the same classes in order.")
        self.weights = (1.0,) * len(members) if weights is None else tuple(map(float, weights))
        if len(self.weights) != len(members) or not all(map(math.isfinite, self.weights)):
            raise RagcnError(f"weights must be {len(members)} numbers, one for each member, not {weights!r}.")

    @property
    def device(self) -> torch.device:
        """Where the first member's weights are."""
        return self.members[0].device

    def forward(self, joints: Joints) -> Float[Tensor, "n class_"]:
        """Run every member on some clips.

        Args:
            joints: Upright positions as (n, frame, body, joint, coord), with zeros for missing joints.

        Returns:
            The weighted sum of the members' logits.
        """
        terms = [weight * member(joints) for weight, member in zip(self.weights, self.members, strict=True)]
        return torch.stack(terms).sum(dim=0)

    def __repr__(self) -> str:
        return f"<Ensemble {self.name!r}: {len(self.members)} members, {len(self.classes)} classes>"
