"""The ways to pick some of a study's clips, and to sort them into groups."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from ragcn.core.errors import RagcnError, check_choice
from ragcn.data.dataset import Clips

Selection = str | pd.Series | pd.DataFrame | np.ndarray | Clips | Iterable[str] | Iterable[bool]


def mask_of(selection: Selection, table: pd.DataFrame) -> np.ndarray:
    """The rows of `Study.clips` that a selection picks. It must pick at least one."""
    picked: Any = _evaluate(selection, table) if isinstance(selection, str) else selection
    if isinstance(picked, pd.DataFrame):
        picked = table.index.isin(picked.index)
    elif isinstance(picked, Clips):
        picked = picked.names
    values = picked if isinstance(picked, pd.Series) else pd.Series(list(picked) if np.iterable(picked) else [picked])
    if pd.api.types.is_bool_dtype(values):
        mask = _aligned(picked, table).fillna(False).to_numpy(bool)
    else:
        if not (unknown := values[~values.isin(table["clip"])]).empty:
            raise RagcnError(
                f"The study has no clip named {unknown.iloc[0]!r}. Pick clips by their names, by a mask, or by a "
                "query such as \"label == 'throw'\"."
            )
        mask = table["clip"].isin(values).to_numpy()
    if not mask.any():
        hint = " Subjects are text, as in \"subject == '2'\"." if "subject" in describe(selection, "") else ""
        raise RagcnError(f"No clip is picked by {describe(selection, 'this selection')}.{hint}")
    return mask


def grouping(by: Any, table: pd.DataFrame) -> list[pd.Series]:
    """What `DataFrame.groupby` needs, from columns' names or from a value for each clip."""
    if by is None:
        return [pd.Series("all clips", table.index)]
    names = [by] if isinstance(by, str) else by
    if isinstance(names, list | tuple) and (len(names) != len(table) or set(names) <= set(table)):
        names = ["label" if name == "class" and name not in table else name for name in names]
        for name in names:
            check_choice("column of study.clips", name, table.columns)
        return [table[name] for name in names]
    return [_aligned(by, table)]


def describe(selection: Selection | None, otherwise: str) -> str:
    if selection is None:
        return "the rest"
    return selection if isinstance(selection, str) else otherwise


def _evaluate(query: str, table: pd.DataFrame) -> Any:
    try:
        return table.eval(query, local_dict={}, global_dict={})
    except (SyntaxError, NameError, TypeError, ValueError, AttributeError) as error:
        raise RagcnError(
            f"{query!r} is not a query on the study's clips: {error}. Write one such as \"label == 'throw'\", with the "
            f"columns {', '.join(map(str, table))}."
        ) from error


def _aligned(values: Any, table: pd.DataFrame) -> pd.Series:
    """A value for each row. A Series is matched by its index, which holds the table's own or the clips' names."""
    if isinstance(values, pd.Series) and values.index.is_unique:
        for keys in (table.index, table["clip"]):
            if keys.isin(values.index).all():
                return values.loc[keys].set_axis(table.index)
    elif np.ndim(values) == 1 and len(values) == len(table):
        return pd.Series(list(values), table.index)
    raise RagcnError(f"Expected one value for each of the study's {len(table):,} clips.")
