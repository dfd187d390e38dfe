"""What is known of a clip without reading it."""

import copy
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from ragcn.core.clip import Clip


class Facts(NamedTuple):
    """A clip in a few numbers, so that a report on a large data set reads no positions."""

    frames: int
    bodies: int
    coords: int
    missing: float  # the share of joints
    digest: str  # equal for copies of one recording
    repairs: tuple[str, ...]

    @classmethod
    def of(cls, clip: Clip) -> "Facts":
        """Return the facts of a clip."""
        positions = clip.positions
        missing = int(np.count_nonzero(np.isnan(positions))) / positions.size
        return cls(clip.frames, clip.bodies, positions.shape[-1], missing, clip.digest, clip.notes)


class Note(NamedTuple):
    """A file that is not in a data set ("skipped" if it is bad, "left out" if by design), or a "remark" on the set."""

    kind: Literal["skipped", "left out", "remark"]
    name: str
    reason: str


def notes_on(name: str, remarks: Iterable[str], skipped: Mapping[str, str]) -> list[Note]:
    """Return the notes on a file: what its reader remarked, and why it skipped each of some clips."""
    return [
        *(Note("remark", name, f"{name}: {text}") for text in remarks),
        *(Note("skipped", *pair) for pair in skipped.items()),
    ]


@dataclass(frozen=True, slots=True)
class Entry:
    """What is known of a clip before it is read, and how to read it."""

    name: str
    label: str | None
    subject: str | None
    load: Callable[[], Clip]
    facts: Facts | None = None

    @property
    def digest(self) -> str:
        """A digest of the recorded positions. The clip is read only if it is not from the cache."""
        return (self.facts or self.load()).digest

    def known_as(self, name: str, label: str | None, subject: str | None) -> "Entry":
        """Return this clip's entry under another name, class or subject."""
        if (name, label, subject) == (self.name, self.label, self.subject):
            return self
        return Entry(name, label, subject, partial(_renamed, self.load, name, label, subject), self.facts)


def _renamed(load: Callable[[], Clip], name: str, label: str | None, subject: str | None) -> Clip:
    clip = copy.copy(load())
    clip.name, clip.label, clip.subject = name, label, subject
    return clip
