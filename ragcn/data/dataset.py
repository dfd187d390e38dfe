"""Lazy sequences of clips, and the train and test pair that makes a data set."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property, partial
from typing import overload

import numpy as np

from ragcn.core.clip import Clip, joint_sources
from ragcn.core.errors import RagcnError, check_choice
from ragcn.core.layouts import SkeletonLike, layout
from ragcn.core.skeleton import Skeleton
from ragcn.data.entry import Entry as Entry
from ragcn.data.entry import Note
from ragcn.data.report import Report


class Clips(Sequence[Clip]):
    """Clips that are read when they are used. Names, labels and subjects cost no reading."""

    def __init__(self, entries: Iterable[Entry], classes: Sequence[str] | None = None) -> None:
        self.entries = list(entries)
        self.classes = tuple(classes or sorted({label for label in self.labels if label is not None}))

    @classmethod
    def of(cls, clips: "Clip | Iterable[Clip]") -> "Clips":
        """One clip or any collection of them, as `Clips`."""
        if isinstance(clips, Clips):
            return clips
        if isinstance(clips, Dataset):
            raise RagcnError(f"Expected clips, not the whole data set {clips.name}: pass its .train or .test.")
        listed = list(clips) if isinstance(clips, Iterable) and not isinstance(clips, str) else [clips]
        for clip in listed:
            if not isinstance(clip, Clip):
                raise RagcnError(
                    f"Expected clips, but found {type(clip).__name__}. "
                    "ragcn.Clip(array, skeleton) makes one from an array, and ragcn.read_clip(path) from a file."
                )
        return cls(Entry(clip.name, clip.label, clip.subject, partial(_itself, clip)) for clip in listed)

    @property
    def names(self) -> list[str]:
        return [entry.name for entry in self.entries]

    @property
    def labels(self) -> list[str | None]:
        return [entry.label for entry in self.entries]

    @property
    def subjects(self) -> list[str | None]:
        return [entry.subject for entry in self.entries]

    def take(self, which: Iterable[int]) -> "Clips":
        """The clips at these positions, or those that a mask of booleans picks."""
        picks = np.array(list(which))
        if picks.dtype == bool and picks.shape == (len(self),):
            picks = np.flatnonzero(picks)
        if picks.size and (picks.ndim > 1 or picks.dtype.kind not in "iu"):
            raise RagcnError(f"Pick clips by their positions, or by a mask of {len(self)} booleans.")
        return Clips((self.entries[index] for index in picks.tolist()), self.classes)

    def of_class(self, label: str) -> "Clips":
        check_choice("class", label, dict.fromkeys(self.labels))
        return self.take(each == label for each in self.labels)

    def first(self, label: str) -> Clip:
        return self.of_class(label)[0]

    def to(self, skeleton: SkeletonLike) -> "Clips":
        """These clips on another layout (see `Clip.to`), mapped as they are read."""
        target = layout(skeleton)
        mapped = (replace(entry, load=partial(_mapped, entry.load, target), facts=None) for entry in self.entries)
        return Clips(mapped, self.classes)

    @cached_property
    def _by_name(self) -> dict[str, Entry]:
        return {entry.name: entry for entry in reversed(self.entries)}

    def __len__(self) -> int:
        return len(self.entries)

    def __iter__(self) -> Iterator[Clip]:
        return (entry.load() for entry in self.entries)

    def __add__(self, other: "Iterable[Clip]") -> "Clips":
        other = Clips.of(other)
        return Clips(self.entries + other.entries, list(dict.fromkeys(self.classes + other.classes)))

    @overload
    def __getitem__(self, key: int | str) -> Clip: ...
    @overload
    def __getitem__(self, key: slice | list[int] | np.ndarray) -> "Clips": ...
    def __getitem__(self, key: int | str | slice | Iterable[int]) -> "Clip | Clips":
        if isinstance(key, slice):
            return Clips(self.entries[key], self.classes)
        if not isinstance(key, str):
            return self.take(key) if isinstance(key, Iterable) else self.entries[key].load()
        if key not in self._by_name:
            like = get_close_matches(key, self.names[:5000], n=3) or self.names[:3]
            raise RagcnError(f"No clip here is named {key!r}. Some that are: {', '.join(like)}.")
        return self._by_name[key].load()

    def __repr__(self) -> str:
        return f"<Clips: {len(self):,} in {len(self.classes)} classes>"

    def _repr_html_(self) -> str:
        return describe(self)._repr_html_()


@dataclass(frozen=True, repr=False)
class Dataset:
    """`notes` names every file that is in neither split, with the reason."""

    name: str
    skeleton: Skeleton
    train: Clips
    test: Clips
    notes: tuple[Note, ...] = ()

    @property
    def classes(self) -> tuple[str, ...]:
        return self.train.classes

    def to(self, skeleton: SkeletonLike) -> "Dataset":
        """This data set on another layout (see `Clip.to`)."""
        target = layout(skeleton)
        joint_sources(self.skeleton, target)  # fails now, rather than at the first read
        return replace(self, skeleton=target, train=self.train.to(target), test=self.test.to(target))

    def __repr__(self) -> str:
        return str(describe(self))

    def _repr_html_(self) -> str:
        return describe(self)._repr_html_()


def describe(data: Dataset | Clip | Iterable[Clip]) -> Report:
    """Clips, classes, lengths, missing joints, what was repaired or skipped, and clips in both train and test."""
    if isinstance(data, Dataset):
        splits, name, notes = {"train": data.train, "test": data.test}, data.name, data.notes
    else:
        splits, name, notes = {"all": Clips.of(data)}, "", ()
    title = name or "No clips"
    if example := next((clips[0] for clips in splits.values() if clips), None):
        alone = sum(map(len, splits.values())) == 1
        title = name or (example.name if alone else example.source or "Clips")
        title += " (simulated)" if example.simulated else ""
        title += f": {example.skeleton.name}, {len(example.skeleton.joints)} joints, {example.up} up"
    classes = next(iter(splits.values())).classes
    return Report.of(title, {split: clips.entries for split, clips in splits.items()}, classes, notes)


def split_dataset(
    name: str,
    skeleton: Skeleton,
    entries: Iterable[Entry],
    is_test: Callable[[Entry], bool],
    classes: Sequence[str],
    notes: Iterable[Note],
) -> Dataset:
    train: list[Entry] = []
    test: list[Entry] = []
    for entry in entries:
        (test if is_test(entry) else train).append(entry)
    return Dataset(name, skeleton, Clips(train, classes), Clips(test, classes), tuple(notes))


def _itself(clip: Clip) -> Clip:
    return clip


def _mapped(load: Callable[[], Clip], skeleton: Skeleton) -> Clip:
    return load().to(skeleton)
