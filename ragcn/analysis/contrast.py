"""The difference between two groups of clips, with intervals that treat a subject's clips as one observation."""

import numpy as np
import pandas as pd
from scipy import stats

FEWEST_SUBJECTS = 3  # in each group
_CONFIDENCE = 0.95


def contrast(values: pd.DataFrame, these: np.ndarray, those: np.ndarray, subjects: pd.Series) -> pd.DataFrame:
    """Compare the means of each column over two masks of rows.

    The interval is a jackknife that leaves out one subject at a time, with Student's t. A percentile bootstrap is
    far too narrow with the handful of subjects that most data sets have.
    """
    first, second = (values[group].astype(float) for group in (these, those))
    table = pd.DataFrame({"these": first.mean(), "those": second.mean()})
    table["difference"] = table["these"] - table["those"]
    counts = [subjects[group].nunique() for group in (these, those)]
    margin = np.nan
    if subjects[these | those].isna().any():
        note = "Some clips name no subject, so there is no telling whether a difference holds beyond these clips."
    elif min(counts) < FEWEST_SUBJECTS:
        note = (
            f"Too few subjects to tell whether a difference holds for other people: the groups have {counts[0]} and "
            f"{counts[1]}, and each needs {FEWEST_SUBJECTS}."
        )
    else:
        everyone = subjects[these | those].unique()
        left_out = _means_without(first, subjects, everyone) - _means_without(second, subjects, everyone)
        error = np.sqrt((len(everyone) - 1) * left_out.var(ddof=0))
        margin = stats.t.ppf((1 + _CONFIDENCE) / 2, min(counts) - 1) * error
        note = (
            f"{_CONFIDENCE:.0%} intervals resample the subjects ({counts[0]} and {counts[1]} in the two groups). "
            "They hold for each row alone, not for all rows at once."
        )
    table["low"], table["high"] = table["difference"] - margin, table["difference"] + margin
    cases = [table["low"] > 0, table["high"] < 0, table["low"].isna()]
    table["verdict"] = np.select(cases, ["higher", "lower", "too few subjects"], "unclear")
    table.attrs = {"clips": (len(first), len(second)), "subjects": tuple(counts), "note": note}
    return table


def _means_without(values: pd.DataFrame, subjects: pd.Series, everyone: np.ndarray) -> pd.DataFrame:
    groups = values.groupby(subjects)
    sums, sizes = groups.sum().reindex(everyone, fill_value=0), groups.size().reindex(everyone, fill_value=0)
    return (values.sum() - sums).div(len(values) - sizes, axis=0)
