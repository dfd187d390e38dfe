"""A figure laid out from the top down, in inches, with text measured so that it neither overlaps nor is cut off."""

import textwrap
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Colormap, Normalize
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

from viz import theme

MARGIN = 0.05
LINE = 0.135  # the height of a line of text

Entry = tuple[str, dict[str, Any]]  # a label, and the `Line2D` keywords of its sample
Bar = tuple[str, Colormap, Normalize]  # a labelled colour bar

_BAR_WIDTH = 1.3
_LONGEST_TEXT = 400


@lru_cache(maxsize=4096)
def text_width(text: str, size: float = theme.SMALL_FONT_SIZE, bold: bool = False) -> float:
    font = FontProperties(family="DejaVu Sans", size=size, weight="bold" if bold else "normal")
    widths = [text_to_path.get_text_width_height_descent(line, font, False)[0] for line in text.split("\n")]
    return 1.06 * max(widths) / 72  # hinting widens text on a screen


def wrap(text: str, width: float, size: float = theme.SMALL_FONT_SIZE, bold: bool = False, lines: int = 4) -> str:
    """`text` broken to fit `width`, and cut short with an ellipsis past `lines`."""
    text = wrapped = " ".join(str(text)[:_LONGEST_TEXT].split())
    characters = len(text)
    while characters > 2 and (found := text_width(wrapped, size, bold)) > width:
        characters = max(2, min(characters - 1, int(characters * width / found) + 2))
        if lines == 1:
            wrapped = text[: characters - 1] + "…"
        else:
            wrapped = textwrap.fill(text, characters, max_lines=lines, placeholder="…")
    return wrapped


class PageLayout:
    """x runs from 0 to `width`. y runs from 0 at the top to negative values, and `y` is where the next thing goes."""

    def __init__(self, columns: int, title: str, subtitle: str) -> None:
        self.figure = theme.figure(columns, constrained=False)
        self.width, self.y = theme.width(columns), -MARGIN
        self.canvas = self.figure.add_axes((0, 0, 1, 1), autoscale_on=False)
        self.canvas.set_axis_off()
        self._placed: list[tuple[Axes, tuple[float, float, float, float]]] = []
        room = self.width - 2 * MARGIN
        if title:
            self.y -= self.paragraph(MARGIN, self.y, title, room, size=theme.FONT_SIZE + 1, bold=True) + 0.03
        if subtitle:
            self.y -= self.paragraph(MARGIN, self.y, subtitle, room, color=theme.MUTED, lines=6) + 0.08

    def text(self, x: float, y: float, text: str, size: float = theme.SMALL_FONT_SIZE, **look: Any) -> Text:
        look.setdefault("va", "top")
        return self.canvas.text(x, y, theme.literal(text), fontsize=size, **look)

    def paragraph(
        self,
        x: float,
        y: float,
        text: str,
        width: float,
        *,
        size: float = theme.SMALL_FONT_SIZE,
        bold: bool = False,
        lines: int = 3,
        **look: Any,
    ) -> float:
        """Write wrapped text downwards from y, and return its height."""
        wrapped = wrap(text, width, size, bold, lines)
        if not wrapped:
            return 0
        self.text(x, y, wrapped, size, weight="bold" if bold else "normal", **look)
        return (wrapped.count("\n") + 1) * size * 1.3 / 72

    def heading(self, x: float, width: float, title: str, note: str = "", warning: str = "") -> float:
        """Write a panel's words, centred on x, and return their height."""
        used = self.paragraph(x, self.y, title, width, size=theme.FONT_SIZE, bold=True, ha="center") + 0.01
        for line in note.split(" · "):
            used += self.paragraph(x, self.y - used, line, width, color=theme.MUTED, ha="center")
        return used + self.paragraph(x, self.y - used, warning, width, color=theme.WARNING, ha="center")

    def axes(self, left: float, top: float, width: float, height: float) -> Axes:
        size = width / self.width, height / self.figure.get_figheight()  # true already, for plots that measure it
        axes = self.figure.add_axes((0, 0, *size), label=str(len(self._placed)))
        self._placed.append((axes, (left, top, width, height)))
        return axes

    def legend(self, entries: Sequence[Entry], bar: Bar | None = None) -> None:
        """Labels beside samples, given as `Line2D` keywords, and then a labelled colour bar."""
        x, self.y = MARGIN, self.y - 0.11

        def reserve(width: float) -> float:
            nonlocal x
            if x > MARGIN and x + width > self.width - MARGIN:
                x, self.y = MARGIN, self.y - LINE - 0.03
            x += width + 0.14
            return x - width - 0.14

        for label, look in entries:
            sample = 0.1 if "marker" in look else 0.24
            left = reserve(sample + 0.04 + text_width(label))
            xs = [left + sample / 2] if "marker" in look else [left, left + sample]
            self.canvas.add_line(Line2D(xs, [self.y] * len(xs), **look))
            self.text(left + sample + 0.04, self.y, label, va="center_baseline")
        if bar is not None:
            label = wrap(bar[0], self.width - _BAR_WIDTH - 0.45, lines=1)
            left = reserve(text_width(label) + _BAR_WIDTH + 0.3)
            self.text(left, self.y, label, va="center_baseline")
            axes = self.axes(left + text_width(label) + 0.12, self.y + 0.04, _BAR_WIDTH, 0.08)
            colorbar: Any = self.figure.colorbar(
                ScalarMappable(bar[2], bar[1].resampled(49)), axes, orientation="horizontal"
            )
            low, high = bar[2].vmin or 0, bar[2].vmax or 0
            ticks = [low, (low + high) / 2, high]
            colorbar.set_ticks(ticks, labels=[_rounded(tick) for tick in ticks])
            colorbar.solids.set(rasterized=False, edgecolor="face")
            colorbar.outline.set_visible(False)
            self.y -= 0.16
        self.y -= 0.07

    def footnote(self, text: str, color: str = theme.MUTED) -> None:
        """Write a small paragraph across the sheet."""
        if text:
            self.y -= self.paragraph(MARGIN, self.y - 0.02, text, self.width - 2 * MARGIN, color=color, lines=8) + 0.02

    @property
    def room_left(self) -> float:
        """How much taller the figure may grow and still fit a page."""
        return theme.PAGE_HEIGHT - MARGIN + self.y

    def finish(self) -> theme.PrintFigure:
        height = MARGIN - self.y
        self.figure.set_figheight(height)
        self.canvas.set(xlim=(0, self.width), ylim=(-height, 0))
        for axes, (left, top, wide, tall) in self._placed:
            axes.set_position((left / self.width, 1 + (top - tall) / height, wide / self.width, tall / height))
        return self.figure


def _rounded(value: float) -> str:
    return f"{float(f'{value:.2g}'):g}".replace("-", "−")
