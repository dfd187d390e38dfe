"""The `.skeleton` text format of NTU RGB+D.

A frame count; for each frame a body count; for each body a line that starts with its tracking id, a joint count, and
25 lines of 12 values that start with x, y and z.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ragcn.clip_input import MAX_BODIES, MAX_FRAMES
from ragcn.errors import RagcnError

JOINTS = 25
_BODY_LINES = 2 + JOINTS
_BODY_VALUES, _JOINT_VALUES = 10, 12


class Detections(NamedTuple):
    """Every body of every frame, before any is chosen."""

    frames: int
    poses: NDArray[np.float32]  # (detection, joint, coord)
    frame_of: list[int]
    id_of: list[str]  # text, as the ids are too long for a float64


def parse(text: str) -> Detections:
    """Python walks only the counts, and one call into NumPy reads all the joint lines."""
    lines = text.split("\n")
    while lines and not lines[-1].strip():
        lines.pop()
    frames = _count(lines, 0, "frames", MAX_FRAMES)
    joint_lines: list[str] = []
    starts, frame_of, id_of = [], [], []
    at = 1
    for frame in range(frames):
        bodies = _count(lines, at, "bodies", MAX_BODIES)
        at += 1
        for _ in range(bodies):
            if at + _BODY_LINES > len(lines):
                raise _cut_short(lines)
            body = lines[at].split()
            if len(body) != _BODY_VALUES:
                raise RagcnError(f"line {at + 1}: {len(body)} values, where a body's line has {_BODY_VALUES}.")
            if lines[at + 1].strip() != "25":
                raise RagcnError(
                    f"line {at + 2}: expected the number of joints, 25, but found {_quoted(lines[at + 1])}."
                )
            starts.append(at + 2)
            frame_of.append(frame)
            id_of.append(body[0])
            joint_lines += lines[at + 2 : at + _BODY_LINES]
            at += _BODY_LINES
    if at < len(lines):
        raise RagcnError(f"line {at + 1}: the file goes on after the {frames} frames that line 1 announces.")
    if not starts:
        raise RagcnError("line 1: no frame has a body.")
    try:
        poses = _coordinates(joint_lines).reshape(len(starts), JOINTS, 3)
    except ValueError as error:
        raise _bad_joint(lines, starts) from error
    return Detections(frames, poses, frame_of, id_of)


def _coordinates(lines: list[str]) -> NDArray[np.float32]:
    if not lines[0].strip():  # loadtxt would warn if all were blank
        raise ValueError
    # Asking for the last value too, as one character, refuses a line that is cut short.
    layout = np.dtype([("xyz", np.float32, 3), ("state", "U1")])
    return np.loadtxt(lines, layout, comments=None, usecols=(0, 1, 2, _JOINT_VALUES - 1), ndmin=1)["xyz"]


def _count(lines: list[str], at: int, what: str, limit: int) -> int:
    if at >= len(lines):
        raise _cut_short(lines)
    text = lines[at].strip()
    if not (text.isascii() and text.isdigit()):
        raise RagcnError(f"line {at + 1}: expected the number of {what}, but found {_quoted(text)}.")
    if len(text) > 20 or int(text) > limit:
        raise RagcnError(f"line {at + 1}: {text[:20]} {what} is past the limit of {limit:,}.")
    return int(text)


def _cut_short(lines: list[str]) -> RagcnError:
    return RagcnError(f"line {max(len(lines), 1)}: the file is cut short, before its last frame is complete.")


def _bad_joint(lines: list[str], starts: list[int]) -> RagcnError:
    at = next(at for start in starts for at in range(start, start + JOINTS) if not _is_joint(lines[at]))
    if at == len(lines) - 1 and len(lines[at].split()) < _JOINT_VALUES:
        return _cut_short(lines)
    return RagcnError(f"line {at + 1}: expected a joint's {_JOINT_VALUES} numbers, but found {_quoted(lines[at])}.")


def _is_joint(line: str) -> bool:
    try:
        _coordinates([line])
    except ValueError:
        return False
    return True


def _quoted(line: str) -> str:
    return repr(line.strip()[:40])
