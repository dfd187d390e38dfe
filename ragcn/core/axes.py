"""From a recording's own axes to upright ones: y up, and the front of the scene towards -z, as a Kinect sees it."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from ragcn.core.errors import RagcnError, check_choice

AXES = ("y", "-y", "z", "-z", "x", "-x")
# Depth cameras and pose estimators count z away from the lens, whether y is up or down.
_USUAL_FACING = {"y": "-z", "-y": "-z", "x": "-z", "-x": "-z", "z": "y", "-z": "-y"}
# An image keeps its left and right. Each entry is the signed source axis of x and y, counting from 1.
_FLAT_TURNS = {"y": (1, 2), "-y": (1, -2), "x": (-2, 1), "-x": (2, -1)}


def checked_axis(kind: str, axis: str, coords: int = 3) -> str:
    """The plain spelling of an axis such as "+Z"."""
    axis = str(axis).lower().removeprefix("+")
    check_choice(kind, axis, AXES if coords == 3 else _FLAT_TURNS)
    return axis


def checked_facing(facing: str, up: str, coords: int) -> str:
    """The plain spelling of the axis that people face along, which must be level."""
    facing = checked_axis("facing axis", facing)
    if coords == 2:
        raise RagcnError("facing applies only to 3D clips.")
    if facing[-1] == up[-1]:
        raise RagcnError(f"people cannot face along {facing} when {up} is up.")
    return facing


def direction(axis: str) -> NDArray[np.int_]:
    """The unit vector along an axis such as "-y"."""
    return np.eye(3, dtype=int)["xyz".index(axis[-1])] * (-1 if axis.startswith("-") else 1)


def nearest_axis(vector: NDArray[np.number]) -> str:
    """The signed axis that a 3D vector points most along."""
    return max(AXES, key=lambda axis: float(direction(axis) @ vector))


def turn_upright(positions: NDArray[np.float32], up: str, facing: str | None) -> NDArray[np.float32]:
    """Rotate (..., coord) positions into upright axes. They are never mirrored, so left stays left."""
    turn = _FLAT_TURNS[up] if positions.shape[-1] == 2 else _turn(up, facing or _USUAL_FACING[up])
    if turn in ((1, 2), (1, 2, 3)):
        return positions
    return positions[..., np.abs(turn) - 1] * np.sign(turn).astype(np.float32)


@cache
def _turn(up: str, facing: str) -> tuple[int, ...]:
    y, z = direction(up), -direction(facing)
    return tuple((np.stack([np.cross(y, z), y, z]) @ [1, 2, 3]).tolist())
