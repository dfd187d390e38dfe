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
from ragcn.data.formats.decimals import Words

JOINTS = 25
_BODY_WIDTHS = np.array([10, 1, *[12] * JOINTS])  # the number of values on each of a body's lines
_BODY_LINES = len(_BODY_WIDTHS)


class Detections(NamedTuple):
    """Every body of every frame, before any is chosen."""

    frames: int
    poses: NDArray[np.float32]  # (detection, joint, coord)
    frame_of: list[int]
    id_of: list[bytes]  # not numbers, as the ids are too long for a float64


def parse(content: bytes) -> Detections:
    """Python walks only the counts; the joints are checked and converted all at once."""
    text = Words(content.removeprefix(codecs.BOM_UTF8))
    alone = np.flatnonzero(text.counts == 1)
    counts = dict(zip(alone.tolist(), text.first_words(alone), strict=True))
    frames = _count(text, counts, 0, "frames", MAX_FRAMES)
    starts: list[int] = []
    frame_of = []
    at = 1
    try:
        for frame in range(frames):
            bodies = _count(text, counts, at, "bodies", MAX_BODIES)
            starts += range(at + 1, at + 1 + bodies * _BODY_LINES, _BODY_LINES)
            frame_of += [frame] * bodies
            at += 1 + bodies * _BODY_LINES
    finally:  # a count that is out of place is the result of an earlier fault, if there is one
        lines = _body_lines(text, starts)
    if at < len(text.counts):
        raise RagcnError(f"line {text.number(at)}: the file goes on after the {frames} frames that it announces.")
    if not starts:
        raise RagcnError("line 1: no frame has a body.")
    for start in starts:
        if counts[start + 1] != b"25":
            raise _unexpected(text, start + 1, "the number of joints, 25")
    try:
        poses = text.leading_numbers(lines[:, 2:].ravel(), 3)
    except ValueError as error:
        raise _unexpected(text, error.args[0], "a joint's x, y and z") from None
    with np.errstate(over="ignore"):
        poses32 = poses.astype(np.float32).reshape(-1, JOINTS, 3)
    return Detections(frames, poses32, frame_of, text.first_words(lines[:, 0]))


def _count(text: Words, counts: dict[int, bytes], at: int, what: str, limit: int) -> int:
    word = counts.get(at, b"")
    if not word.isdigit():
        raise _unexpected(text, at, f"the number of {what}") if at < len(text.counts) else _cut_short(text)
    if len(word) > 20 or int(word) > limit:
        raise RagcnError(f"line {text.number(at)}: {word[:20].decode()} {what} is past the limit of {limit:,}.")
    return int(word)


def _body_lines(text: Words, starts: list[int]) -> NDArray[np.intp]:
    """(detection, line), once every line is known to be there with the right number of values."""
    lines = np.array(starts, np.intp)[:, None] + np.arange(_BODY_LINES)
    wrong = (text.counts.take(lines, mode="clip") != _BODY_WIDTHS) | (lines >= len(text.counts))
    if not wrong.any():
        return lines
    at, expected = lines.flat[wrong.argmax()], _BODY_WIDTHS[wrong.argmax() % _BODY_LINES]
    if at >= len(text.counts) or (at == len(text.counts) - 1 and text.counts[at] < expected):
        raise _cut_short(text)
    raise _unexpected(
        text, at, {10: "a body's 10 values", 1: "the number of joints", 12: "a joint's 12 values"}[expected]
    )


def _cut_short(text: Words) -> RagcnError:
    last = text.number(-1) if len(text.counts) else 1
    return RagcnError(f"line {last}: the file is cut short, before its last frame is complete.")


def _unexpected(text: Words, at: int, expected: str) -> RagcnError:
    found = text.line(at)[:60].decode(errors="replace")
    return RagcnError(f"line {text.number(at)}: expected {expected}, but found {found!r}.")
