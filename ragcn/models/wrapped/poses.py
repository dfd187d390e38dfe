"""The discrete choices of the presets: which of a clip's poses goes in each frame and body slot of the input.

A table holds an index into the clip's flattened (frame, body) axes for each (frame, slot), or -1 for nobody.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ragcn.core.clip import Positions

Table = NDArray[np.intp]

SLOTS = 2
_FEWEST_FRAMES = 12  # shorter tracks are noise to CTR-GCN's cleaning
_WIDE, _MOSTLY_WIDE = 0.8, 0.69754  # and so are bodies that are this wide for their height, this often


def as_given(joints: Positions) -> Table:
    """Every body of the clip in a slot of its own, with at least two slots."""
    present = joints.any(axis=(2, 3))
    table = np.where(present, np.arange(present.size).reshape(present.shape), -1)
    return np.pad(table, ((0, 0), (0, max(0, SLOTS - table.shape[1]))), constant_values=-1)


def ranked(joints: Positions) -> Table:
    """The two bodies whose coordinates have the largest standard deviations."""
    table = as_given(joints)
    scores = [_spread(_track(joints, column), np.std) for column in table.T]
    return table[:, np.argsort(np.negative(scores), kind="stable")[:SLOTS]]


def cleaned(joints: Positions) -> Table:
    """Without empty frames and noise tracks, the most varied body first. Tracks that never overlap share a slot."""
    table = as_given(joints)
    table = table[(table >= 0).any(axis=1)]
    tracks = [column for column in table.T if (column >= 0).any()]
    if not tracks:
        return np.full((1, SLOTS), -1)
    tracks = [column for column in tracks if (column >= 0).sum() >= _FEWEST_FRAMES] or tracks
    scores = [_spread(_track(joints, column), np.var) for column in tracks]
    if len(tracks) > 1:
        wide = [_is_wide(_track(joints, column)) for column in tracks]
        kept = [index for index, each in enumerate(wide) if each.mean() < _MOSTLY_WIDE] or range(len(tracks))
        scores = [min(scores[i], _spread(_track(joints, tracks[i])[~wide[i]], np.var) or scores[i]) for i in kept]
        tracks = [tracks[index] for index in kept]
    slots = np.full((len(table), SLOTS), -1)
    for index in np.argsort(np.negative(scores), kind="stable"):
        first, last = np.flatnonzero(tracks[index] >= 0)[[0, -1]]
        free = [slot for slot in slots.T if _is_clear(slot, first, last)]
        if free:
            free[0][first : last + 1] = tracks[index][first : last + 1]
    return slots


def padded(table: Table, frames: int) -> Table:
    return np.pad(table, ((0, frames - len(table)), (0, 0)), constant_values=-1)


def looped(table: Table, frames: int) -> Table:
    """Each body starts at frame 0 and repeats, with its own period, to fill the frames."""
    slots = np.full((frames, SLOTS), -1)
    for slot, column in zip(slots.T, table.T, strict=True):
        present = np.flatnonzero(column >= 0)
        if len(present):
            slot[:] = np.resize(column[present] if present[0] else column[: present[-1] + 1], frames)
    return slots


def led_by_the_longest(table: Table) -> Table:
    """PYSKL's order of bodies, and only the frames in which the first is present."""
    if table[0, 0] < 0:
        table = table[:, ::-1]
    if (table[:, 1] >= 0).sum() > (table[:, 0] >= 0).sum():
        table = table[:, ::-1]
    return table[table[:, 0] >= 0] if (table >= 0).any() else table.copy()


def _track(joints: Positions, column: Table) -> Positions:
    return joints.reshape(-1, *joints.shape[2:])[column[column >= 0]]


def _spread(track: Positions, measure: Callable[..., Positions]) -> float:
    return float(measure(track, axis=(0, 1)).sum()) if len(track) else 0.0


def _is_wide(track: Positions) -> NDArray[np.bool_]:
    extent = np.ptp(track, axis=1)
    return extent[:, 0] > _WIDE * extent[:, 1]


def _is_clear(slot: Table, first: int, last: int) -> bool:
    taken = np.flatnonzero(slot >= 0)
    return not len(taken) or last < int(taken[0]) or first > int(taken[-1])
