"""What the columns of a table of poses mean, from their names and from what the user says in `columns`."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from ragcn.core.errors import RagcnError, check_choice
from ragcn.core.mapping import words
from ragcn.data.formats.delimited import plain_name

_CONFIDENCE = ("c", "conf", "confidence", "score", "likelihood", "visibility", "vis", "v", "prob", "probability")
AXES = {"x": "x", "y": "y", "z": "z"} | dict.fromkeys(_CONFIDENCE, "c")
_DECLARED_AXES = {"x": "x", "y": "y", "z": "z", "confidence": "c"}
_FILLERS = {"pos", "position", "coord", "coordinate"}
_UNITS = {"m", "cm", "mm", "px"}
_BRACKETED_UNIT = re.compile(r"[(\[]\s*[^\W\dxyzXYZ][^)\]]*[)\]]\s*$|\([^)]*px\)\s*$")
_BODY_WORDS = {"p", "person", "b", "body", "skeleton", "player", "actor"}
_JOINT_WORDS = ("joint", "keypoint", "landmark", "bodypart", "marker", "node", "part")


def _spellings(stems: Sequence[str], endings: Sequence[str]) -> tuple[str, ...]:
    return tuple(stem + ending for ending in endings for stem in stems)


LABEL = (
    *("label", "class", "action", "activity", "classname", "category", "gesture", "exercise"),
    *_spellings(("label", "class", "action", "activity", "gesture", "exercise", "pose"), ("name", "label", "type")),
    *("labels", "target", "pose", "posture", "sign", "movement", "behavior", "behaviour"),
    *_spellings(("label", "class", "action", "activity", "gesture", "exercise", "pose"), ("id", "no", "index")),
)
SUBJECT = _spellings(("subject", "performer", "participant", "patient", "signer", "volunteer", "user"), ("", "id"))
_CLIP = (
    *_spellings(
        ("clip", "video", "vid", "sequence", "seq", "sample", "take", "trial", "recording", "session", "file"),
        ("", "id", "name", "index", "idx", "number", "num", "no", "path", "file"),
    ),
    *("path", "id"),
)
_ROLES = {
    "frame": _spellings(["frame"], ("", "idx", "index", "id", "number", "num", "no", "nr", "s")),
    "time": _spellings(
        ("time", "timestamp", "t", "seconds", "timespan"), ("", "s", "ms", "sec", "seconds", "us", "usec", "ns")
    ),
    "body": [
        f"{word}{end}"
        for word in ("body", "person", "track", "tracking", "individual", "player", "actor", "skeleton")
        for end in ("", "id", "idx", "index", "s")
    ],
    "joint": (*_spellings(_JOINT_WORDS, ("name", "", "s", "type", "id", "idx", "index")), "name", "id"),
    "label": LABEL,
    "subject": SUBJECT,
    "split": ("split", "subset", "partition"),
    "simulated": ("simulated",),
    "up": ("upaxis",),
    "facing": ("facingaxis",),
    "fps": ("fps", "framerate"),
}

Points = dict[tuple[str, str], dict[str, int]]  # for each (body, joint), the column of each of its axes
LONG = ("", "")  # the one point of a table with a row for each joint


@dataclass(frozen=True)
class Header:
    """The meaning of a table's columns, which count from 0.

    Positions are in `points` if the names show which joint and axis a column holds, and otherwise in `in_turn`.
    """

    names: Sequence[str]
    points: Points
    roles: dict[str, int]
    clip_ids: Sequence[int] = ()
    in_turn: Sequence[int] = ()
    declared: frozenset[str] = frozenset()  # the keys of the user's `columns`

    @property
    def is_long(self) -> bool:
        return list(self.points) == [LONG]

    @property
    def known(self) -> set[int]:
        """The columns that have a meaning."""
        axes = (column for point in self.points.values() for column in point.values())
        return {*axes, *self.roles.values(), *self.clip_ids, *self.in_turn}

    def describe(self, column: int) -> str:
        name = self.names[column].strip()
        return f"column {name[:40]!r}" if name else f"column {column}"


def interpret(names: Sequence[str], bodies: Sequence[str], columns: Mapping[str, Any] | None) -> Header:
    """The header with these names. `bodies` says whose each column is, where a row above the names gives that."""
    declared = {meaning: _find(meaning, value, names) for meaning, value in (columns or {}).items()}
    spoken_for = {column for found in declared.values() for column in found}
    unspoken = tuple("" if column in spoken_for else name for column, name in enumerate(names))
    plain = _plain_names(unspoken)
    roles = {
        role: column
        for role, known in _ROLES.items()
        if (column := next((plain[name] for name in known if name in plain), None)) is not None
        if role not in declared
    }
    roles |= {role: found[0] for role, found in declared.items() if role in _ROLES and found}
    points = {} if "positions" in declared else _points(unspoken, tuple(bodies))
    if axes := {_DECLARED_AXES[key]: found[0] for key, found in declared.items() if key in _DECLARED_AXES and found}:
        points = {LONG: points.get(LONG, {}) | axes}
    elif "joint" in roles and (LONG in points or len(points) == 1):
        points = {LONG: points.get(LONG) or next(iter(points.values()))}
    else:
        roles.pop("joint", None)
    clip_ids = [plain[name] for name in _CLIP if name in plain and plain[name] not in roles.values()]
    return Header(
        names, points, roles, declared.get("clip", clip_ids), declared.get("positions", ()), frozenset(declared)
    )


def _find(meaning: str, value: Any, names: Sequence[str]) -> list[int]:
    """The columns that an entry of `columns` picks: by name, by place, as a list or slice of them, or none."""
    if isinstance(value, slice):
        return list(range(len(names))[value])
    stripped = [name.strip() for name in names]
    found = []
    for column in [] if value is None else value if isinstance(value, list | tuple | range) else [value]:
        if not isinstance(column, int):
            check_choice(f"column for {meaning!r}:", str(column).strip(), dict.fromkeys(filter(None, stripped)))
        elif not -len(names) <= column < len(names):
            raise RagcnError(f"columns names column {column} for {meaning!r}, and the last is {len(names) - 1}.")
        found.append(column % len(names) if isinstance(column, int) else stripped.index(str(column).strip()))
    if len(found) > 1 and meaning not in ("clip", "positions"):
        raise RagcnError(f"columns must name one column for {meaning!r}.")
    return found


@lru_cache(maxsize=16)  # the files of a folder share their header
def _plain_names(names: tuple[str, ...]) -> dict[str, int]:
    return {plain_name(name): column for column, name in reversed(list(enumerate(names)))}


@lru_cache(maxsize=16)
def _points(names: tuple[str, ...], bodies: tuple[str, ...]) -> Points:
    found: Points = defaultdict(dict)
    spellings: dict[str, str] = {}
    for column, name in enumerate(names):
        if meaning := _meaning(name):
            body, joint, axis = meaning
            joint = spellings.setdefault(re.sub(r"(?<=\D) (?=\D)", "", joint), joint)  # Rwrist_x goes with RWrist_y
            axes = found[bodies[column] or body, joint]
            if axis in axes and axis != "c":
                raise RagcnError(f"two columns are named {name.strip()[:40]!r}.")
            axes.setdefault(axis, column)
    points = {key: axes for key, axes in found.items() if "x" in axes or "y" in axes}
    if not any({"x", "y"} <= axes.keys() for axes in points.values()):
        return {}
    if len(points) == 1:  # a plain `visibility` goes with `landmark_x` and `landmark_y`
        return {key: found.get(LONG, {}) | axes for key, axes in points.items()}
    return points


def _meaning(name: str) -> tuple[str, str, str] | None:
    """The body, joint and axis in a name such as `left_wrist_x`, `p2.Head.Y (mm)` or `z17`."""
    parts = [word for word in words(_BRACKETED_UNIT.sub("", name)) if word not in _FILLERS]
    if len(parts) > 1 and parts[-1] in _UNITS:
        parts.pop()
    numbered = len(parts) == 3 and parts[1] in "xyz" and parts[2].isdigit()  # as in pose_x12
    at = next((at for at in (-1, 0, *[1] * numbered) if parts and parts[at] in AXES), None)
    if at is None:
        return None
    axis = AXES[parts.pop(at)]
    if len(parts) > 2 and parts[0] in _BODY_WORDS and parts[1].isdigit():
        return parts[1], " ".join(parts[2:]), axis
    return "", " ".join(parts), axis
