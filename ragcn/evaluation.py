"""Scoring a model against labels, on clean and on degraded clips."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
from tqdm.auto import tqdm

from ragcn.core.clip import Clip
from ragcn.core.errors import RagcnError, check_choice, check_type
from ragcn.data.dataset import Clips
from ragcn.degrade import Condition, suite
from ragcn.inference import Classifier, check_model, logits

_A_CONDITION = 'one such as ragcn.degrade.Condition("random", 0.3)'


@dataclass(frozen=True, eq=False)
class Evaluation:
    """`clips` has a row for each clip: clip, label, predicted, probability (of the prediction) and correct."""

    model: str
    classes: tuple[str, ...]
    clips: pd.DataFrame
    stream_accuracy: tuple[float, ...]
    simulated: bool

    @property
    def accuracy(self) -> float:
        return float(self.clips["correct"].mean())

    @property
    def per_class(self) -> pd.DataFrame:
        """The accuracy and the number of clips of each class that occurs."""
        table = self.clips.groupby("label").agg(accuracy=("correct", "mean"), clips=("correct", "size"))
        return self._labelled(table.reindex([name for name in self.classes if name in table.index]))

    @property
    def confusion(self) -> pd.DataFrame:
        """Counts, with true classes down and predicted classes across."""
        counts = pd.crosstab(self.clips["label"], self.clips["predicted"])
        return self._labelled(counts.reindex(index=list(self.classes), columns=list(self.classes), fill_value=0))

    def report(self) -> str:
        """For a terminal: each class's accuracy, and the rest of its row of the confusion matrix."""
        confusion, width, lines = self.confusion, max(map(len, self.classes)), []
        for name, accuracy, count in self.per_class.itertuples():
            mistakes = ", ".join(f"{other} ({n})" for other, n in confusion.loc[name].items() if n and other != name)
            lines.append(f"{name:{width}} {accuracy:7.1%} of {count}{'   taken for ' if mistakes else ''}{mistakes}")
        return "\n".join(lines)

    def _labelled(self, table: pd.DataFrame) -> pd.DataFrame:
        table.attrs = {"model": self.model, "simulated": self.simulated}
        return table

    def __repr__(self) -> str:
        clips = f"{len(self.clips)} {'simulated ' if self.simulated else ''}clips"
        return f"{self.model}: {self.accuracy:.1%} of {clips} correct ({(~self.clips['correct']).sum()} wrong)"


def evaluate(model: Classifier, clips: Iterable[Clip], condition: Condition | None = None, seed: int = 0) -> Evaluation:
    """Predict the clips, degraded by `condition` if given, and compare with their labels afterwards."""
    check_model(model)
    check_type("condition", condition, Condition | None, _A_CONDITION)
    clips = Clips.of(clips)
    if not clips:
        raise RagcnError("There are no clips to evaluate.")
    if None in clips.labels:
        raise RagcnError(f"Clip {clips.names[clips.labels.index(None)]!r} has no label. Use predict for such clips.")
    for label in dict.fromkeys(clips.labels):
        check_choice(f"class for model {model.name!r}:", label, model.classes)

    scores = logits(model, clips if condition is None else (condition(clip, seed) for clip in clips))
    best = scores.softmax(dim=2).max(dim=2)
    predicted = pd.DataFrame(best.indices.numpy()).map(model.classes.__getitem__)
    correct = predicted.eq(pd.Series(clips.labels), axis=0)
    table = pd.DataFrame(
        {
            "clip": clips.names,
            "label": clips.labels,
            "predicted": predicted[0],
            "probability": best.values[:, 0].numpy(),
            "correct": correct[0],
        }
    )
    return Evaluation(model.name, model.classes, table, tuple(correct.mean().iloc[1:]), clips[0].simulated)


def robustness(
    model: Classifier,
    clips: Iterable[Clip],
    conditions: Sequence[Condition] | None = None,
    seed: int = 0,
    progress: bool = True,
) -> pd.DataFrame:
    """Accuracy on the clean clips and under each condition, by default all of Tables V-X. Levels are text."""
    check_model(model)
    clips = Clips.of(clips)
    for condition in conditions or ():
        check_type("Each condition", condition, Condition, _A_CONDITION)
    rows = [("clean", "none", evaluate(model, clips).accuracy)]
    for condition in tqdm(
        suite(model.skeleton) if conditions is None else conditions, "robustness", disable=not progress
    ):
        rows.append((condition.kind, str(condition.level), evaluate(model, clips, condition, seed).accuracy))
    table = pd.DataFrame(rows, columns=["kind", "level", "accuracy"])
    table.attrs = {"model": model.name, **measured_on(clips)}
    return table


def measured_on(clips: Clips) -> dict[Any, Any]:
    """What a table of results says of its clips."""
    first = clips[0]
    return {"source": "simulated" if first.simulated else "measured", "dataset": first.source, "test_clips": len(clips)}
