"""A table of labels: a row for each file, with its class and perhaps its subject and split."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ragcn.core.errors import RagcnError
from ragcn.core.mapping import words
from ragcn.data.formats.csv_header import LABEL, SUBJECT
from ragcn.data.formats.delimited import Table, column_named, read_table
from ragcn.data.storage.sources import File, blaming

SPLITS = {"train": "train", "training": "train", "test": "test", "testing": "test"} | dict.fromkeys(
    ("val", "valid", "validation", "eval"), "val"
)
_COLUMNS = (
    ("file", "filename", "path", "filepath", "clip", "clipname", "clipid", "sample", "video", "name", "id"),
    LABEL,
    (*SUBJECT, "person", "personid", "actor", "user"),
    ("split", "set", "subset", "partition"),
)


class Labelled(NamedTuple):
    """What is known of a clip from outside its file. Without a file, `problem` says why."""

    name: str
    file: File | None
    label: str | None = None
    subject: str | None = None
    split: str | None = None
    problem: str = ""


def is_label_table(file: File) -> bool:
    try:
        _header(read_table(file))
    except (RagcnError, OSError):
        return False
    return True


def read_labels(table_file: File, files: Sequence[File]) -> list[Labelled]:
    """Match the table's rows to `files` by path or by name, with or without the suffix."""
    with blaming(table_file):
        table = read_table(table_file)
        header, columns = _header(table)
        rows = table.below(header)
        rows.check_width(1, len(table.rows[header]))
    by_ending = defaultdict(list)
    for file in files:
        parts = file.member.casefold().split("/")
        for start in range(len(parts)):
            ending = "/".join(parts[start:])
            by_ending[ending].append(file)
            by_ending[ending.rpartition(".")[0]].append(file)
    cells = [[""] * len(rows.rows) if column is None else rows.texts(column) for column in columns]
    spelling: dict[str, str] = {}
    labelled: dict[str, Labelled] = {}
    for line, path, label, subject, split in zip(rows.lines, *cells, strict=True):
        where = f"{table_file}, line {line}"
        matches = _files_at(path, by_ending)
        if len(matches) != 1 or not label:
            cause = (
                "has no label" if matches and not label else "could be several files" if matches else "was not found"
            )
            labelled[where] = Labelled(path or where, None, problem=f"{where}: {path!r} {cause}.")
            continue
        if columns[3] is not None and split.lower() not in SPLITS:
            raise RagcnError(f"{where}: the split is {split!r}, where train, val or test is expected.")
        label = spelling.setdefault(label.casefold(), label)
        row = Labelled(matches[0].member, matches[0], label, subject or None, SPLITS.get(split.lower()))
        if labelled.setdefault(row.name, row) != row:
            raise RagcnError(f"{where}: {path!r} is listed twice, with different values.")
    return list(labelled.values())


def _files_at(path: str, by_ending: dict[str, list[File]]) -> list[File]:
    """The files that a path fits, though it may start in a folder of another computer."""
    parts = path.casefold().replace("\\", "/").split("/")
    for start in range(len(parts)):
        ending = "/".join(parts[start:])
        matches = by_ending.get(ending, [])
        whole = [file for file in matches if ending in (member := file.member.casefold(), member.rpartition(".")[0])]
        if whole or (matches and not start):
            return whole or matches
    return []


def _header(table: Table) -> tuple[int, list[int | None]]:
    for row, cells in enumerate(table.rows[:50]):
        columns = [column_named(cells, names) for names in _COLUMNS]
        if None not in columns[:2] and not any(words(cell)[-1:] == ["x"] for cell in cells):
            return row, columns
    raise RagcnError(
        f"line {table.lines[0]}: a table of labels needs columns named `file` and `label`. (read_clip opens one clip.)"
    )
