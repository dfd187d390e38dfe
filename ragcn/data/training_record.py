"""What a model was trained on, kept as digests so that a shared model carries no recording and no name."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ragcn.data.dataset import Clips
from ragcn.data.names import natural_key
from ragcn.data.subjects import aliases, subject_key

_DIGITS = 16  # 64 bits: two sets of NTU 120's size collide by chance about once in a billion comparisons


@dataclass(frozen=True, repr=False)
class TrainingRecord:
    """The clips and subjects that a model has learnt from. A trained model holds one as `model.trained_on`.

    A clip is known by its recorded positions, so it is recognised after it has been renamed, degraded or mapped onto
    another layout. A subject is known by name, in any spelling.

    Attributes:
        clips: A digest of each training clip.
        subjects: A digest of each training subject.
        complete: False if training started from a model that has no record.

    Examples:
        >>> import ragcn
        >>> data = ragcn.load_dataset("demo")
        >>> record = TrainingRecord.of(data.train[:2])
        >>> record.seen_clips(data.train[1:3]), record.seen_subjects(data.train[1:3])
        (['wave_s01_t1'], ['1'])
    """

    clips: frozenset[str]
    subjects: frozenset[str]
    complete: bool = True

    @classmethod
    def of(cls, clips: Clips, baseline: object = None) -> "TrainingRecord":
        """Record a training set.

        Args:
            clips: The training clips. Those of a data set on disk are not read.
            baseline: The model that training starts from, if any. What it has seen counts as seen.

        Returns:
            The record.
        """
        digests = frozenset(digest[:_DIGITS] for digest in clips.digests)
        subjects = frozenset(_digest(subject_key(name)) for name in set(clips.subjects) if name is not None)
        if earlier := record_of(baseline):
            return cls(digests | earlier.clips, subjects | earlier.subjects, earlier.complete)
        return cls(digests, subjects, complete=baseline is None)

    def seen_clips(self, clips: Clips) -> list[str]:
        """Find the clips that were trained on.

        Args:
            clips: The clips to check.

        Returns:
            Their names.
        """
        return [name for name, digest in zip(clips.names, clips.digests, strict=True) if digest[:_DIGITS] in self.clips]

    def seen_subjects(self, clips: Clips) -> list[str]:
        """Find the subjects that have the name of a training subject.

        Args:
            clips: The clips to check.

        Returns:
            The subjects, as `clips` spells them.
        """
        names = sorted({name for name in clips.subjects if name is not None}, key=natural_key)
        return [name for name in names if not self.subjects.isdisjoint(map(_digest, aliases(name)))]

    def to_dict(self) -> dict[str, Any]:
        """Pack the record for a checkpoint's header.

        Returns:
            Plain values, which take 16 bytes a clip.
        """
        return {"clips": _packed(self.clips), "subjects": _packed(self.subjects), "complete": self.complete}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any] | None) -> "TrainingRecord | None":
        """Read a record back.

        Args:
            stored: What `to_dict` returned, or None for a checkpoint that has no record.

        Returns:
            The record, or None.
        """
        if stored is None:
            return None
        return cls(_unpacked(stored["clips"]), _unpacked(stored["subjects"]), bool(stored["complete"]))

    def __repr__(self) -> str:
        return f"<TrainingRecord: {len(self.clips):,} clips of {len(self.subjects):,} subjects>"


def record_of(model: object) -> TrainingRecord | None:
    """Return a model's record. Wrapped networks and checkpoints of format version 1 have none."""
    return getattr(model, "trained_on", None)


def _digest(key: str) -> str:
    return hashlib.sha256(f"ragcn subject {key}".encode(errors="replace")).hexdigest()[:_DIGITS]


def _packed(digests: Iterable[str]) -> str:
    return "".join(sorted(digests))


def _unpacked(text: str) -> frozenset[str]:
    return frozenset(text[start : start + _DIGITS] for start in range(0, len(text), _DIGITS))
