"""The simulated data set: twelve actions that need no files, with the joints and frames that carry each class."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

from ragcn.core.clip import Clip
from ragcn.data.dataset import Clips, Dataset, Entry
from ragcn.data.datasets.demo.actions import ACTIONS
from ragcn.data.datasets.demo.body import SKELETON
from ragcn.data.datasets.demo.scene import record, seeded, stage

TRAIN_SUBJECTS = range(1, 11)
TEST_SUBJECTS = range(11, 16)
TAKES = range(1, 4)


@dataclass(frozen=True)
class _Take:
    """One recording, simulated when first asked for. Its own fields are its only seed."""

    label: str
    cast: tuple[int, ...]
    number: int

    @property
    def entry(self) -> Entry:
        name = f"{self.label.replace(' ', '-')}_s{self.cast[0]:02}_t{self.number}"
        return Entry(name, self.label, str(self.cast[0]), self.load)

    @cached_property
    def clip(self) -> Clip:
        entry = self.entry
        random = seeded(entry.name)
        positions, truth = stage(self.label, self.cast, random)
        return Clip(
            record(positions, random),
            SKELETON,
            self.label,
            name=entry.name,
            subject=entry.subject,
            source="demo",
            simulated=True,
            truth=truth,
        )

    def load(self) -> Clip:
        return self.clip


def load_demo() -> Dataset:
    """360 training and 180 test clips of different simulated people. Any twelve in a row cover all classes."""
    return Dataset("demo", SKELETON, _split(TRAIN_SUBJECTS), _split(TEST_SUBJECTS))


def _split(subjects: range) -> Clips:
    entries = []
    for number, (index, subject), (label, action) in product(TAKES, enumerate(subjects), ACTIONS.items()):
        partner = subjects[(index + number) % len(subjects)]  # from the same split, so that no body is in both
        entries.append(_Take(label, (subject, partner)[: action.people], number).entry)
    return Clips(entries, tuple(ACTIONS), "Split by subject: subjects 1-10 train and 11-15 test.")
