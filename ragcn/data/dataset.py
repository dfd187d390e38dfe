"""Lazy sequences of clips, and the train and test pair that makes a data set."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import overload

from ragcn.clip import Clip
from ragcn.errors import check_choice
from ragcn.skeleton import Skeleton


@dataclass(frozen=True)
class Entry:
    """What is known of a clip before it is read, and how to read it."""

    name: str
    label: str | None
    subject: str | None
    load: Callable[[], Clip]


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
        clips = [clips] if isinstance(clips, Clip) else clips
        return cls(Entry(clip.name, clip.label, clip.subject, lambda clip=clip: clip) for clip in clips)

    @property
    def names(self) -> list[str]:
        return [entry.name for entry in self.entries]

    @property
    def labels(self) -> list[str | None]:
        return [entry.label for entry in self.entries]

    @property
    def subjects(self) -> list[str | None]:
        return [entry.subject for entry in self.entries]

    def take(self, indices: Iterable[int]) -> "Clips":
        return Clips((self.entries[index] for index in indices), self.classes)

    def first(self, label: str) -> Clip:
        check_choice("class", label, dict.fromkeys(self.labels))
        return self[self.labels.index(label)]

    def __len__(self) -> int:
        return len(self.entries)

    @overload
    def __getitem__(self, key: int | str) -> Clip: ...
    @overload
    def __getitem__(self, key: slice) -> "Clips": ...
    def __getitem__(self, key: int | str | slice) -> "Clip | Clips":
        if isinstance(key, slice):
            return Clips(self.entries[key], self.classes)
        return self.entries[self.names.index(key) if isinstance(key, str) else key].load()


@dataclass(frozen=True)
class Dataset:
    name: str
    skeleton: Skeleton
    train: Clips
    test: Clips

    @property
    def classes(self) -> tuple[str, ...]:
        return self.train.classes
