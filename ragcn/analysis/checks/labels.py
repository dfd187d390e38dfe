"""Which training labels look wrong. A model may have learnt them by heart, so the movements are asked first."""

import numpy as np
import pandas as pd
from sklearn.neighbors import NearestNeighbors

from ragcn.analysis.checks.case import Case, Finding, Result

_PLAIN = 2.0  # times as far from its own class as from another: wrong, whatever the model says
_DOUBTFUL = 1.2  # wrong if the model too names that other class
_NEIGHBOUR = 2  # the second nearest, so that two clips with the same wrong label do not vouch for each other


def check(case: Case) -> Result:
    labels, classes = case.train_labels, case.model.classes
    distances = _class_distances(case)
    rows = np.arange(len(labels))
    own = distances[rows, labels]
    distances[rows, labels] = np.inf
    rivals = distances.argmin(axis=1)
    judged = np.isfinite(own) & np.isfinite(distances.min(axis=1))
    ratios = np.full(len(labels), np.nan)
    ratios[judged] = own[judged] / distances.min(axis=1)[judged].clip(min=1e-6)
    if not judged.any():
        sentence = f"Labels cannot be checked: that takes two classes of more than {_NEIGHBOUR} training clips."
        return Result([Finding("all training clips", np.nan, np.nan, False, sentence)])

    usual, findings = float(np.nanmedian(ratios)), []
    suspects = np.flatnonzero(ratios >= _DOUBTFUL)
    suspects = suspects[np.argsort(-ratios[suspects])]
    table = pd.DataFrame({"clip": case.train.names, "value": ratios, "flagged": False})
    for place, predicted in zip(suspects, case.predicted(case.train.take(suspects)), strict=True):
        if ratios[place] >= _PLAIN or predicted == rivals[place]:
            name, label = case.train.entries[place].name, classes[labels[place]]
            sentence = (
                f"{name} is labelled “{label}”, but moves like “{classes[rivals[place]]}”: it is {ratios[place]:.1f} "
                f"times as far from the clips with its label as from those (usually {usual:.1f}). The model calls it "
                f"“{classes[predicted]}”."
            )
            findings.append(Finding(name, ratios[place], usual, True, sentence))
            table.loc[place, "flagged"] = True
    sentence = (
        f"No training label looks wrong. The most doubtful clip, {table['clip'][np.nanargmax(ratios)]}, is "
        f"{np.nanmax(ratios):.1f} times as far from its own class as from another (usually {usual:.1f})."
    )
    return Result(findings or [Finding("all training clips", np.nanmax(ratios), usual, False, sentence)], table)


def _class_distances(case: Case) -> np.ndarray:
    """(clip, class): how far each training clip is from the class's other clips. Infinite for a tiny class."""
    vectors = case.train_outlines.vectors
    distances = np.full((len(vectors), len(case.model.classes)), np.inf)
    for label in np.flatnonzero(np.bincount(case.train_labels) > _NEIGHBOUR):
        members = case.train_labels == label
        found = NearestNeighbors(n_neighbors=_NEIGHBOUR + 1).fit(vectors[members]).kneighbors(vectors)[0]
        distances[:, label] = np.where(members, found[:, -1], found[:, -2])  # a member finds itself first
    return distances
