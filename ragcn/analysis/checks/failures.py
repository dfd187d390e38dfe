"""Which subjects and which classes the model fails on."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.stats import fisher_exact

from ragcn.analysis.checks.case import Case, Finding, Result

_LEAST_GAP = 0.15
_FALSE_ALARMS = 0.01  # over all groups together


def check_subjects(case: Case) -> Result:
    clips = _outcomes(case)
    if clips["subject"].nunique() < 2:
        sentence = "The test clips name fewer than two subjects, so subjects cannot be compared."
        return Result([Finding("all subjects", np.nan, np.nan, False, sentence)])
    return Result(list(_compare(clips, "subject", "subject {}", "subject {}")))


def check_classes(case: Case) -> Result:
    return Result(list(_compare(_outcomes(case), "label", "{}", "“{}”")))


def _outcomes(case: Case) -> pd.DataFrame:
    predicted = np.array(case.model.classes)[case.test_scores.argmax(axis=1)]
    clips = pd.DataFrame({"label": case.test.labels, "subject": case.test.subjects, "predicted": predicted})
    return clips.assign(correct=clips["label"] == clips["predicted"])


def _compare(clips: pd.DataFrame, by: str, where: str, called: str) -> Iterator[Finding]:
    """Each group against all the other clips, worst first."""
    accuracies = clips.groupby(by)["correct"].mean().sort_values(kind="stable")
    for name, accuracy in accuracies.items():
        inside = clips[by] == name
        own, rest = clips[inside], clips[~inside]
        counts = [[each["correct"].sum(), (~each["correct"]).sum()] for each in (own, rest)]
        unlikely = fisher_exact(np.array(counts), alternative="less").pvalue < _FALSE_ALARMS / len(accuracies)
        control = rest["correct"].mean()
        sentence = (
            f"On {called.format(name)}, the model is right on {accuracy:.0%} of {len(own)} clips, against "
            f"{control:.0%} of the others."
        )
        mistakes = own[~own["correct"]].value_counts(["label", "predicted"])
        if not mistakes.empty:
            label, predicted = mistakes.index[0]
            sentence += f" Its commonest mistake takes “{label}” for “{predicted}” ({mistakes.iloc[0]} of them)."
        yield Finding(where.format(name), accuracy, control, unlikely and control - accuracy >= _LEAST_GAP, sentence)
