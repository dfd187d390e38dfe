"""Means over clips, with intervals."""

import numpy as np
import pandas as pd

from ragcn.core.errors import RagcnError

_RESAMPLES = 2000


def summarize(table: pd.DataFrame) -> pd.DataFrame:
    """A per-clip table's `mean`, its 95% bootstrap interval (`low`, `high`) and the number of `clips` behind it.

    Rows are grouped by every column but clip, label and value. A table that is already a summary is returned as it is.
    """
    if not isinstance(table, pd.DataFrame) or not {"value", "mean"} & set(table.columns):
        raise RagcnError("Expected a table from ragcn.attribution.compare, such as its `scores`, or a summary of one.")
    if "value" not in table:
        return table
    keys = [column for column in table.columns if column not in ("clip", "label", "value")]
    rows = [(*key, *_interval(group["value"].dropna().to_numpy())) for key, group in table.groupby(keys, sort=False)]
    summary = pd.DataFrame(rows, columns=[*keys, "mean", "low", "high", "clips"])
    summary.attrs = table.attrs
    return summary


def _interval(values: np.ndarray) -> tuple[float, float, float, int]:
    if len(values) < 2:
        return values[0] if len(values) else np.nan, np.nan, np.nan, len(values)
    generator = np.random.default_rng(0)
    batches = min(_RESAMPLES, 1 + len(values) // 500)  # bounds the memory
    means = [generator.choice(values, (_RESAMPLES // batches, len(values))).mean(axis=1) for _ in range(batches)]
    low, high = np.quantile(np.concatenate(means), [0.025, 0.975])
    return values.mean(), low, high, len(values)
