"""Scoring a model against labels, on clean and on degraded clips."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
from tqdm.auto import tqdm

from ragcn.core.clip import Clip
from ragcn.core.errors import RagcnError, check_choice, check_type
from ragcn.data.dataset import Clips
from ragcn.data.names import composed, listed
from ragcn.data.training_record import record_of
from ragcn.degrade import Condition, suite
from ragcn.inference import check_finite, check_model
from ragcn.models.kinds import Model, adapt

_A_CONDITION = 'one such as ragcn.degrade.Condition("random", 0.3)'


@dataclass(frozen=True)
class Overlap:
    """What some clips have in common with those that a model was trained on. `str` gives it as a sentence.

    Attributes:
        clips: The names of the clips that the model was trained on.
        subjects: The subjects that have the name of a training subject.
        checked: False if the model has no complete record of its training, so that more may be shared.
        subjects_known: False if the scored clips or the training clips name no subjects.
    """

    clips: tuple[str, ...] = ()
    subjects: tuple[str, ...] = ()
    checked: bool = False
    subjects_known: bool = False

    @classmethod
    def of(cls, model: Model, clips: Clips, allow_trained: bool = True) -> "Overlap":
        """Compare clips with a model's record of its training.

        Args:
            model: Any model.
            clips: The clips that are to be scored.
            allow_trained: If False, a clip that the model was trained on is an error.

        Returns:
            The overlap.
        """
        if (record := record_of(model)) is None:
            return cls()
        seen, subjects = record.seen_clips(clips), record.seen_subjects(clips)
        if seen and not allow_trained:
            who = f" (subject {listed(subjects)})" if subjects else ""
            raise RagcnError(
                f"Model {model.name!r} was trained on {len(seen):,} of these {len(clips):,} clips{who}, such as "
                f"{seen[0]!r}, so its score would be too high. Test on other clips, for instance by setting "
                "test_subjects (--test-subjects). To score them anyway, pass allow_trained=True (--allow-trained)."
            )
        return cls(tuple(seen), tuple(subjects), record.complete, bool(record.subjects) and all(clips.subjects))

    @property
    def counts(self) -> dict[Any, int | str]:
        """For the `attrs` of a table. They end up inside saved figures, so they hold no one's name."""
        return {
            "trained_clips": len(self.clips) or (0 if self.checked else "unknown"),
            "shared_subjects": len(self.subjects) or (0 if self.checked and self.subjects_known else "unknown"),
        }

    def __str__(self) -> str:
        sentences = []
        if self.clips:
            sentences.append(f"The model was trained on {len(self.clips):,} of these clips, so the score is too high.")
        if self.subjects:
            sentences.append(f"Subjects that the model was also trained on, going by name: {listed(self.subjects)}.")
        if not self.checked:
            sentences.append("The model has no full record of its training clips, so a leak cannot be ruled out.")
        if sentences:
            return " ".join(sentences)
        if self.subjects_known:
            return "The model was trained on none of these clips and none of their subjects."
        return "The model was trained on none of these clips. Whether it saw the same people is not known."


@dataclass(frozen=True, eq=False)
class Evaluation:
    """A model's score on labelled clips.

    Attributes:
        model: The model's name.
        classes: The model's classes.
        clips: A row for each clip: clip, label, predicted, probability (of the prediction) and correct.
        stream_accuracy: The accuracy of each stream by itself.
        simulated: Whether the clips were simulated rather than recorded.
        split: How the clips were chosen from their data set, or "" if they come from none.
        overlap: The clips and subjects that the model was also trained on.
        repairs: For each clip that the model repaired before classifying it, what was done.
    """

    model: str
    classes: tuple[str, ...]
    clips: pd.DataFrame
    stream_accuracy: tuple[float, ...]
    simulated: bool
    split: str = ""
    overlap: Overlap = field(default_factory=Overlap)
    repairs: dict[str, tuple[str, ...]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._labelled(self.clips)

    @property
    def accuracy(self) -> float:
        """The share of clips that were classified correctly."""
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
        """Return text for a terminal: each class's accuracy, and the classes that it was taken for."""
        confusion, width, lines = self.confusion, max(map(len, self.classes)), []
        for name, accuracy, count in self.per_class.itertuples():
            mistakes = ", ".join(f"{other} ({n})" for other, n in confusion.loc[name].items() if n and other != name)
            lines.append(f"{name:{width}} {accuracy:7.1%} of {count}{'   taken for ' if mistakes else ''}{mistakes}")
        return "\n".join(lines)

    def _labelled(self, table: pd.DataFrame) -> pd.DataFrame:
        source = "simulated" if self.simulated else "measured"
        table.attrs = {"model": self.model, "source": source, **self.overlap.counts}
        return table

    def __repr__(self) -> str:
        clips = f"{len(self.clips)} {'simulated ' if self.simulated else ''}clips"
        score = f"{self.model}: {self.accuracy:.1%} of {clips} correct ({(~self.clips['correct']).sum()} wrong)"
        lines = [score, self.split, str(self.overlap)]
        if self.repairs:
            name, done = next(iter(self.repairs.items()))
            lines.append(
                f"Clips repaired before scoring: {len(self.repairs):,}. The first is {name!r}: {' '.join(done)}"
            )
        return "\n".join(filter(None, lines))


def evaluate(
    model: Model,
    clips: Iterable[Clip],
    condition: Condition | None = None,
    seed: int = 0,
    *,
    allow_trained: bool = False,
) -> Evaluation:
    """Classify labelled clips and compare the predictions with the labels.

    Args:
        model: An RA-GCN or a wrapped network.
        clips: Labelled clips, usually `data.test`.
        condition: An occlusion or jitter to apply to each clip first.
        seed: The seed of that degradation.
        allow_trained: Score clips that the model was trained on. By default they are refused.

    Returns:
        The accuracy, overall and by class, each clip's prediction, and what the clips share with the training set.

    Examples:
        >>> import ragcn
        >>> result = ragcn.evaluate(ragcn.load_model("demo-1s"), ragcn.load_dataset("demo").test[:3])
        >>> list(result.clips.columns)
        ['clip', 'label', 'predicted', 'probability', 'correct']
    """
    check_model(model)
    check_type("condition", condition, Condition | None, _A_CONDITION)
    clips = Clips.of(clips)
    if not clips:
        raise RagcnError(f"There are no clips to evaluate. {clips.split}".rstrip())
    if None in clips.labels:
        raise RagcnError(f"Clip {clips.names[clips.labels.index(None)]!r} has no label. Use predict for such clips.")
    spelling = {composed(name): name for name in model.classes}  # a model trained on macOS may hold accents apart
    labels = [spelling.get(composed(str(label)), label) for label in clips.labels]
    for label in dict.fromkeys(labels):
        check_choice(f"class for model {model.name!r}:", label, model.classes)
    overlap = Overlap.of(model, clips, allow_trained)

    scores, repaired = adapt(model).answers(clips if condition is None else (condition(clip, seed) for clip in clips))
    names = clips.names
    for name, clip_scores in zip(names, scores, strict=True):
        check_finite(model, name, clip_scores)
    repairs = {names[place]: repaired[place] for place in sorted(repaired)}
    best = scores.softmax(dim=2).max(dim=2)
    predicted = pd.DataFrame(best.indices.numpy()).map(model.classes.__getitem__)
    correct = predicted.eq(pd.Series(labels), axis=0)
    table = pd.DataFrame(
        {
            "clip": names,
            "label": labels,
            "predicted": predicted[0],
            "probability": best.values[:, 0].numpy(),
            "correct": correct[0],
        }
    )
    by_stream = tuple(correct.mean().iloc[1:])
    return Evaluation(model.name, model.classes, table, by_stream, clips[0].simulated, clips.split, overlap, repairs)


def robustness(
    model: Model,
    clips: Iterable[Clip],
    conditions: Sequence[Condition] | None = None,
    seed: int = 0,
    progress: bool = True,
    *,
    allow_trained: bool = False,
) -> pd.DataFrame:
    """Measure accuracy on clean clips and under each occlusion or jitter.

    Args:
        model: An RA-GCN or a wrapped network.
        clips: Labelled clips, usually `data.test`.
        conditions: The degradations. By default they are all those of the paper's Tables V-X.
        seed: The seed of the degradations.
        progress: Show a progress bar.
        allow_trained: Score clips that the model was trained on. By default they are refused.

    Returns:
        A row for the clean clips and one for each condition, with the columns kind, level (as text) and accuracy.

    Examples:
        >>> import ragcn
        >>> model, clips = ragcn.load_model("demo-1s"), ragcn.load_dataset("demo").test[:3]
        >>> ragcn.robustness(model, clips, [Condition("random", 0.3)], progress=False)["kind"].tolist()
        ['clean', 'random']
    """
    check_model(model)
    clips = Clips.of(clips)
    for condition in conditions or ():
        check_type("Each condition", condition, Condition, _A_CONDITION)
    clean = evaluate(model, clips, allow_trained=allow_trained)
    rows = [("clean", "none", clean.accuracy)]
    for condition in tqdm(
        suite(model.skeleton) if conditions is None else conditions, "robustness", disable=not progress
    ):
        degraded = evaluate(model, clips, condition, seed, allow_trained=True)
        rows.append((condition.kind, str(condition.level), degraded.accuracy))
    table = pd.DataFrame(rows, columns=["kind", "level", "accuracy"])
    table.attrs = {"model": model.name, **measured_on(clips), **clean.overlap.counts}
    return table


def measured_on(clips: Clips) -> dict[Any, Any]:
    """Return what the `attrs` of a table of results say about its clips."""
    first = clips[0]
    source = "simulated" if first.simulated else "measured"
    return {"source": source, "dataset": first.source, "test_clips": len(clips)}
