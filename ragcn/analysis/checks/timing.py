"""Does the model use the order of time, and does a clip's length give its class away?"""

import numpy as np
import pandas as pd
from sklearn.metrics import r2_score
from sklearn.naive_bayes import GaussianNB

from ragcn import edit
from ragcn.analysis.checks.case import Case, Finding, Result

_UNHARMED = 0.9  # of the model's lead over chance
_ALL_LENGTHS = 0.5  # of the way from chance to perfect
_ONE_LENGTH = 0.8  # one class's recall and precision
_EXPLAINED = 0.8  # of the variance of lengths, which catches a few lengths that several classes share


def check_order(case: Case) -> Result:
    random, own = case.random(), (np.arange(len(case.labels)), case.labels)
    backwards = case.predicted(map(edit.reverse, case.sample))
    shuffled = case.log_probabilities(edit.take_frames(clip, random.permutation(clip.frames)) for clip in case.sample)
    accuracy, scrambled = case.correct.mean(), (shuffled.argmax(axis=1) == case.labels).mean()
    # Poses alone can keep an honest model's answers right, but they leave it less sure of them.
    sureness = np.exp(shuffled[own]).mean() / np.exp(case.scores[own]).mean()
    blind = bool(scrambled - case.chance >= _UNHARMED * (accuracy - case.chance) > 0 and sureness >= _UNHARMED)
    verdict = "It ignores the order of time, and sees only a heap of poses." if blind else "It uses the order of time."
    first = (
        f"With the frames shuffled, the model is right on {scrambled:.0%} of clips, against {accuracy:.0%} in order, "
        f"and gives the true class {sureness:.0%} of the probability that it did."
    )
    if accuracy > case.chance:
        first += f" {verdict}"
    reversed_accuracy = (backwards == case.labels).mean()
    second = f"Played backwards, {reversed_accuracy:.0%} of clips keep their label, against {accuracy:.0%} forwards."
    changed = pd.Series(zip(case.labels, backwards, strict=True))[case.correct & (backwards != case.labels)]
    if not changed.empty:
        before, after = (case.model.classes[label] for label in changed.value_counts().index[0])
        second += f" The commonest change is from “{before}” to “{after}”."
    return Result(
        [
            Finding("shuffled frames", scrambled, accuracy, blind, first),
            Finding("played backwards", reversed_accuracy, accuracy, False, second),
        ]
    )


def check_length(case: Case) -> Result:
    """Guess each test clip's class from its length alone. This is a fault of the data, whatever the model does."""
    trained, tested = case.train_outlines.frames, case.test_outlines.frames
    present = np.unique(case.train_labels)
    # The jitter of half a frame gives a class of one exact length a spread.
    lengths = np.log(trained + case.random().uniform(-0.5, 0.5, len(trained)))
    guesser = GaussianNB(priors=np.full(len(present), 1 / len(present)), var_smoothing=1e-3)
    guessed = guesser.fit(lengths[:, None], case.train_labels).predict(np.log(tested)[:, None])
    recalls = pd.Series(guessed == case.test_labels).groupby(case.test_labels).mean()
    value, chance = recalls.mean(), 1 / len(recalls)
    explained = max(r2_score(np.log(tested), case.class_medians(lengths)[case.test_labels]), 0)
    telling = value > chance + _ALL_LENGTHS * (1 - chance) or (explained >= _EXPLAINED and value > chance)
    follows = _at_other_lengths(case, trained)
    sentence = (
        f"Guessing from length alone is right on {value:.0%} of a class's test clips on average, where chance is "
        f"{chance:.0%}. The class accounts for {explained:.0%} of the variation in length. Played at the length of a "
        f"random training clip, the model is right on {follows.mean():.0%} of clips, against {case.correct.mean():.0%}."
    )
    findings = [Finding("all classes", value, chance, bool(telling), sentence)]
    for label, recall in zip(recalls.index, recalls, strict=True):
        picked = guessed == label
        if recall >= _ONE_LENGTH and (case.test_labels[picked] == label).mean() >= _ONE_LENGTH and picked.sum() > 2:
            name, false_alarms = case.model.classes[label], picked[case.test_labels != label].mean()
            sentence = (
                f"Length alone picks out {recall:.0%} of the “{name}” clips, which last about "
                f"{np.median(tested[case.test_labels == label]):.0f} frames, and {false_alarms:.0%} of the others. At "
                f"other lengths the model is right on {follows[case.labels == label].mean():.0%} of them, against "
                f"{case.correct[case.labels == label].mean():.0%}."
            )
            findings.append(Finding(name, recall, false_alarms, True, sentence))
    table = pd.DataFrame({"label": case.train.labels + case.test.labels, "frames": np.concatenate([trained, tested])})
    return Result(findings, table)


def _at_other_lengths(case: Case, lengths: np.ndarray) -> np.ndarray:
    wanted = case.random().choice(lengths, len(case.sample))
    factors = np.clip([clip.frames for clip in case.sample] / wanted, 0.05, 20)
    return case.predicted(map(edit.change_speed, case.sample, factors, strict=True)) == case.labels
