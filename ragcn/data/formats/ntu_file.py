"""The `.skeleton` text format of NTU RGB+D.

A frame count; for each frame a body count; for each body a line that starts with its tracking id, a joint count, and
25 lines of 12 values that start with x, y and z.
"""

import codecs
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ragcn.core.clip_input import MAX_BODIES, MAX_FRAMES
from ragcn.core.errors import RagcnError

JOINTS = 25
_BODY_VALUES, _JOINT_VALUES = 10, 12


class Detections(NamedTuple):
    """Every body of every frame, before any is chosen."""

    frames: int
    poses: NDArray[np.float32]  # (detection, joint, coord)
    frame_of: list[int]
    id_of: list[bytes]  # not numbers, as the ids are too long for a float64


class _Lines:
    """The lines of a file that are not blank."""

    def __init__(self, content: bytes) -> None:
        self._all = content.removeprefix(codecs.BOM_UTF8).splitlines()
        self.texts = list(filter(bytes.strip, self._all))

    def fault(self, at: int, cause: str) -> RagcnError:
        numbers = [number for number, text in enumerate(self._all, start=1) if text.strip()] or [1]
        return RagcnError(f"line {numbers[min(at, len(numbers) - 1)]}: {cause}")

    def unexpected(self, at: int, expected: str) -> RagcnError:
        if at >= len(self.texts) - 1 and at:
            return self.fault(at, "the file is cut short, before its last frame is complete.")
        found = b"".join(self.texts[at : at + 1]).strip()[:60].decode(errors="replace")
        return self.fault(at, f"expected {expected}, but found {found!r}.")

    def words(self, at: int) -> list[bytes]:
        return self.texts[at].split() if at < len(self.texts) else []

    def count(self, at: int, what: str, limit: int) -> int:
        words = self.words(at)
        if len(words) != 1 or not words[0].isdigit():
            raise self.unexpected(at, f"the number of {what}")
        if len(words[0]) > 20 or int(words[0]) > limit:
            raise self.fault(at, f"{words[0][:20].decode()} {what} is past the limit of {limit:,}.")
        return int(words[0])


def parse(content: bytes) -> Detections:
    """Python walks only the counts and the ids, and NumPy converts all the joints at once."""
    lines = _Lines(content)
    frames = lines.count(0, "frames", MAX_FRAMES)
    starts: list[int] = []  # of each body's joints
    frame_of, id_of = [], []
    at = 1
    try:
        for frame in range(frames):
            bodies = lines.count(at, "bodies", MAX_BODIES)
            at += 1
            for _ in range(bodies):
                if len(body := lines.words(at)) != _BODY_VALUES:
                    raise lines.unexpected(at, f"a body's {_BODY_VALUES} values")
                if lines.words(at + 1) != [b"25"]:
                    raise lines.unexpected(at + 1, "the number of joints, 25")
                starts.append(at + 2)
                frame_of.append(frame)
                id_of.append(body[0])
                at += 2 + JOINTS
    finally:  # a count that is out of place is the result of an earlier fault, if there is one
        poses = _joints(lines, starts)
    if at < len(lines.texts):
        raise lines.fault(at, f"the file goes on after the {frames} frames that it announces.")
    if not starts:
        raise RagcnError("line 1: no frame has a body.")
    return Detections(frames, poses, frame_of, id_of)


def _joints(lines: _Lines, starts: list[int]) -> NDArray[np.float32]:
    if not starts:
        return np.empty((0, JOINTS, 3), np.float32)
    if starts[-1] + JOINTS <= len(lines.texts):
        try:
            return _positions([text for start in starts for text in lines.texts[start : start + JOINTS]], JOINTS)
        except ValueError:
            pass
    for at in (start + joint for start in starts for joint in range(JOINTS)):
        if len(lines.words(at)) < _JOINT_VALUES:
            raise lines.unexpected(at, f"a joint's {_JOINT_VALUES} values")
        try:
            _positions(lines.texts[at : at + 1], 1)
        except ValueError:
            break
    raise lines.unexpected(at, "a joint's x, y and z")


def _positions(texts: list[bytes], joints: int) -> NDArray[np.float32]:
    """Reading a line's last value too shows that none before it is lost."""
    values = np.loadtxt(texts, np.float32, comments=None, usecols=(0, 1, 2, _JOINT_VALUES - 1), encoding="latin1")
    return values.reshape(-1, joints, 4)[..., :3]
