"""Which joints of a layout the named or numbered points of a file are."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ragcn.core.clip import gather_joints
from ragcn.core.clip_input import Positions
from ragcn.core.errors import RagcnError
from ragcn.core.layouts import LAYOUTS, layout_of_size
from ragcn.core.mapping import anatomical_keys, joint_key, match_joints, words
from ragcn.core.skeleton import MAX_JOINTS, Skeleton
from ragcn.data.formats.own_layout import DERIVED, Bone, own_layout
from ragcn.data.options import Caution

_NUMBERED = re.compile(r"(\D*)(\d{1,6})(?:\.0)?")
_POSE_THEN_FACE = 33 + 468  # MediaPipe Holistic's landmarks
_DERIVED_NOTE = "bones derived, as the file has none (ragcn.data.write_skeleton saves them for you to correct)"

Sources = tuple[tuple[int, ...], ...]


class Match(NamedTuple):
    """A layout, for each of its joints the file's points whose mean it is, and what the user should be told."""

    skeleton: Skeleton
    sources: Sources
    notes: list[str]

    @classmethod
    def whole(cls, skeleton: Skeleton, *notes: str) -> "Match":
        return cls(skeleton, tuple((joint,) for joint in range(len(skeleton.joints))), list(notes))

    def place(self, grid: Positions, channels: str, min_confidence: float) -> Positions:
        """(frame, body, point, channel) as (frame, body, joint, channel)."""
        with np.errstate(over="ignore", invalid="ignore"):
            positions = gather_joints(grid, self.sources, np.nan)
        for joint, parents in enumerate(self.sources):
            if len(parents) > 1:  # a midpoint is missing if either end is, however that is marked
                ends = grid[:, :, list(parents)]
                lost = ~ends[..., :2].any(-1) | (channels.endswith("c") & (ends[..., -1] <= min_confidence))
                positions[lost.any(-1), joint] = np.nan
        return positions


def match_points(points: Sequence[str], declared: Skeleton | None) -> Match | None:
    """The points on the declared layout, or on the largest built-in one that they fill. None if there is neither."""
    if len(points) > MAX_JOINTS:
        raise RagcnError(f"{len(points):,} joints is past the limit of {MAX_JOINTS}.")
    known_keys = {
        joint_key(joint) for known in ([declared] if declared else LAYOUTS.values()) for joint in known.joints
    }
    points = max(points, _bare(points), key=lambda names: len(known_keys.intersection(anatomical_keys(names))))
    keys = set(anatomical_keys(points))
    if declared and not keys.isdisjoint(anatomical_keys(declared.joints)):
        return _by_name(points, declared)
    filled = [known for known in LAYOUTS.values() if keys.issuperset(map(joint_key, known.joints))]
    if not declared and filled:
        return _by_name(points, max(filled, key=lambda known: len(known.joints)))
    return _by_number(points, declared) or (_by_name(points, declared) if declared else None)


def match_own(points: Sequence[str], poses: Positions, bones: Sequence[Bone], up: str) -> Match:
    """The points as a layout of their own. `poses` is (pose, point, coord)."""
    if len(points) < 2:
        raise RagcnError(f"there is only one point, {points[0][:40]!r}, and a skeleton needs at least two.")
    skeleton = own_layout(points, poses, bones, up)
    return Match.whole(skeleton) if bones else Match.whole(skeleton, Caution(_DERIVED_NOTE))


def _bare(points: Sequence[str]) -> list[str]:
    """The names without a number or the words that all of them start with, as in `3_nose` or `PoseLandmark.NOSE`."""
    names = [words(point) for point in points]
    while all(len(name) > 1 for name in names):
        firsts = {"0" if name[0].isdigit() else name[0] for name in names}
        if len(firsts) > 1 or firsts & {"left", "right", "l", "r"}:
            break
        names = [name[1:] for name in names]
    return [" ".join(name) for name in names]


def _by_name(points: Sequence[str], skeleton: Skeleton) -> Match:
    keys, wanted = anatomical_keys(points), anatomical_keys(skeleton.joints)
    counts = Counter(keys)
    if twice := [p for p, key in zip(points, keys, strict=True) if counts[key] > 1 and p not in skeleton.joints]:
        raise RagcnError(f"{twice[0][:40]!r} is spelled in two ways.")
    sources = match_joints(tuple(points), skeleton.joints)
    if set(keys) <= set(wanted):  # a part of this very layout: a joint that was left out must not copy its neighbour
        sources = tuple(s if len(s) > 1 or key in counts else () for s, key in zip(sources, wanted, strict=True))
    used = set().union(*sources)
    if len(used) <= min(len(points), len(skeleton.joints)) / 2:
        raise RagcnError(
            f"the joints ({_listed(points)}) are not those of {skeleton.name} ({_listed(skeleton.joints)}). "
            "Leave out skeleton to keep the file's own joints, or rename them."
        )
    notes = _gaps(points, skeleton, sources)
    if borrowed := [j for j, key, s in zip(skeleton.joints, wanted, sources, strict=True) if s and key not in counts]:
        notes.append(f"joints taken from neighbours ({', '.join(borrowed)})")
    if skeleton.name.startswith(DERIVED):
        notes.append(_DERIVED_NOTE)
    return Match(skeleton, sources, notes)


def _by_number(points: Sequence[str], declared: Skeleton | None) -> Match | None:
    """Match the longest series such as `joint0`, `joint1` and so on, if it is most of the points or fits exactly."""
    series: dict[str, dict[int, int]] = defaultdict(dict)
    for at, point in enumerate(points):
        if match := _NUMBERED.fullmatch(point):
            series[match[1]][int(match[2])] = at
    sizes = [len(each.joints) for each in ([declared] if declared else LAYOUTS.values())]
    fitting = [numbered for numbered in series.values() if len(numbered) in sizes]
    numbered = max(fitting or series.values(), key=len, default={})
    if sum(len(other) == len(numbered) for other in fitting) > 1:
        if not declared:  # such as two hands, which a layout of the file's own keeps together
            return None
        raise RagcnError(
            f"several series of {len(numbered)} joints are numbered ({', '.join(map(str.strip, series))}). Say which "
            "to read, as in columns={'positions': [the columns of one series]}."
        )
    if len(numbered) == _POSE_THEN_FACE and 33 in sizes:
        numbered = dict(sorted(numbered.items())[:33])
    elif not fitting and (not declared or len(numbered) <= len(points) / 2):
        return None
    skeleton = declared or layout_of_size(len(numbered))
    start = _first_number(sorted(numbered), skeleton)
    numbers = range(start, start + len(skeleton.joints))
    sources = tuple((numbered[number],) if number in numbered else () for number in numbers)
    return Match(skeleton, sources, _gaps(points, skeleton, sources))


def _first_number(numbers: list[int], skeleton: Skeleton) -> int:
    """Whether the layout's joints count from 0 or from 1."""
    count, low, high = len(skeleton.joints), numbers[0], numbers[-1]
    unbroken = low <= 1 and high - low + 1 == len(numbers)
    start = low if unbroken else int(high == count)
    described = f"{len(numbers)} joints numbered {low} to {high}"
    if low < start or high >= start + count:
        raise RagcnError(
            f"{described} do not fit {skeleton.name}, which needs 0 to {count - 1} or 1 to {count}. If some of them "
            "are its joints, list their columns in order, as in columns={'positions': slice(1, 100)}."
        )
    # Such a run may be the whole of another layout, which would seldom end between a left joint and its right.
    keys = [joint_key(joint) for joint in skeleton.joints[: len(numbers)]]
    left, right = (sum(key.startswith(side) for key in keys) for side in ("left", "right"))
    if unbroken and len(numbers) < count and left != right:
        raise RagcnError(
            f"{described} are not the first {len(numbers)} of {skeleton.name}, which would end with "
            f"{skeleton.joints[len(numbers) - 1]!r} and leave one side short. Set skeleton to their own layout."
        )
    return start


def _gaps(points: Sequence[str], skeleton: Skeleton, sources: Sources) -> list[str]:
    absent = [joint for joint, found in zip(skeleton.joints, sources, strict=True) if not found]
    ignored = [points[at] for at in sorted(set(range(len(points))).difference(*sources))]
    notes: list[str] = []
    if absent:
        notes.append(Caution(f"{len(absent)} of {len(sources)} joints absent, so missing ({', '.join(absent)})"))
    if ignored:
        notes.append(f"joints ignored ({_listed(ignored)})")
    return notes


def _listed(names: Sequence[str]) -> str:
    return ", ".join(name[:30] for name in names[:8]) + (", ..." if len(names) > 8 else "")
