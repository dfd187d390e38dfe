"""Delimited text, as programs and spreadsheets save it."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from ragcn.core.errors import RagcnError
from ragcn.core.mapping import words
from ragcn.data.storage.sources import File

_BLANKS = frozenset({"", "na", "n/a", "#n/a", "nan", "none", "null", "-", "--", "?"})
_COULD_BE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_QUOTED = re.compile(r'"[^"]*"')
_SAMPLE_ROWS = 50
_UNIT_SEPARATOR = "\x1f"  # between cells that may themselves hold the file's own separator


class Rows(Protocol):
    """Rows of data, from a text file or a DataFrame."""

    @property
    def count(self) -> int: ...

    def place(self, row: int) -> str:
        """Where the user finds a row, such as "line 12"."""

    def texts(self, column: int) -> list[str]: ...

    def numbers(self, columns: Sequence[int]) -> NDArray[np.float64]:
        """(row, column), with NaN for a blank cell."""


@dataclass(frozen=True)
class _Cells(Sequence[list[str]]):
    """Rows that are split when they are asked for."""

    joined: list[str]
    separator: str

    def __len__(self) -> int:
        return len(self.joined)

    def __getitem__(self, row: Any) -> Any:
        if isinstance(row, slice):
            return _Cells(self.joined[row], self.separator)
        return self.joined[row].split(self.separator)


@dataclass(frozen=True)
class Table:
    """The rows that are not blank, each with its line number.

    A row stays one string, which NumPy can parse, as a string for each cell takes several times the time and memory.
    """

    joined: list[str]
    lines: list[int]
    separator: str

    @classmethod
    def of(cls, rows: Iterable[Sequence[str]], lines: list[int]) -> "Table":
        return cls([_UNIT_SEPARATOR.join(cells) for cells in rows], lines, _UNIT_SEPARATOR)

    @property
    def rows(self) -> Sequence[list[str]]:
        return _Cells(self.joined, self.separator)

    @property
    def count(self) -> int:
        return len(self.joined)

    @cached_property
    def width(self) -> int:
        """The usual number of cells in a row."""
        counts = Counter(row.count(self.separator) + 1 for row in self.joined)
        return max(counts, key=lambda width: (counts[width], width))

    def place(self, row: int) -> str:
        return f"line {self.lines[row]}"

    def take(self, rows: Sequence[int]) -> "Table":
        return Table([self.joined[row] for row in rows], [self.lines[row] for row in rows], self.separator)

    def below(self, row: int) -> "Table":
        """The rows under a header, without any repeat of it."""
        kept = [index for index in range(row + 1, self.count) if self.joined[index] != self.joined[row]]
        if not kept:
            raise RagcnError(f"{self.place(row)}: there are no rows under the header.")
        return self.take(kept)

    def check_width(self, least: int, most: int) -> None:
        """Refuse a row that is cut short, or that has values where there is no column."""
        for row, text in enumerate(self.joined):
            width = text.count(self.separator) + 1
            if width < least or (width > most and any(map(str.strip, text.rsplit(self.separator, width - most)[1:]))):
                raise RagcnError(f"{self.place(row)}: {width} values, where {most} are expected.")

    def texts(self, column: int) -> list[str]:
        rows = (text.split(self.separator, column + 1) for text in self.joined)
        return [" ".join(cells[column].split()) if column < len(cells) else "" for cells in rows]

    def numbers(self, columns: Sequence[int]) -> NDArray[np.float64]:
        """(row, column), with NaN for a blank cell."""
        for rows in (self.joined, map(self._with_nan, self.joined)):
            with suppress(ValueError):
                return np.loadtxt(rows, comments=None, delimiter=self.separator, usecols=columns, ndmin=2)
        cells = [[row[column] for column in columns] for row in self.rows]
        self._check_commas(cells)
        places = map(self.place, range(self.count))
        return np.array([[to_number(cell, place) for cell in row] for row, place in zip(cells, places, strict=True)])

    def _with_nan(self, text: str) -> str:
        mark = self.separator
        blank, nan = mark + mark, f"{mark}nan{mark}"
        return f"{mark}{text}{mark}".replace(blank, nan).replace(blank, nan)[1:-1]  # twice, as blanks overlap

    def _check_commas(self, cells: Sequence[Sequence[str]]) -> None:
        """A comma is a decimal mark only if no number has a point and at least one cannot be a count of thousands."""
        commas = [
            (line, cell.strip()) for row, line in zip(cells, self.lines, strict=True) for cell in row if "," in cell
        ]
        if commas and (
            any("." in cell for row in cells for cell in row)
            or all(_COULD_BE_THOUSANDS.fullmatch(cell) for _, cell in commas)
        ):
            line, cell = commas[0]
            raise RagcnError(
                f"line {line}: the comma in {cell[:40]!r} could mark decimals or thousands. "
                "Save the numbers with one kind of decimal mark and no thousands separator."
            )


def read_table(file: File) -> Table:
    """Commas, semicolons, tabs, bars or spaces may separate the cells."""
    text = file.text()
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    delimiter = _delimiter(lines)
    if '"' in text or delimiter == " ":
        reader = csv.reader((f"{line}\n" for line in lines), delimiter=delimiter, skipinitialspace=True)
        try:
            numbered = [(reader.line_num, _UNIT_SEPARATOR.join(cells)) for cells in reader]
        except csv.Error as error:
            raise RagcnError(f"line {reader.line_num}: not a table ({error}).") from error
        delimiter = _UNIT_SEPARATOR
    else:
        numbered = list(enumerate(lines, start=1))
    numbered = [(line, row) for line, row in numbered if _has_content(row, delimiter)]
    if not numbered:
        raise RagcnError("line 1: the table is empty.")
    return Table([row for _, row in numbered], [line for line, _ in numbered], delimiter)


def column_named(cells: Sequence[str], names: Iterable[str]) -> int | None:
    """The column of the first of `names` that a header has, whatever its case, spacing and unit in brackets."""
    plain = list(map(plain_name, cells))
    return next((plain.index(name) for name in names if name in plain), None)


def plain_name(cell: str) -> str:
    return "".join(words(cell.partition("(")[0]))


def is_number(cell: str) -> bool:
    """Whether the cell holds a number, or the mark of a missing one."""
    try:
        to_number(cell, "")
    except RagcnError:
        return False
    return True


def to_number(cell: str, place: str) -> float:
    try:
        return float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        if cell.strip().lower() in _BLANKS:
            return np.nan
        raise RagcnError(f"{place}: {cell[:40]!r} is not a number.") from None


def _has_content(row: str, separator: str) -> bool:
    is_comment = separator not in row and row.startswith(("# ", "sep=", "\x1a"))
    return bool(row.strip(f"{separator} \t\N{NO-BREAK SPACE}")) and not is_comment


def _delimiter(lines: list[str]) -> str:
    """The mark that cuts most of the first rows to one width. On a tie, a comma is a decimal mark."""
    sample = [_QUOTED.sub("", line) if '"' in line else line for line in islice(filter(str.strip, lines), _SAMPLE_ROWS)]

    def even_rows(mark: str) -> int:
        counts = Counter(line.count(mark) for line in sample)
        without = counts.pop(0, 0)
        rows = max(counts.values(), default=0)
        # A title with a comma in it does not make a space-separated file comma-separated.
        return rows if rows > min(without, 2) else 0

    best = max("\t;|,", key=even_rows)
    return best if even_rows(best) else " "
