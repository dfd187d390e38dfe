"""A clip from the named points of a motion capture or an animal tracker."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ragcn.core.clip import Clip
from ragcn.core.clip_input import Positions, check_size
from ragcn.core.errors import RagcnError
from ragcn.data.formats.joint_names import match_own, match_points
from ragcn.data.formats.own_layout import Bone
from ragcn.data.formats.stance import find_facing, find_up
from ragcn.data.options import ReadOptions


def seen_poses(grid: NDArray[Any], channels: str) -> Positions:
    """(pose, point, coord) from (frame, body, point, channel): the first body's poses first, and NaN if missing."""
    values = grid.swapaxes(0, 1).reshape(-1, *grid.shape[2:])
    coords = values[..., : len(channels.removesuffix("c"))]
    missing = ~(np.isfinite(coords).all(-1) & coords.any(-1)) | (channels.endswith("c") & (values[..., -1] <= 0))
    if missing.all():
        raise RagcnError("no joint is present in any frame: all are NaN, zero or without confidence.")
    return np.where(missing[..., None], np.nan, coords)[~missing.all(-1)]


def named_clip(
    grid: NDArray[Any], points: Sequence[str], bones: Sequence[Bone], options: ReadOptions, name: str, **found: Any
) -> Clip:
    """A clip from (frame, body, point, channel). `found` holds arguments of `Clip`, with `channels` and `up`.

    The layout is the declared one, or a built-in one with just these joints, or else the file's own.
    """
    channels, match = found["channels"], None
    if options.skeleton or not any(point[-1:].isdigit() for point in points):  # numbers here are only names
        match = match_points(points, options.skeleton)
    if not (match and (options.skeleton or len(match.skeleton.joints) == len(points))):
        match = match_own(points, seen_poses(grid, channels), bones, found["up"])
    found["notes"] = [*found.get("notes", ()), *match.notes]
    return options.clip(match.place(grid, channels, options.min_confidence), match.skeleton, name, **found)


def captured_clip(
    positions: NDArray[Any],
    labels: Sequence[str],
    bones: Sequence[Bone],
    options: ReadOptions,
    name: str,
    usual_up: str,
    **found: Any,
) -> Clip:
    """A clip from (frame, point, coord) in a room's axes, in which the body shows what is up and what is the front."""
    if not len(labels):
        raise RagcnError("there are no markers.")
    check_size(len(positions), 1, len(labels))
    with np.errstate(over="ignore"):
        grid, points = _by_owner(positions.astype(np.float32), labels)
    poses = seen_poses(grid, "xyz")
    up = options.up or find_up(poses, points, usual_up, ("y", "z"))
    found |= {"channels": "xyz", "up": up, "facing": find_facing(poses, points, up)}
    return named_clip(grid, points, bones if grid.shape[1] == 1 else (), options, name, **found)


def _by_owner(positions: Positions, labels: Sequence[str]) -> tuple[Positions, list[str]]:
    """Take the owner off labels such as `Ann:LSHO`. Several owners with the same points are several bodies."""
    owned: dict[str, dict[str, int]] = {}
    for at, label in enumerate(_distinct(labels)):
        owner, _, point = label.rpartition(":")
        owned.setdefault(owner, {})[point] = at
    first = next(iter(owned.values()))
    if any(points.keys() != first.keys() for points in owned.values()):
        return positions[:, None], _distinct([label.rpartition(":")[2] for label in labels])
    return positions[:, [[points[point] for point in first] for points in owned.values()]], list(first)


def _distinct(labels: Sequence[str]) -> list[str]:
    seen: Counter[str] = Counter()
    names = []
    for label in labels:
        seen[label] += 1
        names.append(label if seen[label] == 1 else f"{label} ({seen[label]})")
    return names
