"""A pandas DataFrame as a table of poses."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ragcn.core.errors import RagcnError
from ragcn.data.formats.contents import Contents
from ragcn.data.formats.csv_header import AXES, interpret
from ragcn.data.formats.delimited import to_number
from ragcn.data.formats.table_clips import read_rows
from ragcn.data.options import ReadOptions

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class _FrameRows:
    """A DataFrame behind the methods of `Rows`."""

    table: "pd.DataFrame"

    @property
    def count(self) -> int:
        return len(self.table)

    def place(self, row: int) -> str:
        return f"row {row}"

    def texts(self, column: int) -> list[str]:
        values = self.table.iloc[:, column]
        if values.dtype.kind == "m":
            values = values.dt.total_seconds()
        texts = [" ".join(str(value).split()) for value in values.astype(object).where(values.notna(), "")]
        # A blank cell makes pandas turn a column of whole numbers into floats.
        return [text.removesuffix(".0") for text in texts] if values.dtype.kind == "f" else texts

    def numbers(self, columns: Sequence[int]) -> NDArray[np.float64]:
        part = self.table.iloc[:, list(columns)]
        if all(dtype.kind in "fiub" for dtype in part.dtypes):
            return part.to_numpy(np.float64, na_value=np.nan)
        cells = zip(*map(self.texts, columns), strict=True)
        return np.array([[to_number(cell, self.place(row)) for cell in texts] for row, texts in enumerate(cells)])


def read_data_frame(table: "pd.DataFrame", options: ReadOptions, name: str) -> Contents:
    """Named levels of the index count as columns. Columns of several levels end in the joint and the axis."""
    if table.empty:
        raise RagcnError("the table is empty.")
    if levels := [level for level in table.index.names if level is not None and level not in table.columns]:
        places = np.roll(np.arange(table.shape[1] + len(levels)), -len(levels))  # the columns keep their places
        table = table.reset_index(levels).iloc[:, places]
    labels = list(table.columns)
    bodies = [""] * len(labels)
    if "individuals" in table.columns.names:
        bodies = list(map(str, table.columns.get_level_values("individuals")))
    if options.columns:
        options = replace(options, columns={key: _places(value, labels) for key, value in options.columns.items()})
    header = interpret([_name(label) for label in labels], bodies, options.columns)
    return read_rows(_FrameRows(table), header, options, name, "its columns")


def _name(label: Any) -> str:
    parts = [str(part) for part in (label if isinstance(label, tuple) else [label]) if part != ""] or [""]
    return " ".join(parts[-2:]) if parts[-1].lower() in AXES else parts[-1]


def _places(value: Any, labels: list[Any]) -> Any:
    """A DataFrame's column may be named by a number or a tuple, and then that name wins over a place."""
    if isinstance(value, list | range):
        return [_places(each, labels) for each in value]
    return labels.index(value) if value in labels else value
