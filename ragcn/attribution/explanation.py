"""The result of explaining one clip."""

import html
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd
import torch
import xarray as xr

from ragcn.core.clip import Clip
from ragcn.core.errors import check_choice, check_range
from ragcn.core.files import PathLike
from ragcn.nn.activation import activation_map

GROUPINGS = ("joint", "part")


@dataclass(frozen=True, eq=False, repr=False)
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
        delta = self.delta if delta is None else delta
        check_range("threshold delta", delta, 1)
        maps = self.score if self.streams is None else self.streams
        values = torch.from_numpy(maps.to_numpy()).reshape(-1, *self.score.shape)
        active = activation_map(values, torch.from_numpy(self.clip.present), delta)
        return maps.copy(data=active.reshape(maps.shape).numpy())

    def ranking(self, by: str = "joint", body: int | None = None) -> pd.Series:
        """The total score of each "joint" or "part", highest first, on one body or on all together."""
        check_choice("grouping", by, GROUPINGS)
        scores, skeleton = self.score.to_numpy() * self.clip.present, self.clip.skeleton
        if body is not None:
            check_choice("body", body, range(self.clip.bodies))
            scores = scores[:, [body]]
        totals = pd.Series(scores.sum(axis=(0, 1)), list(skeleton.joints))
        if by == "part":
            totals = pd.Series({part: totals.iloc[list(members)].sum() for part, members in skeleton.parts.items()})
        return totals.sort_values(ascending=False, kind="stable").rename("score").rename_axis(by)

    def save(self, path: PathLike) -> None:
        """Write one safetensors file, clip included. It opens without the model."""
        from ragcn.attribution import storage

        storage.write(self, path)

    @staticmethod
    def load(path: PathLike) -> "Explanation":
        from ragcn.attribution import storage

        return storage.read(path)

    def _facts(self) -> dict[str, str]:
        facts = {
            "method": self.method,
            "target": self.target + (f" rather than {self.against}" if self.against else ""),
            "model": self.model + (f", stream {self.stream}" if self.stream else ""),
            "clip": self.clip.name + (" (simulated)" if self.clip.simulated else ""),
            "predicted": f"{self.predicted} ({self.probabilities.loc['fused'].to_numpy().max():.0%})",
            "baseline": self.baseline,
            "convergence error": None if self.convergence_error is None else f"{self.convergence_error:.2%}",
            "top joints": ", ".join(self.ranking().index[:3]),
        }
        return {name: text for name, text in facts.items() if text is not None}

    def __repr__(self) -> str:
        return "<Explanation " + "; ".join(f"{name}: {text}" for name, text in self._facts().items()) + ">"

    def _repr_html_(self) -> str:
        rows = (f"<tr><th>{name}</th><td>{html.escape(text)}</td></tr>" for name, text in self._facts().items())
        return f'<table class="tex2jax_ignore mathjax_ignore">{"".join(rows)}</table>'


def labelled(values: np.ndarray | torch.Tensor, clip: Clip) -> xr.DataArray:
    """Name the axes of a (frame, body, joint) or (stream, frame, body, joint) array."""
    if isinstance(values, torch.Tensor):
        values = values.detach().cpu().numpy()
    return _template(values.shape, tuple(clip.skeleton.joints)).copy(deep=False, data=values)


@lru_cache(maxsize=256)
def _template(shape: tuple[int, ...], joints: tuple[str, ...]) -> xr.DataArray:
    streams = {"stream": range(1, shape[0] + 1)} if len(shape) == 4 else {}
    axes = streams | {"frame": range(shape[-3]), "body": range(shape[-2]), "joint": list(joints)}
    return xr.DataArray(np.broadcast_to(0, shape), axes, list(axes))
