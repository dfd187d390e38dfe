"""Measuring and wrapping text, so that it neither overlaps nor is cut off."""

import textwrap
from functools import lru_cache

from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from viz import theme

_LONGEST_TEXT = 1000


@lru_cache(maxsize=4096)
def text_width(text: str, size: float = theme.SMALL_FONT_SIZE, bold: bool = False) -> float:
    """Measure text.

    Args:
        text: One or more lines.
        size: The font size, in points.
        bold: Whether it is bold.

    Returns:
        The width of the longest line, in inches.
    """
    font = FontProperties(family="DejaVu Sans", size=size, weight="bold" if bold else "normal")
    widths = [text_to_path.get_text_width_height_descent(line, font, False)[0] for line in text.split("\n")]
    return 1.06 * max(widths) / 72  # hinting widens text on a screen


def wrap(text: str, width: float, size: float = theme.SMALL_FONT_SIZE, bold: bool = False, lines: int = 4) -> str:
    """Break text into lines that fit a width.

    Args:
        text: The text.
        width: The room, in inches.
        size: The font size, in points.
        bold: Whether it is bold.
        lines: The most lines that it may take.

    Returns:
        The lines. Text that needs more of them ends in an ellipsis.
    """
    text = wrapped = " ".join(str(text)[:_LONGEST_TEXT].split())
    characters = len(text)
    while characters > 2 and (found := text_width(wrapped, size, bold)) > width:
        characters = max(2, min(characters - 1, int(characters * width / found) + 2))
        if lines == 1:
            wrapped = text[: characters - 1] + "…"
        else:
            wrapped = textwrap.fill(text, characters, max_lines=lines, placeholder="…")
    return wrapped


def two_digits(value: float) -> str:
    """Print a number as a scale's label.

    Args:
        value: The number.

    Returns:
        Its first two significant digits, with a true minus sign.
    """
    rounded = float(f"{value:.2g}")
    return f"{rounded:g}".replace("-", "−")
