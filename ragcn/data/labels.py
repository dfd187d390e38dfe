"""A table of labels: a row for each file, with its class and perhaps its subject and split."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from ragcn.core.errors import RagcnError
from ragcn.core.mapping import words
from ragcn.data.entry import Note
from ragcn.data.formats.csv_header import LABEL, SUBJECT
from ragcn.data.formats.delimited import Table, column_named, read_table
from ragcn.data.names import composed, folded
from ragcn.data.paths import SPLITS, split_named, split_within
from ragcn.data.storage.sources import File, blaming

TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
_COLUMNS = (
    ("file", "filename", "path", "filepath", "clip", "clipname", "clipid", "sample", "video", "name", "id"),
    LABEL,
    (*SUBJECT, "person", "personid", "actor", "user"),
    ("split", "set", "subset", "partition"),
)
_HEADER_WITHIN = 50
_SNIFFED_BYTES = 2**16


class Labelled(NamedTuple):
    """A clip's file, and what is known of it from outside."""

    file: File
    label: str | None = None
    subject: str | None = None
    split: str | None = None


def is_named_labels(file: File) -> bool:
    """Return whether a file is named like `labels.csv` or `train_labels.tsv`."""
    if file.suffix not in (".csv", ".tsv"):
        return False
    return [word for word in words(file.stem) if word not in SPLITS] == ["labels"]


def is_label_table(file: File) -> bool:
    """Return whether a file has the columns of a table of labels, and none of joint positions."""
    try:
        _header(read_table(_FirstLines(*file)))
    except RagcnError, OSError:
        return False
    return True


class _FirstLines(File):
    """A large table of poses should not be read twice just to see its header."""

    def read(self) -> bytes:
        content = super().read()
        return content[: content.find(b"\n", _SNIFFED_BYTES) + 1 or None]


def check_split(text: str, where: str) -> str:
    """Return "train", "val" or "test" for a cell of a split column, or refuse it with a message about `where`."""
    if not (split := split_named(text.strip())):
        raise RagcnError(f"{where}: the split is {text[:40]!r}, where train, val or test is expected.")
    return split


def read_labels(tables: Sequence[File], files: Sequence[File]) -> tuple[list[Labelled], list[Note]]:
    """Match the rows of some tables of labels to files, by path or by name, with or without the suffix.

    Args:
        tables: The tables. One that lies in a folder of its own speaks of that folder's files.
        files: The files that may be clips.

    Returns:
        The files that are listed, in the tables' order, and a note on each row that could not be used.
    """
    finder = _Finder(files)
    labelled: dict[str, Labelled] = {}
    notes = []
    for table in tables:
        rows = list(_rows(table))
        folder = folded(table.member.removesuffix(table.basename))
        scope = folder if any(finder.find(row.path, folder, folder) for row in rows) else ""
        named_split = split_within(table.stem) if len(tables) > 1 else None
        for where, path, label, subject, split in rows:
            matches = _narrowed(finder.find(path, folder, scope), (split or named_split, label, subject))
            if len(matches) != 1 or not label:
                cause = "was not found" if not matches else "could be several files" if label else "has no label"
                notes.append(Note("skipped", path or where, f"{where}: {path!r} {cause}."))
                continue
            split = named_split if split is None else check_split(split, where)
            row = Labelled(matches[0], label, subject or None, split)
            labelled[row.file.member] = _merged(labelled.get(row.file.member, row), row, f"{where}: {path!r}")
    return list(labelled.values()), notes


class _Row(NamedTuple):
    where: str
    path: str
    label: str
    subject: str | None  # None where the table has no such column
    split: str | None


def _rows(file: File) -> Iterator[_Row]:
    with blaming(file):
        table = read_table(file)
        header, columns = _header(table)
        rows = table.below(header)
        rows.check_width(1, len(table.rows[header]))
    cells = [[None] * len(rows.lines) if at is None else list(map(composed, rows.texts(at))) for at in columns]
    for line, *values in zip(rows.lines, *cells, strict=True):
        yield _Row(f"{file}, line {line}", *values)


def _header(table: Table) -> tuple[int, list[int | None]]:
    for row, cells in enumerate(table.rows[:_HEADER_WITHIN]):
        columns = [column_named(cells, names) for names in _COLUMNS]
        if None not in columns[:2] and not any(map(_holds_positions, cells)):
            return row, columns
    raise RagcnError(
        f"line {table.lines[0]}: a table of labels needs columns named `file` and `label`. (read_clip opens one clip.)"
    )


def _holds_positions(name: str) -> bool:
    parts = words(name)
    return "x" in parts or parts == ["1"]


def _narrowed(matches: list[File], cells: Sequence[str | None]) -> list[File]:
    """Where `1.csv` is in several folders, the row's split, class and subject tell which is meant."""
    for cell in filter(None, cells):
        if len(matches) > 1:
            wanted = _meaning(cell)
            matches = [file for file in matches if wanted in map(_meaning, file.member.split("/")[:-1])] or matches
    return matches


def _meaning(name: str) -> str:
    return split_named(name) or folded(name)


def _merged(earlier: Labelled, row: Labelled, what: str) -> Labelled:
    pairs = list(zip(earlier[1:], row[1:], strict=True))
    if any(old and new and folded(old) != folded(new) for old, new in pairs):
        raise RagcnError(f"{what} is listed twice, with different values.")
    return Labelled(row.file, *(old or new for old, new in pairs))


class _Finder:
    """Finds files by the end of their path, whatever its case and Unicode form."""

    def __init__(self, files: Sequence[File]) -> None:
        self._by_ending: dict[str, list[tuple[str, File]]] = defaultdict(list)
        self._by_number: dict[str, list[File]] = defaultdict(list)
        for file in files:
            parts = folded(file.member).split("/")
            for start in range(len(parts)):
                above, ending = "".join(f"{part}/" for part in parts[:start]), "/".join(parts[start:])
                for key in (ending, ending.rpartition(".")[0]):
                    self._by_ending[key].append((above, file))
            if file.stem.startswith("0") and file.stem.isdigit():  # a spreadsheet turns 0007 into 7
                self._by_number[file.stem.lstrip("0") or "0"].append(file)

    def find(self, path: str, folder: str, scope: str) -> list[File]:
        """The files under `scope` that a table in `folder` could mean. `path` may start on another computer."""
        parts = folded(path).replace("\\", "/").rstrip("/").split("/")
        nearest_first = list(accumulate((f"{part}/" for part in folder.split("/")[:-1]), initial=""))[::-1]
        for start in range(len(parts)):
            found = self._by_ending.get("/".join(parts[start:]), [])
            found = [(above, file) for above, file in found if folded(file.member).startswith(scope)]
            for base in nearest_first:
                if whole := [file for above, file in found if above == base]:
                    return whole
            if found and parts[:start] in ([], ["."]):
                return [file for _, file in found]
        return [file for file in self._by_number.get(path, []) if folded(file.member).startswith(scope)]
