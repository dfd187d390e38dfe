"""Which clips train and which test. No person and no recording may end up on both sides by accident."""

import re
import warnings
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ragcn.core.errors import RagcnError
from ragcn.core.skeleton import Skeleton
from ragcn.data.dataset import Clips, Dataset
from ragcn.data.entry import Entry, Note
from ragcn.data.names import folded, listed, natural_key
from ragcn.data.subjects import Subjects, find_subjects, usual_spellings

_ONE_IN = 4
_COPY = re.compile(r"copy of |[-_ ]+(?:copy|kopie|copie|copia|cópia|копия|副本|コピー)(?:[-_ ]?\(?\d+\)?)?(?=$|\.)")
_UNLABELLED = (
    "No clip has a label, so all are test clips. To train, give each class a folder, add a table of labels, "
    "or set label_pattern."
)
_HOW_TO_NAME = "Name files like wave_s03_1.csv, set subject_pattern, or add a subject column to the table."


class Collected(NamedTuple):
    """A user's clips before they are split. `splits` has "train", "val", "test" or None for each entry."""

    name: str
    skeleton: Skeleton
    entries: list[Entry]
    splits: list[str | None]
    notes: list[Note]


class _Plan(NamedTuple):
    tests: list[bool | None]  # None leaves the clip out
    sentence: str
    why_left_out: str = ""


def divide(found: Collected, test_subjects: Subjects | None = None) -> Dataset:
    """Split a user's clips by the first rule that applies.

    Args:
        found: The clips, with any split that their folders or their table give.
        test_subjects: The user's own choice, which comes before every other rule.

    Returns:
        The data set. Its `split` says which rule was used.
    """
    entries, remarks = _with_usual_spellings(found.entries)
    if any(found.splits):
        plan = _as_given(entries, found.splits)
    elif not any(entry.label for entry in entries):
        plan = _Plan([True] * len(entries), _UNLABELLED)
    elif len(subjects := _subjects(entries)) > 1 and _most_have_subjects(entries):
        plan = _by_subject(entries, subjects[::-_ONE_IN])
    else:
        plan = _by_clip(entries)
    if test_subjects is not None:
        # A stored run's fingerprint depends on this order.
        entries = [entry for entry, _ in sorted(zip(entries, plan.tests, strict=True), key=lambda pair: bool(pair[1]))]
        plan = _by_chosen_subjects(found.name, entries, test_subjects)
    used = (entry.label for entry, tests in zip(entries, plan.tests, strict=True) if tests is not None)
    classes = sorted(set(filter(None, used)), key=natural_key)
    return _carry_out(plan, found.name, found.skeleton, entries, classes, found.notes + remarks)


def with_test_subjects(data: Dataset, subjects: Subjects) -> Dataset:
    """Split a data set again.

    Args:
        data: The data set.
        subjects: The subjects that test, in any spelling. All others train.

    Returns:
        The data set with its new split.
    """
    entries = data.train.entries + data.test.entries
    plan = _by_chosen_subjects(data.name, entries, subjects)
    return _carry_out(plan, data.name, data.skeleton, entries, data.classes, list(data.notes))


def _with_usual_spellings(entries: list[Entry]) -> tuple[list[Entry], list[Note]]:
    subjects = usual_spellings(entry.subject for entry in entries)
    spelling: dict[str, str] = {}
    respelt = [
        entry.known_as(
            entry.name, entry.label and spelling.setdefault(folded(entry.label), entry.label), subjects[entry.subject]
        )
        for entry in entries
    ]
    merged = [f"{typed!r} as {usual!r}" for typed, usual in subjects.items() if usual and typed != usual]
    if not merged:
        return respelt, []
    return respelt, [Note("remark", "subjects", f"Subjects spelt in several ways were joined: {listed(merged)}.")]


def _as_given(entries: list[Entry], splits: list[str | None]) -> _Plan:
    tested = "test" if "test" in splits else "val"
    unplaced = None if "train" in splits else False
    tests = [unplaced if split is None else split == tested for split in splits]
    sentence = "Split as the folders or the table say."
    if "val" in splits:
        sentence += f" The validation clips {'test' if tested == 'val' else 'train'}."
    train, test = (
        {entry.subject for entry, tests_it in zip(entries, tests, strict=True) if tests_it is side}
        for side in (False, True)
    )
    if shared := sorted(filter(None, train & test), key=natural_key):
        sentence += f" Subjects on both sides: {listed(shared)}."
    return _Plan(tests, sentence, "in neither the training nor the test split")


def _by_chosen_subjects(name: str, entries: list[Entry], subjects: Subjects) -> _Plan:
    wanted = [subjects] if isinstance(subjects, str | int) else list(subjects)
    if not wanted:
        return _Plan([False] * len(entries), "All clips train, as no test subject was named.")
    if not _most_have_subjects(entries):
        unknown = [entry.name for entry in entries if entry.subject is None]
        raise RagcnError(f"{name}: {len(unknown):,} clips have no subject, such as {unknown[0]}. {_HOW_TO_NAME}")
    return _by_subject(entries, find_subjects(wanted, _subjects(entries)))


def _by_subject(entries: list[Entry], tested: list[str]) -> _Plan:
    chosen = set(tested)
    tests = [None if entry.subject is None else entry.subject in chosen for entry in entries]
    sentence = f"Split by subject. Test subjects: {listed(sorted(chosen, key=natural_key))}."
    return _Plan(tests, sentence, "without a subject, so possibly of a person on the other side")


def _by_clip(entries: list[Entry]) -> _Plan:
    """Every fourth clip of each class tests. A clip goes with its copies, and with its subject if it has one."""
    several_subjects = len(_subjects(entries)) > 1
    side_of: dict[tuple[str, str], bool] = {}
    counts: Counter[str | None] = Counter()
    tests: list[bool | None] = []
    for entry in entries:
        ties = [("subject", entry.subject)] if several_subjects and entry.subject else []
        ties += [("positions", entry.digest), ("name", f"{entry.label}/{_COPY.sub('', folded(entry.name))}")]
        side = next((side_of[tie] for tie in ties if tie in side_of), None)
        if side is None:
            counts[entry.label] += 1
            side = counts[entry.label] % _ONE_IN == 0
        side_of |= {tie: side for tie in ties if tie not in side_of}
        tests.append(side)
    cause = "there is one subject" if all(entry.subject for entry in entries) else "subjects are not known"
    sentence = (
        f"Split by clip, because {cause}: every fourth clip of each class tests. "
        "If a person is in both splits, accuracy will be too high."
    )
    if not any(tests):
        sentence = f"All clips train, because {cause} and no class has {_ONE_IN} different clips."
    return _Plan(tests, sentence)


def _carry_out(
    plan: _Plan, name: str, skeleton: Skeleton, entries: list[Entry], classes: Sequence[str], notes: list[Note]
) -> Dataset:
    train, test, unplaced = (
        [entry for entry, tests in zip(entries, plan.tests, strict=True) if tests is side]
        for side in (False, True, None)
    )
    # Only simulated clips lack facts. They have no copies, and a check would have to make them all.
    tested = {entry.digest for entry in test if entry.facts}
    copies = [entry for entry in train if entry.facts and entry.digest in tested]
    train = [entry for entry in train if not (entry.facts and entry.digest in tested)]
    for reason, dropped in ((plan.why_left_out, unplaced), ("a copy of a test clip", copies)):
        if names := [entry.name for entry in dropped]:
            notes = [*notes, *(Note("left out", clip, reason) for clip in names)]
            warnings.warn(f"{name}: left out {listed(names, 3)} ({reason}).", stacklevel=2)
    return Dataset(name, skeleton, Clips(train, classes, plan.sentence), Clips(test, classes, plan.sentence), (*notes,))


def _subjects(entries: Sequence[Entry]) -> list[str]:
    return sorted({entry.subject for entry in entries if entry.subject is not None}, key=natural_key)


def _most_have_subjects(entries: Sequence[Entry]) -> bool:
    return sum(entry.subject is not None for entry in entries) >= len(entries) / 2
