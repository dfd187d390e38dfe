"""What the streams attend to, over many clips."""

from collections.abc import Iterable

import numpy as np
import xarray as xr

from ragcn.attribution.cam import cam
from ragcn.attribution.question import ask
from ragcn.clip import Clip
from ragcn.errors import RagcnError
from ragcn.nn.model import RAGCN


def atlas(model: RAGCN, clips: Iterable[Clip]) -> xr.DataArray:
    """(stream, class, joint): each joint's mean share of positive CAM, by predicted class.

    Classes that are never predicted are left out. The coordinate `clips` counts the clips behind each class.
    """
    if not isinstance(model, RAGCN):
        raise RagcnError(f"The atlas is made of CAM, which needs an RA-GCN, and {model.name!r} is not one.")
    totals = np.zeros((len(model.streams), len(model.classes), len(model.skeleton.joints)))
    counts = np.zeros(len(model.classes), dtype=int)
    for _, question in ask(model, clips):
        positive = (np.asarray(cam(question).streams).clip(min=0) * question.clip.present).sum(axis=(1, 2))
        row = model.classes.index(question.target)
        totals[:, row] += _shares(positive)
        counts[row] += 1
    coords = {"stream": range(1, len(totals) + 1), "class": list(model.classes), "joint": list(model.skeleton.joints)}
    shares = xr.DataArray(_shares(totals), coords, list(coords), name="share of positive CAM")
    return shares.assign_coords(clips=("class", counts)).isel({"class": counts > 0})


def _shares(values: np.ndarray) -> np.ndarray:
    total = values.sum(axis=-1, keepdims=True)
    return values / np.where(total > 0, total, 1)
