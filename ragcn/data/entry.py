"""What is known of a clip without reading it."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from ragcn.core.clip import Clip


class Facts(NamedTuple):
    """A clip in a few numbers, so that a report on a large data set reads no positions."""

    frames: int
    bodies: int
    coords: int
    missing: float  # the share of joints
    digest: str  # equal for equal positions
    repairs: tuple[str, ...]

    @classmethod
    def of(cls, clip: Clip) -> "Facts":
        positions = np.ascontiguousarray(clip.positions)
        digest = hashlib.sha256(positions.data).hexdigest()[:20]
        missing = int(np.count_nonzero(np.isnan(positions))) / positions.size
        return cls(clip.frames, clip.bodies, positions.shape[-1], missing, digest, clip.notes)


class Note(NamedTuple):
    """A file that is not in a data set ("skipped" if it is bad, "left out" if by design), or a "remark" on the set."""

    kind: Literal["skipped", "left out", "remark"]
    name: str
    reason: str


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
        return (self.facts or Facts.of(self.load())).digest
