"""Tables as booktabs LaTeX and as CSV, with text kept as text."""

import csv
import io
import re
import unicodedata
from numbers import Integral, Real

import numpy as np
import pandas as pd

# Letters that plain pdfLaTeX lacks, by the names that it has for them.
_GREEK = {letter: unicodedata.name(letter).split()[-1].lower() for letter in "αβγδεηθκμπρστφω"} | {
    "λ": "lambda",
    "Δ": "Delta",
}
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # these would change a preceding \\ or rule
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "`": r"\textasciigrave{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {"±": r"$\pm$", "×": r"$\times$", "−": "$-$", "≤": r"$\le$", "≥": r"$\ge$", "→": r"$\to$"}
    | {letter: f"$\\{name}$" for letter, name in _GREEK.items()}
)
_FORMULA = re.compile(r"\s*[=+\-@]")
_NUMBER = re.compile(r"[+-]?\d*\.?\d+(e[+-]?\d+)?")


def to_latex(table: pd.DataFrame, comment: str) -> str:
    header, columns = _split(table)
    numeric = [pd.api.types.is_numeric_dtype(column) and column.dtype != bool for column in columns]
    cells = [_latex_column(column) for column in columns]
    lines = [
        f"% {comment}",
        r"% Needs \usepackage{booktabs}.",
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
    """The comment goes in a last column, since CSV has no comments that every reader skips."""
    header, columns = _split(table)
    rows = [*header, *map(list, zip(*(column.to_numpy() for column in columns), strict=True))]
    if comment:
        notes = {0: "provenance", len(header): comment}
        rows = [[*row, notes.get(index, "")] for index, row in enumerate(rows)]
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([_csv_cell(value) for value in row] for row in rows)
    return text.getvalue()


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
    return re.sub("-(?=-)", "-{}", " ".join(str(value).split()).translate(_LATEX))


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
        return (str(value) if isinstance(value, Integral) else f"{value:.{decimals}f}").replace("-", "$-$")

    return [cell(value) for value in column]
