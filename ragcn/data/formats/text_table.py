"""A table of poses in a text file: where its header is, and where its rows begin."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from ragcn.core.errors import RagcnError
from ragcn.core.mapping import words
from ragcn.data.formats.contents import Contents
from ragcn.data.formats.csv_header import AXES, Header, interpret
from ragcn.data.formats.delimited import Table, is_number, read_table, to_number
from ragcn.data.formats.table_clips import count_clips, read_rows
from ragcn.data.options import ReadOptions
from ragcn.data.storage.sources import File

_HEADER_WITHIN = 50
_SUMMARIES = ("total", "totals", "sum", "mean", "average")


def read(file: File, options: ReadOptions) -> Contents:
    rows, header, where = _open(read_table(file), options.columns)
    return read_rows(rows, header, options, file.stem, where)


def holds_several(file: File, options: ReadOptions) -> bool:
    rows, header, _ = _open(read_table(file), options.columns)
    return count_clips(rows, header) > 1


def _open(table: Table, columns: Mapping[str, Any] | None) -> tuple[Table, Header, str]:
    """The rows of data, their header, and the line to blame for what is wrong with the columns."""
    values = [each for value in (columns or {}).values() for each in (value if isinstance(value, list) else [value])]
    wanted = {value.strip() for value in values if isinstance(value, str)}
    for row, cells in enumerate(table.rows[:_HEADER_WITHIN]):
        if wanted and wanted <= set(map(str.strip, cells)):
            return _under(table, row, columns)
    for row in range(min(len(table.rows), _HEADER_WITHIN)):
        if _is_column_numbers(table.rows[row]) or _interpreted(table, row, None).points:
            return _under(table, row, columns)
        if _is_data(table.rows[row]) and len(table.rows[row]) >= table.width - 1:
            if row and sum(bool(cell.strip()) for cell in table.rows[row - 1]) > max(3, table.width / 2):
                return _under(table, row - 1, columns)
            rows = table.take(range(row, table.count))
            width = rows.width - (not any(rows.texts(rows.width - 1)))  # a separator may end each row
            rows.check_width(width, width)
            return rows, interpret([""] * width, [""] * width, columns), rows.place(0)
    if len(table.rows) > 1 and len(table.rows[0]) == table.width > 1:
        return _under(table, 0, columns)
    raise RagcnError(
        f"{table.place(0)}: no columns are named like `head_x` and `head_y`, or `frame`, `joint`, `x` and `y`, "
        "and no row is mostly numbers."
    )


def _under(table: Table, row: int, columns: Mapping[str, Any] | None) -> tuple[Table, Header, str]:
    """The rows of data under a header, without a row of units above them or of totals below."""
    header, rows = _interpreted(table, row, columns), table.below(row)
    width = max(at for at, name in enumerate(header.names) if name.strip()) + 1
    rows.check_width(max(header.known) + 1 if header.points else width, len(header.names))
    first = rows.rows[0]
    no_values = not any(is_number(first[column]) for axes in header.points.values() for column in axes.values())
    no_frame = "frame" in header.roles and not re.search(r"\d", "".join(first))
    if header.points and len(rows.rows) > 1 and (no_values or no_frame):
        rows = rows.below(0)
    if rows.count > 1 and rows.rows[-1][0].strip().lower() in _SUMMARIES and rows.rows[-1][0] != rows.rows[-2][0]:
        rows = rows.take(range(rows.count - 1))
    return rows, header, table.place(row)


def _interpreted(table: Table, row: int, columns: Mapping[str, Any] | None) -> Header:
    cells = table.rows[row]
    stacked = row and sum(cell.strip().lower() == "x" for cell in cells) > 1
    try:
        return interpret(*(_stacked(table, row) if stacked else (cells, [""] * len(cells))), columns)
    except RagcnError as error:
        raise RagcnError(f"{table.place(row)}: {error}") from None


def _stacked(table: Table, row: int) -> tuple[list[str], list[str]]:
    """Names and bodies under a header of several rows: DeepLabCut's, or joints in merged cells above x, y and z."""

    def spread(cells: list[str]) -> list[str]:
        filled = [""]
        for cell in (cells + [""] * len(axes))[: len(axes)]:
            filled.append(cell.strip() or filled[-1])
        return filled[1:]

    axes = table.rows[row]
    names = [
        f"{joint} {axis}" if axis.strip().lower() in AXES else axis or joint
        for joint, axis in zip(spread(table.rows[row - 1]), axes, strict=True)
    ]
    if words(axes[0]) == ["coords"]:
        names[0] = "frame"
    individuals = row > 1 and words(table.rows[row - 2][0]) == ["individuals"]
    return names, spread(table.rows[row - 2] if individuals else [])


def _is_data(cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells if cell.strip()]
    return len(cells) > 1 and sum(map(is_number, filled)) > len(filled) / 2


def _is_column_numbers(cells: Sequence[str]) -> bool:
    """The header that pandas gives an array, perhaps with some named columns beside it."""
    numbers = [to_number(cell, "") for cell in cells if cell.strip() and is_number(cell)]
    counts_up = any(numbers == list(range(start, start + len(numbers))) for start in (0, 1))
    return counts_up and len(numbers) > max(3, len(cells) / 2)
