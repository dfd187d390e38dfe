"""What the loaders of published data sets share."""

import re
import warnings
from pathlib import Path

from ragcn.core.errors import RagcnError
from ragcn.data.entry import Note
from ragcn.data.storage.sources import File, list_files


def find_clips(root: Path, pattern: re.Pattern[str], example: str) -> list[tuple[File, re.Match[str]]]:
    """Return the files that match, at any depth. The first group is the clip's name, and each name counts once."""
    found: dict[str, tuple[File, re.Match[str]]] = {}
    for file in list_files(root):
        if match := pattern.search(file.member):
            found.setdefault(match[1], (file, match))
    if not found:
        raise RagcnError(f"{root} holds no files named like {example}.")
    return [found[name] for name in sorted(found)]


def shortfall(name: str, found: int, published: int) -> list[Note]:
    """Warn and return a note if clips are missing, because results then cannot be compared with published ones."""
    if found >= published:
        return []
    reason = f"Found {found:,} of the data set's {published:,} clips."
    warnings.warn(f"{name}: {reason}", stacklevel=2)
    return [Note("remark", name, reason)]
