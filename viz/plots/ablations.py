"""The ablations of Tables I and II. Published numbers are from another data set, so they get their own panel."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from ragcn.experiments.tables import published
from viz import theme
from viz.plots.seeds import PUBLISHED, SEED_KEY, check_sweep, finish, key, panels, percent, points, sheet_for

_BENCHMARK = "NTU 60 CS"
_PUBLISHED_TITLE = f"Published: {_BENCHMARK}"
_WHOLE, _UNMASKED = theme.STREAMS["fused"], theme.Mark(theme.PALETTE[4], "v", (2, 2))
_ACCURACY_KEYS = [key("whole model", _WHOLE), key("masks off", _UNMASKED)]


def _metric(table: pd.DataFrame, metric: str, stream: int = 0) -> pd.DataFrame:
    return table[(table["metric"] == metric) & (table["stream"] == stream)]


def _paper(table: str) -> pd.DataFrame:
    rows = published(table)
    return percent(rows[rows["benchmark"] == _BENCHMARK], "accuracy")


def _accuracy(axes: Axes, table: pd.DataFrame, by: str, order: Sequence[Any]) -> None:
    points(axes, percent(_metric(table, "accuracy without masks")), by, order, _UNMASKED, offset=-0.13, seeds=False)
    points(axes, percent(_metric(table, "accuracy")), by, order, _WHOLE)


def _by_stream(axes: Axes, table: pd.DataFrame, metric: str, by: str, order: Sequence[Any]) -> list[Any]:
    streams = sorted(set(table.loc[table["metric"] == metric, "stream"]) - {0})
    for stream in streams:
        points(axes, percent(_metric(table, metric, stream)), by, order, theme.STREAMS[stream], seeds=False)
    return [key(f"stream {stream}", theme.STREAMS[stream]) for stream in streams]


def _match_span(ours: Axes, theirs: Axes, axis: str = "y") -> None:
    """Give the published panel our panel's scale, so that equal differences look equal."""
    (low, high), (start, end) = (getattr(axes, f"get_{axis}lim")() for axes in (ours, theirs))
    half = max(high - low, end - start) / 2
    for axes, middle in ((ours, (low + high) / 2), (theirs, (start + end) / 2)):
        axes.set(**{f"{axis}lim": (middle - half, middle + half)})


@theme.style()
def delta_ablation(table: pd.DataFrame) -> theme.PrintFigure:
    """Accuracy, and the share of joints that each stream keeps, against the threshold that a 2s model trained at."""
    check_sweep(table, "delta", ("delta", "metric", "stream", "value"))
    order = sorted(table["delta"].unique())
    sheet = sheet_for(table, "The threshold δ, in a two-stream model")
    kept, ours, theirs = panels(sheet, ["Measured: what streams see", "Measured: accuracy", _PUBLISHED_TITLE])
    keys = _by_stream(kept, table, "kept", "delta", order)
    _accuracy(ours, table, "delta", order)
    points(theirs, _paper("I"), "delta", order, PUBLISHED)
    _match_span(ours, theirs)
    kept.set(xlabel="δ", ylabel="joints kept (%)", ylim=(0, 104))
    for axes in (ours, theirs):
        axes.set(xlabel="δ", ylabel="accuracy (%)")
    return finish(sheet, table, [*keys, *_ACCURACY_KEYS, SEED_KEY, key("the paper's Table I", PUBLISHED)])


@theme.style()
def stream_ablation(table: pd.DataFrame) -> theme.PrintFigure:
    """What more streams give and cost: accuracy, joints activated, parameters and latency."""
    check_sweep(table, "streams", ("streams", "metric", "stream", "value"))
    order = sorted(table["streams"].unique())
    sheet = sheet_for(table, "The number of streams")
    each, ours, theirs = panels(sheet, ["Measured: each stream alone", "Measured: accuracy", _PUBLISHED_TITLE])
    covered, size, latency = panels(sheet, ["Measured: joints covered", "Parameters", "Measured: one clip"], height=1.1)
    keys = _by_stream(each, table, "accuracy", "streams", order)
    _accuracy(ours, table, "streams", order)
    paper = _paper("II")
    points(theirs, paper[paper["variant"].str.match(r"\ds")], "streams", order, PUBLISHED)
    _match_span(ours, theirs)
    points(covered, percent(_metric(table, "covered")), "streams", order, _WHOLE)
    points(size, _metric(table.assign(value=table["value"] / 1e6), "parameters"), "streams", order, _WHOLE, seeds=False)
    points(latency, _metric(table, "latency"), "streams", order, _WHOLE)
    for axes in (each, ours, theirs):
        axes.set(xlabel="streams", ylabel="accuracy (%)")
    for axes, label in ((covered, "activated (%)"), (size, "millions"), (latency, "latency (ms)")):
        axes.set(xlabel="streams", ylabel=label, ylim=(0, 1.1 * axes.get_ylim()[1]))
    return finish(sheet, table, [*keys, *_ACCURACY_KEYS, SEED_KEY, key("the paper's Table II", PUBLISHED)])


@theme.style()
def component_ablation(table: pd.DataFrame) -> theme.PrintFigure:
    """Table II: the two-stream model with one thing taken away, and one stream as the control."""
    check_sweep(table, "components", ("variant", "metric", "stream", "value"))
    order = list(table["variant"].unique())
    sheet = sheet_for(table, "What each component adds to a two-stream model")
    ours, theirs = panels(sheet, ["Measured", _PUBLISHED_TITLE], height=0.22 * len(order), left=1.3, gap=0.3)
    points(ours, percent(_metric(table, "accuracy")), "variant", order, _WHOLE, joined=False, across=True)
    points(theirs, _paper("II"), "variant", order, PUBLISHED, joined=False, across=True)
    _match_span(ours, theirs, "x")
    for axes, rows in ((ours, percent(_metric(table, "accuracy"))), (theirs, _paper("II"))):
        axes.axvline(rows.loc[rows["variant"] == order[0], "value"].mean(), color=theme.MUTED, linewidth=0.6, zorder=1)
        axes.set(xlabel="accuracy (%)")
    theirs.tick_params(labelleft=False)
    line = (str(order[0]), {"color": theme.MUTED, "linewidth": 0.6})
    return finish(sheet, table, [key("mean", _WHOLE), SEED_KEY, key("the paper's Table II", PUBLISHED), line])


@theme.style()
def graph_ablation(table: pd.DataFrame) -> theme.PrintFigure:
    """Table I: graph reach D and temporal window L, with how sharp the CAM is beside accuracy."""
    check_sweep(table, "graph", ("max_distance", "window", "metric", "stream", "value"))
    order = sorted(table["max_distance"].unique())
    sheet = sheet_for(table, "Graph reach D and temporal window L, in a one-stream model")
    sharp, ours, theirs = panels(sheet, ["Measured: sharpness of CAM", "Measured: accuracy", _PUBLISHED_TITLE])
    paper = _paper("I").query("streams == 1")
    series = {sharp: percent(_metric(table, "sharpness", 1)), ours: percent(_metric(table, "accuracy")), theirs: paper}
    marks = {window: theme.mark(index) for index, window in enumerate(table["window"].unique())}
    for axes, rows in series.items():
        for index, (window, mark) in enumerate(marks.items()):
            points(axes, rows[rows["window"] == window], "max_distance", order, mark, offset=0.24 * index - 0.12)
        axes.set(xlabel="D", ylabel="on the top fifth of joints (%)" if axes is sharp else "accuracy (%)")
    _match_span(ours, theirs)
    return finish(sheet, table, [*(key(f"L = {window}", mark) for window, mark in marks.items()), SEED_KEY])
