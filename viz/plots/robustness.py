"""Accuracy against the severity of each degradation (Tables V-X)."""

from dataclasses import replace
from typing import Any

import pandas as pd

from ragcn.core.errors import check_choice
from ragcn.degrade import KINDS
from ragcn.experiments.tables import published
from viz import theme
from viz.drawing.page_layout import PageLayout
from viz.plots.seeds import check_sweep, finish, key, percent, points, sheet_for

_LABELS = {
    "frame": ("Frame occlusion", "share of frames hidden"),
    "part": ("Part occlusion", ""),
    "block": ("Block occlusion", "level"),
    "random": ("Random occlusion", "probability"),
    "jitter 0.1": ("Jitter, σ = 0.1 m", "probability"),
    "jitter 0.05": ("Jitter, σ = 0.05 m", "probability"),
}
_RECIPES = {"default": "our recipe", "paper-protocol": "the paper's protocol"}


@theme.style()
def robustness_curves(table: pd.DataFrame, *, columns: int = 2) -> theme.PrintFigure:
    """Plot accuracy against the severity of each occlusion and jitter.

    Args:
        table: The result of `ragcn.robustness` for one model, or of `ragcn.ablate("robustness", ...)`.
        columns: The width of the figure, 1 or 2 columns.

    Returns:
        A panel for each kind of degradation.
    """
    check_sweep(table, "robustness", ("kind", "level", "accuracy"))
    sheet = sheet_for(table, "Accuracy under occlusion and jitter", columns)
    if "streams" not in table:
        _draw(sheet, [(table, theme.STREAMS["fused"])])
        return finish(sheet, table, [])
    series, legend = [], [key(f"{streams}s model", theme.STREAMS[streams]) for streams in table["streams"].unique()]
    for index, (recipe, own) in enumerate(table.groupby("recipe", sort=False)):
        look: dict[str, Any] = {"dashes": theme.DASHES[2 * index], "hollow": index > 0}
        name = _RECIPES.get(str(recipe), str(recipe)) + (" (hollow marks)" if index else "")
        legend.append((name, {"color": theme.INK, "linestyle": (0, look["dashes"])}))
        series += [(own[own["streams"] == n], replace(theme.STREAMS[n], **look)) for n in own["streams"].unique()]
    _draw(sheet, series)
    return finish(sheet, table, legend)


@theme.style()
def published_robustness(benchmark: str = "NTU 60 CS", *, columns: int = 2) -> theme.PrintFigure:
    """Plot the paper's own Tables V-X, as printed.

    Args:
        benchmark: "NTU 60 CS" or "NTU 120 CSet".
        columns: The width of the figure, 1 or 2 columns.

    Returns:
        A panel for each kind of degradation.
    """
    rows = published().dropna(subset="kind").drop_duplicates(["benchmark", "model", "kind", "level"])
    check_choice("benchmark", benchmark, rows["benchmark"].unique().tolist())
    rows = rows[rows["benchmark"] == benchmark]
    facts = f"Published by Song et al. (2020) for {benchmark}; not measured here. A share of 0.1 is 10 frames."
    if ((rows["table"] == "X") & rows["note"].notna()).any():
        facts += " The 1s row for σ = 0.05 m is plotted as printed, but repeats its row for random occlusion."
    sheet = PageLayout(columns, "The paper's Tables V-X", facts)
    marks = {f"{count}s RA-GCN": theme.STREAMS[count] for count in (1, 2, 3)} | {"ST-GCN": theme.mark(7)}
    _draw(sheet, [(rows[rows["model"] == model], mark) for model, mark in marks.items()])
    sheet.legend([key(model, mark) for model, mark in marks.items()])
    return theme.record(sheet.finish(), source="published", dataset=benchmark)


def _draw(sheet: PageLayout, series: list[tuple[pd.DataFrame, theme.Mark]]) -> None:
    known = series[0][0]
    kinds = [kind for kind in KINDS if kind in set(known["kind"])]
    across, below = (3, 0.52) if sheet.width > theme.width(1) else (2, 0.7)
    made = sheet.panels([_LABELS[kind][0] for kind in kinds], across, gap=0.35, below=below)
    for place, (kind, axes) in enumerate(zip(kinds, made, strict=True)):
        order = ["none", *known.loc[known["kind"] == kind, "level"].unique()]
        for index, (rows, mark) in enumerate(series):
            offset = (index % 4 - (min(len(series), 4) - 1) / 2) * (0.16 if kind == "part" else 0.08)
            own = percent(rows[rows["kind"].isin(["clean", kind])], "accuracy")
            points(axes, own, "level", order, mark, offset=offset, seeds=False, joined=kind != "part", share=True)
        axes.set(ylim=(0, 102), xlabel=_LABELS[kind][1], ylabel="" if place % across else "accuracy (%)")
        if sheet.width == theme.width(1):
            axes.set_xticks(range(len(order)), [theme.literal(level) for level in order], rotation=90)
        elif kind == "part":
            axes.set_xticks(range(len(order)), [theme.literal(name).replace(" ", "\n") for name in order])
