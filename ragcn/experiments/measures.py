"""What a sweep measures on each trained model."""

import math
import statistics
import time

import numpy as np
import pandas as pd

from ragcn.attribution import explain
from ragcn.data.dataset import Clips
from ragcn.evaluation import evaluate
from ragcn.inference import logits
from ragcn.nn.model import RAGCN

_TIMED_CLIPS = 50


def profile(model: RAGCN, clips: Clips) -> pd.DataFrame:
    """Rows of (metric, stream, value), where stream 0 is the whole model. docs/results.md defines the metrics."""
    masked = model.with_settings(masks="predicted")
    evaluation = evaluate(masked, clips)
    unmasked = evaluation if len(model.streams) == 1 else evaluate(model.with_settings(masks="none"), clips)
    kept, covered, sharpness = [], [], []
    for clip in clips:
        cam = explain(masked, clip)
        assert cam.seen is not None and cam.streams is not None
        kept.append(cam.seen.to_numpy()[:, clip.present].mean(axis=1))
        covered.append(cam.activated().to_numpy()[:, clip.present].any(axis=0).mean())
        sharpness.append(top_fifth_share(cam.streams.to_numpy()[0]))
    rows = [
        ("accuracy", 0, evaluation.accuracy),
        ("accuracy without masks", 0, unmasked.accuracy),
        *(("accuracy", stream, value) for stream, value in enumerate(evaluation.stream_accuracy, start=1)),
        *(("kept", stream, value) for stream, value in enumerate(np.mean(kept, axis=0), start=1)),
        ("covered", 0, np.mean(covered)),
        ("sharpness", 1, pd.Series(sharpness).mean()),
        ("parameters", 0, sum(parameter.numel() for parameter in model.parameters())),
    ]
    return pd.DataFrame(rows, columns=["metric", "stream", "value"])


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
