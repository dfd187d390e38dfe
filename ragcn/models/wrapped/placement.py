"""Which of a clip's own frames and bodies each frame and body of a network's input came from."""

from dataclasses import dataclass

import torch
from jaxtyping import Float, Int
from torch import Tensor

from ragcn.models.interface import Cells

_STRIDES = (1, 2, 4, 8, 16, 32, 3, 5, 6, 9, 12)


@dataclass(frozen=True)
class Placement:
    """A list of links. Each says how much of one (frame, body) of the input is one (frame, body) of the clip.

    Padding has no link. A frame that is looped or stretched has several.
    """

    frames: int  # of the network's input
    bodies: int
    network_poses: Int[Tensor, " link"]  # indices into the input's flattened (frame, body) axes
    own_poses: Int[Tensor, " link"]  # the same for the clip
    weights: Float[Tensor, " link"]
    frame_axis: int | None = None  # where the input has its frames, if that was found by tracing

    def place(self, scores: Float[Tensor, "step body joint"], own_shape: tuple[int, ...]) -> Cells:
        """Scores of a feature map, on the clip's own frames. Those that lie on padding are left out."""
        by_frame = _unstride(scores, self.frames).flatten(0, 1)
        own = scores.new_zeros(own_shape[0] * own_shape[1], scores.shape[-1])
        own.index_add_(0, self.own_poses, by_frame[self.network_poses] * self.weights[:, None])
        return own.view(own_shape)


def stride_between(frames: int, steps: int) -> int | None:
    """The stride that turns so many frames into so many steps, rounding up or down, if there is one."""
    rounded_up = [stride for stride in _STRIDES if steps == -(-frames // stride)]
    return next(iter(rounded_up or [stride for stride in _STRIDES if steps == frames // stride]), None)


def _unstride(scores: Float[Tensor, "step body joint"], frames: int) -> Float[Tensor, "frame body joint"]:
    """Divide each step's score evenly among the frames that it stands for."""
    steps, stride = len(scores), stride_between(frames, len(scores))
    if stride is None:
        fine = (scores / frames).repeat_interleave(frames, dim=0)
        return fine.unflatten(0, (frames, steps)).sum(dim=1)
    step_of = (torch.arange(frames) // stride).clamp(max=steps - 1)
    return (scores / torch.bincount(step_of)[:, None, None])[step_of]
