"""What the streams attend to, over many clips."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pandas as pd
import xarray as xr

from ragcn.attribution.methods.cam import cam
from ragcn.attribution.methods.random_map import clip_generator
from ragcn.attribution.metrics.agreement import Map, Record
from ragcn.attribution.metrics.clip_tables import of_clip, source_of, tidy
from ragcn.attribution.question import Question, Request
from ragcn.core.clip import Clip
from ragcn.core.errors import RagcnError
from ragcn.models.kinds import Model, adapt


def atlas(model: Model, clips: Iterable[Clip]) -> xr.DataArray:
    """Show which joints each stream relies on for each class.

    Args:
        model: An RA-GCN or an ensemble.
        clips: The clips to average over. They are grouped by predicted class, never by label.

    Returns:
        (stream, class, joint): each joint's mean share of the positive CAM. Classes that are never predicted are
        left out, and the coordinate `clips` counts the clips behind each class.
    """
    request, clips = _about_streams(model), list(clips)
    totals = np.zeros((request.adapter.streams, len(model.classes), len(model.skeleton.joints)))
    counts = np.zeros(len(model.classes), dtype=int)
    for _, question in _questions(request, clips):
        positive = (np.asarray(cam(question).streams).clip(min=0) * question.clip.present).sum(axis=(1, 2))
        row = model.classes.index(question.target)
        totals[:, row] += _shares(positive)
        counts[row] += 1
    coords = {"stream": range(1, len(totals) + 1), "class": list(model.classes), "joint": list(model.skeleton.joints)}
    facts = {"model": model.name, "method": "cam", "source": source_of(clips)}
    shares = xr.DataArray(_shares(totals), coords, list(coords), "share of positive CAM", facts)
    part_of = {joint: part for part, members in model.skeleton.parts.items() for joint in members}
    parts = [part_of[joint] for joint in sorted(part_of)]
    return shares.assign_coords(clips=("class", counts), part=("joint", parts)).isel({"class": counts > 0})


def coverage(models: Model | Sequence[Model], clips: Iterable[Clip], *, seed: int = 0) -> pd.DataFrame:
    """Test the paper's claim, clip by clip: do more streams activate more joints, and different ones?

    Args:
        models: One model with streams, or several.
        clips: The clips to measure on.
        seed: The seed of the random control, which scatters as many cells as each stream activates.

    Returns:
        A row for each clip, model, stream, method and metric. The metric "activated" is the share of the clip's cells
        that the streams up to this one activate (Eq. 4). "new" is the share of this stream's cells that no earlier
        stream activated.
    """
    clips, records = list(clips), []
    for model in models if isinstance(models, Sequence) else [models]:
        found = {index: list(_coverage(question)) for index, question in _questions(_about_streams(model, seed), clips)}
        records += [record for index, clip in enumerate(clips) for record in of_clip(clip, found[index])]
    return tidy(records, ("model", "stream", "method", "metric"), clips, seed=seed)


def stream_maps(question: Question) -> dict[str, Map]:
    return {f"stream {number}": values for number, values in enumerate(np.asarray(cam(question).streams), start=1)}


def _coverage(question: Question) -> Iterator[Record]:
    active = cam(question).activated().to_numpy()[:, question.clip.present]
    scattered = clip_generator(question.clip, question.request.seed, "coverage").permuted(active, axis=1)
    for method, streams in (("cam", active), ("random", scattered)):
        earlier = np.zeros_like(streams[0])
        for number, own in enumerate(streams, start=1):
            metrics = {"activated": (earlier | own).mean(), "new": (~earlier[own]).mean() if own.any() else np.nan}
            earlier |= own
            for metric, value in metrics.items():
                yield {
                    "model": question.adapter.model.name,
                    "stream": number,
                    "method": method,
                    "metric": metric,
                    "value": value,
                }


def _about_streams(model: Model, seed: int = 0) -> Request:
    adapter = adapt(model)
    if not adapter.streams:
        raise RagcnError(f"This looks at each stream's CAM, and {model.name!r} is neither an RA-GCN nor an ensemble.")
    return Request(adapter, seed=seed)


def _questions(request: Request, clips: Iterable[Clip]) -> Iterator[tuple[int, Question]]:
    for questions in request.batches(clips, for_cam=True):
        yield from questions.items()


def _shares(values: np.ndarray) -> np.ndarray:
    total = values.sum(axis=-1, keepdims=True)
    return values / np.where(total > 0, total, 1)
