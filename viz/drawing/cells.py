"""A table of numbers as coloured cells, with as many names round it as fit."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import Colormap, Normalize

from viz import theme
from viz.drawing.lettering import text_width, wrap
from viz.drawing.page_layout import Entry

LABEL_PITCH = 0.112  # the least distance between labels, in inches
BLANK: Entry = ("no data", {"marker": "s", "markerfacecolor": theme.GREY, "markeredgewidth": 0, "markersize": 6})


def draw_cells(
    axes: Axes, values: np.ndarray, scale: Colormap, norm: Normalize, edges: np.ndarray | None = None
) -> Any:
    """Draw vector cells centred on whole numbers, with the first row on top.

    Args:
        axes: Where to draw.
        values: (row, column) numbers. NaN is grey.
        scale: The colours.
        norm: The numbers at the ends of the scale.
        edges: The columns' borders, if they are not one unit wide.

    Returns:
        The mesh.
    """
    rows, across = (np.arange(size + 1) - 0.5 for size in values.shape)
    # Edges in the cells' own colours close the seams that PDF viewers would show.
    look: dict[str, Any] = {"cmap": scale.with_extremes(bad=theme.GREY), "edgecolors": "face", "linewidth": 0.1}
    mesh = axes.pcolormesh(across if edges is None else edges, rows, values, norm=norm, **look)
    axes.set_ylim(rows[-1], rows[0])
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0, pad=2.5, labelsize=theme.SMALL_FONT_SIZE)
    return mesh


def name_cells(axis: Axis, labels: Sequence[str], length: float, sizes: Sequence[int] | None = None) -> None:
    """Name rows or columns, and skip a name that would collide with the one before.

    Args:
        axis: The axis to label.
        labels: The names.
        length: The axis's length, in inches.
        sizes: How many cells each name covers. By default, one.
    """
    spans = np.ones(len(labels)) if sizes is None else np.array(sizes[: len(labels)])
    middles = spans.cumsum() - spans / 2 - 0.5
    kept, last = [], -math.inf
    for index, middle in enumerate(middles):
        if (middle - last) * length / spans.sum() > LABEL_PITCH - 1e-6:
            kept.append(index)
            last = middle
    upright = axis.axis_name == "x"  # type: ignore[attr-defined]
    axis.set_ticks(middles[kept], [theme.literal(labels[index]) for index in kept], rotation=90 * upright)


def shortened(names: Iterable[object], width: float) -> list[str]:
    """Fit names on one line each.

    Args:
        names: The names.
        width: The room, in inches.

    Returns:
        The names, with an ellipsis on any that is too long.
    """
    return [wrap(str(name), width, lines=1) for name in names]


def widest(labels: Iterable[str]) -> float:
    """Measure a column of labels.

    Args:
        labels: The labels.

    Returns:
        The width of the widest, in inches.
    """
    return max(map(text_width, labels))
