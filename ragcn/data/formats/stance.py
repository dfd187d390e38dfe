"""Which way is up, and which way a body faces, in a recording whose format does not fix its axes."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from ragcn.core.axes import direction, nearest_axis
from ragcn.core.clip_input import Positions
from ragcn.core.mapping import anatomical_keys

_HIGH = re.compile("head|nose|neck|shoulder|acrom|sternum|chest")
_FEET = re.compile("ankle|heel|toe|foot")
_HIPS = re.compile("hip|pelvis|asis")
_OPENING_POSES = 10


def find_up(poses: Positions, joints: Sequence[str], usual: str, others: Collection[str]) -> str:
    """The axis from the feet to the head in (pose, joint, coord) if it is among `others`, and otherwise `usual`."""
    keys = anatomical_keys(joints)
    high, feet, hips = ([at for at, key in enumerate(keys) if kind.search(key)] for kind in (_HIGH, _FEET, _HIPS))
    low = _middle(poses[:, feet or hips])
    rises = _middle(poses[:, high]) - low
    known = ~np.isnan(rises[:, 0])
    if not known.any():
        return usual
    rise, level = np.median(rises[known], axis=0), np.median(low[known], axis=0)
    axis = nearest_axis(rise)
    # Someone who lies along an axis seldom has their feet at its zero, as someone who stands on the floor does.
    on_the_floor = bool(feet) and abs(level @ direction(axis)) < 0.25 * (rise @ direction(axis))
    return axis if axis in others and (on_the_floor or axis[-1] == usual[-1]) else usual


def find_facing(poses: Positions, joints: Sequence[str], up: str) -> str | None:
    """The level axis that the body faces along at the start, if its joints have sides."""
    keys = anatomical_keys(joints)
    twins = [(key, "right" + key.removeprefix("left")) for key in keys if key.startswith("left")]
    pairs = [(keys.index(left), keys.index(right)) for left, right in twins if right in keys]
    girdles = [pair for pair in pairs if _HIGH.search(keys[pair[0]]) or _HIPS.search(keys[pair[0]])]
    left, right = np.array(girdles or pairs, np.intp).reshape(-1, 2).T
    rightwards = _middle(poses[:, right] - poses[:, left])
    opening = rightwards[~np.isnan(rightwards[:, 0])][:_OPENING_POSES]
    ahead = np.cross(direction(up), opening.sum(axis=0))
    return nearest_axis(ahead) if ahead.any() else None


def _middle(points: Positions) -> Positions:
    """(pose, coord): the mean of the points that are present, and NaN if none is."""
    with np.errstate(invalid="ignore"):
        return np.nansum(points, axis=1) / (~np.isnan(points)).sum(axis=1, dtype=np.float32)
