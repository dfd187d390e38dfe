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
    """A sequence of clips, each read only when it is used. Names, labels and subjects cost no reading.

    Index it by position, slice, name, list of positions or mask of booleans, and join two with `+`.

    Args:
        entries: What is known of each clip. `Clips.of` takes the clips themselves.
        classes: The class names in order. By default they are the sorted labels.
        split: A sentence on how these clips were chosen from their data set.

    Examples:
        >>> import ragcn
        >>> clips = ragcn.load_dataset("demo").test
        >>> clips.of_class("wave").names[:2]
        ['wave_s11_t1', 'wave_s12_t1']
    """

    def __init__(self, entries: Iterable[Entry], classes: Sequence[str] | None = None, split: str = "") -> None:
        self.entries = list(entries)
        self.split = split
        self.classes = tuple(classes or sorted({label for label in self.labels if label is not None}))

    @classmethod
    def of(cls, clips: "Clip | Iterable[Clip]") -> "Clips":
        """Turn clips in memory into `Clips`.

        Args:
            clips: One clip, or any collection of them.

        Returns:
            The same clips, in order.
        """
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
        """Each clip's name."""
        return [entry.name for entry in self.entries]

    @property
    def labels(self) -> list[str | None]:
        """Each clip's class, or None where it has none."""
        return [entry.label for entry in self.entries]

    @property
    def subjects(self) -> list[str | None]:
        """Each clip's subject, or None where it is not known."""
        return [entry.subject for entry in self.entries]

    @property
    def digests(self) -> list[str]:
        """A digest of each clip's recorded positions. Copies have equal digests, whatever their names."""
        return [entry.digest for entry in self.entries]

    def take(self, which: Iterable[int]) -> "Clips":
        """Pick some of the clips.

        Args:
            which: Their positions, or a boolean for each clip.

        Returns:
            The picked clips.
        """
        picks = np.array(list(which))
        if picks.dtype == bool and picks.shape == (len(self),):
            picks = np.flatnonzero(picks)
        if picks.size and (picks.ndim > 1 or picks.dtype.kind not in "iu"):
            raise RagcnError(f"Pick clips by their positions, or by a mask of {len(self)} booleans.")
        return Clips((self.entries[index] for index in picks.tolist()), self.classes, self.split)

    def of_class(self, label: str) -> "Clips":
        """Pick the clips of one class.

        Args:
            label: The class.

        Returns:
            Its clips, in order.
        """
        check_choice("class", label, dict.fromkeys(self.labels))
        return self.take(each == label for each in self.labels)

    def first(self, label: str) -> Clip:
        """Read one example of a class.

        Args:
            label: The class.

        Returns:
            Its first clip.
        """
        return self.of_class(label)[0]

    def to(self, skeleton: SkeletonLike) -> "Clips":
        """Map the clips onto another layout by joint name, as `Clip.to` does.

        Args:
            skeleton: The layout, its name or its `.toml` file.

        Returns:
            Clips that are mapped as they are read.
        """
        target = layout(skeleton)
        mapped = (replace(entry, load=partial(_mapped, entry.load, target), facts=None) for entry in self.entries)
        return Clips(mapped, self.classes, self.split)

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
            return Clips(self.entries[key], self.classes, self.split)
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
    """Training and test clips on one layout. Showing it in a notebook gives the report of `describe`.

    Attributes:
        name: The data set's name.
        skeleton: The layout of all its clips.
        train: The clips to train on.
        test: The clips to score.
        notes: Every file that is in neither split, with the reason, and remarks on how the set was read.
    """

    name: str
    skeleton: Skeleton
    train: Clips
    test: Clips
    notes: tuple[Note, ...] = ()

    @property
    def classes(self) -> tuple[str, ...]:
        """The class names, in order."""
        return self.train.classes

    @property
    def split(self) -> str:
        """A sentence on how the clips were divided into `train` and `test`."""
        return self.test.split

    def to(self, skeleton: SkeletonLike) -> "Dataset":
        """Map the data set onto another layout by joint name, as `Clip.to` does.

        Args:
            skeleton: The layout, its name or its `.toml` file.

        Returns:
            A data set whose clips are mapped as they are read.
        """
        target = layout(skeleton)
        joint_sources(self.skeleton, target)  # fails now, rather than at the first read
        return replace(self, skeleton=target, train=self.train.to(target), test=self.test.to(target))

    def __repr__(self) -> str:
        return str(describe(self))

    def _repr_html_(self) -> str:
        return describe(self)._repr_html_()


def describe(data: Dataset | Clip | Iterable[Clip]) -> Report:
    """Summarise data before you train on it.

    Args:
        data: A data set, some clips or one clip.

    Returns:
        A report of the split, classes, lengths, missing joints, repairs, skipped files and clips on both sides.

    Examples:
        >>> import ragcn
        >>> describe(ragcn.load_dataset("demo").test[:3]).splits["all"]["classes"]
        '3'
    """
    if isinstance(data, Dataset):
        splits, name, notes = {"train": data.train, "test": data.test}, data.name, data.notes
        notes = (Note("remark", name, data.split), *notes) if data.split else notes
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
    split: str = "",
) -> Dataset:
    """Return a data set whose test clips are those that `is_test` picks. `split` says the rule in words."""
    train: list[Entry] = []
    test: list[Entry] = []
    for entry in entries:
        (test if is_test(entry) else train).append(entry)
    return Dataset(name, skeleton, Clips(train, classes, split), Clips(test, classes, split), tuple(notes))


def _itself(clip: Clip) -> Clip:
    return clip


def _mapped(load: Callable[[], Clip], skeleton: Skeleton) -> Clip:
    return load().to(skeleton)
