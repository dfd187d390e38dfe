"""What the charts of sweeps have in common: panels in a row, and values with their seeds and intervals."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ragcn.core.errors import RagcnError
from ragcn.experiments.seed_means import interval
from viz import theme
from viz.drawing.page_layout import LINE, PageLayout

PUBLISHED = theme.Mark(theme.MUTED, "X", (1, 1.2))
SEED_KEY = ("one seed", {"color": theme.GREY, "marker": "o", "markersize": 2.5})


def check_sweep(table: pd.DataFrame, sweep: str, columns: Sequence[str]) -> None:
    if not isinstance(table, pd.DataFrame) or not set(columns) <= set(table.columns):
        raise RagcnError(f'Expected the table of ragcn.ablate("{sweep}", ...), with columns {", ".join(columns)}.')


def sheet_for(table: pd.DataFrame, title: str) -> PageLayout:
    facts, seeds = table.attrs, table["seed"].nunique() if "seed" in table else 1
    parts = [facts["model"]] if "model" in facts else []
    if "test_clips" in facts:
        kind = "simulated " if facts["source"] == "simulated" else ""
        parts.append(f"Measured on {facts['test_clips']} {kind}clips of {facts['dataset'] or 'your data'}")
    if "config" in facts:
        parts.append("width {width}, {frames} frames, {epochs} epochs".format(**facts["config"]))
    parts.append(f"means of {seeds} seeds with 95% t intervals" if seeds > 1 else "one run")
    return PageLayout(2, title, " · ".join(parts))


def finish(sheet: PageLayout, table: pd.DataFrame, legend: Sequence[tuple[str, dict[str, Any]]]) -> theme.PrintFigure:
    sheet.legend(legend)
    known = {name: table.attrs.get(name) for name in ("sweep", "model", "dataset", "source", "commit")}
    return theme.record(sheet.finish(), **known)


def panels(
    sheet: PageLayout, titles: Sequence[str], height: float = 1.5, left: float = 0.5, gap: float = 0.55
) -> list[Axes]:
    """A row of titled axes, with room below them for ticks and a label."""
    width = (sheet.width - left - 0.1 + gap) / len(titles) - gap
    row = []
    for index, title in enumerate(titles):
        x = left + index * (width + gap)
        sheet.text(x + width / 2, sheet.y, title, weight="bold", ha="center")
        row.append(sheet.axes(x, sheet.y - LINE - 0.04, width, height))
    sheet.y -= LINE + height + 0.52
    return row


def points(
    axes: Axes,
    rows: pd.DataFrame,
    by: str,
    order: Sequence[Any],
    mark: theme.Mark,
    *,
    offset: float = 0,
    joined: bool = True,
    seeds: bool = True,
    across: bool = False,
) -> None:
    """The mean `value` at each level of `by`, with its interval and seeds. `across` lays the levels down the side."""
    rows = rows[rows[by].isin(order)]
    place = rows[by].map(list(order).index).astype(float).to_numpy() + offset
    values = rows["value"].to_numpy()
    x, y = (values, place) if across else (place, values)
    look: dict[str, Any] = mark.line | ({} if joined else {"linestyle": "none"})
    sns.lineplot(
        x=x,
        y=y,
        ax=axes,
        orient="y" if across else "x",
        errorbar=interval,
        err_style="bars",
        err_kws={"elinewidth": 0.7},
        markeredgewidth=0.6,
        markeredgecolor=mark.color,
        **look,
    )
    if seeds and len(rows) > rows[by].nunique():
        x, y = (x, y + 0.22) if across else (x + 0.1, y)
        axes.scatter(x, y, s=6, color=mark.color, alpha=0.4, linewidths=0)
    levels, measure = (axes.yaxis, axes.xaxis) if across else (axes.xaxis, axes.yaxis)
    levels.set_ticks(range(len(order)), [theme.literal(level) for level in order])
    axes.set(**({"ylim": (len(order) - 0.5, -0.5)} if across else {"xlim": (-0.4, len(order) - 0.6)}))
    measure.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    measure.grid(True)


def percent(rows: pd.DataFrame, column: str = "value") -> pd.DataFrame:
    return rows.assign(value=100 * rows[column])


def key(label: str, mark: theme.Mark) -> tuple[str, dict[str, Any]]:
    return label, {"color": mark.color, "marker": mark.marker}
