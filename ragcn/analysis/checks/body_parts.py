"""What each body part means to the model: when it takes no part in the action, and when it is hidden."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np
import pandas as pd

from ragcn.analysis.checks.case import Case, Finding, Result, surely_positive
from ragcn.analysis.outlines import in_place, standardised
from ragcn.core.clip import Clip
from ragcn.core.motion import filled, from_upright, resampled
from ragcn.degrade import occlude_part

_IDLE = 0.25  # of the range of the busiest joint, in this class and in the median one
_DONORS = 4  # training clips of each class
_PART_LOSS, _CLASS_LOSS = 0.15, 0.4  # in accuracy
_BROKEN = 0.5  # of the class's accuracy


def check_idle(case: Case) -> Result:
    """Exchange a part between classes in which it hardly moves. An honest model cannot tell."""
    ranges = case.class_medians(np.linalg.norm(np.ptp(case.train_outlines.path, axis=1), axis=-1))
    busiest = np.minimum(ranges.max(axis=1), np.median(ranges.max(axis=1)))
    exchange, findings = _Exchange(case), []
    losses = pd.DataFrame(np.nan, list(case.model.classes), list(case.parts))
    for name, part in case.parts.items():
        idle = np.flatnonzero(ranges[:, part].max(axis=1) < _IDLE * busiest)
        hosts = np.flatnonzero(np.isin(case.labels, idle))
        if len(idle) < 2 or not hosts.size:
            continue
        random, labels = case.random(), case.labels[hosts]
        strangers = np.array([random.choice(idle[idle != label]) for label in labels])
        control, value = (exchange.correct(hosts, part, donors) for donors in (labels, strangers))
        groups = [(f"the {len(idle)} classes in which it is idle", "", np.full(len(hosts), True), _PART_LOSS)]
        for label in np.unique(labels):
            action = case.model.classes[label]
            groups.append((f"“{action}”, where it is idle", f"{action}: ", labels == label, _CLASS_LOSS))
            losses.loc[action, name] = (control - value)[labels == label].mean()
        for among, prefix, members, least in groups:
            loss = (control - value)[members]
            flagged = bool(loss.mean() >= least) and surely_positive(loss)
            if prefix and not flagged:
                continue
            where = prefix + name
            sentence = (
                f"In {among}, taking the {name} from another class leaves the model right on "
                f"{value[members].mean():.0%} of clips. Taken from the same class, it is {control[members].mean():.0%}."
            )
            if flagged:
                joints = case.joint_names(exchange.culprits(hosts[members], part, strangers[members]))
                where += f" ({joints})"
                sentence += f" So this part gives the class away without joining in the action. Look at: {joints}."
            findings.append(Finding(where, value[members].mean(), control[members].mean(), flagged, sentence))
    nothing = Finding("all parts", np.nan, np.nan, False, "No part is idle in two classes, so none could be exchanged.")
    return Result(findings or [nothing], losses)


class _Exchange:
    """Gives sampled test clips some joints of a training clip, with that clip's posture, proportions and noise."""

    def __init__(self, case: Case) -> None:
        self.case = case
        self._donors = case.draw(case.train_labels, _DONORS)
        self._poses = lru_cache(maxsize=None)(lambda place: standardised(case.train[int(place)]))

    def correct(self, hosts: np.ndarray, part: list[int], donors: np.ndarray) -> np.ndarray:
        predicted = self.case.predicted(self._edited(hosts, part, self.case.anchor(part), donors))
        return (predicted == self.case.labels[hosts]).astype(float)

    def culprits(self, hosts: np.ndarray, part: list[int], donors: np.ndarray) -> list[int]:
        """The joints that, exchanged alone, cost the true class at least half as much as the worst one does."""
        few = self.case.random().permutation(len(hosts))[: 2 * self.case.per_class]
        hosts, donors, labels, anchor = hosts[few], donors[few], self.case.labels[hosts[few]], self.case.anchor(part)
        costs = {}
        for joint in part:
            scores = self.case.log_probabilities(self._edited(hosts, [joint], anchor, donors))
            costs[joint] = (self.case.scores[hosts] - scores)[np.arange(len(hosts)), labels].mean()
        worst = max(costs.values())
        return [joint for joint in sorted(part, key=lambda at: -costs[at]) if costs[joint] >= min(worst / 2, worst)]

    def _edited(self, hosts: np.ndarray, joints: list[int], anchor: int, donors: np.ndarray) -> Iterable[Clip]:
        for host, label in zip(hosts, donors, strict=True):
            clip = self.case.sample[host]
            choices = self._donors[self.case.train_labels[self._donors] == label]
            given = resampled(self._poses(choices[host % len(choices)])[:, None], clip.frames)[:, 0]
            positions = filled(clip).copy()
            hanging = in_place(given[:, joints] - given[:, [anchor]], clip)
            positions[:, :, joints] = positions[:, :, [anchor]] + hanging
            positions[~clip.present] = np.nan
            yield from_upright(clip, positions)


def check_hidden(case: Case) -> Result:
    """Hide one part at a time. Needing the limb that acts is no fault, so nothing here is flagged."""
    joints, correct = case.model.skeleton.joints, {}
    for name, part in case.parts.items():
        hidden = (occlude_part(clip, [joints[joint] for joint in part]) for clip in case.sample)
        correct[name] = case.predicted(hidden) == case.labels
    names = np.array(case.model.classes)[case.labels]
    table = pd.DataFrame({"nothing": case.correct, **correct}).groupby(names).mean()
    table = table.loc[[name for name in case.model.classes if name in table.index]]
    findings = []
    for action, row in table.iterrows():
        whole, worst = row.iloc[0], str(row.iloc[1:].idxmin())
        if row[worst] < _BROKEN * whole:
            sentence = f"Hiding the {worst} breaks “{action}”: its accuracy falls from {whole:.0%} to {row[worst]:.0%}."
        else:
            sentence = (
                f"No single part breaks “{action}”. Its accuracy is {whole:.0%}, and at its lowest, with the {worst} "
                f"hidden, {row[worst]:.0%}."
            )
        findings.append(Finding(f"{action}: {worst}", row[worst], whole, False, sentence))
    return Result(sorted(findings, key=lambda finding: finding.value - finding.control), table)
