"""Each clip's name, class, subject and split, from all that a table, a path and the file itself say."""

import warnings
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from ragcn.core.errors import RagcnError
from ragcn.data.entry import Entry, Note
from ragcn.data.labels import check_split
from ragcn.data.names import composed
from ragcn.data.paths import (
    Route,
    complete_subjects,
    find_classes,
    find_splits,
    route,
    search,
    split_named,
    split_within,
)


@dataclass(frozen=True)
class Patterns:
    """The user's regular expressions that find a clip's class and its subject in its path."""

    label: str | None = None
    subject: str | None = None


@dataclass
class Found:
    """A clip as its file gives it. `label`, `subject` and `split` start as a table gives them, and are filled in."""

    entry: Entry
    path: str  # of the file, from the data set's root
    alone: bool  # False if the file holds other clips too
    label: str | None = None
    subject: str | None = None
    split: str | None = None

    def __post_init__(self) -> None:
        self.unexplained: Route = route(self.path)  # the folders that may yet name the class

    @property
    def address(self) -> str:
        """The text in which patterns and signs of a subject are looked for."""
        return self.path if self.alone else f"{self.path}:{composed(self.entry.name)}".removeprefix(":")

    @property
    def own_label(self) -> str | None:
        """The class that the file itself states."""
        return self.entry.label and composed(self.entry.label)

    @property
    def names(self) -> tuple[str, str, str]:
        """Names for the clip, from the shortest to the one that is surely unique."""
        stem, own = self.path.rpartition(".")[0], composed(self.entry.name)
        return (stem.rpartition("/")[2], stem, self.path) if self.alone else (own, f"{stem}/{own}", self.address)

    def explain(self, depth: int | None) -> None:
        """Rule out the folder at this depth as the class."""
        self.unexplained = [folder for folder in self.unexplained if folder.depth != depth]


def place(name: str, clips: list[Found], patterns: Patterns) -> tuple[list[Entry], dict[str, str], list[Note]]:
    """Settle what each clip is. A table of labels comes first, then the user's patterns, then folders and columns.

    Args:
        name: The data set's name, for messages.
        clips: The clips that could be read.
        patterns: What the user has said about the paths.

    Returns:
        The clips, the split of each clip's name where one is given, and notes on how the classes were found.
    """
    if not clips:
        return [], {}, []
    _apply_patterns(clips, patterns)
    _find_splits(clips)
    notes = [] if any(clip.label for clip in clips) else _find_labels(name, clips)
    if any(clip.label for clip in clips):
        notes += [Note("left out", clip.address, "no class is given") for clip in clips if not clip.label]
        clips = [clip for clip in clips if clip.label]
    labels = [clip.label for clip in clips]
    subjects = complete_subjects(
        [clip.address for clip in clips],
        labels,
        [clip.subject for clip in clips],
        needed=not any(clip.split for clip in clips),
    )
    choices = list(zip(*(clip.names for clip in clips), strict=True))
    names = next((names for names in choices if len(set(names)) == len(names)), choices[-1])
    entries = [
        clip.entry.known_as(named, clip.label, subject)
        for clip, named, subject in zip(clips, names, subjects, strict=True)
    ]
    return entries, {named: clip.split for named, clip in zip(names, clips, strict=True) if clip.split}, notes


def _apply_patterns(clips: list[Found], patterns: Patterns) -> None:
    addresses = [clip.address for clip in clips]
    for clip, (label, _) in zip(clips, search("label_pattern", patterns.label, addresses), strict=True):
        clip.label = clip.label or label
    for clip, (subject, depth) in zip(clips, search("subject_pattern", patterns.subject, addresses), strict=True):
        clip.subject = clip.subject or subject or clip.entry.subject
        clip.explain(depth)


def _find_splits(clips: list[Found]) -> None:
    """From a split column, else from a folder, else from names such as train.csv and test.csv."""
    labels, own = [clip.label for clip in clips], [clip.own_label for clip in clips]
    folders = find_splits([clip.path for clip in clips], labels if any(labels) else own if _most(own) else None)
    tables = {clip.path for clip in clips if not clip.alone}
    named = {path: split_within(path.rpartition("/")[2]) for path in tables}
    if len(set(named.values()) - {None}) < 2:
        named = {}
    # Beside train/, a folder such as spare/ is no class either.
    level = next((folder.depth for folder in folders if folder and split_named(folder.name) == "train"), None)
    for clip, folder in zip(clips, folders, strict=True):
        clip.explain(folder.depth if folder else level)
        text = clip.split or (folder.name if folder else named.get(clip.path))
        clip.split = text and check_split(text, clip.address)


def _find_labels(name: str, clips: list[Found]) -> list[Note]:
    """From the folders, unless the files state classes that cut across them."""
    own = [clip.own_label for clip in clips]
    try:
        labels, doubt = find_classes(
            [clip.address for clip in clips], [clip.unexplained for clip in clips], [clip.subject for clip in clips]
        )
    except RagcnError:
        if not _most(own):
            raise
        labels, doubt = own, ""
    by_folder = labels
    if not any(labels) or (_most(own) and not (all(clip.alone for clip in clips) and _groups(labels, own))):
        labels, doubt = own, ""
    for clip, label in zip(clips, labels, strict=True):
        clip.label = label
    if doubt:
        warnings.warn(f"{name}: {doubt}", stacklevel=2)
        return [Note("remark", "classes", doubt)]
    if labels != by_folder and any(by_folder):
        return [Note("remark", "classes", "The classes are those that the files state, not the names of the folders.")]
    return []


def _groups(by_folder: Sequence[str | None], own: Sequence[str | None]) -> bool:
    """Whether the folders rename or group the files' own classes. Folders of people each hold the same classes."""
    folders_of = defaultdict(set)
    for folder, label in zip(by_folder, own, strict=True):
        folders_of[label].add(folder)
    cut_across = len(folders_of) > 1 and max(map(len, folders_of.values())) > 1
    return _most(by_folder) and len(set(by_folder) - {None}) > 1 and not cut_across


def _most(values: Sequence[str | None]) -> bool:
    return sum(map(bool, values)) > len(values) / 2
