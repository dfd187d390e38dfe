"""Names for the axes of a map."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import torch
import xarray as xr

from ragcn.core.clip import Clip


def labelled(values: np.ndarray | torch.Tensor, clip: Clip, inputs: Sequence[str] = ()) -> xr.DataArray:
    """Name the axes of a (frame, body, joint) array. An axis before those holds `inputs`, or else streams."""
    if isinstance(values, torch.Tensor):
        values = values.detach().cpu().numpy()
    return _template(values.shape, tuple(clip.skeleton.joints), tuple(inputs)).copy(deep=False, data=values)


@lru_cache(maxsize=256)
def _template(shape: tuple[int, ...], joints: tuple[str, ...], inputs: tuple[str, ...]) -> xr.DataArray:
    axes: dict[str, Sequence[object]] = {"frame": range(shape[-3]), "body": range(shape[-2]), "joint": list(joints)}
    if len(shape) == 4:
        axes = ({"input": list(inputs)} if inputs else {"stream": range(1, shape[0] + 1)}) | axes
    return xr.DataArray(np.broadcast_to(0, shape), axes, list(axes))
