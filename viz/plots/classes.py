"""Results class by class: the atlas and the confusion matrix."""

from itertools import groupby

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from ragcn.core.errors import RagcnError
from viz import theme
from viz.drawing.captions import table_caption
from viz.drawing.cells import BLANK, LABEL_PITCH, draw_cells, name_cells, shortened, widest
from viz.drawing.colouring import by_part
from viz.drawing.lettering import text_width
from viz.drawing.page_layout import LINE, MARGIN, Bar, PageLayout, even_lines
from viz.drawing.single_panel import check_axes, finish_axes, inches

_GAP = 0.08
_LEGEND = 0.7  # the most room that a legend here takes
_NAME_WIDTH = 1.2
_SHARE_OF_CLASS = "share of the true class"


@theme.style()
def atlas(shares: xr.DataArray, *, columns: int = 2, ax: Axes | None = None) -> Figure:
    """Show where on the body each class is recognised: classes down and joints across, for each stream.

    Args:
        shares: What `ragcn.attribution.atlas` returns.
        columns: The figure's width: 1 or 2 columns of a page.
        ax: Your own axes, for one stream such as `shares.sel(stream=[2])`.

    Returns:
        The figure.
    """
    shares = by_part(shares)
    streams, count, joints = shares.shape
    titles = [f"Stream {name}" if str(name).isdigit() else str(name).capitalize() for name in shares["stream"].values]
    bar = _atlas_scale(shares)
    if ax is not None:
        check_axes(ax, streams, "Pick a stream with shares.sel(stream=[1]).")
        _draw_atlas(ax, shares[0], bar, shortened(shares["class"].values, _NAME_WIDTH), named=True)
        return finish_axes(ax, titles[0], theme.recorded(shares), bar=bar)

    sheet = PageLayout(columns, "Where each class is recognised", table_caption(shares.attrs))
    classes = shortened(shares["class"].values, max(0.24 * sheet.width, 1.1))
    left = MARGIN + widest(classes) + 0.06
    room = sheet.width - left - MARGIN + _GAP
    # Side by side where the joints, or failing that their parts, can still be named; else one under another.
    narrowest = joints * LABEL_PITCH / min(_parts(shares).values(), default=1)
    lines, across = even_lines(streams, int(room / (narrowest + _GAP)))
    width = room / across - _GAP
    below = widest(_column_names(shares, width)[0])
    height = sheet.fitted(count * 0.125, lines, lines * (LINE + 0.08) + below + _LEGEND)
    for index, title in enumerate(titles):
        x = left + index % across * (width + _GAP)
        sheet.paragraph(x + width / 2, sheet.y, title, width, size=theme.FONT_SIZE, bold=True, lines=1, ha="center")
        axes = sheet.axes(x, sheet.y - LINE - 0.02, width, height)
        _draw_atlas(axes, shares[index], bar, classes if x == left else [], named=index + across >= streams)
        if index % across == across - 1 or index == streams - 1:
            sheet.y -= height + LINE + 0.08
    sheet.y -= below
    sheet.legend([BLANK] if shares.isnull().any() else [], bar)
    return theme.record(sheet.finish(), **theme.recorded(shares))


def _atlas_scale(shares: xr.DataArray) -> Bar:
    peak = float(np.nan_to_num(np.abs(shares.data)).max()) or 1.0
    meaning = str(shares.name or "share")
    if (shares.data < 0).any():
        return meaning, theme.DIVERGING, Normalize(-peak, peak)
    return meaning, theme.SEQUENTIAL, Normalize(0, peak)


def _parts(shares: xr.DataArray) -> dict[str, int]:
    """Each body part, and how many joints it has."""
    parts = list(shares["part"].values) if "part" in shares.coords else []
    return {str(name): len(list(members)) for name, members in groupby(parts)}


def _column_names(shares: xr.DataArray, width: float) -> tuple[list[str], list[int] | None]:
    """The joints' names if there is room for them. Otherwise the parts', with their sizes."""
    parts = _parts(shares)
    if parts and width < shares.sizes["joint"] * LABEL_PITCH:
        return shortened(parts, _NAME_WIDTH), list(parts.values())
    return shortened(shares["joint"].values, _NAME_WIDTH), None


def _draw_atlas(axes: Axes, shares: xr.DataArray, bar: Bar, classes: list[str], named: bool) -> None:
    width, height = inches(axes)
    draw_cells(axes, shares.to_numpy(), *bar[1:])
    borders = np.cumsum(list(_parts(shares).values()))[:-1] - 0.5
    axes.vlines(borders, -0.5, len(shares) - 0.5, color="white", linewidth=1)
    names, sizes = _column_names(shares, width)
    name_cells(axes.yaxis, classes, height)
    name_cells(axes.xaxis, names if named else [], width, sizes)


@theme.style()
def confusion_matrix(counts: pd.DataFrame, *, columns: int | None = None, ax: Axes | None = None) -> Figure:
    """Show which classes a model mixes up: true classes down, and predicted ones across.

    Args:
        counts: Counts of clips, such as `ragcn.evaluate(model, clips).confusion`.
        columns: The figure's width: 1 or 2 columns of a page. By default it is 1 for up to 12 classes.
        ax: Your own axes to draw on.

    Returns:
        The figure.

    Examples:
        >>> import ragcn, viz
        >>> result = ragcn.evaluate(ragcn.load_model("demo-1s"), ragcn.load_dataset("demo").test[:24])
        >>> float(viz.confusion_matrix(result.confusion).get_figwidth())
        3.5
    """
    if not isinstance(counts, pd.DataFrame) or counts.empty or counts.select_dtypes("number").shape != counts.shape:
        raise RagcnError("Expected a DataFrame of counts, such as ragcn.evaluate(model, clips).confusion.")
    classes = list(dict.fromkeys([*counts.index, *counts.columns]))
    values = counts.reindex(index=classes, columns=classes).fillna(0).to_numpy(float)
    if (values < 0).any() or not values.any() or (values % 1).any():
        raise RagcnError("A confusion matrix holds whole counts of clips: none negative, and not all zero.")
    correct = f"{values.trace() / values.sum():.1%} of {values.sum():.0f} clips correct"
    bar = _SHARE_OF_CLASS, theme.SEQUENTIAL, Normalize(0, 1)
    if ax is not None:
        check_axes(ax)
        _draw_confusion(ax, values, shortened(classes, _NAME_WIDTH), bar)
        ax.set_xlabel("predicted class", fontsize=theme.FONT_SIZE)
        ax.set_ylabel("true class", fontsize=theme.FONT_SIZE)
        return finish_axes(ax, correct, theme.recorded(counts), bar=bar)

    if columns is None:
        columns = 1 if len(classes) <= 12 else 2
    sheet = PageLayout(columns, "Confusion matrix", " · ".join(filter(None, [table_caption(counts.attrs), correct])))
    labels = shortened(classes, 0.26 * sheet.width)
    left = MARGIN + LINE + widest(labels) + 0.08
    side = min(sheet.width - left - MARGIN, 0.45 * len(classes) + 0.4)
    side = sheet.fitted(side, 1, widest(labels) + _LEGEND)
    _draw_confusion(sheet.axes(left, sheet.y, side, side), values, labels, bar)
    sheet.text(MARGIN, sheet.y - side / 2, "true class", theme.FONT_SIZE, rotation=90, va="center")
    sheet.y -= side + widest(labels) + 0.08
    sheet.text(left + side / 2, sheet.y, "predicted class", theme.FONT_SIZE, ha="center")
    sheet.y -= LINE
    sheet.legend([], bar)
    return theme.record(sheet.finish(), **theme.recorded(counts))


def _draw_confusion(axes: Axes, counts: np.ndarray, labels: list[str], bar: Bar) -> None:
    width, height = inches(axes)
    cell = min(width, height) / len(labels)
    shares = counts / counts.sum(axis=1, keepdims=True).clip(min=1)
    draw_cells(axes, shares, *bar[1:]).set(edgecolor="white", linewidth=min(0.6, 3 * cell))
    name_cells(axes.xaxis, labels, width)
    name_cells(axes.yaxis, labels, height)
    if cell >= max(LABEL_PITCH, text_width(f"{counts.max():.0f}")):
        for true, predicted in np.argwhere(counts).tolist():
            color = "white" if shares[true, predicted] > 0.5 else theme.INK
            number = f"{counts[true, predicted]:.0f}"
            axes.text(predicted, true, number, ha="center", va="center_baseline", size=theme.SMALL_FONT_SIZE, c=color)
