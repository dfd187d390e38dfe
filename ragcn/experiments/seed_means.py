"""Means over seeds, with intervals."""

from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd
from scipy import stats

from ragcn.core.errors import RagcnError
from ragcn.degrade import NINE_CONDITIONS


def interval(seeds: Iterable[float]) -> tuple[float, float]:
    """The mean's 95% Student's t interval; NaN for one seed. With so few seeds a bootstrap would be far too narrow."""
    values: Any = pd.Series(list(seeds))
    half = values.sem() * stats.t.ppf(0.975, values.count() - 1)
    return values.mean() - half, values.mean() + half


def mean_over_seeds(table: pd.DataFrame, by: str | Sequence[str], value: str = "value") -> pd.DataFrame:
    """Average a sweep's rows over the seeds.

    Args:
        table: Rows of a sweep, with one for each seed in every group.
        by: The column or columns that make the groups.
        value: The column of numbers.

    Returns:
        A row for each group, with the `mean`, its 95% t interval (`low`, `high`) and the number of `seeds`.
    """
    groups = table.groupby(by if isinstance(by, str) else list(by), sort=False)[value]
    summary = groups.agg(
        mean="mean", low=lambda seeds: interval(seeds)[0], high=lambda seeds: interval(seeds)[1], seeds="count"
    ).reset_index()
    summary.attrs = table.attrs
    return summary


def minus_reference(table: pd.DataFrame, by: str, reference: Any, value: str = "value") -> pd.DataFrame:
    """The table with each row's `value` less that of the `reference` run with the same seed."""
    base = table[table[by] == reference].set_index("seed")[value]
    if base.empty or not base.index.is_unique:
        raise RagcnError(
            f"Pairing needs one row with {by} = {reference!r} for each seed, and there are {len(base)} for "
            f"{table['seed'].nunique()} seed(s). Select one measure first, as in "
            """table.query("metric == 'accuracy' and stream == 0")."""
        )
    return table.assign(**{value: table[value] - table["seed"].map(base)})


def paired_difference(table: pd.DataFrame, by: str, reference: Any, value: str = "value") -> pd.DataFrame:
    """Compare each variant with one of them, seed by seed.

    Runs with one seed share their first stream, so their differences vary far less than the runs do.

    Args:
        table: The rows of a sweep for one measure.
        by: The column that names the variants.
        reference: The variant to subtract.
        value: The column of numbers.

    Returns:
        A row for each other variant, with the `mean` difference, its 95% t interval (`low`, `high`) and the `seeds`.
    """
    differences = minus_reference(table, by, reference, value)
    return mean_over_seeds(differences[differences[by] != reference], by, value)


def robustness_summary(table: pd.DataFrame) -> pd.DataFrame:
    """Reduce a robustness table to three numbers for each run.

    Args:
        table: The result of `ragcn.robustness`, or of the robustness sweep.

    Returns:
        The clean accuracy, the mean over the nine conditions, and the mean over the block levels.
    """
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
    """Lay a sweep's table out for reading.

    Args:
        table: The result of `ragcn.ablate`.

    Returns:
        A row for each variant and a column for each measure, as text: the mean ± half of its 95% interval.
    """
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
