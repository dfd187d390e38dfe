"""Does a pose that never changes give the class away?

Methods that compare a clip with its opening pose score such a pose as zero, so no explanation shows it.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from jaxtyping import Float
from scipy.special import logsumexp

from ragcn import edit
from ragcn.analysis.checks.case import Case, Finding, Result, surely_positive
from ragcn.analysis.outlines import centimetres, in_place
from ragcn.core.clip import Clip
from ragcn.core.motion import bone_lengths, from_upright
from ragcn.core.skeleton import Skeleton

_DISTINCT = 1.0  # an offset counts from this many times the spread between clips of one class
_TELLING = 2.0  # and from this many it is reported even if the model ignores it
# A posture must bring this share of the log odds that set its class apart. A timid model's are all small.
_LEAST_EFFECT = {True: 0.04, False: 0.1}  # by whether the posture is telling
_UNTESTED_SEPARATION = 5.0  # as for a well-trained model, where a class has no test clips
_LEAST_SHARE = 1 / 3  # of the model's lead over chance
_SMALLEST_SPREAD = 1e-3  # about half a centimetre, so that noiseless data does not make every offset distinct


@dataclass(frozen=True)
class _Postures:
    offsets: Float[np.ndarray, "class_ joint coord"]
    distinctness: Float[np.ndarray, "class_ joint"]
    opening: Float[np.ndarray, " joint"]  # how far the classes' opening poses lie apart


def check(case: Case) -> Result:
    postures = _postures(case)
    scale = float(np.median([centimetres(clip) for clip in case.sample]))
    held = sorted(_held_postures(case, postures, scale), key=lambda finding: -finding.value)
    findings = [_frozen(case, postures), *held]
    sizes = np.linalg.norm(postures.offsets, axis=-1) * scale
    return Result(findings, pd.DataFrame(sizes, list(case.model.classes), list(case.model.skeleton.joints)))


def _postures(case: Case) -> _Postures:
    """How each class's training clips differ from the usual pose, both as they open and as they close.

    A difference at one end only, such as the seat in "stand up", is the action itself and no shortcut.
    """
    ends = _at_one_size(case.train_outlines.ends, case.model.skeleton)
    ends = ends - np.median(case.class_medians(ends)[np.unique(case.train_labels)], axis=0)
    ends -= np.median(ends, axis=2, keepdims=True)  # if the centre joint is the one displaced, blame it alone
    typical = case.class_medians(ends)
    opening, closing = typical[:, 0], typical[:, 1]
    offsets = np.where(opening * closing > 0, np.sign(opening) * np.minimum(abs(opening), abs(closing)), 0)
    deviation = 1.48 * np.median(abs(ends - typical[case.train_labels]), axis=(0, 1))  # as a standard deviation
    spread = np.linalg.norm(deviation, axis=-1).clip(min=_SMALLEST_SPREAD)
    apart = np.linalg.norm(opening, axis=-1).mean(axis=0) / spread
    return _Postures(offsets, np.linalg.norm(offsets, axis=-1) / spread, apart)


def _at_one_size(poses: Float[np.ndarray, "clip 2 joint coord"], skeleton: Skeleton) -> np.ndarray:
    """A displaced joint stretches its bones, and so the size that poses were divided by. The median bone is unmoved."""
    lengths = bone_lengths(poses.swapaxes(0, 1), skeleton)
    usual = np.median(lengths, axis=0)
    real = usual > 0
    stretches = lengths[:, real] / usual[real]
    sizes = np.median(stretches, axis=1) if usual.any() else np.ones(len(poses))
    return poses / np.where(sizes > 0, sizes, 1)[:, None, None, None]


def _frozen(case: Case, postures: _Postures) -> Finding:
    frozen = (
        edit.take_frames(clip, [int(clip.present.any(axis=(1, 2)).argmax())] * clip.frames) for clip in case.sample
    )
    value, accuracy = (case.predicted(frozen) == case.labels).mean(), case.correct.mean()
    lead = value - case.chance
    noise = np.sqrt(case.chance * (1 - case.chance) / len(case.sample))
    flagged = lead > max(_LEAST_SHARE * (accuracy - case.chance), 3 * noise)
    sentence = (
        f"With every clip frozen in its opening pose, the model is right on {value:.0%} of them. "
        f"Guessing gets {case.chance:.0%}, and with the movement it gets {accuracy:.0%}."
    )
    if not flagged:
        return Finding("opening pose", value, case.chance, False, sentence)
    joints = case.joint_names(_largest(postures.opening, list(range(len(postures.opening)))))
    sentence += f" The classes' opening poses differ most at: {joints}."
    return Finding(f"opening pose: {joints}", value, case.chance, True, sentence)


def _held_postures(case: Case, postures: _Postures, scale: float) -> Iterator[Finding]:
    """Give each distinct posture to clips of other classes, take it from its own, and see whether the model follows."""
    for part in case.parts.values():
        labels = np.flatnonzero(postures.distinctness[:, part].max(axis=1) >= _DISTINCT).tolist()
        effects = {label: _effects(case, postures, label, part) for label in labels}
        # Among many postures, one may sway even an honest model by chance; a learnt shortcut sways it on the whole.
        learnt = bool(labels) and surely_positive(np.concatenate([real for real, _ in effects.values()]))
        for label, (real, fake) in effects.items():
            telling = bool(postures.distinctness[label, part].max() >= _TELLING)
            least = _LEAST_EFFECT[telling] * _separation(case, label)
            used = learnt and surely_positive(real) and real.mean() > max(fake.mean(), least)
            if not used and not telling:
                continue
            sizes = np.linalg.norm(postures.offsets[label], axis=-1)
            name, joints = case.model.classes[label], case.joint_names(_largest(sizes, part))
            odds, control = np.exp(real.mean()), np.exp(fake.mean())
            sentence = (
                f"Clips of “{name}” open and close with these joints up to {sizes[part].max() * scale:.0f} cm from "
                f"their usual place: {joints}. The model {'relies on' if used else 'shows no clear use of'} this. "
                f"With the movement unchanged, that posture multiplies the odds of “{name}” by {odds:.2f}, and a "
                f"shift of the same size in a random direction by {control:.2f}."
            )
            yield Finding(f"{name}: {joints}", odds, control, used, sentence)


def _effects(case: Case, postures: _Postures, label: int, part: list[int]) -> tuple[np.ndarray, np.ndarray]:
    """For each clip tried, what the posture adds to the class's log odds, and what a random shift adds."""
    random = case.random()
    own = np.flatnonzero(case.labels == label)
    others = random.permutation(np.flatnonzero(case.labels != label))[: case.per_class]
    hosts = np.concatenate([others, own])
    wanted = np.concatenate([np.full(len(others), label), case.labels[np.resize(others, len(own))]])
    shifts = np.zeros((len(hosts), *postures.offsets.shape[1:]), np.float32)
    shifts[:, part] = (postures.offsets[wanted] - postures.offsets[case.labels[hosts]])[:, part]
    turns = np.linalg.qr(random.standard_normal((len(hosts), *[shifts.shape[-1]] * 2)))[0]
    turns *= random.choice([-1, 1], (len(hosts), 1, 1))  # QR favours one sign
    before, towards = _log_odds(case.scores[hosts], label), np.where(wanted == label, 1, -1)

    def effect(shifts: np.ndarray) -> np.ndarray:
        shifted = (_shifted(case.sample[host], shift) for host, shift in zip(hosts, shifts, strict=True))
        return towards * (_log_odds(case.log_probabilities(shifted), label) - before)

    return effect(shifts), effect(shifts @ turns)


def _separation(case: Case, label: int) -> float:
    """How much higher the class's log odds are on its own clips than on the others. At least 1."""
    odds, own = _log_odds(case.scores, label), case.labels == label
    return max(odds[own].mean() - odds[~own].mean(), 1) if own.any() else _UNTESTED_SEPARATION


def _shifted(clip: Clip, shift: Float[np.ndarray, "joint coord"]) -> Clip:
    return from_upright(clip, clip.upright + in_place(shift[None], clip))


def _log_odds(log_probabilities: np.ndarray, label: int) -> np.ndarray:
    return log_probabilities[:, label] - logsumexp(np.delete(log_probabilities, label, axis=1), axis=1)


def _largest(sizes: np.ndarray, joints: list[int]) -> list[int]:
    """Those of the joints that reach half the largest size, largest first."""
    return sorted((joint for joint in joints if sizes[joint] >= sizes[joints].max() / 2), key=lambda at: -sizes[at])
