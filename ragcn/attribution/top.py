"""The joint that counts most in a map, named honestly when several tie."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ragcn.core.skeleton import Skeleton

_TIE = 1e-4  # totals this close, as a share of the highest, differ only by rounding
_LISTED = 3


@dataclass(frozen=True)
class Top:
    """The joints with the highest total. `str(top)` is a phrase for a caption, which counts bodies from 1.

    Attributes:
        cells: The (body, joint name) of each. There are several in a tie, and none if no total is positive.
        kind: "joint", "part" if the joints that tie are one body part, or "joints (tied)".
        name: The joint, the part or the tied joints in words.
    """

    cells: tuple[tuple[int, str], ...]
    kind: str
    name: str

    @staticmethod
    def of(totals: NDArray[np.floating], present: NDArray[np.bool_], skeleton: Skeleton) -> "Top":
        """`totals` and `present` are (body, joint)."""
        highest = totals.max()
        tied = (totals >= highest * (1 - _TIE)) & (highest > 0)
        cells = tuple((body, skeleton.joints[joint]) for body, joint in np.argwhere(tied).tolist())

        def on_body(name: str, body: int) -> str:
            return name if len(totals) == 1 else f"{name} (body {body + 1})"

        names = [on_body(name, body) for body, name in cells]
        if len(cells) <= 1:
            return Top(cells, "joint", "".join(names))
        body = cells[0][0]
        for part, members in skeleton.parts.items():
            if set(cells) == {(body, skeleton.joints[joint]) for joint in members if present[body, joint]}:
                return Top(cells, "part", on_body(part, body))
        listed = ", ".join(names) if len(names) <= _LISTED else f"{', '.join(names[:2])} and {len(names) - 2} more"
        return Top(cells, "joints (tied)", listed)

    def __str__(self) -> str:
        return f"top {self.kind}: {self.name}" if self.cells else "no joint counts in favour"
