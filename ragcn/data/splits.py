"""Which clips test, when the data does not say."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from ragcn.core.errors import RagcnError, check_choice
from ragcn.data.dataset import Dataset, split_dataset
from ragcn.data.entry import Entry, Note

_ONE_IN = 4
_SPLIT = "split"  # names the note that says how the test clips were chosen


def natural_key(name: str) -> list[tuple[int, str]]:
    """Sorts `s2` before `s10`."""
    return [(len(part), part) if part.isdigit() else (0, part) for part in re.split(r"0*(\d+)", name)]


def with_test_subjects(data: Dataset, subjects: Iterable[str | int] | str | int) -> Dataset:
    """`data`, split again so that these subjects test. 3, "03" and "s03" are one subject."""
    entries = data.train.entries + data.test.entries
    wanted = [str(subject) for subject in ([subjects] if isinstance(subjects, str | int) else subjects)]
    known = _subjects(entries)
    if wanted and (unknown := [entry.name for entry in entries if entry.subject is None]):
        raise RagcnError(
            f"{data.name}: {len(unknown):,} clips have no subject, such as {unknown[0]}. Name files like "
            "wave_s03_1.csv, set subject_pattern, or give the table of labels a subject column."
        )
    chosen = set()
    for subject in wanted:
        alike = [subject] if subject in known else [other for other in known if _plain(other) == _plain(subject)]
        if not alike:
            check_choice("subject", subject, known)
        chosen.update(alike)
    notes = [note for note in data.notes if note.name != _SPLIT]
    notes.append(Note("remark", _SPLIT, f"Test subjects: {', '.join(sorted(chosen, key=natural_key)) or 'none'}."))
    return split_dataset(data.name, data.skeleton, entries, lambda entry: entry.subject in chosen, data.classes, notes)


def with_default_split(data: Dataset) -> Dataset:
    """Every fourth subject tests, counting back from the last; without subjects, every fourth clip of each class."""
    entries = data.train.entries
    if not data.classes:
        note = Note("remark", _SPLIT, "No clip has a label, so all are test clips.")
        return replace(data, train=data.test, test=data.train, notes=(*data.notes, note))
    subjects = _subjects(entries)
    if len(subjects) > 1 and all(entry.subject for entry in entries):
        return with_test_subjects(data, subjects[::-_ONE_IN])
    seen: Counter[str | None] = Counter()

    def is_test(entry: Entry) -> bool:
        seen[entry.label] += 1
        return seen[entry.label] % _ONE_IN == 0

    reason = (
        "The clips cannot be split by subject, so every fourth clip of each class tests. "
        "If a person is in both splits, accuracy will be too high."
    )
    notes = (*data.notes, Note("remark", _SPLIT, reason))
    return split_dataset(data.name, data.skeleton, entries, is_test, data.classes, notes)


def _subjects(entries: Sequence[Entry]) -> list[str]:
    return sorted({entry.subject for entry in entries if entry.subject is not None}, key=natural_key)


def _plain(subject: str) -> str:
    return re.sub(r"^(?:subject|s|p)?[-_ ]?0*(?=\d+$)", "", subject.strip().casefold())
