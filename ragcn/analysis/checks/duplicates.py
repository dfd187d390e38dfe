"""Which test clips nearly duplicate training clips, even if moved, turned, scaled, trimmed or a little noisy."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy.ndimage import uniform_filter1d
from scipy.spatial.distance import cdist
from sklearn.neighbors import NearestNeighbors

from ragcn.analysis.checks.case import Case, Finding, Result
from ragcn.analysis.outlines import centimetres, standardised
from ragcn.core.clip import Clip
from ragcn.evaluation import Overlap

_NEAR = 1 / 3  # of the usual gap
_CANDIDATES = 3  # by outline; these are then compared frame by frame
_CONTROLS = 4  # training clips of each class
_MOST_FRAMES = 300


def check(case: Case) -> Result:
    usual = _usual_gap(case)
    finder = NearestNeighbors(n_neighbors=min(_CANDIDATES, len(case.train))).fit(case.train_outlines.vectors)
    candidates = finder.kneighbors(case.test_outlines.vectors, return_distance=False)
    closest = [_closest(clip, case.train.take(places)) for clip, places in zip(case.test, candidates, strict=True)]
    table = pd.DataFrame(closest, columns=["value", "twin"]).assign(clip=case.test.names)
    table = table.assign(flagged=table["value"] <= _NEAR * usual).sort_values("value", kind="stable")
    control = f"A clip and its closest match among other recordings usually lie {usual:.1f} cm apart."
    findings = []
    for gap, twin, name, _ in table[table["flagged"]].itertuples(index=False):
        sentence = f"Test clip {name} repeats training clip {twin}: their joints lie {gap:.1f} cm apart. {control}"
        findings.append(Finding(name, gap, usual, True, sentence))
    # The model may have been trained on another split than the one that it is audited with.
    if seen := sorted(set(Overlap.of(case.model, case.test).clips) - {finding.where for finding in findings}):
        sentence = (
            f"The model's own record says that it was trained on {len(seen):,} test clips, such as {seen[0]}, which "
            "are not among these training clips. Audit it with the split that it was trained with."
        )
        findings.append(Finding("clips that the model trained on", 0.0, usual, True, sentence))
    gap, twin, name, _ = table.iloc[0]
    sentence = (
        f"No test clip repeats a training clip. The closest, {name} and {twin}, lie {gap:.1f} cm apart. {control}"
    )
    return Result(findings or [Finding("all test clips", gap, usual, False, sentence)], table)


def _usual_gap(case: Case) -> float:
    """The median gap from a training clip to the closest of another subject, or of any if subjects are unknown."""
    vectors, subjects = case.train_outlines.vectors, pd.Series(case.train.subjects)
    owners = subjects.factorize()[0] if subjects.nunique() > 1 else np.arange(len(vectors))
    gaps = []
    for place in case.draw(case.train_labels, _CONTROLS):
        strangers = np.flatnonzero(owners != owners[place])
        nearest = strangers[cdist(vectors[[place]], vectors)[0, strangers].argsort()[:_CANDIDATES]]
        gaps.append(_closest(case.train[int(place)], case.train.take(nearest))[0])
    return float(np.median(gaps))


def _closest(clip: Clip, others: Iterable[Clip]) -> tuple[float, str]:
    """The gap in centimetres to the closest of the others, and its name."""
    poses = _poses(clip)
    gaps = {}
    for other in others:
        apart = cdist(poses, _poses(other)) / np.sqrt(len(clip.skeleton.joints))
        # Each frame meets its best match, whenever that comes, so a copy at another speed or a trimmed one is close.
        gaps[other.name] = max(apart.min(axis=0).mean(), apart.min(axis=1).mean())
    name = min(gaps, key=gaps.__getitem__)
    return gaps[name] * centimetres(clip), name


def _poses(clip: Clip) -> np.ndarray:
    poses = uniform_filter1d(standardised(clip), 5, axis=0, mode="nearest")
    poses -= poses.mean(axis=1, keepdims=True)
    return poses[:: len(poses) // _MOST_FRAMES + 1].reshape(-1, poses[0].size)
