"""A figure laid out from the top down, in inches."""

import math
from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Colormap, Normalize
from matplotlib.lines import Line2D
from matplotlib.text import Text

from ragcn.core.errors import RagcnError
from viz import theme
from viz.drawing.lettering import text_width, two_digits, wrap

MARGIN = 0.05
LINE = 0.135  # the height of a line of text

Entry = tuple[str, dict[str, Any]]  # a label, and the `Line2D` keywords of its sample
Bar = tuple[str, Colormap, Normalize]  # a labelled colour bar

_BAR_WIDTH = 1.3
_SHORTEST_PANEL = 0.3


class PageLayout:
    """A sheet on which each thing goes below the last.

    x runs from 0 to `width`. y runs from 0 at the top to negative values, and `y` is where the next thing goes.

    Args:
        columns: The width: 1 or 2 columns of a page.
        title: A bold first line, or nothing.
        subtitle: A grey line under it that says what made the figure, or nothing.
    """

    def __init__(self, columns: int, title: str, subtitle: str) -> None:
        self.figure = theme.figure(columns, constrained=False)
        self.columns, self.width, self.y = columns, theme.width(columns), -MARGIN
        self.canvas = self.figure.add_axes((0, 0, 1, 1), autoscale_on=False)
        self.canvas.set_axis_off()
        self._placed: list[tuple[Axes, tuple[float, float, float, float]]] = []
        room = self.width - 2 * MARGIN
        if title:
            self.y -= self.paragraph(MARGIN, self.y, title, room, size=theme.FONT_SIZE + 1, bold=True) + 0.03
        if subtitle:
            self.y -= self.paragraph(MARGIN, self.y, subtitle, room, color=theme.MUTED, lines=8) + 0.08

    @property
    def room_left(self) -> float:
        """How much taller the figure may grow and still fit a page."""
        return theme.PAGE_HEIGHT - 2 * MARGIN + self.y

    def fitted(self, height: float, lines: int, words: float) -> float:
        """Shrink panels until the figure fits a page.

        Args:
            height: The height that each panel would like.
            lines: How many lines of panels there are.
            words: The height of all else that is still to come.

        Returns:
            The height that each panel gets.
        """
        most = (self.room_left - words) / lines
        if most < min(height, _SHORTEST_PANEL):
            raise RagcnError(f"{lines} rows do not fit on a page. Split them between figures.")
        return min(height, most)

    def text(self, x: float, y: float, text: str, size: float = theme.SMALL_FONT_SIZE, **look: Any) -> Text:
        """Write text as it stands.

        Args:
            x: Where it starts.
            y: Its top, unless `va` says otherwise.
            text: The text. Dollar signs do not start mathtext.
            size: The font size, in points.
            **look: Other keywords of `Axes.text`.

        Returns:
            The artist.
        """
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
        """Write wrapped text downwards from y.

        Args:
            x: Where it starts.
            y: Its top.
            text: The text.
            width: The room for it.
            size: The font size, in points.
            bold: Whether it is bold.
            lines: The most lines that it may take.
            **look: Other keywords of `Axes.text`.

        Returns:
            Its height.
        """
        wrapped = wrap(text, width, size, bold, lines)
        if not wrapped:
            return 0
        self.text(x, y, wrapped, size, weight="bold" if bold else "normal", **look)
        return (wrapped.count("\n") + 1) * size * 1.3 / 72

    def heading(self, x: float, width: float, title: str, note: str = "", warning: str = "") -> float:
        """Write the words above a panel.

        Args:
            x: The panel's middle.
            width: Its width.
            title: Its name.
            note: Grey facts. Each that " · " sets apart starts a line.
            warning: Red words.

        Returns:
            Their height.
        """
        used = self.paragraph(x, self.y, title, width, size=theme.FONT_SIZE, bold=True, ha="center") + 0.01
        for line in note.split(" · "):
            used += self.paragraph(x, self.y - used, line, width, color=theme.MUTED, ha="center")
        return used + self.paragraph(x, self.y - used, warning, width, color=theme.WARNING, ha="center")

    def footnote(self, text: str, color: str = theme.MUTED) -> None:
        """Write a small paragraph across the sheet.

        Args:
            text: The paragraph, or nothing.
            color: Its colour.
        """
        if text:
            self.y -= self.paragraph(MARGIN, self.y - 0.02, text, self.width - 2 * MARGIN, color=color, lines=12) + 0.02

    def axes(self, left: float, top: float, width: float, height: float) -> Axes:
        """Add axes. This does not move `y`.

        Args:
            left: Their left edge.
            top: Their top edge.
            width: Their width.
            height: Their height.

        Returns:
            The axes.
        """
        size = width / self.width, height / self.figure.get_figheight()  # true already, for plots that measure it
        axes = self.figure.add_axes((0, 0, *size), label=str(len(self._placed)))
        self._placed.append((axes, (left, top, width, height)))
        return axes

    def panels(
        self,
        titles: Sequence[str],
        across: int,
        height: float = 1.5,
        *,
        left: float = 0.5,
        gap: float = 0.55,
        below: float = 0.45,
        keep: float = 0.7,
    ) -> list[Axes]:
        """Add titled axes in even lines, made shorter if the page needs it.

        Args:
            titles: A title for each.
            across: The most on a line.
            height: The height that each would like.
            left: The room for the first one's y labels.
            gap: The room between neighbours.
            below: The room under each line, for ticks and a label.
            keep: The room to leave on the page for the legend and notes.

        Returns:
            The axes, in reading order.
        """
        lines, across = even_lines(len(titles), across)
        width = (self.width - left - 0.12 + gap) / across - gap
        wrapped = [wrap(title, width + min(gap - 0.06, 0.2), bold=True, lines=2) for title in titles]
        above = LINE * (1 + max(title.count("\n") for title in wrapped)) + 0.04
        height = self.fitted(height, lines, lines * (above + below) + keep)
        made = []
        for index, title in enumerate(wrapped):
            line, place = divmod(index, across)
            x, top = left + place * (width + gap), self.y - above - line * (above + height + below)
            self.text(x + width / 2, top + 0.05, title, weight="bold", ha="center", va="bottom")
            made.append(self.axes(x, top, width, height))
        self.y -= lines * (above + height + below)
        return made

    def legend(self, entries: Sequence[Entry], bar: Bar | None = None) -> None:
        """Write a legend across the sheet, on as many lines as it needs.

        Args:
            entries: Labels, each with the look of its sample.
            bar: A colour bar to follow them.
        """
        x, self.y = MARGIN, self.y - 0.11
        room = self.width - 2 * MARGIN

        def reserve(width: float) -> float:
            nonlocal x
            if x > MARGIN and x + width > self.width - MARGIN:
                x, self.y = MARGIN, self.y - LINE - 0.03
            x += width + 0.14
            return x - width - 0.14

        for text, look in entries:
            sample = 0.1 if "marker" in look else 0.24
            label = wrap(text, room - sample - 0.04, lines=1)
            left = reserve(sample + 0.04 + text_width(label))
            xs = [left + sample / 2] if "marker" in look else [left, left + sample]
            self.canvas.add_line(Line2D(xs, [self.y] * len(xs), **look))
            self.text(left + sample + 0.04, self.y, label, va="center_baseline")
        if bar is not None:
            label = wrap(bar[0], room, lines=1)
            overhang = text_width(two_digits(bar[2].vmax or 0)) / 2 + 0.12  # of the end ticks' labels
            left = reserve(text_width(label) + _BAR_WIDTH + 2 * overhang)
            self.text(left, self.y, label, va="center_baseline")
            left += text_width(label)
            if left + _BAR_WIDTH + 2 * overhang > self.width:
                left, self.y = MARGIN, self.y - LINE - 0.02
            axes = self.axes(left + overhang, self.y + 0.04, _BAR_WIDTH, 0.08)
            mark_scale(bar, cax=axes, orientation="horizontal")
            self.y -= 0.16
        self.y -= 0.07

    def finish(self) -> theme.PrintFigure:
        """Cut the sheet off below the last thing on it.

        Returns:
            The figure.
        """
        height = MARGIN - self.y
        self.figure.set_figheight(height)
        self.canvas.set(xlim=(0, self.width), ylim=(-height, 0))
        for axes, (left, top, wide, tall) in self._placed:
            axes.set_position((left / self.width, 1 + (top - tall) / height, wide / self.width, tall / height))
        return self.figure


def even_lines(count: int, most: int) -> tuple[int, int]:
    """Share panels evenly among the fewest lines.

    Args:
        count: How many panels there are.
        most: The most that fit on a line.

    Returns:
        The number of lines, and of panels on a full one.
    """
    lines = math.ceil(count / max(1, most))
    return lines, math.ceil(count / lines)


def mark_scale(bar: Bar, **placing: Any) -> None:
    """Draw a colour bar as vectors, with ticks at its ends and middle.

    Args:
        bar: The scale.
        **placing: Keywords of `Figure.colorbar`, with `cax` or `ax` among them.
    """
    _, colors, norm = bar
    figure = (placing.get("cax") or placing["ax"]).figure
    colorbar = figure.colorbar(ScalarMappable(norm, colors.resampled(49)), **placing)
    low, high = norm.vmin or 0, norm.vmax or 0
    ticks = [low, (low + high) / 2, high]
    colorbar.set_ticks(ticks, labels=[two_digits(tick) for tick in ticks])
    colorbar.solids.set(rasterized=False, edgecolor="face")
    colorbar.outline.set_visible(False)
