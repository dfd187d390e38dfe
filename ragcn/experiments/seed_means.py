"""Means over seeds, with intervals."""

from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd
from scipy import stats

from ragcn.degrade import NINE_CONDITIONS


def interval(seeds: Iterable[float]) -> tuple[float, float]:
    """The mean's 95% Student's t interval; NaN for one seed. With three seeds a bootstrap would be far too narrow."""
    values: Any = pd.Series(list(seeds))
    half = values.sem() * stats.t.ppf(0.975, values.count() - 1)
    return values.mean() - half, values.mean() + half


def mean_over_seeds(table: pd.DataFrame, by: str | Sequence[str], value: str = "value") -> pd.DataFrame:
    """For each group, which has a row for each seed: the `mean`, its interval (`low`, `high`) and the seed count."""
    groups = table.groupby(by if isinstance(by, str) else list(by), sort=False)[value]
    summary = groups.agg(
        mean="mean", low=lambda seeds: interval(seeds)[0], high=lambda seeds: interval(seeds)[1], seeds="count"
    ).reset_index()
    summary.attrs = table.attrs
    return summary


def paired_difference(table: pd.DataFrame, by: str, reference: Any, value: str = "value") -> pd.DataFrame:
    """Each group minus the `reference` group, seed by seed, as runs with one seed share their baseline."""
    base = table[table[by] == reference].set_index("seed")[value]
    others = table[table[by] != reference]
    return mean_over_seeds(others.assign(**{value: others[value] - others["seed"].map(base)}), by, value)


def robustness_summary(table: pd.DataFrame) -> pd.DataFrame:
    """For each run of a robustness table: clean accuracy, and the means over the nine conditions and over blocks."""
    nine = {(condition.kind, str(condition.level)) for condition in NINE_CONDITIONS}
    groups: list[Any] = [
        "nine conditions" if (kind, level) in nine else kind if kind in ("clean", "block") else None
        for kind, level in zip(table["kind"], table["level"], strict=True)
    ]
    runs = [column for column in table.columns if column not in ("kind", "level", "accuracy")]
    summary = (
        table.assign(conditions=groups).groupby([*runs, "conditions"], sort=False)["accuracy"].mean().reset_index()
    )
    summary.attrs = table.attrs
    return summary


def overview(table: pd.DataFrame) -> pd.DataFrame:
    """A sweep's table for reading: a row for each variant, and "mean ± half the 95% interval" for each measure."""
    if "kind" in table:
        table = robustness_summary(table).rename(columns={"conditions": "metric", "accuracy": "value"})
    else:
        named = table["metric"] + table["stream"].map(lambda stream: f", stream {stream}" if stream else "")
        table = table.assign(metric=named).drop(columns="stream")
    variant = list(table.columns[: list(table.columns).index("seed")])
    summary = mean_over_seeds(table, [*variant, "metric"])
    summary["text"] = [_format(*row) for row in zip(summary["metric"], summary["mean"], summary["high"], strict=True)]
    wide = summary.pivot_table("text", variant, "metric", aggfunc="first", fill_value="", sort=False)
    wide.attrs = table.attrs
    return wide.rename_axis(columns=None)


def _format(metric: str, mean: float, high: float) -> str:
    if metric == "parameters":
        return f"{mean:,.0f}"
    scale, unit = (1, " ms") if metric == "latency" else (100, "%")
    return f"{scale * mean:.1f}{'' if pd.isna(high) else f' ± {scale * (high - mean):.1f}'}{unit}"
