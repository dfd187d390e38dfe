"""How a skeleton's joints are coloured."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import xarray as xr
from matplotlib.colors import LinearSegmentedColormap, to_rgba
from numpy.typing import ArrayLike, NDArray

from ragcn.core.clip import Clip
from ragcn.core.errors import RagcnError
from viz import theme

MODES = ("activated", "heat", "seen")
HEAT_STEPS = 127  # on each side of zero, so that the browser gets a byte a cell

# The diverging scale with a grey middle, since near-white bones would vanish.
HEAT = LinearSegmentedColormap.from_list(
    "joints", np.insert(theme.DIVERGING([0, 0.15, 0.82, 1.0]), 2, to_rgba("#C4C7CB"), axis=0), N=2 * HEAT_STEPS + 1
)


@dataclass(frozen=True)
class Key:
    """A kind of joint, and its entry in the legend."""

    label: str
    color: str
    marker: str = "o"
    hollow: bool = False


FOR = Key("evidence for", theme.hex_colors(theme.DIVERGING, 11)[-2])
AGAINST = Key("against", theme.hex_colors(theme.DIVERGING, 11)[1], "v")


@dataclass(frozen=True, eq=False)
class Paint:
    """A colouring. Its arrays are (frame, body, joint). With none, the skeleton is plain."""

    marks: NDArray[np.integer] | None = None  # 0 is grey, and n is keys[n - 1]
    keys: Sequence[Key] = ()
    unmarked: str = ""  # what grey means
    weight: NDArray[np.floating] | None = None  # the size of each mark, from 0 to 1
    heat: NDArray[np.floating] | None = None  # from -1 to 1
    scale: str = ""  # what the heat means
    limit: float = 1.0  # the number at the end of the colour bar
    hidden: NDArray[np.bool_] | None = None  # drawn hollow


@dataclass(frozen=True, eq=False)
class Row:
    """A row of a skeleton grid, or a panel of a movie."""

    label: str
    clip: Clip
    paint: Paint = field(default_factory=Paint)
    note: str = ""
    warning: str = ""  # why the map should not be trusted
    edge: float | None = None  # the upright height of a dashed line
    whole: Clip | None = None  # the recording that sets the camera, if `clip` is an edited copy
    before_hiding: Clip | None = None  # the joints that this has and `clip` lacks are drawn as ghosts

    @property
    def unhidden(self) -> Clip:
        """The clip that says where hidden joints were. A copy at another speed has no ghosts."""
        if self.before_hiding is not None and self.before_hiding.positions.shape == self.clip.positions.shape:
            return self.before_hiding
        return self.clip


def scale_limit(*scores: ArrayLike) -> float:
    """Choose where a colour scale ends.

    Gradient maps have a few huge cells, and a scale that reached them would leave all others grey.

    Args:
        *scores: The maps that share the scale.

    Returns:
        The 99th percentile of the sizes that are not zero, or 1 for a blank map.
    """
    sizes = np.abs(np.concatenate([np.ravel(np.asarray(score, np.float64)) for score in scores]))
    return float(np.percentile(sizes[sizes > 0], 99)) if sizes.any() else 1.0


def on_scale(score: ArrayLike, limit: float, threshold: float = 0) -> NDArray[np.float64]:
    """Place signed scores on the colour scale.

    Args:
        score: The scores.
        limit: The score at the end of the scale.
        threshold: Scores no farther along the scale than this become zero, which is drawn grey.

    Returns:
        Values from -1 to 1.
    """
    heat = (np.asarray(score, np.float64) / limit).clip(-1, 1)
    if not threshold:
        return heat
    rounded = np.rint(HEAT_STEPS * heat) / HEAT_STEPS  # as the browser gets it, so that both light the same joints
    return np.where(np.abs(rounded) > threshold, heat, 0.0)


def by_part(shares: xr.DataArray) -> xr.DataArray:
    """Put each body part's joints together in an atlas.

    Args:
        shares: What `ragcn.attribution.atlas` returns.

    Returns:
        The same numbers, as (stream, class, joint).
    """
    if not isinstance(shares, xr.DataArray) or set(shares.dims) != {"stream", "class", "joint"} or not shares.size:
        raise RagcnError("Expected a (stream, class, joint) DataArray, as ragcn.attribution.atlas returns.")
    if "part" in shares.coords:
        parts = list(shares["part"].values)
        shares = shares.isel(joint=np.argsort([parts.index(part) for part in parts], kind="stable"))
    return shares.transpose("stream", "class", "joint")
