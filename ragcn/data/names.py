"""Comparing, sorting and listing the names that people type."""

import re
import unicodedata
from collections.abc import Sequence


def composed(name: str) -> str:
    """Return a name with each accented letter as one character. macOS stores file names with the accents apart."""
    return unicodedata.normalize("NFC", name)


def folded(name: str) -> str:
    """Return a key under which names are equal whatever their case and Unicode form."""
    return composed(name).casefold()


def natural_key(name: str) -> list[tuple[int, str]]:
    """Return a key that sorts `s2` before `s10`."""
    return [(len(part), part) if part.isdigit() else (0, part) for part in re.split(r"0*(\d+)", name)]


def shortened(items: Sequence[str], most: int) -> list[str]:
    """Return the first `most` items, followed by a count of the rest."""
    return [*items[:most], *([f"and {len(items) - most:,} more"] if len(items) > most else [])]


def listed(items: Sequence[str], most: int = 12) -> str:
    """Return the first `most` items as text for a message."""
    return ", ".join(shortened(items, most))
