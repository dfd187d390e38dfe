"""The look that every picture shares: colours, page sizes, type, and the record of what made it."""

import html
import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

import matplotlib.style
import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import Colormap, LinearSegmentedColormap, to_hex
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from ragcn.core.errors import check_choice

if TYPE_CHECKING:
    from ragcn.attribution.explanation import Explanation
    from ragcn.core.clip import Clip


INK = "#222222"
MUTED = "#666666"  # secondary text
GREY = "#B4B8BD"  # bones, and joints below the threshold
FAINT = "#E3E5E8"  # grids and the floor
WARNING = "#B3261E"

# Okabe and Ito's colour-blind-safe set. The first four are the streams'.
PALETTE = ("#D55E00", "#0072B2", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", INK, "#8C8C8C")
MARKERS = ("o", "s", "^", "D", "v", "X", "P", "*")
DASHES: tuple[tuple[float, ...], ...] = ((), (4, 1.5), (1, 1.2), (4, 1.2, 1, 1.2), (7, 2), (2, 2), (), (1, 2.5))

SEQUENTIAL: Colormap = LinearSegmentedColormap.from_list(
    "magnitude", ["#F7F6F4", *map(to_hex, colormaps["magma_r"](np.linspace(0.1, 0.9, 9)))]
)
DIVERGING: Colormap = LinearSegmentedColormap.from_list(
    "signed", ["#2166AC", "#7FB2D6", "#F2F2F2", "#EE8A62", "#8E0C25"]
)

WIDTHS = {1: 3.5, 2: 7.16}  # inches: one column and both columns of an IEEE page
PAGE_HEIGHT = 8.8  # the tallest figure that leaves room for a caption on that page
FONT_SIZE = 8
SMALL_FONT_SIZE = 7

_STYLE: dict[str, Any] = {
    "font.size": FONT_SIZE,
    "axes.titlesize": FONT_SIZE,
    "figure.titlesize": FONT_SIZE + 1,
    "figure.labelsize": FONT_SIZE,
    **dict.fromkeys(["xtick.labelsize", "ytick.labelsize", "legend.fontsize"], SMALL_FONT_SIZE),
    **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"], INK),
    **dict.fromkeys(["axes.edgecolor", "xtick.color", "ytick.color"], MUTED),
    **dict.fromkeys(["axes.linewidth", "xtick.major.width", "ytick.major.width", "grid.linewidth"], 0.6),
    **dict.fromkeys(["xtick.major.size", "ytick.major.size"], 2.5),
    **dict.fromkeys(["axes.spines.top", "axes.spines.right", "legend.frameon"], False),
    "axes.prop_cycle": f"cycler(color={list(PALETTE)})",
    "axes.axisbelow": True,
    "grid.color": FAINT,
    "lines.linewidth": 1.3,
    "lines.markersize": 4,
    "pdf.fonttype": 42,
    "svg.hashsalt": "ragcn",  # else element ids are random
}
_SCREEN_DPI = 125

PLOTLY_CONFIG = {"displaylogo": False, "showSendToCloud": False}
STAMP_VERSION = 1
_RECORDED = ("model", "method", "target", "against", "stream", "delta", "masks", "baseline", "layer")


@dataclass(frozen=True)
class Mark:
    """How one series is drawn. The marker and dashes tell it apart in greyscale."""

    color: str
    marker: str
    dashes: tuple[float, ...]
    hollow: bool = False

    @property
    def line(self) -> dict[str, Any]:
        """Keywords for `Axes.plot`."""
        look = {"color": self.color, "marker": self.marker, "linestyle": (0, self.dashes) if self.dashes else "-"}
        return look | ({"markerfacecolor": "white"} if self.hollow else {})


def mark(index: int) -> Mark:
    """Give a series its colour, marker and dashes.

    Args:
        index: The series, counted from 0.

    Returns:
        Its look. `.line` holds the keywords for `Axes.plot`.
    """
    index %= len(PALETTE)
    return Mark(PALETTE[index], MARKERS[index], DASHES[index])


STREAMS: dict[int | str, Mark] = {1: mark(0), 2: mark(1), 3: mark(2), 4: mark(3), "fused": mark(6)}


def hex_colors(scale: Colormap, count: int = 33) -> list[str]:
    """List even steps along a colour scale, as plotly and the browser take them.

    Args:
        scale: The scale.
        count: How many steps.

    Returns:
        Colours such as "#2166ac".
    """
    return [to_hex(scale(position)) for position in np.linspace(0, 1, count)]


@contextmanager
def style() -> Iterator[None]:
    """Use the print style for a while, whatever the user's settings: in a `with` block, or as `@theme.style()`."""
    with matplotlib.style.context(["default", _STYLE]):
        yield


class PrintFigure(Figure):
    """A figure that pyplot does not hold, which shows as a notebook cell's value."""

    def draw(self, renderer: RendererBase) -> None:
        """Draw the figure in the print style, the same way each time.

        Args:
            renderer: matplotlib's renderer.
        """
        if isinstance(self.get_layout_engine(), ConstrainedLayoutEngine):
            # The layout depends a little on where it starts, so it always starts from the same place.
            starts = vars(self).setdefault("_starts", {})
            for axes in filter(Axes.get_in_layout, self.axes):
                axes.set_position(starts.setdefault(axes, axes.get_position(original=True)))
                axes.set_in_layout(True)
        with style():  # ticks are made as late as this
            super().draw(renderer)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        png = io.BytesIO()
        with style():
            self.savefig(png, format="png", dpi=2 * _SCREEN_DPI)
        return png.getvalue(), {"width": round(self.get_figwidth() * _SCREEN_DPI)}


def width(columns: int) -> float:
    """Give the width of a figure.

    Args:
        columns: 1 or 2 columns of a page.

    Returns:
        The width, in inches.
    """
    check_choice("number of columns", columns, WIDTHS)
    return WIDTHS[columns]


def figure(columns: int = 1, height: float = 2.4, *, constrained: bool = True) -> PrintFigure:
    """Make an empty figure for a paper. It is saved at exactly this size.

    Args:
        columns: Its width: 1 or 2 columns of a page.
        height: Its height, in inches.
        constrained: Whether matplotlib arranges its axes so that their labels fit.

    Returns:
        The figure, which shows as a notebook cell's value.

    Examples:
        >>> import viz
        >>> viz.theme.figure(columns=2, height=3).get_size_inches().tolist()
        [7.16, 3.0]
    """
    made = PrintFigure((width(columns), height), _SCREEN_DPI)
    made.set_layout_engine("constrained" if constrained else "none")
    FigureCanvasAgg(made)
    return made


def literal(text: object) -> str:
    """Keep text as text in a matplotlib label.

    Args:
        text: A name that a user chose.

    Returns:
        The text, with dollar signs that do not start mathtext.
    """
    return str(text).replace("$", r"\$")


def literal_plotly(text: object) -> str:
    """Keep text as text in a plotly label.

    Args:
        text: A name that a user chose.

    Returns:
        The text, which plotly reads as neither tags, MathJax nor a template.
    """
    return html.escape(str(text), quote=False).replace("$", "&#36;").replace("%{", "&#37;{")


def provenance(*sources: "Explanation | Clip", **facts: object) -> dict[str, str]:
    """Collect what made a picture.

    Args:
        *sources: The explanations or clips that it shows.
        **facts: Facts that add to theirs, or replace them.

    Returns:
        The models, clips, methods, targets, δ and caveats, as text.
    """
    found: dict[str, dict[str, None]] = {}
    for source in sources:
        clip: Any = getattr(source, "clip", source)
        own = {name: getattr(source, name, None) for name in _RECORDED}
        own["caveats"] = " ".join(getattr(source, "caveats", ())) or None
        for name, value in (own | {"clip": clip.name, "data": clip.source, "simulated": clip.simulated}).items():
            if value is not None:
                found.setdefault(name, {})[str(value)] = None
    joined = {name: ", ".join(values) for name, values in found.items()}
    return joined | {name: str(value) for name, value in facts.items() if value is not None}


def record[Thing](thing: Thing, *sources: "Explanation | Clip", **facts: object) -> Thing:
    """Attach `provenance` to something, for `viz.save` to write in its file.

    Args:
        thing: A matplotlib figure, a plotly figure or a DataFrame.
        *sources: The explanations or clips that it shows.
        **facts: Other facts to record.

    Returns:
        The same thing.
    """
    target: Any = thing
    known = recorded(thing) | provenance(*sources, **facts)
    if isinstance(thing, Figure):
        target.provenance = known
    elif hasattr(thing, "to_plotly_json"):
        target.layout.meta = known
    else:
        target.attrs = target.attrs | known
    return thing


def recorded(thing: Any) -> dict[str, str]:
    """Read what `record` attached.

    Args:
        thing: A matplotlib figure, a plotly figure or a DataFrame.

    Returns:
        The facts, as text.
    """
    if isinstance(thing, Figure):
        known = getattr(thing, "provenance", {})
    else:
        known = thing.layout.meta if hasattr(thing, "to_plotly_json") else thing.attrs
    return {str(name): str(value) for name, value in known.items()} if isinstance(known, dict) else {}


def stamp(facts: dict[str, str]) -> str:
    """Write the line that every saved file carries.

    Args:
        facts: What made the file.

    Returns:
        One line of ASCII JSON, with the versions of the format and of ragcn.
    """
    return json.dumps({"format_version": STAMP_VERSION, "ragcn": version("ragcn")} | facts)
