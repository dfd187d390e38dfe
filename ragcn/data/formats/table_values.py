"""The numbers in a table of poses, and the layout that they are on."""

import re
from typing import NamedTuple

import numpy as np

from ragcn.core.clip_input import Positions, infer_channels
from ragcn.core.errors import RagcnError
from ragcn.data.formats.csv_header import Header, Points
from ragcn.data.formats.delimited import Rows, is_number
from ragcn.data.formats.flat_values import MEDIAPIPE_WIDTHS, unflatten
from ragcn.data.formats.joint_names import Match, match_points
from ragcn.data.formats.table_cuts import Levels
from ragcn.data.formats.timing import Indices
from ragcn.data.options import ReadOptions

_SERIES = re.compile(r"(\D*)\d+(?:\.0*)?")
_SAY_WHICH = (
    "Say what the columns hold, by name or by place from 0, as in columns={'label': 0, 'positions': slice(1, None)}, "
    "where the positions are each joint's values in turn."
)


class Values(NamedTuple):
    """A table's numbers as (row, point, channel). A point is one joint of one body, and a long table has one a row."""

    numbers: Positions
    channels: str
    joints: list[str]
    joint_of: Indices  # (row, point), or a shape that broadcasts to it
    body_of: Indices  # (point,): the body among those that share a row
    match: Match | None  # None if the joints are a layout of their own


def read_values(rows: Rows, header: Header, long_joints: Levels, options: ReadOptions) -> Values:
    if not header.points:
        return _in_turn(rows, header, options)
    if header.is_long and "joint" not in header.roles:
        raise RagcnError(
            "there are x and y columns, but no column named joint. Name it, as in columns={'joint': 'part'}."
        )
    joints = long_joints.values if header.is_long else list(dict.fromkeys(joint for _, joint in header.points))
    if "joint" in header.declared and not header.is_long:
        raise RagcnError("several columns could be x and y. Name them, as in columns={'x': 'x_px', 'y': 'y_px'}.")
    match, points = match_points(joints, options.skeleton), header.points
    if match and not header.is_long:
        used = {joints[index] for indices in match.sources for index in indices}
        points = {key: axes for key, axes in points.items() if key[1] in used}
    channels = _channels(points, rows, options.channels)
    numbers = _float32(rows.numbers([axes[axis] for axes in points.values() for axis in channels]))
    bodies = list(dict.fromkeys(body for body, _ in points))
    joint_of = long_joints.of_row[:, None] if header.is_long else np.array([[joints.index(j) for _, j in points]])
    body_of = np.array([bodies.index(body) for body, _ in points])
    return Values(numbers.reshape(rows.count, len(points), -1), channels, joints, joint_of, body_of, match)


def _channels(points: Points, rows: Rows, declared: str | None) -> str:
    """The axes to read: those that the header names, or as many of them as the user declared."""
    named = "xy" + "z" * any("z" in axes and any(rows.texts(axes["z"])) for axes in points.values())
    for (_, joint), axes in points.items():
        if lacking := [axis for axis in named if axis not in axes]:
            raise RagcnError(f"{joint or 'the table'!r} has no {lacking[0]} column.")
    named += "c" * all("c" in axes for axes in points.values())
    return declared if declared and set(declared) <= set(named) else named


def _in_turn(rows: Rows, header: Header, options: ReadOptions) -> Values:
    """Columns whose names, if they have any, do not say which joint and axis they hold."""
    notes: list[str] = []
    columns = list(header.in_turn) or _without_counter(rows, _unnamed_columns(rows, header), options, notes)
    numbers = _float32(rows.numbers(columns))
    shaped, skeleton = unflatten(numbers, options.skeleton, options.channels, notes, advice=_SAY_WHICH)
    channels = options.channels or infer_channels(shaped, skeleton)
    joint_of, body_of = np.arange(len(skeleton.joints))[None], np.zeros(len(skeleton.joints), np.intp)
    return Values(shaped, channels, list(skeleton.joints), joint_of, body_of, Match.whole(skeleton, *notes))


def _unnamed_columns(rows: Rows, header: Header) -> list[int]:
    """The columns that have no other meaning, if they have no names or only a series of numbers for names."""
    known = header.known
    free = {at: name.strip() for at, name in enumerate(header.names) if at not in known}
    named = {at: name for at, name in free.items() if name and not name.startswith("Unnamed")}
    if not free:
        raise RagcnError(f"no column is left for the positions. {_SAY_WHICH}")
    middle = list(named or free)[len(named or free) // 2]
    if (cell := rows.texts(middle)[0]).startswith(("[", "(")):
        raise RagcnError(
            f"the cells hold lists, such as {cell[:40]!r}. If each is one joint, make an array of them: "
            "ragcn.Clip(pandas.read_csv(path).map(ast.literal_eval).to_numpy().tolist(), skeleton)."
        )
    if len({match and match[1] for match in map(_SERIES.fullmatch, named.values())}) > 1 or (
        named and not _SERIES.fullmatch(named[middle])
    ):
        odd = next((name for name in named.values() if not _SERIES.fullmatch(name)), named[middle])
        raise RagcnError(
            f"no columns are named like `head_x` and `head_y`, or `joint`, `x` and `y`, and the meaning of "
            f"{odd[:40]!r} is not known. {_SAY_WHICH}"
        )
    return list(named or free)


def _without_counter(rows: Rows, columns: list[int], options: ReadOptions, notes: list[str]) -> list[int]:
    """The columns without a first one of frame numbers or times, if they are one too many."""
    for column in (*columns[:3], *columns[-3:]):
        if not is_number(first := rows.texts(column)[0]):
            raise _of_unknown_meaning(column, first)
    spare = len(columns) % len(options.skeleton.joints) == 1 if options.skeleton else False
    if not (spare or len(columns) - 1 in MEDIAPIPE_WIDTHS):
        return columns
    ends = rows.numbers([columns[0], columns[-1]])
    steps, whole = np.diff(ends[:, 0]), (ends == ends.round()).all(axis=0)
    if not (steps >= 0).all() or np.count_nonzero(steps) < len(steps) / 2:
        odd = columns[-1] if whole[1] and not whole[0] else columns[0]
        raise _of_unknown_meaning(odd, rows.texts(odd)[0])
    if not steps.all():
        notes.append("rows with a repeated frame number kept in order")
    return columns[1:]


def _of_unknown_meaning(column: int, first: str) -> RagcnError:
    return RagcnError(
        f"column {column}, which starts with {first[:40]!r}, holds neither positions nor frame numbers. Say what each "
        f"such column holds, as in columns={{'label': {column}}}. Other keys are 'clip', 'subject', 'frame' and 'time'."
    )


def _float32(numbers: np.ndarray) -> Positions:
    with np.errstate(over="ignore"):
        return numbers.astype(np.float32)
