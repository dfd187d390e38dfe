"""The differentiable steps of the presets, on NTU RGB+D's 25 joints."""

import torch
import torch.nn.functional as F
from jaxtyping import Float
from torch import Tensor

Poses = Float[Tensor, "frame body joint coord"]

SPINE_BASE, SPINE_MID, LEFT_SHOULDER, RIGHT_SHOULDER, SPINE_SHOULDER = 0, 1, 4, 8, 20
_PARENTS = [1, 20, 20, 2, 20, 4, 5, 6, 20, 8, 9, 10, 0, 12, 13, 14, 0, 16, 17, 18, 20, 22, 7, 24, 11]
_EFFICIENTGCN_PARENTS = [SPINE_MID if joint in (SPINE_MID, SPINE_SHOULDER) else at for joint, at in enumerate(_PARENTS)]
_NO_TURN = 1e-6


def facing_forward(x: Poses) -> Poses:
    """Turn the first body's opening spine to +z, and then its shoulders to +x."""
    x = _turned(x, x[0, 0, SPINE_MID] - x[0, 0, SPINE_BASE], towards=2)
    return _turned(x, x[0, 0, RIGHT_SHOULDER] - x[0, 0, LEFT_SHOULDER], towards=0)


def _turned(x: Poses, vector: Tensor, towards: int) -> Poses:
    """The shortest turn of `vector` onto an axis, by Rodrigues' formula, which has a gradient even for no turn."""
    vector, identity = vector.double(), torch.eye(3, dtype=torch.float64)
    if vector[towards] <= 0 and torch.linalg.cross(vector, identity[towards]).abs().sum() < _NO_TURN:
        return x  # a zero or opposite vector has no shortest turn
    unit = vector / vector.norm()
    cross = torch.linalg.cross(identity, torch.linalg.cross(unit, identity[towards]).expand(3, 3))
    return x @ (identity + cross + cross @ cross / (1 + unit[towards])).T.to(x.dtype)


def bones(x: Poses) -> Poses:
    return x - x[:, :, _PARENTS]


def motion(x: Poses, gap: int = 1, still: int = 1) -> Poses:
    """The change over `gap` frames. It is zero in the last `still` frames."""
    moving = len(x) - still
    return F.pad(x[gap : moving + gap] - x[:moving], (0, 0, 0, 0, 0, 0, 0, still))


def efficientgcn_streams(x: Poses) -> Float[Tensor, "stream frame body joint channel"]:
    bone = x - x[:, :, _EFFICIENTGCN_PARENTS]
    length = torch.linalg.vector_norm(bone, dim=-1, keepdim=True)  # unlike a square root, it has a gradient at zero
    angles = torch.arccos((bone / (length + 1e-4)).clamp(-1 + 1e-7, 1 - 1e-7))
    pairs = [(x, x - x[:, :, [SPINE_MID]]), (motion(x, 1, still=2), motion(x, 2, still=2)), (bone, angles)]
    return torch.stack([torch.cat(pair, dim=-1) for pair in pairs])
