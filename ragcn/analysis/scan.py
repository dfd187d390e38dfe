"""Long recordings: slide a model along one, and cut out what it finds."""

from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
from scipy import ndimage
from tqdm.auto import tqdm

from ragcn import edit
from ragcn.core.clip import Clip
from ragcn.core.errors import RagcnError, check_range, check_type
from ragcn.core.motion import filled
from ragcn.data.dataset import Clips
from ragcn.degrade import units_per_metre
from ragcn.inference import check_finite, check_model, logits
from ragcn.models.clip_length import usual_frames
from ragcn.models.kinds import Model

_STEPS_IN_A_WINDOW = 8
_SURENESS = 4  # a window that straddles two actions is seldom sure, so weigh each by this power of its top probability
_SWAY_METRES, _SWAY_SHARE = 0.1, 0.2  # still means moving less than this, and than this share of the largest movement
_SHORTEST = 0.3  # of a window


def scan(model: Model, recording: Clip, window: int | None = None, *, progress: bool = True) -> pd.DataFrame:
    """Slide a model along a recording that holds many actions.

    A frame's probabilities are the mean over the windows that cover it. A window counts for more near its middle, and
    when the model is sure of it.

    Args:
        model: Any model.
        recording: A clip of any length.
        window: Frames in a window. The default is the length of the model's median training clip, or two seconds for a
            model that has no record of it.
        progress: Whether to show a progress bar for a long recording.

    Returns:
        Probabilities, with a row for each frame and a column for each class. A model has no class for doing nothing,
        so `attrs["still"]` lists the (start, stop) frames in which nobody moves; the answers there mean little.

    Examples:
        >>> import ragcn
        >>> clips = ragcn.load_dataset("demo").test
        >>> recording = ragcn.edit.join([clips.first("wave"), clips.first("kick"), clips.first("squat")])
        >>> scanned = ragcn.scan(ragcn.load_model("demo-1s"), recording)
        >>> scanned.idxmax(axis=1).iloc[-30]
        'squat'
    """
    check_model(model)
    check_type("The recording", recording, Clip, "one Clip")
    window = usual_frames(model, recording.fps) if window is None else window
    check_range("window", window, 1_000_000, low=2, whole=True)
    window = min(window, recording.frames)
    last = recording.frames - window
    starts = [*range(0, last, max(1, window // _STEPS_IN_A_WINDOW)), last]
    bar = tqdm(starts, "scan", unit="window", delay=1, disable=not progress)
    scores = logits(model, (edit.cut(recording, start, start + window) for start in bar))
    check_finite(model, recording.name, scores)
    answers = scores[:, 0].softmax(dim=1).numpy()

    taper = np.hanning(window + 2)[1:-1, None]
    totals = np.zeros((recording.frames, len(model.classes)))
    for start, answer in zip(starts, answers, strict=True):
        totals[start : start + window] += taper * answer * answer.max() ** _SURENESS
    probabilities = (totals / totals.sum(axis=1, keepdims=True)).astype(np.float32)
    table = pd.DataFrame(probabilities, pd.RangeIndex(len(totals), name="frame"), pd.Index(model.classes, name="class"))
    source = "simulated" if recording.simulated else "measured"
    facts: dict[Any, Any] = {"model": model.name, "clip": recording.name, "source": source, "fps": recording.fps}
    table.attrs = facts | {"window": window, "still": _still_spans(recording, window)}
    return table


def segments(scanned: pd.DataFrame) -> pd.DataFrame:
    """List the actions that a scan found, leaving out stillness and brief flickers between actions.

    Args:
        scanned: What `ragcn.scan` returned.

    Returns:
        A row for each stretch of one class: `start`, `stop`, `predicted` and its mean `probability`.
        `ragcn.edit.cut(recording, start, stop)` makes a clip of it.
    """
    if not isinstance(scanned, pd.DataFrame) or "window" not in scanned.attrs or scanned.empty:
        raise RagcnError("Expected what ragcn.scan(model, recording) returns.")
    best, frames = scanned.to_numpy().argmax(axis=1), scanned.index
    for start, stop in scanned.attrs["still"]:
        best[(frames >= start) & (frames < stop)] = -1
    rows = [
        (frames[start], frames[stop - 1] + 1, scanned.columns[label], scanned.to_numpy()[start:stop, label].mean())
        for label, start, stop in _runs(best)
        if label >= 0 and stop - start >= _SHORTEST * scanned.attrs["window"]
    ]
    return pd.DataFrame(rows, columns=["start", "stop", "predicted", "probability"])


def stretches(scanned: pd.DataFrame, recording: Clip) -> Clips:
    """Cut the actions that a scan found out of its recording, for `ragcn.explain` or `viz.explorer`.

    Args:
        scanned: What `ragcn.scan` returned.
        recording: The recording that was scanned.

    Returns:
        A clip for each row of `ragcn.segments(scanned)`. A stretch shorter than a window is widened to one, since
        that is what the model saw.
    """
    check_type("The recording", recording, Clip, "one Clip")
    found, window, clips = segments(scanned), scanned.attrs["window"], []
    if scanned.attrs["clip"] != recording.name:
        raise RagcnError(f"This scan is of {scanned.attrs['clip']!r}, not of {recording.name!r}.")
    for start, stop in zip(found["start"], found["stop"], strict=True):
        length = max(stop - start, window)
        first = int(np.clip((start + stop - length) // 2, 0, recording.frames - length))
        clips.append(edit.cut(recording, first, first + length))
    return Clips.of(clips)


def _still_spans(recording: Clip, window: int) -> list[tuple[int, int]]:
    """The frames that lie in some window in which no joint goes anywhere."""
    tracks = ndimage.uniform_filter1d(filled(recording).reshape(recording.frames, -1), 5, axis=0)
    travel = ndimage.maximum_filter1d(tracks, window, axis=0) - ndimage.minimum_filter1d(tracks, window, axis=0)
    travel = travel.max(axis=1)
    quiet = travel <= min(_SWAY_METRES * units_per_metre(recording), _SWAY_SHARE * travel.max())
    still = ndimage.maximum_filter1d(quiet, window) | ~recording.present.any(axis=(1, 2))
    return [(start, stop) for is_still, start, stop in _runs(still) if is_still and stop - start >= _SHORTEST * window]


def _runs(values: np.ndarray) -> list[tuple[int, int, int]]:
    """Each run of equal values, as (value, start, stop)."""
    runs, start = [], 0
    for value, members in groupby(values.tolist()):
        runs.append((value, start, start := start + len(list(members))))
    return runs
