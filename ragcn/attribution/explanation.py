"""The result of explaining one clip."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd
import torch
import xarray as xr

from ragcn.clip import Clip
from ragcn.nn.activation import activation_map


@dataclass(frozen=True, eq=False)
class Explanation:
    """Signed scores on a clip's own frames and joints, with what they explain."""

    clip: Clip
    model: str  # the model's name
    method: str
    target: str
    score: xr.DataArray  # (frame, body, joint)
    probabilities: pd.DataFrame  # rows "fused", "stream 1", ...; a column for each class
    delta: float  # the threshold that the model ran at
    against: str | None = None  # the class whose logit is subtracted: "why target rather than this"
    stream: int | None = None  # counted from 1; None explains the fused output
    streams: xr.DataArray | None = None  # CAM only: (stream, frame, body, joint), Eq. 3
    seen: xr.DataArray | None = None  # (stream, frame, body, joint): what each stream was allowed to see, Eq. 5
    logit: float | None = None
    bias: float | None = None  # CAM only: score.mean() + bias == logit
    baseline: str | None = None
    baseline_logit: float | None = None  # methods that aim for score.sum() == logit - baseline_logit
    convergence_error: float | None = None  # how far the sum is from that difference, as a share of it

    @property
    def predicted(self) -> str:
        return str(self.probabilities.loc["fused"].idxmax())

    def activated(self, delta: float | None = None) -> xr.DataArray:
        """Eq. 4 on each stream's map, or on `score` for a method that has no streams."""
        maps = self.score if self.streams is None else self.streams
        values = torch.from_numpy(maps.to_numpy()).reshape(-1, *self.score.shape)
        active = activation_map(values, torch.from_numpy(self.clip.present), self.delta if delta is None else delta)
        return maps.copy(data=active.reshape(maps.shape).numpy())


def labelled(values: np.ndarray | torch.Tensor, clip: Clip) -> xr.DataArray:
    """Name the axes of a (frame, body, joint) or (stream, frame, body, joint) array."""
    if isinstance(values, torch.Tensor):
        values = values.detach().cpu().numpy()
    axes = _axes(values.shape, tuple(clip.skeleton.joints))
    return xr.DataArray(values, axes, list(axes))


@lru_cache(maxsize=256)
def _axes(shape: tuple[int, ...], joints: tuple[str, ...]) -> xr.Coordinates:
    streams = {"stream": range(1, shape[0] + 1)} if len(shape) == 4 else {}
    return xr.Coordinates(streams | {"frame": range(shape[-3]), "body": range(shape[-2]), "joint": list(joints)})
