"""Delimited text, as programs and spreadsheets save it."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from operator import itemgetter
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from ragcn.core.errors import RagcnError
from ragcn.core.mapping import words
from ragcn.data.storage.sources import File

_BLANKS = frozenset({"", "na", "n/a", "#n/a", "nan", "none", "null", "-", "--", "?"})
_COULD_BE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_QUOTED = re.compile(r'"[^"]*"')
_SAMPLE_ROWS = 50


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
class Table:
    """The rows that are not blank, each with its line number."""

    rows: list[list[str]]
    lines: list[int]

    @property
    def count(self) -> int:
        return len(self.rows)

    def place(self, row: int) -> str:
        return f"line {self.lines[row]}"

    @cached_property
    def width(self) -> int:
        """The usual number of cells in a row."""
        return _usual_width(self.rows)

    def below(self, row: int) -> "Table":
        """The rows under a header, without any repeat of it."""
        header = self.rows[row]
        kept = [index for index in range(row + 1, len(self.rows)) if self.rows[index] != header]
        if not kept:
            raise RagcnError(f"line {self.lines[row]}: there are no rows under the header.")
        return Table([self.rows[index] for index in kept], [self.lines[index] for index in kept])

    def check_width(self, least: int, most: int) -> None:
        """Refuse a row that is cut short, or that has values where there is no column."""
        for row, line in zip(self.rows, self.lines, strict=True):
            if len(row) < least or (len(row) > most and any(map(str.strip, row[most:]))):
                raise RagcnError(f"line {line}: {len(row)} values, where {most} are expected.")

    def texts(self, column: int) -> list[str]:
        return [" ".join(row[column].split()) if column < len(row) else "" for row in self.rows]

    def numbers(self, columns: Sequence[int]) -> NDArray[np.float64]:
        """(row, column), with NaN for a blank cell."""
        cells = list(map(itemgetter(*columns), self.rows)) if len(columns) > 1 else [[r[columns[0]]] for r in self.rows]
        try:
            return np.array(cells, dtype=np.float64)
        except ValueError:
            pass
        self._check_commas(cells)
        places = map(self.place, range(self.count))
        return np.array([[to_number(cell, place) for cell in row] for row, place in zip(cells, places, strict=True)])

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
    rows: Iterable[tuple[int, list[str]]]
    try:
        if '"' in text or delimiter == " ":
            reader = csv.reader((f"{line}\n" for line in lines), delimiter=delimiter, skipinitialspace=True)
            rows = ((reader.line_num, row) for row in reader)
        else:  # the same cells, in a third of the time
            rows = enumerate((line.split(delimiter) for line in lines), start=1)
        numbered = [(line, row) for line, row in rows if _has_content(row)]
    except csv.Error as error:
        raise RagcnError(f"line {reader.line_num}: not a table ({error}).") from error
    if not numbered:
        raise RagcnError("line 1: the table is empty.")
    return Table([row for _, row in numbered], [line for line, _ in numbered])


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


def _has_content(row: list[str]) -> bool:
    return any(map(str.strip, row)) and not (len(row) == 1 and row[0].startswith(("# ", "sep=", "\x1a")))


def _usual_width(rows: Sequence[Sequence[str]]) -> int:
    counts = Counter(map(len, rows))
    return max(counts, key=lambda width: (counts[width], width))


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
