"""Means over clips, with intervals."""

import numpy as np
import pandas as pd
from scipy.stats import bootstrap

from ragcn.core.errors import RagcnError

_RESAMPLES = 2000
_VALUES_AT_ONCE = 1_000_000


def summarize(table: pd.DataFrame) -> pd.DataFrame:
    """Average a table of per-clip values over the clips.

    Args:
        table: One of a comparison's tables. Its rows are grouped by every column but clip, label and value. A table
            that is already a summary is returned as it is.

    Returns:
        Each group's `mean`, its 95% bootstrap interval from `low` to `high`, and the number of `clips` behind it.
    """
    if not isinstance(table, pd.DataFrame) or not {"value", "mean"} & set(table.columns):
        raise RagcnError("Expected a table from ragcn.attribution.compare, such as its `scores`, or a summary of one.")
    if "value" not in table:
        return table
    keys = [column for column in table.columns if column not in ("clip", "label", "value")]
    rows = [
        (*key, *mean_and_interval(group["value"].dropna().to_numpy())) for key, group in table.groupby(keys, sort=False)
    ]
    summary = pd.DataFrame(rows, columns=[*keys, "mean", "low", "high", "clips"])
    summary.attrs = table.attrs
    return summary


def mean_and_interval(values: np.ndarray) -> tuple[float, float, float, int]:
    if len(values) < 2:
        return values[0] if len(values) else np.nan, np.nan, np.nan, len(values)
    if not np.ptp(values):
        return values[0], values[0], values[0], len(values)
    batch = max(1, _VALUES_AT_ONCE // len(values))
    found = bootstrap((values,), np.mean, n_resamples=_RESAMPLES, batch=batch, method="percentile", rng=0)
    return values.mean(), float(found.confidence_interval.low), float(found.confidence_interval.high), len(values)
