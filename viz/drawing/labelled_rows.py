"""Axes on a page whose rows are named down the left side."""

from collections.abc import Iterable

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import Colormap, Normalize

from viz.drawing.cells import draw_cells, name_cells, shortened, widest
from viz.drawing.page_layout import MARGIN, PageLayout

ROW = 0.135  # inches
_TALLEST = 7.0
_WIDEST_CELL = 0.5


def rows_axes(
    sheet: PageLayout,
    names: Iterable[object],
    left: float = MARGIN,
    width: float | None = None,
    *,
    label_width: float | None = None,
    pitch: float = ROW,
) -> Axes:
    """Add axes with row 0 on top, and move down the sheet past them. `width` includes the names."""
    width = sheet.width - left - 2 * MARGIN if width is None else width
    labels = _fitted(names, label_width or 0.35 * width)
    indent = (label_width or widest(labels)) + 0.08
    height = min(len(labels) * pitch, _TALLEST)
    axes = sheet.axes(left + indent, sheet.y, width - indent, height)
    name_cells(axes.yaxis, labels, height)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    sheet.y -= height
    return axes


def cells(sheet: PageLayout, table: pd.DataFrame, scale: Colormap, norm: Normalize) -> None:
    """Add a table as coloured cells, with its columns named underneath."""
    axes = rows_axes(sheet, table.index, width=min(sheet.width - 3 * MARGIN, 2 + _WIDEST_CELL * table.shape[1]))
    draw_cells(axes, table.to_numpy(float), scale, norm)
    labels, width = _fitted(table.columns, 1.2), axes.get_position().width * sheet.width
    name_cells(axes.xaxis, labels, width)
    level = widest(labels) < width / len(labels)
    axes.tick_params(axis="x", labelrotation=0 if level else 90)
    sheet.y -= (ROW if level else widest(labels)) + 0.06


def _fitted(names: Iterable[object], width: float) -> list[str]:
    return shortened((", ".join(map(str, name)) if isinstance(name, tuple) else name for name in names), width)
