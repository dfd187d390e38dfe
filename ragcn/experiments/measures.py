"""What a sweep measures on each trained model."""

import math
import statistics
import time
from collections.abc import Iterable

import numpy as np
import pandas as pd

from ragcn.attribution import explain
from ragcn.data.dataset import Clips
from ragcn.degrade import NINE_CONDITIONS, Condition, parts_of
from ragcn.evaluation import evaluate
from ragcn.inference import logits
from ragcn.nn.model import RAGCN

_TIMED_CLIPS = 50
_EXPLAINED_AT_ONCE = 256

_Row = tuple[str, int, float]


def profile(model: RAGCN, clips: Clips, seed: int = 0) -> pd.DataFrame:
    """Rows of (metric, stream, value), where stream 0 is the whole model. docs/results.md defines the metrics."""
    evaluation = evaluate(model, clips)
    rows = [
        ("accuracy", 0, evaluation.accuracy),
        *(("accuracy", stream, value) for stream, value in enumerate(evaluation.stream_accuracy, start=1)),
        *_degraded_accuracy(model, clips, seed),
        *_activation(model, clips),
        ("parameters", 0, sum(parameter.numel() for parameter in model.parameters())),
    ]
    return pd.DataFrame(rows, columns=["metric", "stream", "value"])


def _degraded_accuracy(model: RAGCN, clips: Clips, seed: int) -> list[_Row]:
    def accuracies(conditions: Iterable[Condition]) -> list[float]:
        return [evaluate(model, clips, condition, seed).accuracy for condition in conditions]

    parts = accuracies(Condition("part", part) for part in parts_of(model.skeleton))
    others = accuracies(condition for condition in NINE_CONDITIONS if condition.kind != "part")
    return [
        ("nine conditions", 0, statistics.mean(parts + others)),
        ("worst part hidden", 0, min(parts)),
        ("blocks 3 and 4", 0, statistics.mean(accuracies(Condition("block", level) for level in (3, 4)))),
    ]


def _activation(model: RAGCN, clips: Clips) -> list[_Row]:
    """What the streams activate in the run that decides, averaged over the clips."""
    rows: list[_Row] = []
    for start in range(0, len(clips), _EXPLAINED_AT_ONCE):
        for cam in explain(model, clips[start : start + _EXPLAINED_AT_ONCE], progress=False):
            assert cam.streams is not None
            active = cam.activated().to_numpy()[:, cam.clip.present]
            for index, own in enumerate(active[1:], start=1):
                left = active[:index].sum(axis=0) == 0
                rows.append(("kept", index + 1, left.mean()))
                rows.append(("new", index + 1, left[own].mean() if own.any() else math.nan))
            rows.append(("covered", 0, active.any(axis=0).mean()))
            rows.append(("sharpness", 1, top_fifth_share(cam.streams.to_numpy()[0])))
    means = pd.DataFrame(rows).groupby([0, 1], sort=False, as_index=False).mean()
    return list(means.itertuples(index=False, name=None))


def top_fifth_share(score: np.ndarray) -> float:
    """The share of a (frame, body, joint) map's positive score on its top fifth of joints; an even map gives 0.2."""
    by_joint = np.sort(score.clip(min=0).sum(axis=(0, 1)))[::-1]
    return float(by_joint[: math.ceil(len(by_joint) / 5)].sum() / by_joint.sum()) if by_joint.any() else math.nan


def latency(model: RAGCN, clips: Clips) -> pd.DataFrame:
    """The median milliseconds from one raw clip to its logits, as a row like those of `profile`."""
    seconds = []
    for clip in list(clips[:_TIMED_CLIPS]):
        started = time.perf_counter()
        logits(model, [clip])
        seconds.append(time.perf_counter() - started)
    return pd.DataFrame({"metric": ["latency"], "stream": 0, "value": 1000 * statistics.median(seconds)})
