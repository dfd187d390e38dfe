"""A data set in one table, with a label or a clip's id on each row."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ragcn.core.errors import RagcnError
from ragcn.data.dataset import Clips
from ragcn.data.entry import Facts, notes_on
from ragcn.data.folder import SKELETON_FILE, declared_skeleton
from ragcn.data.formats.readers import read_contents
from ragcn.data.labels import TABLE_SUFFIXES
from ragcn.data.names import composed
from ragcn.data.options import ReadOptions
from ragcn.data.placing import Found, Patterns, place
from ragcn.data.splits import Collected
from ragcn.data.storage.cache import screen
from ragcn.data.storage.sources import File

if TYPE_CHECKING:
    from pandas import DataFrame

_NAME_THE_COLUMN = " If a column tells its clips apart, name it, as in columns={'clip': 'video'}."


def collect(source: "Path | DataFrame", options: ReadOptions, patterns: Patterns) -> Collected:
    """Read the clips of one table into memory.

    Args:
        source: The table's file, or a DataFrame.
        options: How to read it.
        patterns: Regular expressions that find the class and the subject in a clip's id.

    Returns:
        The clips, ready to be split.
    """
    if isinstance(source, Path):
        name, beside = composed(source.stem), source.with_name(SKELETON_FILE)
        if not options.skeleton and beside.is_file():
            options = replace(options, skeleton=declared_skeleton([File.at(beside)], source.parent.name))
        contents = read_contents(File.at(source), options)
        if len(contents.clips) == 1 and not contents.skipped:
            advice = _NAME_THE_COLUMN if source.suffix.lower() in TABLE_SUFFIXES else ""
            raise RagcnError(f"{source} is one clip, which read_clip opens.{advice}")
    else:
        name, contents = "table", read_contents(source, options)
    for clip in contents.clips:
        clip.source = name
    found = [
        Found(replace(entry, facts=Facts.of(entry.load())), "", alone=False, split=contents.splits.get(entry.name))
        for entry in Clips.of(contents.clips).entries
    ]
    entries, splits, notes = place(name, found, patterns)
    entries, notes = screen(name, entries, notes_on(name, contents.remarks, contents.skipped) + notes)
    return Collected(name, contents.clips[0].skeleton, entries, [splits.get(entry.name) for entry in entries], notes)
