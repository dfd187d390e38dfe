"""One clip from a table: wide (a row a frame) or long (a row a joint), with or without a header."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ragcn.core.clip import Clip, gather_joints
from ragcn.core.clip_input import check_size
from ragcn.core.errors import RagcnError
from ragcn.core.layouts import LAYOUTS, layout_of_size
from ragcn.core.mapping import joint_key, match_joints
from ragcn.core.skeleton import MAX_JOINTS, Skeleton
from ragcn.data.formats.csv_header import Header, find_header
from ragcn.data.formats.delimited import Table, is_number, read_table
from ragcn.data.options import ReadOptions
from ragcn.data.storage.sources import File, blaming

MAX_POINTS = 50_000_000  # frames x bodies x joints, once gaps in the frame numbers are filled
ABSENT = "joints absent, so missing"
_NUMBERED = re.compile(r"(\D*)(\d{1,6})(?:\.0)?")

Sources = tuple[tuple[int, ...], ...]
Indices = NDArray[np.intp]


def read(file: File, options: ReadOptions) -> Clip:
    with blaming(file):
        table = read_table(file)
        header = find_header(table)
        if header is None:
            positions, skeleton = _unnamed(table, options.skeleton)
            return options.clip(positions, skeleton, file.stem)
        return _named(table, header, options, file.stem)


def _named(table: Table, header: Header, options: ReadOptions, name: str) -> Clip:
    rows = _body_of(table, header)
    where = f"line {table.lines[header.row]}"
    if header.is_long and "joint" not in header.roles:
        raise RagcnError(f"{where}: there are x and y columns, but no column named joint.")
    joints, joint_of = _levels(rows, header.roles.get("joint"))
    if not header.is_long:
        joints = list(dict.fromkeys(joint for _, joint in header.points))
    notes: list[str] = []
    try:
        skeleton, sources = _match(joints, options.skeleton, notes)
        used = {joints[index] for indices in sources for index in indices}
        points = {key: axes for key, axes in header.points.items() if header.is_long or key[1] in used}
        channels = _channels(points, rows, options.channels)
    except RagcnError as error:
        raise RagcnError(f"{where}: {error}") from None
    values = rows.numbers([axes[axis] for axes in points.values() for axis in channels])

    tracks, body_of = _levels(rows, header.roles.get("body"))
    frame_of = _frames(rows, header, body_of * len(joints) + joint_of, notes)
    prefixes = list(dict.fromkeys(body for body, _ in points))
    shape = int(frame_of.max()) + 1, len(tracks) * len(prefixes), len(joints)
    check_size(*shape[:2])
    if np.prod(shape) > MAX_POINTS:
        raise RagcnError(f"{np.prod(shape):,} joint positions is past the limit of {MAX_POINTS:,}.")
    _refuse_repeats(rows, np.ravel_multi_index((frame_of, body_of, joint_of), shape))
    body_at: Indices = body_of[:, None] * len(prefixes) + np.array(
        [prefixes.index(body) for body, _ in points], np.intp
    )
    joint_at = joint_of[:, None] if header.is_long else np.array([joints.index(joint) for _, joint in points])
    grid = np.full((*shape, len(channels)), np.nan, np.float32)
    with np.errstate(over="ignore", invalid="ignore"):
        grid[frame_of[:, None], body_at, joint_at] = values.reshape(len(values), len(points), -1)
        positions = _onto_layout(grid, sources, channels, options.min_confidence)
    found: dict[str, Any] = {role: _constant(rows, header.roles.get(role)) for role in ("label", "subject")}
    found["simulated"] = str(_constant(rows, header.roles.get("simulated"))).lower() == "true"
    if ups := _distinct(rows, header.roles.get("up")):
        if ups[1:]:
            raise RagcnError(f"{where}: the up axis is both {ups[0][:40]!r} and {ups[1][:40]!r}.")
        found["up"] = ups[0].lower().replace("minus ", "-")
    if _constant(rows, column := header.roles.get("fps")) and column is not None:
        found["fps"] = float(np.nanmax(rows.numbers([column])))
    return options.clip(positions, skeleton, name, channels=channels, notes=notes, **found)


def _body_of(table: Table, header: Header) -> Table:
    """The rows of data, without a row of units under the header."""
    rows = table.below(header.row)
    columns = [column for axes in header.points.values() for column in axes.values()]
    rows.check_width(max(*columns, *header.roles.values()) + 1, len(table.rows[header.row]))
    first = rows.rows[0]
    no_values = not any(is_number(first[column]) for column in columns)
    no_frame = "frame" in header.roles and not re.search(r"\d", "".join(first))
    if len(rows.rows) > 1 and (no_values or no_frame):
        return rows.below(0)
    return rows


def _levels(rows: Table, column: int | None) -> tuple[list[str], Indices]:
    """A column's distinct values in order of appearance, whatever their case, and each row's index among them."""
    if column is None:
        return [""], np.zeros(len(rows.rows), np.intp)
    texts = rows.texts(column)
    spellings = {text: text.casefold() for text in dict.fromkeys(texts)}
    index = {folded: at for at, folded in enumerate(dict.fromkeys(spellings.values()))}
    first = {folded: text for text, folded in reversed(spellings.items())}
    return [first[folded] for folded in index], np.array([index[spellings[text]] for text in texts])


def _match(joints: list[str], skeleton: Skeleton | None, notes: list[str]) -> tuple[Skeleton, Sources]:
    """The layout, and for each of its joints the table's joints that give it."""
    if len(joints) > MAX_JOINTS:
        raise RagcnError(f"{len(joints):,} joints is past the limit of {MAX_JOINTS}.")
    keys = Counter(map(joint_key, joints))
    if skeleton is None or keys.keys().isdisjoint(map(joint_key, skeleton.joints)):
        numbered = [match for joint in joints if (match := _NUMBERED.fullmatch(joint))]
        if len(numbered) == len(joints) and len({match[1] for match in numbered}) == 1:
            return _by_number([int(match[2]) for match in numbered], skeleton)
    listed = ", ".join(joint[:30] for joint in joints[:6]) + (", ..." if len(joints) > 6 else "")
    if skeleton is None:
        fitting = [known for known in LAYOUTS.values() if all(joint_key(joint) in keys for joint in known.joints)]
        if not fitting:
            raise RagcnError(
                f"the joints ({listed}) are not those of a built-in layout. Set skeleton to the nearest one, "
                "or to a .toml file that lists them with their bones."
            )
        skeleton = max(fitting, key=lambda known: len(known.joints))
    if twice := [joint for joint in joints if keys[joint_key(joint)] > 1 and joint not in skeleton.joints]:
        raise RagcnError(f"{twice[0][:40]!r} is spelled in two ways.")
    sources = match_joints(tuple(joints), skeleton.joints)
    lacking = [joint for joint, found in zip(skeleton.joints, sources, strict=True) if not found]
    if len(lacking) > len(skeleton.joints) / 2:
        raise RagcnError(f"the joints ({listed}) are not those of {skeleton.name}, which has {', '.join(lacking)}.")
    unused = [joints[index] for index in sorted(set(range(len(joints))).difference(*sources))]
    borrowed = [joint for joint in skeleton.joints if joint_key(joint) not in keys and joint not in lacking]
    for what, names in ((ABSENT, lacking), ("joints taken from neighbours", borrowed), ("joints ignored", unused)):
        if names:
            notes.append(f"{what} ({', '.join(names)})")
    return skeleton, sources


def _by_number(numbers: list[int], skeleton: Skeleton | None) -> tuple[Skeleton, Sources]:
    skeleton = skeleton or layout_of_size(len(numbers))
    count = len(skeleton.joints)
    starts = [start for start in (0, 1) if start <= min(numbers) and max(numbers) < start + count]
    if len(starts) != 1 or len(set(numbers)) < len(numbers) or len(numbers) < count - count // 4:
        raise RagcnError(
            f"{len(numbers)} joints numbered {min(numbers)} to {max(numbers)} do not fit {skeleton.name}, "
            f"which needs 0 to {count - 1} or 1 to {count}."
        )
    wanted = range(starts[0], starts[0] + count)
    return skeleton, tuple((numbers.index(number),) if number in numbers else () for number in wanted)


def _channels(points: dict[tuple[str, str], dict[str, int]], rows: Table, declared: str | None) -> str:
    """The axes to read: those that the header names, or as many of them as the user declared."""
    named = "xy" + "z" * any("z" in axes and any(rows.texts(axes["z"])) for axes in points.values())
    for (_, joint), axes in points.items():
        if lacking := [axis for axis in named if axis not in axes]:
            raise RagcnError(f"{joint!r} has no {lacking[0]} column.")
    named += "c" * all("c" in axes for axes in points.values())
    return declared if declared and set(declared) <= set(named) else named


def _frames(rows: Table, header: Header, slot_of: Indices, notes: list[str]) -> Indices:
    """Each row's frame, from its frame number, its time, or the order of the rows."""
    numbered = "frame" in header.roles
    column = header.roles.get("frame", header.roles.get("time") if slot_of.any() else None)
    if column is None:
        earlier: Counter[int] = Counter()
        order = []
        for slot in slot_of.tolist():
            order.append(earlier[slot])
            earlier[slot] += 1
        return np.array(order)
    texts, appearance = _levels(rows, column)
    if "" in texts:
        raise RagcnError(f"line {rows.lines[rows.texts(column).index('')]}: the row has no frame number or time.")
    if not any(map(is_number, texts)):  # dates, or the names of images
        return appearance
    stamps = rows.numbers([column])[:, 0]
    if not (abs(stamps) < 2**63).all():
        raise RagcnError(f"line {rows.lines[np.argmin(abs(stamps) < 2**63)]}: the frame number or time is not valid.")
    distinct, rank = np.unique(stamps, return_inverse=True)
    steps = np.diff(distinct)
    if not (numbered and len(steps) and (distinct % 1 == 0).all() and (steps % steps.min() == 0).all()):
        return rank
    if steps.max() > steps.min():
        notes.append("skipped frame numbers kept as missing")
    frames = (stamps - distinct[0]) // steps.min()
    try:
        check_size(int(frames.max()) + 1, 1)
    except RagcnError as error:
        raise RagcnError(f"line {rows.lines[frames.argmax()]}: {error}") from None
    return frames.astype(np.intp)


def _refuse_repeats(rows: Table, cells: Indices) -> None:
    _, first, inverse = np.unique(cells, return_index=True, return_inverse=True)
    if len(first) < len(cells):
        again = int(np.argmax(first[inverse] != np.arange(len(cells))))
        raise RagcnError(
            f"line {rows.lines[again]}: the same frame as line {rows.lines[first[inverse[again]]]}. "
            "A file holds one clip, and several people need a column named body."
        )


def _onto_layout(
    grid: NDArray[np.float32], sources: Sources, channels: str, min_confidence: float
) -> NDArray[np.float32]:
    positions = gather_joints(grid, sources, np.nan)
    for joint, parents in enumerate(sources):
        if len(parents) > 1:  # a midpoint is missing if either end is, however that is marked
            ends = grid[:, :, list(parents)]
            lost = ~ends[..., :2].any(-1) | (channels.endswith("c") & (ends[..., -1] <= min_confidence))
            positions[lost.any(-1), joint] = np.nan
    return positions


def _distinct(rows: Table, column: int | None) -> list[str]:
    return [value for value in _levels(rows, column)[0] if value]


def _constant(rows: Table, column: int | None) -> str | None:
    values = _distinct(rows, column)
    return values[0] if len(values) == 1 else None


def _unnamed(table: Table, skeleton: Skeleton | None) -> tuple[NDArray[np.float64], Skeleton]:
    """Rows of x, y and perhaps z for each joint in turn, after an optional column of frame numbers or times."""
    start = next((row for row, cells in enumerate(table.rows) if _is_data(cells)), None)
    if start is None or (start and sum(bool(cell.strip()) for cell in table.rows[start - 1]) > 3):
        raise RagcnError(
            f"line {table.lines[start - 1 if start else 0]}: no columns are named like `head_x` and `head_y`, "
            "or `frame`, `joint`, `x` and `y`."
        )
    if skeleton is None:
        raise RagcnError(f"line {table.lines[start]}: no header names the joints. Set skeleton to their layout.")
    rows = Table(table.rows[start:], table.lines[start:])
    if _is_column_numbers(rows.rows[0]):
        rows = rows.below(0)
    joints, width = len(skeleton.joints), rows.width
    if width % joints and not any(rows.texts(width - 1)):
        width -= 1  # a separator ends each row
    rows.check_width(width, width)
    values = rows.numbers(range(width))
    if width % joints == 1 and (np.diff(values[:, 0]) > 0).all():
        values = values[:, 1:]
    if values.shape[1] not in (2 * joints, 3 * joints, 4 * joints):
        raise RagcnError(f"line {rows.lines[0]}: {width} values do not make the {joints} joints of {skeleton.name}.")
    if values.shape[1] == 4 * joints:
        raise RagcnError(f"line {rows.lines[0]}: {width} values could be one person or two. Name the columns.")
    return values.reshape(len(values), joints, -1), skeleton


def _is_data(cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells if cell.strip()]
    return len(cells) > 1 and sum(map(is_number, filled)) > len(filled) / 2


def _is_column_numbers(cells: Sequence[str]) -> bool:
    """The header that pandas gives an array."""
    filled = [cell.strip() for cell in cells if cell.strip()]
    return filled == [str(number) for number in range(len(filled))]
