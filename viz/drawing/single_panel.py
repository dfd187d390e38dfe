"""What a one-panel plot adds to axes that the user made."""

from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ragcn.core.errors import RagcnError, check_type
from viz import theme
from viz.drawing.lettering import wrap
from viz.drawing.page_layout import Bar, Entry, mark_scale


def check_axes(ax: object, panels: int = 1, advice: str = "") -> None:
    """Refuse an `ax` that is not one matplotlib Axes, and a plot that needs several.

    Args:
        ax: What the user passed.
        panels: How many panels the plot has.
        advice: How to ask for only one.
    """
    check_type("ax", ax, Axes, "one matplotlib Axes")
    if panels > 1:
        raise RagcnError(f"ax= holds one panel, and this plot has {panels}. {advice}")


def inches(ax: Axes) -> tuple[float, float]:
    """Measure axes.

    Args:
        ax: The axes, on a figure or a subfigure.

    Returns:
        Their width and height.
    """
    share, pixels = ax.get_position(original=True), ax.figure.bbox
    return share.width * pixels.width / ax.figure.dpi, share.height * pixels.height / ax.figure.dpi


def finish_axes(
    ax: Axes,
    title: str,
    provenance: Mapping[str, str],
    *,
    entries: Sequence[Entry] = (),
    bar: Bar | None = None,
    warning: str = "",
) -> Figure:
    """Add the words and the legend, and record on the figure what made this panel.

    Args:
        ax: The axes, already drawn on.
        title: Their title. "(simulated)" is added if the provenance says so.
        provenance: What made the panel. It joins what made the figure's other panels.
        entries: A legend of markers to go below the axes.
        bar: A colour bar to go beside them.
        warning: Red words for their top left corner.

    Returns:
        The whole figure.
    """
    width, _ = inches(ax)
    if "True" in provenance.get("simulated", "") or provenance.get("source") == "simulated":
        title += " (simulated)"
    ax.set_title(theme.literal(wrap(title, width, theme.FONT_SIZE)), fontsize=theme.FONT_SIZE)
    if warning:
        text = theme.literal(wrap(warning, width, lines=8))
        ax.text(0, 1, text, transform=ax.transAxes, va="top", size=theme.SMALL_FONT_SIZE, color=theme.WARNING)
    if entries:
        samples = [Line2D([], [], linewidth=0, **look) for _, look in entries]
        labels = [theme.literal(label) for label, _ in entries]
        ax.legend(samples, labels, loc="upper center", bbox_to_anchor=(0.5, 0), handletextpad=0.2)
    if bar is not None:
        mark_scale(bar, ax=ax, shrink=0.6, aspect=16, label=theme.literal(bar[0]))
    figure = ax.get_figure(root=True)
    assert figure is not None
    earlier = theme.recorded(figure)
    joined = {name: _joined(earlier.get(name), value) for name, value in provenance.items()}
    return theme.record(figure, **joined)


def _joined(earlier: str | None, value: str) -> str:
    return value if earlier is None else "; ".join(dict.fromkeys([*earlier.split("; "), value]))
