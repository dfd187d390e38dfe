"""Positions that cannot be part of a body, such as a tracker's -9999. Pictures leave them out."""

import numpy as np
from numpy.typing import NDArray

_REACH = 8  # times a body's usual radius: about four body heights


def without_strays(positions: NDArray[np.floating]) -> NDArray[np.floating]:
    """Hide joints that lie far from their body, and bodies whose joints all lie on one point.

    One such position would shrink the skeleton to a dot, and draw every key frame to itself.

    Args:
        positions: (frame, body, joint, coord).

    Returns:
        The positions, with NaN for strays.
    """
    middles = _quantile(np.moveaxis(positions, 2, -1), 0.5)[:, :, None]
    distances = np.linalg.norm(positions - middles, axis=-1)
    radii = _quantile(distances, 0.9)
    if not (radii > 0).any():
        return positions
    collapsed = (np.fmax.reduce(distances, axis=-1) == 0) & np.isfinite(distances).all(axis=-1)
    # The largest body sets the reach, since in a video a person near the camera dwarfs those behind.
    usual = np.fmax.reduce(_quantile(np.where(radii > 0, radii, np.nan).T, 0.5))
    strays = (distances > _REACH * usual) | collapsed[..., None]
    return np.where(strays[..., None], np.nan, positions)


def _quantile(values: NDArray[np.floating], share: float) -> NDArray[np.floating]:
    """Along the last axis, of the values that are present. `np.nanquantile` loops in Python, and warns."""
    last = np.isfinite(values).sum(axis=-1, keepdims=True) - 1
    place = (share * last).astype(np.intp)
    return np.take_along_axis(np.sort(values, axis=-1), place, axis=-1)[..., 0]
