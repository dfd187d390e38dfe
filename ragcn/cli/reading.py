"""Opens the clip or the data set that a command names."""

from pathlib import Path

import ragcn
from ragcn.cli import flags
from ragcn.cli.flags import Given
from ragcn.core.errors import RagcnError, check_choice


def read(source: str, reading: Given) -> "ragcn.Clip | ragcn.Dataset":
    """Return the clip or the data set at `source`, opened with the given flags."""
    if not ragcn.data.is_clip_file(source):
        return ragcn.load_dataset(source, **reading)
    for name in reading:
        check_choice("option for a single clip:", name, flags.CLIP)
    return ragcn.read_clip(source, **reading)


def input_files(source: str, reading: Given) -> list[Path]:
    """Return the files that `read` would open, for `check_output`."""
    from ragcn.data.catalog import source_files

    layout = [Path(reading["skeleton"])] if isinstance(reading.get("skeleton"), str) else []
    return [*layout, *source_files(source, reading.get("root"), reading.get("labels"))]


def choose_clip(source: str, name: str | None, reading: Given) -> "ragcn.Clip":
    """Return the clip at `source`, or the one of a data set that has this name or is the first of this class."""
    found = read(source, reading)
    if isinstance(found, ragcn.Clip):
        return found
    clips = found.test + found.train
    if name is None:
        raise RagcnError(f"{source} holds {len(clips)} clips. Pick one with --clip, by its name or its class.")
    return clips[name] if name in clips.names else clips.first(name)
