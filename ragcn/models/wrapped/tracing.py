"""Finds out where a user's `to_input` puts each frame and body, by nudging a joint and seeing what changes."""

from collections.abc import Callable

import numpy as np
import torch
from jaxtyping import Bool, Float
from torch import Tensor

from ragcn.core.errors import RagcnError
from ragcn.core.skeleton import Skeleton
from ragcn.models.wrapped.placement import Placement

_NUDGE = 1e-3  # of the clip's extent: well above rounding, and too small to change a ranking of bodies
_FAINT = 0.05  # weaker responses come from centring or scaling by the whole clip
_MOST_POSES = 5000  # each is nudged in turn, so the time grows with their square
_DIRECTION = torch.tensor([1.0, 0.8, 0.6])


class _Nudger:
    def __init__(self, convert: Callable[[Tensor], object], joints: Float[Tensor, "frame body joint coord"]) -> None:
        self.convert, self.joints = convert, joints
        self.present: Bool[Tensor, "frame body"] = joints.flatten(2).any(dim=2)
        plain = convert(joints)
        if not isinstance(plain, Tensor):
            raise _unknown(f"it returns a {type(plain).__name__}, not one tensor")
        self.plain = plain.clone()
        self.step = _NUDGE * float(joints.abs().max()) * _DIRECTION[: joints.shape[-1]]

    def response(self, frames: Tensor | int, body: int, joint: int) -> Tensor:
        nudged = self.joints.clone()
        nudged[frames, body, joint] += self.step
        changed = self.convert(nudged)
        if not isinstance(changed, Tensor) or changed.shape != self.plain.shape:
            raise _unknown("the shape of its result depends on the joints' positions")
        return (changed - self.plain).abs().float().cpu()


@torch.no_grad()
def trace(convert: Callable[[Tensor], object], joints: Tensor, skeleton: Skeleton) -> Placement:
    """`convert` turns one clip's (frame, body, joint, coord) into the network's input."""
    if joints.shape[0] * joints.shape[1] > _MOST_POSES:
        raise _unknown(f"the clip has more than {_MOST_POSES:,} frames over all its bodies")
    nudger = _Nudger(convert, joints)
    body = int(nudger.present.sum(dim=0).argmax())
    frames = nudger.present[:, body].nonzero()[:, 0]
    if len(frames) < 2:
        raise _unknown("the clip has fewer than two frames to tell apart")
    # An extremity is the least likely to be what the function centres or turns the body by.
    reach = np.nan_to_num(skeleton.hops[skeleton.center], posinf=0) + 1
    joint = int((joints[:, body].any(dim=-1).sum(dim=0).numpy() * reach).argmax())

    stretches = (frames[len(frames) * place // 4 :][: -(-len(frames) // 10)] for place in (1, 2))
    early, late = (_reached(nudger.response(stretch, body, joint)) for stretch in stretches)
    differences = [int((first ^ second).sum()) for first, second in zip(early, late, strict=True)]
    if not any(differences):
        raise _unknown("no axis of its result runs over frames")
    frame_axis = int(np.argmax(differences))
    others = [axis for axis in range(len(early)) if axis != frame_axis and len(early[axis]) > 1]
    joint_axes = [axis for axis in others if len(early[axis]) == len(skeleton.joints) and not early[axis].all()]
    joint_axis = min(joint_axes, key=lambda axis: (not early[axis][joint], -axis), default=None)
    if joint_axis is not None:
        _check_joint_order(nudger, frames, body, joint_axis)
    body_axes = [axis for axis in others if axis != joint_axis and (early[axis] | late[axis]).sum() == 1]
    if len(body_axes) > 1:
        raise _unknown("more than one axis of its result could run over bodies")

    def by_pose(frame: int, own_body: int) -> Float[Tensor, "frame body"]:
        response = nudger.response(frame, own_body, joint)
        if joint_axis is not None:
            response = response.narrow(joint_axis, joint, 1)
        kept = response.movedim([frame_axis, *body_axes], list(range(1 + len(body_axes))))
        return kept.reshape(len(kept), kept.shape[1] if body_axes else 1, -1).amax(dim=2)

    poses = nudger.present.nonzero()
    responses = torch.stack([by_pose(*pose) for pose in poses.tolist()])
    weights = _sources(responses.flatten(1))
    own, network = weights.nonzero().T
    own_poses = poses[own, 0] * joints.shape[1] + poses[own, 1]
    _, length, slots = responses.shape
    return Placement(length, slots, network, own_poses, weights[own, network], frame_axis)


def _reached(response: Tensor) -> list[Bool[Tensor, " index"]]:
    """For each axis, the indices at which the response is strong."""
    strong = response > 0.25 * response.max()
    return [strong.movedim(axis, 0).reshape(length, -1).any(dim=1) for axis, length in enumerate(strong.shape)]


def _check_joint_order(nudger: _Nudger, frames: Tensor, body: int, axis: int) -> None:
    astray = 0
    for joint in range(nudger.joints.shape[2]):
        response = nudger.response(frames[len(frames) // 2], body, joint)
        astray += bool(response.any() and not response.select(axis, joint).any())
    if astray > 1:  # a root joint that is subtracted from all others stays at zero
        raise _unknown("it changes the order of the joints. Wrap the network with the skeleton that it takes")


def _sources(responses: Float[Tensor, "own_pose network_pose"]) -> Float[Tensor, "own_pose network_pose"]:
    """Weights that add up to 1 for each pose of the network's input, or to 0 for padding."""
    peaks = responses.amax(dim=1)
    if len(responses) > 4:
        responses = responses - responses.median(dim=0).values
    responses = responses * (responses > _FAINT * peaks[peaks > 0].median())
    # A pose that all others are measured from, such as the first, is a source only where there is no other.
    reached = responses > 0
    reference = reached.sum(dim=1, keepdim=True) > max(4, 4 * float(reached.sum(dim=1).float().median()))
    responses = responses * ~(reference & (reached & ~reference).any(dim=0))
    return responses / responses.sum(dim=0).clamp(min=torch.finfo(responses.dtype).tiny)


def _unknown(reason: str) -> RagcnError:
    return RagcnError(
        f"A feature map cannot be placed on the clip's frames through this to_input, because {reason}. "
        "Methods that need no feature map, such as integrated_gradients and occlusion, still work."
    )
