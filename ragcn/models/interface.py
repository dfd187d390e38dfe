"""What every kind of model offers. Outside this package, code sees a model only through these classes."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from jaxtyping import Bool, Float
from torch import Tensor, nn

from ragcn.core.clip import Clip, Positions
from ragcn.core.errors import RagcnError

Joints = Float[Tensor, "n frame body joint coord"]  # upright, with zeros for missing joints
Cells = Float[Tensor, "frame body joint"]  # on a clip's own frames, and on the CPU
LayerName = int | str | None  # None is the last feature map


@dataclass(frozen=True)
class LayerView:
    """One layer of one stream, laid out in the same way for every network.

    Attributes:
        tap: A module that the layer's output passes through, as (n, channel, step, cell).
        visible: Sets (step, cell) values to 0 where the stream did not see the cell.
        place: Moves (step, cell) scores onto the clip's own frames, and keeps their sum.
    """

    tap: nn.Module
    visible: Callable[[Float[Tensor, "step cell"]], Float[Tensor, "step cell"]]
    place: Callable[[Float[Tensor, "step cell"]], Cells]


class Answers(NamedTuple):
    """What a model said about some clips. `repairs` has sentences under the place of each clip that was repaired."""

    logits: Float[Tensor, "clip output class_"]
    repairs: dict[int, tuple[str, ...]]


class Run(ABC):
    """One clip's pass through a model. Every discrete choice made on the way, such as a mask, stays fixed.

    Attributes:
        clip: The clip as it was given.
        logits: (output, class), on the CPU. Output 0 is the decision, and output s is stream s.
        repairs: Sentences that say what the model repaired in the clip.
    """

    clip: Clip
    logits: Float[Tensor, "output class_"]
    repairs: tuple[str, ...] = ()

    @abstractmethod
    def rerun(self, variants: Iterable[Clip]) -> Float[Tensor, "clip output class_"]:
        """The real model's logits, masks and all, for edited copies of the clip. They get the clip's own repairs."""

    @abstractmethod
    def inputs(self, joints: Joints) -> Float[Tensor, "n ..."]:
        """What gradient methods attribute to, as a differentiable function of variants of the clip."""

    @abstractmethod
    def credit(self, gradients: Float[Tensor, "n ..."], changes: Float[Tensor, "n ..."]) -> dict[str, Cells]:
        """The sum of gradients times changes in `inputs`, laid out on the clip for each kind of input."""

    @abstractmethod
    def cams(self, directions: Float[Tensor, "part class_"]) -> Float[Tensor, "part frame body joint"]:
        """For each part of the model, each cell's term in the product of that part's logits with its direction."""

    @abstractmethod
    def watch(self, part: int, layer: LayerName) -> AbstractContextManager[LayerView]:
        """Expose a layer of one part of the model, for the length of a block."""

    def seen(self) -> Bool[Tensor, "stream frame body joint"] | None:
        """What each stream's mask let through, or None for a model without masks."""
        return None

    def opening_pose(self) -> Positions:
        """(body, joint, coord): where each joint first appears."""
        return np.take_along_axis(self.clip.upright, self.clip.present.argmax(axis=0)[None, ..., None], axis=0)[0]


class Adapter(ABC):
    """A model, whatever its kind. `ragcn.models.kinds.adapt` makes one.

    A model's logits are a linear function of the logits of its parts. A part is a stream of an RA-GCN, a member of an
    ensemble, or the whole of a lone network.

    Attributes:
        model: The model itself, which has a `name`, `classes`, a `skeleton` and a `device`.
        streams: How many streams or members it has. A lone wrapped network has none.
        members: The names of an ensemble's members.
        delta: The threshold δ of Eq. 4, if the model has one.
        masks: How its streams are masked, if it has masks: "none", "predicted" or "stored".
        can_mask: Whether it can be run with the paper's predicted masks.
    """

    model: Any
    streams: int
    members: tuple[str, ...] = ()
    delta: float | None = None
    masks: str | None = None
    can_mask: bool = False

    def logits(self, clips: Iterable[Clip]) -> Float[Tensor, "clip output class_"]:
        """On the CPU, in the clips' order. Output 0 is the decision, and output s is stream s."""
        return self.answers(clips).logits

    @abstractmethod
    def answers(self, clips: Iterable[Clip]) -> Answers:
        """The logits, together with what was repaired in the clips."""

    @abstractmethod
    def embeddings(self, clips: Iterable[Clip]) -> Float[Tensor, "clip feature"]:
        """Each clip's pooled last feature map, with the streams side by side. On the CPU, in the clips' order."""

    @abstractmethod
    def runs(self, clips: Iterable[Clip], for_cam: bool = False) -> Iterator[dict[int, Run]]:
        """Batches of runs, each under its clip's place among those given. `for_cam` saves CAM a second pass."""

    @abstractmethod
    def part_logits(self, part: int, runs: Sequence[Run], inputs: Sequence[Tensor]) -> Float[Tensor, "n class_"]:
        """One part's logits, differentiably, for one item of `Run.inputs` for each run. The runs share a batch."""

    @abstractmethod
    def fusion(self) -> tuple[Float[Tensor, "class_ part class_"], Float[Tensor, " class_"]]:
        """The weights and the bias that turn the parts' logits into the decision, on the CPU."""

    @abstractmethod
    def gradient_batch(self, run: Run) -> int:
        """How many variants of this run's clip fit in one backward pass."""

    def offers_cam(self, clip: Clip | None = None) -> bool:
        """Whether the model has a feature map over frames and joints."""
        return True

    def with_masks(self, delta: float | None = None) -> Any:
        """The model, run with predicted masks at this threshold. One that cannot be is returned as it is."""
        return self.model

    def repaired(self, clip: Clip) -> Clip:
        """The clip as the model looks at it, after any repairs."""
        return clip

    def locate(self, clip: Clip) -> tuple[Positions, float]:
        """The point that the network sees as zero in this clip, and the length that it sees as 1."""
        return np.zeros(clip.positions.shape[-1], np.float32), 1.0

    def mean_pose(self, clip: Clip) -> Positions:
        """(body, joint, coord): the training set's mean pose, at each body's own place and size."""
        raise RagcnError(f"Model {self.model.name!r} knows no mean pose. Use baseline='still', 'zeros' or a clip.")


@contextmanager
def evaluating(model: nn.Module) -> Iterator[None]:
    """Eval mode for the block, then the mode that the model had."""
    training = [module for module in model.modules() if module.training]
    for module in training:
        module.training = False
    try:
        yield
    finally:
        for module in training:
            module.training = True


@contextmanager
def differentiating(model: nn.Module) -> Iterator[None]:
    """Eval mode with gradients on, though not for the parameters. The model is left as it was found."""
    learning = [parameter for parameter in model.parameters() if parameter.requires_grad]
    for parameter in learning:
        parameter.requires_grad_(False)
    try:
        with evaluating(model), torch.enable_grad():
            yield
    finally:
        for parameter in learning:
            parameter.requires_grad_(True)


def joints_of(clip: Clip) -> Float[Tensor, "frame body joint coord"]:
    """The clip's upright positions, with zeros for missing joints."""
    return torch.tensor(clip.upright).nan_to_num_()


def in_order(batches: Iterable[tuple[Sequence[int], Tensor]], nothing: Tensor) -> Tensor:
    """The rows of the batches on the CPU, sorted by their places. Without any batch, the result is `nothing`."""
    places: list[int] = []
    rows = []
    for indices, values in batches:
        places += indices
        rows.append(values.float().cpu())
    return torch.cat(rows)[torch.tensor(places).argsort()] if rows else nothing
