"""What every check starts from, and what it hands back."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Float, Int

from ragcn.analysis.outlines import Outlines
from ragcn.core.clip import Clip
from ragcn.core.errors import RagcnError
from ragcn.core.motion import outwards
from ragcn.data.dataset import Clips
from ragcn.inference import logits
from ragcn.models.kinds import Model

_MOST_PARTS = 12


class Finding(NamedTuple):
    where: str
    value: float
    control: float
    flagged: bool
    sentence: str


@dataclass(frozen=True)
class Result:
    findings: list[Finding]
    table: pd.DataFrame = field(default_factory=pd.DataFrame)  # the numbers behind the check's picture


@dataclass(frozen=True, eq=False)
class Case:
    """A model and its data. Classes are numbered as the model numbers them."""

    model: Model
    train: Clips
    test: Clips
    per_class: int
    seed: int

    def random(self) -> np.random.Generator:
        """A fresh generator, so that no check's draws depend on another's."""
        return np.random.default_rng(self.seed)

    def log_probabilities(self, clips: Iterable[Clip]) -> Float[np.ndarray, "clip class_"]:
        scores = logits(self.model, clips)
        if not scores.isfinite().all():
            raise RagcnError(
                f"Model {self.model.name!r} gave NaN or infinite logits, so it cannot be audited. It must answer clips "
                "that are still, and clips with a part missing."
            )
        return scores[:, 0].double().log_softmax(dim=1).numpy()

    def predicted(self, clips: Iterable[Clip]) -> Int[np.ndarray, " clip"]:
        return self.log_probabilities(clips).argmax(axis=1)

    def draw(self, labels: np.ndarray, count: int) -> Int[np.ndarray, " clip"]:
        """The places of up to `count` random clips of each class."""
        order = self.random().permutation(len(labels))
        return np.sort(order[pd.Series(labels[order]).groupby(labels[order]).cumcount() < count])

    @cached_property
    def train_labels(self) -> Int[np.ndarray, " clip"]:
        return pd.Index(self.model.classes).get_indexer(pd.Index(self.train.labels))

    @cached_property
    def test_labels(self) -> Int[np.ndarray, " clip"]:
        return pd.Index(self.model.classes).get_indexer(pd.Index(self.test.labels))

    @cached_property
    def train_outlines(self) -> Outlines:
        return Outlines.of(self.train)

    @cached_property
    def test_outlines(self) -> Outlines:
        return Outlines.of(self.test)

    @cached_property
    def test_scores(self) -> Float[np.ndarray, "clip class_"]:
        return self.log_probabilities(self.test)

    @cached_property
    def _sampled(self) -> Int[np.ndarray, " clip"]:
        return self.draw(self.test_labels, self.per_class)

    @cached_property
    def sample(self) -> list[Clip]:
        """The test clips that are edited. `labels`, `scores`, `correct` and `chance` are theirs."""
        return list(self.test.take(self._sampled))

    @property
    def labels(self) -> Int[np.ndarray, " clip"]:
        return self.test_labels[self._sampled]

    @property
    def scores(self) -> Float[np.ndarray, "clip class_"]:
        return self.test_scores[self._sampled]

    @property
    def correct(self) -> np.ndarray:
        return self.scores.argmax(axis=1) == self.labels

    @property
    def chance(self) -> float:
        """The accuracy of always naming the commonest class."""
        return float(np.bincount(self.labels).max() / len(self.labels))

    @cached_property
    def parts(self) -> dict[str, list[int]]:
        """The skeleton's parts. Where it has too many to try each, runs of joints stand in for them."""
        skeleton = self.model.skeleton
        if len(skeleton.parts) <= _MOST_PARTS:
            return {name: list(joints) for name, joints in skeleton.parts.items()}
        runs = np.array_split(np.arange(len(skeleton.joints)), _MOST_PARTS)
        return {self.joint_names(run.tolist()): run.tolist() for run in runs}

    def anchor(self, joints: Sequence[int]) -> int:
        """The joint that these hang from."""
        return next(parent for joint, parent in outwards(self.model.skeleton) if joint in joints)

    def joint_names(self, joints: Iterable[int]) -> str:
        return ", ".join(self.model.skeleton.joints[joint] for joint in joints)

    def class_medians(self, values: np.ndarray) -> np.ndarray:
        """The median over each class's training clips. A class with none gets zeros."""
        medians = np.zeros((len(self.model.classes), *values.shape[1:]), np.float32)
        for label in np.unique(self.train_labels):
            medians[label] = np.median(values[self.train_labels == label], axis=0)
        return medians


def surely_positive(values: np.ndarray) -> bool:
    """Whether the mean is more than three standard errors above zero."""
    return len(values) > 2 and bool(values.mean() > 3 * values.std(ddof=1) / np.sqrt(len(values)))
