"""What the streams attend to, over many clips."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pandas as pd
import xarray as xr

from ragcn.attribution.methods.cam import cam
from ragcn.attribution.methods.random_map import clip_generator
from ragcn.attribution.metrics.agreement import Map, Record
from ragcn.attribution.metrics.clip_tables import of_clip, tidy
from ragcn.attribution.question import Question, ask
from ragcn.core.clip import Clip
from ragcn.core.errors import RagcnError
from ragcn.models.wrapped import Model
from ragcn.nn.model import RAGCN


def atlas(model: Model, clips: Iterable[Clip]) -> xr.DataArray:
    """(stream, class, joint): each joint's mean share of positive CAM, by predicted class.

    Classes that are never predicted are left out. The coordinate `clips` counts the clips behind each class.
    """
    model, clips = _with_streams(model), list(clips)
    totals = np.zeros((len(model.streams), len(model.classes), len(model.skeleton.joints)))
    counts = np.zeros(len(model.classes), dtype=int)
    for _, question in ask(model, clips):
        positive = (np.asarray(cam(question).streams).clip(min=0) * question.clip.present).sum(axis=(1, 2))
        row = model.classes.index(question.target)
        totals[:, row] += _shares(positive)
        counts[row] += 1
    coords = {"stream": range(1, len(totals) + 1), "class": list(model.classes), "joint": list(model.skeleton.joints)}
    facts = {"model": model.name, "method": "cam", "simulated": any(clip.simulated for clip in clips)}
    shares = xr.DataArray(_shares(totals), coords, list(coords), "share of positive CAM", facts)
    part_of = {joint: part for part, members in model.skeleton.parts.items() for joint in members}
    parts = [part_of[joint] for joint in sorted(part_of)]
    return shares.assign_coords(clips=("class", counts), part=("joint", parts)).isel({"class": counts > 0})


def coverage(models: Model | Sequence[Model], clips: Iterable[Clip], *, seed: int = 0) -> pd.DataFrame:
    """The paper's claim, clip by clip: do more streams activate more joints, and different ones?

    "activated" is the share of the clip's cells that the streams up to `stream` activate (Eq. 4). "new" is the share
    of that stream's cells that no earlier stream activated. The random control scatters as many cells for each stream.
    """
    clips, records = list(clips), []
    for model in models if isinstance(models, Sequence) else [models]:
        found = {index: list(_coverage(question)) for index, question in ask(_with_streams(model), clips, seed=seed)}
        records += [record for index, clip in enumerate(clips) for record in of_clip(clip, found[index])]
    return tidy(records, ("model", "stream", "method", "metric"), clips, seed=seed)


def stream_maps(question: Question) -> dict[str, Map]:
    return {f"stream {number}": values for number, values in enumerate(np.asarray(cam(question).streams), start=1)}


def _coverage(question: Question) -> Iterator[Record]:
    active = cam(question).activated().to_numpy()[:, question.clip.present]
    scattered = clip_generator(question.clip, question.seed, "coverage").permuted(active, axis=1)
    for method, streams in (("cam", active), ("random", scattered)):
        earlier = np.zeros_like(streams[0])
        for number, own in enumerate(streams, start=1):
            metrics = {"activated": (earlier | own).mean(), "new": (~earlier[own]).mean() if own.any() else np.nan}
            earlier |= own
            for metric, value in metrics.items():
                yield {
                    "model": question.model.name,
                    "stream": number,
                    "method": method,
                    "metric": metric,
                    "value": value,
                }


def _with_streams(model: Model) -> RAGCN:
    if not isinstance(model, RAGCN):
        raise RagcnError(f"This looks at each stream's CAM, which needs an RA-GCN, and {model.name!r} is not one.")
    return model


def _shares(values: np.ndarray) -> np.ndarray:
    total = values.sum(axis=-1, keepdims=True)
    return values / np.where(total > 0, total, 1)
