"""Which rows of a table belong to which clip."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ragcn.core.errors import RagcnError
from ragcn.data.formats.csv_header import Header
from ragcn.data.formats.delimited import Rows, is_number, to_number
from ragcn.data.formats.timing import Indices
from ragcn.data.names import folded


class Levels(NamedTuple):
    """A column's distinct values in order of appearance, whatever their case, and each row's index among them."""

    values: list[str]
    of_row: Indices

    @classmethod
    def of(cls, rows: Rows, column: int | None) -> "Levels":
        if column is None:
            return cls([""], np.zeros(rows.count, np.intp))
        texts = rows.texts(column)
        spellings = {text: folded(text).removesuffix(".") for text in dict.fromkeys(texts)}
        index = {key: at for at, key in enumerate(dict.fromkeys(spellings.values()))}
        first = {key: text for text, key in reversed(spellings.items())}
        return cls([first[key] for key in index], np.array([index[spellings[text]] for text in texts]))

    def filled(self) -> "Levels":
        """The column without its blanks, if they stand for its only value, or for the one above as in merged cells."""
        if "" not in self.values or len(self.values) == 1:
            return self
        written = self.of_row != self.values.index("")
        if len(self.values) == 2:
            return Levels([max(self.values)], np.zeros_like(self.of_row))
        if not written[0] or (written[1:] & written[:-1]).any():
            return self
        return Levels(self.values, self.of_row[np.maximum.accumulate(np.arange(len(written)) * written)])

    def at(self, row: int) -> str:
        return self.values[self.of_row[row]]


class Keys(NamedTuple):
    """What tells the rows of a table apart."""

    joints: Levels
    bodies: Levels
    frames: NDArray[np.float64] | None  # frame numbers, or the order of appearance of the names of images
    numbered: bool  # whether `frames` are numbers
    times: NDArray[np.float64] | None
    facts: dict[str, Levels]  # the label, subject and split
    ids: dict[int, Levels]  # by column

    @classmethod
    def of(cls, rows: Rows, header: Header) -> "Keys":
        joints, bodies = (Levels.of(rows, header.roles.get(role)) for role in ("joint", "body"))
        slots = _combined(joints.of_row, bodies.of_row)
        frames, numbered = _frames(rows, header.roles.get("frame", header.roles.get("time") if slots.any() else None))
        facts = {role: Levels.of(rows, header.roles.get(role)).filled() for role in ("label", "subject", "split")}
        if "label" not in header.declared and any(map(_is_fraction, facts["label"].values)):
            facts["label"] = Levels.of(rows, None)  # a measurement that is named like a label, such as `movement`
        ids = {column: Levels.of(rows, column).filled() for column in header.clip_ids}
        if "clip" not in header.declared:  # a name that lasts one frame is that of an image
            ids = {at: each for at, each in ids.items() if rows.count > 1.5 * (_combined(each.of_row, slots).max() + 1)}
        return cls(joints, bodies, frames, numbered, _times(rows, header.roles.get("time")), facts, ids)

    @property
    def stamps(self) -> NDArray[np.float64] | None:
        """Something that rises from frame to frame."""
        return self.times if self.frames is None else self.frames


def cut(keys: Keys) -> list[Indices]:
    """The rows of each clip. One ends where its id, subject, split or label does, or where its frames start again."""
    labels, slots = keys.facts["label"].of_row, _combined(keys.joints.of_row, keys.bodies.of_row)
    columns = (*keys.ids.values(), keys.facts["subject"], keys.facts["split"])
    groups = _combined(*(column.of_row for column in columns))
    if keys.frames is not None and _side_by_side(_combined(groups, keys.frames), keys.bodies.of_row, labels):
        groups = _combined(groups, keys.bodies.of_row)
    by_group = np.argsort(groups, kind="stable")
    pieces = [
        piece
        for group in _runs(by_group, groups)
        for run in _runs(_in_order(group, labels, keys.stamps), labels)
        for piece in _until_restart(np.sort(run), keys.stamps, slots)
    ]
    return sorted(pieces, key=lambda piece: piece[0])


def explain_cut(rows: Rows, header: Header, keys: Keys, pieces: list[Indices]) -> tuple[str, str]:
    """Why there are several clips, and what to pass if there is only one."""
    ids = [("clip", column, levels) for column, levels in keys.ids.items()]
    facts = [(role, header.roles[role], levels) for role, levels in keys.facts.items() if role in header.roles]
    if varying := [(role, column) for role, column, levels in ids + facts if levels.of_row.any()]:
        columns = " and ".join(header.describe(column) for _, column in varying)
        return f"cut by {columns}", f"columns={dict.fromkeys(role for role, _ in varying)}"
    return (
        f"cut where the frames start again, as on {rows.place(pieces[1][0])}",
        "columns={'frame': None, 'time': None}",
    )


def _is_fraction(text: str) -> bool:
    return is_number(text) and to_number(text, "") % 1 > 0


def _combined(*columns: NDArray[np.generic]) -> Indices:
    """A number for each distinct combination of the columns' values."""
    combined = np.zeros(len(columns[0]), np.intp)
    for column in columns:
        if column.any():
            values, index = np.unique(column, return_inverse=True)
            combined = np.unique(combined * len(values) + index, return_inverse=True)[1]
    return combined


def _side_by_side(moments: Indices, bodies: Indices, labels: Indices) -> bool:
    """Whether people in one frame have different labels, so that each needs a clip of their own."""
    return bool(((moments[1:] == moments[:-1]) & (bodies[1:] != bodies[:-1]) & (labels[1:] != labels[:-1])).any())


def _runs(rows: Indices, values: Indices) -> list[Indices]:
    return np.split(rows, np.flatnonzero(np.diff(values[rows])) + 1)


def _in_order(rows: Indices, labels: Indices, stamps: NDArray[np.float64] | None) -> Indices:
    """The rows as they stand or in order of time, whichever keeps each label together better."""
    if stamps is None:
        return rows
    by_time = rows[np.argsort(stamps[rows], kind="stable")]
    return min(rows, by_time, key=lambda order: np.count_nonzero(np.diff(labels[order])))


def _until_restart(rows: Indices, stamps: NDArray[np.float64] | None, slots: Indices) -> list[Indices]:
    """Rows may come in any order, so a step back starts a clip only where some frame comes twice."""
    if stamps is None or not len(back := np.flatnonzero(stamps[rows[1:]] < stamps[rows[:-1]]) + 1):
        return [rows]
    repeats = len(rows) - (_combined(stamps[rows], slots[rows]).max() + 1)
    return np.split(rows, back) if repeats > len(back) else [rows]  # more than a stray row for each step back


def _frames(rows: Rows, column: int | None) -> tuple[NDArray[np.float64] | None, bool]:
    if column is None:
        return None, False
    texts, appearance = Levels.of(rows, column)
    if "" in texts:
        raise RagcnError(f"{rows.place(rows.texts(column).index(''))}: the row has no frame number or time.")
    if not any(map(is_number, texts)):  # dates, or the names of images
        return appearance.astype(np.float64), False
    stamps = rows.numbers([column])[:, 0]
    if not (valid := abs(stamps) < 2**63).all():
        raise RagcnError(f"{rows.place(int(valid.argmin()))}: the frame number or time is not valid.")
    return stamps, True


def _times(rows: Rows, column: int | None) -> NDArray[np.float64] | None:
    """Numbers in any unit, or seconds from dates such as 2024-05-01 12:00:00.033. None for anything else."""
    if column is None:
        return None
    texts = rows.texts(column)
    if sum(map(is_number, texts)) > len(texts) / 2:
        return np.array([to_number(text, "") if is_number(text) else np.nan for text in texts])
    try:
        dates = np.array([text.removesuffix("Z").partition("+")[0] for text in texts], "datetime64[us]")
    except ValueError:
        return None
    return (dates - dates[0]) / np.timedelta64(1, "s")
