"""Can this model be trusted? A fixed list of checks on a model and its data."""

import html
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd
from tqdm.auto import tqdm

from ragcn.analysis.checks import body_parts, duplicates, failures, labels, still_pose, timing
from ragcn.analysis.checks.case import Case, Finding, Result
from ragcn.analysis.outlines import usual_pose
from ragcn.core.clip import Clip
from ragcn.core.errors import RagcnError, check_choice, check_range, check_type
from ragcn.data.dataset import Dataset
from ragcn.evaluation import measured_on
from ragcn.inference import check_model
from ragcn.models.kinds import Model

CHECKS: dict[str, Callable[[Case], Result]] = {
    "still pose": still_pose.check,
    "idle part": body_parts.check_idle,
    "time order": timing.check_order,
    "clip length": timing.check_length,
    "subject": failures.check_subjects,
    "class": failures.check_classes,
    "hidden part": body_parts.check_hidden,
    "label": labels.check,
    "duplicate": duplicates.check,
}
_LISTED = 3  # flagged findings of each check in the summary


@dataclass(frozen=True, eq=False, repr=False)
class Audit:
    """What `ragcn.audit` found. `viz.save(audit, "audit.html")` writes it as one page, with pictures.

    Attributes:
        findings: A row for each finding: `check`, `where`, `value`, `control` (what the value is compared with),
            `flagged` (whether it needs attention) and `sentence`.
        tables: The numbers behind each check's picture, by check.
        accuracy: The model's accuracy on all the test clips.
        pose: A typical pose of the data, to draw on.
    """

    findings: pd.DataFrame
    tables: dict[str, pd.DataFrame]
    accuracy: float
    pose: Clip

    @property
    def headline(self) -> str:
        """What was audited, and how many checks flagged something."""
        facts, flagged = self.findings.attrs, self.findings.query("flagged")["check"].unique()
        clips = f"{facts['test_clips']:,} {'simulated ' if facts['source'] == 'simulated' else ''}test clips"
        verdict = f"Flagged: {', '.join(flagged)}." if len(flagged) else "Nothing was flagged."
        return f"{facts['model']} is right on {self.accuracy:.1%} of {clips} of {facts['dataset']}. {verdict}"

    def _lines(self) -> list[str]:
        lines = []
        for check, rows in self.findings.query("flagged").groupby("check", sort=False):
            lines += [f"{check}: {sentence}" for sentence in rows["sentence"][:_LISTED]]
            if len(rows) > _LISTED:
                lines.append(f"{check}: and {len(rows) - _LISTED:,} more.")
        return lines

    def __repr__(self) -> str:
        return "\n- ".join([self.headline, *self._lines()])

    def _repr_html_(self) -> str:
        items = "".join(f"<li>{html.escape(line)}</li>" for line in self._lines())
        return f'<div class="tex2jax_ignore mathjax_ignore"><b>{html.escape(self.headline)}</b><ul>{items}</ul></div>'


def audit(model: Model, data: Dataset, *, per_class: int = 16, seed: int = 0, progress: bool = True) -> Audit:
    """Look for shortcuts that a model takes, for where it fails, and for faults in its data.

    The checks are "still pose", "idle part", "time order", "clip length", "subject", "class", "hidden part", "label"
    and "duplicate". They use only the model's predictions, so they work on any model.

    Args:
        model: The model to audit.
        data: The data set that it was trained on. Both splits must be labelled.
        per_class: How many test clips of each class are edited. Accuracy, labels and duplicates use every clip.
        seed: Fixes every random draw.
        progress: Whether to show a progress bar.

    Returns:
        The findings, each with its number, its control and a sentence.

    Examples:
        >>> import dataclasses, ragcn
        >>> demo = ragcn.load_dataset("demo")
        >>> few = dataclasses.replace(demo, train=demo.train[:48], test=demo.test[:24])
        >>> list(ragcn.audit(ragcn.load_model("demo-1s"), few, progress=False).findings)
        ['check', 'where', 'value', 'control', 'flagged', 'sentence']
    """
    check_model(model)
    _check_data(model, data)
    check_range("per_class", per_class, 10_000, low=3, whole=True)
    check_range("seed", seed, 2**32 - 1, whole=True)
    case = Case(model, data.train, data.test, per_class, seed)
    accuracy = float((case.test_scores.argmax(axis=1) == case.test_labels).mean())
    results = {name: check(case) for name, check in tqdm(CHECKS.items(), "audit", unit="check", disable=not progress)}
    rows = [(name, *finding) for name, result in results.items() for finding in result.findings]
    findings = pd.DataFrame(rows, columns=["check", *Finding._fields]).astype({"flagged": bool})
    facts: dict[Any, Any] = {"model": model.name, **measured_on(data.test), "dataset": data.name, "seed": seed}
    findings.attrs = facts | {"edited_clips": len(case.sample), "train_clips": len(data.train)}
    return Audit(findings, {name: result.table for name, result in results.items()}, accuracy, usual_pose(case.sample))


def _check_data(model: Model, data: Dataset) -> None:
    check_type("The data", data, Dataset, "a whole data set, with training and test clips, from ragcn.load_dataset")
    for split, clips in (("training", data.train), ("test", data.test)):
        if None in clips.labels:
            raise RagcnError(f"Clip {clips.names[clips.labels.index(None)]!r} has no label, and an audit needs them.")
        if len(set(clips.labels)) < 2:
            raise RagcnError(f"An audit needs {split} clips of at least two classes, which {data.name} lacks.")
        for label in dict.fromkeys(clips.labels):
            check_choice(f"class for model {model.name!r}:", label, model.classes)
