"""Tables as booktabs LaTeX and as CSV, with text kept as text."""

import csv
import io
import re
import unicodedata
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

# Letters that plain pdfLaTeX lacks, by the names that it has for them.
_GREEK = {letter: unicodedata.name(letter).split()[-1].lower() for letter in "αβγδεζηθικμνξπρστυφχψω"}
_GREEK |= {letter: unicodedata.name(letter).split()[-1].capitalize() for letter in "ΓΔΘΞΠΣΦΨΩ"}
_GREEK |= {"λ": "lambda", "Λ": "Lambda"}
_SYMBOLS = {"±": "pm", "×": "times", "≤": "le", "≥": "ge", "≈": "approx", "≠": "ne", "∞": "infty", "→": "to"}
_SYMBOLS |= {"↑": "uparrow", "↓": "downarrow"}
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # these would change a preceding \\ or rule
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "`": r"\textasciigrave{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {"−": "$-$"}
    | {letter: f"$\\{name}$" for letter, name in (_GREEK | _SYMBOLS).items()}
)
_FORMULA = re.compile(r"\s*[=+\-@]")
_NUMBER = re.compile(r"[+-]?\d*\.?\d+(e[+-]?\d+)?")


def to_latex(table: pd.DataFrame, comment: str, printed: pd.DataFrame | None = None) -> str:
    """Write a booktabs `tabular`.

    Args:
        table: The table.
        comment: One line for the top of the file.
        printed: The text of each cell, for a table whose style has already formatted it.

    Returns:
        The LaTeX source.
    """
    header, columns = _split(table)
    numeric = [pd.api.types.is_numeric_dtype(column) and column.dtype != bool for column in columns]
    cells = [_latex_column(column) for column in (columns if printed is None else _split(printed)[1])]
    lines = [
        f"% {comment}",
        r"% Needs \usepackage{booktabs}, and \usepackage[T1]{fontenc} for some accented letters.",
        r"\begin{tabular}{" + "".join("r" if each else "l" for each in numeric) + "}",
        r"\toprule",
        *(" & ".join(map(_latex_text, names)) + r" \\" for names in header),
        r"\midrule",
        *(" & ".join(row) + r" \\" for row in zip(*cells, strict=True)),
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"


def to_csv(table: pd.DataFrame, comment: str | None) -> str:
    """Write CSV at full precision.

    Args:
        table: The table.
        comment: A line for a last column, since CSV has no comments that every reader skips.

    Returns:
        The text of the file.
    """
    header, columns = _split(table)
    rows = [*header, *map(list, zip(*(column.to_numpy() for column in columns), strict=True))]
    if comment:
        notes = {0: "provenance", len(header): comment}
        rows = [[*row, notes.get(index, "")] for index, row in enumerate(rows)]
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([_csv_cell(value) for value in row] for row in rows)
    return text.getvalue()


def unstyled(styled: Any) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Take what a pandas `Styler` shows.

    Args:
        styled: A styled table, such as `table.style.format("{:.1%}")`.

    Returns:
        The rows and columns that are not hidden: first their values, and then their text.
    """
    data = styled.data
    rows = [row for row in range(len(data)) if row not in styled.hidden_rows]
    columns = [column for column in range(data.shape[1]) if column not in styled.hidden_columns]
    table = data.iloc[rows, columns]
    if all(styled.hide_index_):
        table = table.reset_index(drop=True)

    def text(row: int, column: int) -> str | None:
        value = data.iat[row, column]
        if _is_missing(value):
            return None
        shown = str(styled._display_funcs[row, column](value))  # a Styler has no public way to give these
        return shown.replace("-", "−") if isinstance(value, Real) else shown

    cells = [[text(row, column) for column in columns] for row in rows]
    return table, pd.DataFrame(cells, table.index, table.columns)


def _split(table: pd.DataFrame) -> tuple[list[list[object]], list[pd.Series]]:
    """Header rows and columns. The index leads, unless it only numbers the rows."""
    counts_rows = table.index.name is None and pd.api.types.is_integer_dtype(table.index)
    levels = [] if counts_rows else [table.index.get_level_values(n) for n in range(table.index.nlevels)]
    header: list[list[object]] = [
        [""] * len(levels) + list(table.columns.get_level_values(n)) for n in range(table.columns.nlevels)
    ]
    header[-1][: len(levels)] = ["" if level.name is None else level.name for level in levels]
    return header, [pd.Series(level) for level in levels] + [column for _, column in table.items()]


def _is_missing(value: object) -> bool:
    return pd.api.types.is_scalar(value) and bool(pd.isna(value))


def _csv_cell(value: object) -> str:
    text = "" if _is_missing(value) else str(value)
    is_formula = not isinstance(value, Real) and _FORMULA.match(text) and not _NUMBER.fullmatch(text)
    return f"'{text}" if is_formula else text


def _latex_text(value: object) -> str:
    text = unicodedata.normalize("NFC", " ".join(str(value).split()))  # macOS stores accents apart from letters
    return re.sub("-(?=-)", "-{}", text.translate(_LATEX))


def _latex_column(column: pd.Series) -> list[str]:
    """Fractions share as many decimals as give the largest three digits."""
    fractions = [
        abs(float(v)) for v in column if isinstance(v, Real) and not isinstance(v, Integral) and np.isfinite(float(v))
    ]
    decimals = max(0, 2 - int(np.floor(np.log10(max(fractions, default=0) or 0.1))))
    if all(value.is_integer() for value in fractions):
        decimals = 0

    def cell(value: object) -> str:
        if _is_missing(value):
            return "--"
        if isinstance(value, bool) or not isinstance(value, Real):
            return _latex_text(value)
        text = str(value) if isinstance(value, Integral) else f"{value:z.{decimals}f}"
        return _latex_text(text.replace("-", "−").replace("inf", "∞"))

    return [cell(value) for value in column]
