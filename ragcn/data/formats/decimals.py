"""Whitespace-separated text, indexed and converted with array operations.

`numpy.loadtxt` visits every character and calls `strtod` on every value. Only a quarter of a `.skeleton` file's values
are positions, and picking them out and converting them all at once is about three times as fast.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_WIDTH = 16  # the longest word on the fast path has 15 characters, so its digits are exact in a float64
_POWERS = 10.0 ** np.arange(256)

# Until it has seen one large block freed, glibc hands the working arrays back to the system after every file, and
# faulting them in again doubles the time. This block is never touched.
np.empty(16 * 2**20, np.uint8)


class Words:
    """The words of a text, by line. Blank lines are left out; `number` gives a line's place in the file."""

    def __init__(self, content: bytes) -> None:
        self._content = b"".join([b"\n" * _WIDTH, content, b"\n"])
        codes = np.frombuffer(self._content, np.uint8)
        solid = codes > ord(" ")
        self._last = np.flatnonzero(solid[:-1] > solid[1:])  # of each word
        self._breaks = np.flatnonzero(codes == ord("\n"))[_WIDTH - 1 :]
        before = np.searchsorted(self._last, self._breaks)
        self._filled = np.flatnonzero(before[1:] > before[:-1])
        self._first = before[self._filled]
        self.counts = before[self._filled + 1] - self._first

    def number(self, line: int) -> int:
        return int(self._filled[line]) + 1

    def line(self, line: int) -> bytes:
        at = self._filled[line]
        return self._content[self._breaks[at] : self._breaks[at + 1]].strip()

    def first_words(self, lines: NDArray[np.intp]) -> list[bytes]:
        starts, ends = self._breaks[self._filled[lines]].tolist(), (self._last[self._first[lines]] + 1).tolist()
        return [self._content[start:end].lstrip() for start, end in zip(starts, ends, strict=True)]

    def leading_numbers(self, lines: NDArray[np.intp], count: int) -> NDArray[np.float64]:
        """(line, count), exactly as `float` reads them. If one is no number, the ValueError's argument is its line."""
        words = (self._first[lines, None] + np.arange(count)).ravel()
        windows = np.ndarray(len(self._content) - _WIDTH, f"V{_WIDTH}", self._content, offset=1, strides=(1,))
        right_aligned = windows[self._last[words] - _WIDTH].view(np.uint8).reshape(-1, _WIDTH)
        values, plain = _plain_decimals(np.ascontiguousarray(right_aligned.T))
        for index in np.flatnonzero(~plain).tolist():  # exponents, NaN and mistakes
            word = words.item(index)
            start = self._last.item(word - 1) + 1 if word else 0
            try:
                values[index] = float(self._content[start : self._last.item(word) + 1])
            except ValueError:
                raise ValueError(int(lines[index // count])) from None
        return values.reshape(-1, count)


def _plain_decimals(characters: NDArray[np.uint8]) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """The values of the words that end each column, and whether each word was of the form -12.345."""
    inside = characters > ord(" ")
    for row in range(_WIDTH - 2, -1, -1):
        inside[row] &= inside[row + 1]
    characters = characters * inside.view(np.uint8)
    digits = characters - np.uint8(ord("0"))
    is_digit, is_point = (digits < 10).view(np.uint8), (characters == ord(".")).view(np.uint8)
    negative = ((characters[1:] == ord("-")) > inside[:-1]).any(0)  # a sign with nothing before it
    figures, points, length = (flags.sum(0, dtype=np.uint8) for flags in (is_digit, is_point, inside.view(np.uint8)))
    plain = (figures + points + negative == length) & (points <= 1) & (figures > 0) & (length < _WIDTH)

    # Horner's rule, joining neighbours pairwise so that most of the work is on small integers.
    value: NDArray[Any] = digits * is_digit
    scale: NDArray[Any] = is_digit * np.uint8(9) + np.uint8(1)
    for wider in (np.uint8, np.uint16, np.uint32, np.uint64):
        low: NDArray[Any] = scale[1::2].astype(wider, copy=False)
        value, scale = value[::2] * low + value[1::2], scale[::2] * low
    decimals = (is_point * np.arange(_WIDTH - 1, -1, -1, dtype=np.uint8)[:, None]).sum(0, dtype=np.uint8)
    return value[0] / _POWERS[decimals] * (1 - 2.0 * negative), plain
