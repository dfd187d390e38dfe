"""BVH animations: a hierarchy of joints, then the rotations and translations of each frame.

It is parsed here because pybvh refuses the many files that translate joints below the root.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ragcn.core.clip import Clip
from ragcn.core.clip_input import check_size
from ragcn.core.errors import RagcnError
from ragcn.core.skeleton import MAX_JOINTS
from ragcn.data.formats.delimited import Table
from ragcn.data.formats.named_points import captured_clip
from ragcn.data.options import Caution, ReadOptions
from ragcn.data.storage.sources import File

_CHANNEL = re.compile("[xyz](position|rotation)")
Lines = Iterator[tuple[int, list[str]]]  # the number and the words of each line that is not blank


@dataclass
class _Joint:
    name: str
    parent: int | None
    offset: list[float] = field(default_factory=lambda: [0.0] * 3)
    channels: list[str] = field(default_factory=list)


def read(file: File, options: ReadOptions) -> Clip:
    numbered = enumerate(file.text().replace("{", " { ").splitlines(), start=1)
    lines = ((line, words) for line, text in numbered if (words := text.split()))
    joints = _hierarchy(lines)
    announced, frame_time = _stated(lines, "Frames:"), _stated(lines, "Frame Time:")
    motion = list(lines)
    check_size(len(motion), 1, len(joints))
    rows = Table.of([words for _, words in motion], [line for line, _ in motion])
    width = sum(len(joint.channels) for joint in joints)
    rows.check_width(width, width)
    positions = _positions(joints, rows.numbers(range(width)))
    notes = [Caution(f"the file announces {announced:g} frames and has {len(motion)}")] * (announced > len(motion) + 1)
    bones = [(joint.parent, at) for at, joint in enumerate(joints) if joint.parent is not None]
    names, fps = [joint.name for joint in joints], round(1 / frame_time, 2)
    return captured_clip(positions, names, bones, options, file.stem, "y", fps=fps, notes=notes)


def _hierarchy(lines: Lines) -> list[_Joint]:
    """The joints, each after its parent. An End Site is only the far end of a bone, so it is no joint."""
    joints: list[_Joint] = []
    inside: list[int | None] = []  # the open blocks; None is an End Site
    for line, (keyword, *words) in lines:
        keyword, current = keyword.upper(), inside[-1] if inside else None
        if keyword == "MOTION" and not inside and any(joint.channels for joint in joints):
            return joints
        if (keyword == "ROOT" and not inside) or (keyword == "JOINT" and current is not None):
            if len(joints) == MAX_JOINTS:
                raise RagcnError(f"line {line}: the hierarchy is past the limit of {MAX_JOINTS} joints.")
            inside.append(len(joints))
            joints.append(_Joint(" ".join(word for word in words if word != "{") or "joint", current))
        elif keyword == "END" and inside:
            inside.append(None)
        elif keyword == "}" and inside:
            inside.pop()
        elif keyword == "OFFSET" and inside and len(words) == 3:
            if current is not None:
                joints[current].offset = Table.of([words], [line]).numbers(range(3))[0].tolist()
        elif keyword == "CHANNELS" and current is not None and all(_CHANNEL.fullmatch(w.lower()) for w in words[1:]):
            joints[current].channels = [word.lower() for word in words[1:]]
        elif keyword not in ("HIERARCHY", "{"):
            raise RagcnError(f"line {line}: {' '.join([keyword, *words])[:120]!r} has no place in a BVH hierarchy.")
    raise RagcnError("the file is cut short: it has no MOTION section.")


def _stated(lines: Lines, key: str) -> float:
    line, words = next(lines, (0, []))
    name, _, value = "".join(words).partition(":")
    if f"{name.lower()}:" != key.lower().replace(" ", ""):
        raise RagcnError(f"line {line}: expected {key!r}." if line else f"the file is cut short, before {key!r}.")
    number = Table.of([[value]], [line]).numbers([0]).item()
    if not number > 0:
        raise RagcnError(f"line {line}: {key!r} must be positive.")
    return number


def _positions(joints: list[_Joint], motion: NDArray[np.float64]) -> NDArray[np.float64]:
    """(frame, joint, coord). A joint's rotations apply in the order listed, each about the axes that the last left."""
    positions = np.empty((len(motion), len(joints), 3))
    orientations: list[NDArray[np.float64]] = []
    columns = iter(motion.T)
    with np.errstate(invalid="ignore", over="ignore"):
        for at, joint in enumerate(joints):
            origin = 0 if joint.parent is None else positions[:, joint.parent]
            inherited = np.eye(3) if joint.parent is None else orientations[joint.parent]
            shift, orientation = np.tile(joint.offset, (len(motion), 1)), inherited
            for channel in joint.channels:
                axis = "xyz".index(channel[0])
                if channel.endswith("position"):
                    shift[:, axis] = next(columns)  # in place of the offset, as Blender reads it
                else:
                    orientation = orientation @ _rotation(axis, np.radians(next(columns)))
            positions[:, at] = origin + (inherited @ shift[..., None])[..., 0]
            orientations.append(orientation)
    return positions


def _rotation(axis: int, angles: NDArray[np.float64]) -> NDArray[np.float64]:
    a, b = (axis + 1) % 3, (axis + 2) % 3
    matrices = np.tile(np.eye(3), (len(angles), 1, 1))
    matrices[:, a, a] = matrices[:, b, b] = np.cos(angles)
    matrices[:, b, a], matrices[:, a, b] = np.sin(angles), -np.sin(angles)
    return matrices
