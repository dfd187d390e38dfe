"""What the columns of a table of poses mean."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from ragcn.core.errors import RagcnError
from ragcn.core.mapping import words
from ragcn.data.formats.delimited import Table, column_named

_CONFIDENCE = ("c", "conf", "confidence", "score", "likelihood", "visibility", "vis", "v", "prob", "probability")
_AXES = {"x": "x", "y": "y", "z": "z"} | dict.fromkeys(_CONFIDENCE, "c")
_FILLERS = {"pos", "position", "coord", "coordinate"}
_UNITS = {"m", "cm", "mm", "px"}
_BRACKETED_UNIT = re.compile(r"[(\[]\s*[^\W\dxyzXYZ][^)\]]*[)\]]\s*$|\([^)]*px\)\s*$")
_BODY_WORDS = {"p", "person", "b", "body", "skeleton", "player", "actor"}
_JOINT_WORDS = ("joint", "keypoint", "landmark", "bodypart", "marker", "node")
_HEADER_WITHIN = 50

LABEL = ("label", "class", "action", "activity", "classname", "category", "gesture", "exercise")
SUBJECT = ("subject", "subjectid", "performer", "participant", "participantid")
_ROLES = {
    "frame": [f"frame{end}" for end in ("", "idx", "index", "id", "number", "num", "no", "nr", "s")],
    "time": ("time", "timestamp", "t", "times", "timems", "timestampms", "seconds"),
    "body": [
        f"{word}{end}"
        for word in ("body", "person", "track", "tracking", "individual", "player", "actor", "skeleton")
        for end in ("", "id", "idx", "index", "s")
    ],
    "joint": [
        *(f"{word}{end}" for end in ("name", "", "s", "type", "id", "idx", "index") for word in _JOINT_WORDS),
        *("name", "part", "id"),
    ],
    "label": LABEL,
    "subject": SUBJECT,
    "simulated": ("simulated",),
    "up": ("upaxis",),
    "fps": ("fps",),
}


@dataclass(frozen=True)
class Header:
    """`points` maps (body, joint) to the column of each of its axes. In a long table the one key is ("", "")."""

    row: int
    points: dict[tuple[str, str], dict[str, int]]
    roles: dict[str, int]

    @property
    def is_long(self) -> bool:
        return list(self.points) == [("", "")]


def find_header(table: Table) -> Header | None:
    """The first row that names x and y columns, whatever titles stand above it."""
    for row, cells in enumerate(table.rows[:_HEADER_WITHIN]):
        names, bodies = tuple(cells), ("",) * len(cells)
        if row and sum(words(cell) == ["x"] for cell in cells) > 1:
            names, bodies = _stacked(table, row)
        try:
            points, roles = _columns(names, bodies)
        except RagcnError as error:
            raise RagcnError(f"line {table.lines[row]}: {error}") from None
        if points:
            return Header(row, points, roles)
    return None


def _stacked(table: Table, row: int) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Names and bodies under a header of several rows: DeepLabCut's, or joints in merged cells above x, y and z."""

    def spread(cells: list[str]) -> list[str]:
        filled = [""]
        for cell in (cells + [""] * len(axes))[: len(axes)]:
            filled.append(cell.strip() or filled[-1])
        return filled[1:]

    axes = table.rows[row]
    names = [
        f"{joint} {axis}" if axis.strip().lower() in _AXES else axis or joint
        for joint, axis in zip(spread(table.rows[row - 1]), axes, strict=True)
    ]
    if words(axes[0]) == ["coords"]:
        names[0] = "frame"
    individuals = row > 1 and words(table.rows[row - 2][0]) == ["individuals"]
    return tuple(names), tuple(spread(table.rows[row - 2] if individuals else []))


@lru_cache(maxsize=16)  # the files of a folder share their header
def _columns(
    names: Sequence[str], bodies: Sequence[str]
) -> tuple[dict[tuple[str, str], dict[str, int]], dict[str, int]]:
    found: dict[tuple[str, str], dict[str, int]] = defaultdict(dict)
    for column, name in enumerate(names):
        if meaning := _meaning(name):
            body, joint, axis = meaning
            axes = found[bodies[column] or body, joint]
            if axis in axes and axis != "c":
                raise RagcnError(f"two columns are named {name.strip()[:40]!r}.")
            axes.setdefault(axis, column)
    points = {key: axes for key, axes in found.items() if "x" in axes or "y" in axes}
    if not any({"x", "y"} <= axes.keys() for axes in points.values()):
        return {}, {}
    roles = {role: at for role, known in _ROLES.items() if (at := column_named(names, known)) is not None}
    if ("", "") in points and "joint" in roles:
        return {("", ""): points["", ""]}, roles
    roles.pop("joint", None)
    return points, roles


def _meaning(name: str) -> tuple[str, str, str] | None:
    """The body, joint and axis in a name such as `left_wrist_x`, `p2.Head.Y (mm)` or `z17`."""
    parts = [word for word in words(_BRACKETED_UNIT.sub("", name)) if word not in _FILLERS]
    if len(parts) > 1 and parts[-1] in _UNITS:
        parts.pop()
    if not parts or not (parts[-1] in _AXES or parts[0] in _AXES):
        return None
    axis = _AXES[parts.pop(-1 if parts[-1] in _AXES else 0)]
    if len(parts) > 2 and parts[0] in _BODY_WORDS and parts[1].isdigit():
        return parts[1], " ".join(parts[2:]), axis
    return "", " ".join(parts), axis
