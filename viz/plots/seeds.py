"""What the charts of sweeps have in common: panels in a row, and values with their seeds and intervals."""

from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ragcn.core.errors import RagcnError
from ragcn.experiments.seed_means import interval
from viz import theme
from viz.drawing.lettering import text_width
from viz.drawing.page_layout import MARGIN, PageLayout

PUBLISHED = theme.Mark(theme.MUTED, "X", (1, 1.2))
SEED_KEY = ("one seed", {"color": theme.GREY, "marker": "o", "markersize": 2.5})


def check_sweep(table: pd.DataFrame, sweep: str, columns: Sequence[str]) -> None:
    if not isinstance(table, pd.DataFrame) or not set(columns) <= set(table.columns):
        raise RagcnError(f'Expected the table of ragcn.ablate("{sweep}", ...), with columns {", ".join(columns)}.')


def sheet_for(table: pd.DataFrame, title: str, columns: int) -> PageLayout:
    facts, seeds = table.attrs, table["seed"].nunique() if "seed" in table else 1
    parts = [facts["model"]] if "model" in facts else []
    if "test_clips" in facts:
        kind = "simulated " if facts["source"] == "simulated" else ""
        parts.append(f"Measured on {facts['test_clips']} {kind}clips of {facts['dataset'] or 'your data'}")
    if "config" in facts:
        parts.append("width {width}, {frames} frames, {epochs} epochs".format(**facts["config"]))
        if "schedule" not in facts["config"]:
            parts.append("the recipe of release 0.1.0, which masks as the paper does")
    parts.append(f"means of {seeds} seeds with 95% t intervals" if seeds > 1 else "one run")
    return PageLayout(columns, title, " · ".join(parts))


def finish(sheet: PageLayout, table: pd.DataFrame, legend: Sequence[tuple[str, dict[str, Any]]]) -> theme.PrintFigure:
    sheet.legend(legend)
    known = {name: table.attrs.get(name) for name in ("sweep", "model", "dataset", "source", "commit")}
    return theme.record(sheet.finish(), **known)


def panels(
    sheet: PageLayout, titles: Sequence[Any], height: float = 1.45, names: Sequence[str] = (), most: int = 3
) -> list[Axes]:
    """Titled axes in lines of up to `most`, or of two in a narrow figure.

    `names` are tick labels that will go down the side. Only the first panel of each line shows them.
    """
    across = most if sheet.width > theme.width(1) else 2
    if not names:
        return sheet.panels(titles, across, height, gap=0.52, below=0.52)
    left = MARGIN + 0.12 + max(map(text_width, names))
    made = sheet.panels(titles, across, height, left=left, gap=0.15, below=0.58)
    for index, axes in enumerate(made):
        axes.tick_params(labelleft=index % across == 0)
    return made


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
    share: bool = False,
) -> None:
    """The mean `value` at each level of `by`, with its interval and seeds.

    `across` lays the levels down the side. A `share` is a percentage, whose interval ends at 0 and 100.
    """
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
        errorbar=_share_interval if share else interval,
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
    measure.set_major_locator(MaxNLocator(4 if across else 6, steps=[1, 2, 5, 10]))
    measure.grid(True)


def _share_interval(seeds: Iterable[float]) -> tuple[float, float]:
    """Cutting off values that a percentage cannot take leaves the interval's coverage as it is."""
    low, high = interval(seeds)
    return max(low, 0), min(high, 100)


def percent(rows: pd.DataFrame, column: str = "value") -> pd.DataFrame:
    return rows.assign(value=100 * rows[column])


def key(label: str, mark: theme.Mark) -> tuple[str, dict[str, Any]]:
    return label, {"color": mark.color, "marker": mark.marker}
