"""The ablations, as differences between runs that share a seed.

Seeds differ by more than most settings do, and pairing removes that. The paper's numbers are from another data set,
so they stand in a panel of their own.
"""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from ragcn.experiments.seed_means import minus_reference
from ragcn.experiments.tables import published
from viz import theme
from viz.plots.seeds import PUBLISHED, SEED_KEY, check_sweep, finish, key, panels, percent, points, sheet_for

_BENCHMARK = "NTU 60 CS"
_PUBLISHED_TITLE = f"Published: {_BENCHMARK}"
_PAPERS_DELTA = 0.3
_WHOLE = theme.STREAMS["fused"]
_MEASURED_KEYS = [key("measured mean", _WHOLE), SEED_KEY]
_ACCURACIES = {"accuracy": "Clean", "nine conditions": "Nine conditions", "blocks 3 and 4": "Blocks 3 and 4"}
# Only this shows whether a mask hid the limb that matters, so the charts that vary the masks add it.
_MASK_ACCURACIES = _ACCURACIES | {"worst part hidden": "Worst part hidden"}
_PROTOCOLS = {"default": "Trained on degraded clips too", "paper-protocol": "Trained on clean clips only"}
_ROW_HEIGHT = 0.22  # inches for each variant that is listed down the side


@theme.style()
def stream_ablation(table: pd.DataFrame, *, columns: int = 2) -> theme.PrintFigure:
    """Plot what more streams give and what they cost.

    Args:
        table: The result of `ragcn.ablate("streams", ...)`.
        columns: The width of the figure, 1 or 2 columns.

    Returns:
        The gain over one stream on clean and degraded clips, the paper's gain, the joints covered and the latency.
    """
    check_sweep(table, "streams", ("streams", "seed", "metric", "stream", "value"))
    order, metrics = sorted(table["streams"].unique()), _measured(table, _ACCURACIES)
    sheet = sheet_for(table, "What each added stream gains", columns)
    titles = [*metrics.values(), _PUBLISHED_TITLE, "Joints covered", "Time for one clip"]
    *ours, theirs, covered, latency = panels(sheet, titles)
    for axes, metric in zip(ours, metrics, strict=True):
        _gains(axes, _metric(table, metric), "streams", order, order[0], f"{order[0]}s")
    paper = _paper("II")
    _gains(theirs, paper[paper["variant"].str.match(r"\ds")], "streams", order, order[0], f"{order[0]}s", PUBLISHED)
    _match_limits([ours[0], theirs])
    points(covered, percent(_metric(table, "covered")), "streams", order, _WHOLE, share=True)
    points(latency, _metric(table, "latency"), "streams", order, _WHOLE)
    covered.set(ylabel="activated by any stream (%)", ylim=(0, 100))
    latency.set(ylabel="milliseconds", ylim=(0, None))
    for axes in (*ours, theirs, covered, latency):
        axes.set(xlabel="streams")
    return finish(sheet, table, [*_MEASURED_KEYS, key("the paper's Table II", PUBLISHED)])


@theme.style()
def delta_ablation(table: pd.DataFrame, *, columns: int = 2) -> theme.PrintFigure:
    """Plot what the threshold δ that a two-stream model was trained at changes.

    Args:
        table: The result of `ragcn.ablate("delta", ...)`.
        columns: The width of the figure, 1 or 2 columns.

    Returns:
        The difference from δ = 0.3 on clean and degraded clips, the paper's, and what stream 2 is left and adds.
    """
    check_sweep(table, "delta", ("delta", "seed", "metric", "stream", "value"))
    order, metrics = sorted(table["delta"].unique()), _measured(table, _MASK_ACCURACIES)
    reference = min(order, key=lambda delta: abs(delta - _PAPERS_DELTA))
    sheet = sheet_for(table, "The threshold δ, in a two-stream model", columns)
    titles = [*metrics.values(), _PUBLISHED_TITLE, "Left for stream 2", "Stream 2 alone"]
    *ours, theirs, kept, alone = panels(sheet, titles, most=4)
    for axes, metric in zip(ours, metrics, strict=True):
        _gains(axes, _metric(table, metric), "delta", order, reference, f"δ = {reference:g}")
    _gains(theirs, _paper("I").query("streams == 2"), "delta", order, _PAPERS_DELTA, f"δ = {_PAPERS_DELTA}", PUBLISHED)
    _match_limits([ours[0], theirs])
    points(kept, percent(_metric(table, "kept", 2)), "delta", order, _WHOLE, share=True)
    points(alone, percent(_metric(table, "accuracy", 2)), "delta", order, _WHOLE, share=True)
    kept.set(ylabel="not activated by stream 1 (%)", ylim=(0, 100))
    alone.set(ylabel="accuracy (%)")
    for axes in (*ours, theirs, kept, alone):
        axes.set(xlabel="δ")
    return finish(sheet, table, [*_MEASURED_KEYS, key("the paper's Table I", PUBLISHED)])


@theme.style()
def masking_ablation(table: pd.DataFrame, *, columns: int = 2) -> theme.PrintFigure:
    """Plot our masks beside the paper's and two controls: a plain ensemble, and masks that ignore CAM.

    Args:
        table: The result of `ragcn.ablate("masking", ...)`.
        columns: The width of the figure, 1 or 2 columns.

    Returns:
        The gain of each three-stream model over one stream, with a group of panels for each recipe.
    """
    check_sweep(table, "masking", ("recipe", "variant", "seed", "metric", "stream", "value"))
    reference, *order = table["variant"].unique()
    metrics = _MASK_ACCURACIES
    sheet = sheet_for(table, "What three streams gain over one, by how they are masked", columns)
    for recipe, own in table.groupby("recipe", sort=False):
        heading = f"{_PROTOCOLS.get(str(recipe), 'Recipe')} ({recipe})"
        sheet.y -= sheet.paragraph(0.05, sheet.y, heading, sheet.width - 0.1, bold=True) + 0.05
        row = panels(sheet, list(metrics.values()), height=_ROW_HEIGHT * len(order), names=order, most=4)
        for axes, metric in zip(row, metrics, strict=True):
            _gains(axes, _metric(own, metric), "variant", order, reference, "1s", across=True)
    return finish(sheet, table, _MEASURED_KEYS)


@theme.style()
def component_ablation(table: pd.DataFrame, *, columns: int = 2) -> theme.PrintFigure:
    """Plot the paper's Table II: its two-stream model with one thing changed, and one stream as the control.

    Args:
        table: The result of `ragcn.ablate("components", ...)`.
        columns: The width of the figure, 1 or 2 columns.

    Returns:
        Each variant's difference from the whole model, beside the paper's.
    """
    check_sweep(table, "components", ("variant", "seed", "metric", "stream", "value"))
    order = list(table["variant"].unique())
    sheet = sheet_for(table, "What each component of the paper's design adds", columns)
    ours, theirs = panels(sheet, ["Measured", _PUBLISHED_TITLE], height=_ROW_HEIGHT * len(order), names=order)
    _gains(ours, _metric(table, "accuracy"), "variant", order, order[0], "2s", across=True)
    _gains(theirs, _paper("II"), "variant", order, order[0], "2s", PUBLISHED, across=True)
    _match_limits([ours, theirs], "x")
    return finish(sheet, table, [*_MEASURED_KEYS, key("the paper's Table II", PUBLISHED)])


@theme.style()
def graph_ablation(table: pd.DataFrame, *, columns: int = 2) -> theme.PrintFigure:
    """Plot the paper's Table I: the graph's reach D and the temporal window L, in a one-stream model.

    Args:
        table: The result of `ragcn.ablate("graph", ...)`.
        columns: The width of the figure, 1 or 2 columns.

    Returns:
        How sharp CAM is, and the difference in accuracy from the smallest D and L, beside the paper's.
    """
    check_sweep(table, "graph", ("max_distance", "window", "seed", "metric", "stream", "value"))
    order = sorted(table["max_distance"].unique())
    marks = {window: theme.mark(index) for index, window in enumerate(sorted(table["window"].unique()))}
    reference = f"D = {order[0]}, L = {min(marks)}"
    sheet = sheet_for(table, "Graph reach D and temporal window L, in a one-stream model", columns)
    sharp, ours, theirs = panels(sheet, ["Sharpness of CAM", "Clean", _PUBLISHED_TITLE])
    series = {sharp: percent(_metric(table, "sharpness", 1))}
    for axes, rows in ((ours, _metric(table, "accuracy")), (theirs, _paper("I").query("streams == 1"))):
        rows = rows.assign(graph=rows.apply(lambda row: f"D = {row.max_distance:g}, L = {row.window:g}", axis=1))
        series[axes] = percent(minus_reference(rows, "graph", reference))
        axes.set(ylabel=f"points over {reference}")
        axes.axhline(0, color=theme.MUTED, linewidth=0.6, zorder=1)
    for axes, rows in series.items():
        for index, (window, mark) in enumerate(marks.items()):
            own = rows[rows["window"] == window]
            points(axes, own, "max_distance", order, mark, offset=0.24 * index - 0.12, share=axes is sharp)
        axes.set(xlabel="D")
    sharp.set(ylabel="on the top fifth of joints (%)")
    _match_limits([ours, theirs])
    return finish(sheet, table, [*(key(f"L = {window}", mark) for window, mark in marks.items()), SEED_KEY])


def _measured(table: pd.DataFrame, titles: dict[str, str]) -> dict[str, str]:
    """A table from release 0.1.0 has only the clean accuracy."""
    return {metric: title for metric, title in titles.items() if metric in set(table["metric"])}


def _metric(table: pd.DataFrame, metric: str, stream: int = 0) -> pd.DataFrame:
    return table[(table["metric"] == metric) & (table["stream"] == stream)]


def _paper(table: str) -> pd.DataFrame:
    """The printed accuracies in the form of one seed of a sweep."""
    rows = published(table)
    rows = rows[rows["benchmark"] == _BENCHMARK]
    return rows.assign(value=rows["accuracy"], seed=0)


def _gains(
    axes: Axes,
    rows: pd.DataFrame,
    by: str,
    order: Sequence[Any],
    reference: Any,
    name: str,
    mark: theme.Mark = _WHOLE,
    across: bool = False,
) -> None:
    """Each level's accuracy minus that of the `reference` level, whose own accuracy the axis label gives."""
    points(axes, percent(minus_reference(rows, by, reference)), by, order, mark, joined=not across, across=across)
    level = rows.loc[rows[by] == reference, "value"].mean()
    (axes.axvline if across else axes.axhline)(0, color=theme.MUTED, linewidth=0.6, zorder=1)
    if across:
        axes.set(xlabel=f"points over\n{name} ({level:.1%})")
    else:
        axes.set(ylabel=f"points over {name} ({level:.1%})")


def _match_limits(row: Sequence[Axes], axis: str = "y") -> None:
    """One scale for ours and the paper's, so that equal differences look equal."""
    lows, highs = zip(*(getattr(axes, f"get_{axis}lim")() for axes in row), strict=True)
    for axes in row:
        axes.set(**{f"{axis}lim": (min(lows), max(highs))})
