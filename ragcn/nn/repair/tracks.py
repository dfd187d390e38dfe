"""Who is in which body slot: a tracker renames people, swaps them, and sees some who are not there."""

import math
from dataclasses import dataclass
from itertools import pairwise, product

import numpy as np
from numpy.typing import NDArray

from ragcn.core.clip import Positions
from ragcn.nn.repair.measures import Floats, distance, median

ABSENT = -1
# In reaches, which are about a metre for an adult.
_DOUBLE = 0.15  # two skeletons this close are one person
_SAME_PLACE = 0.25  # from one frame to the next
_HANDOVER = 0.75  # between the end of a track and the start of the same person's next
_MOST_SPEED = 2.0  # a second

_GHOST_SECONDS = 0.5  # the longest that a ghost stays at a time
_GHOST_SHARE = 0.25  # of the frames of the longest track


@dataclass(eq=False)
class _Person:
    slots: NDArray[np.intp]  # in each frame
    last_seen: int

    @property
    def slot(self) -> int:
        return int(self.slots[self.last_seen])


def follow_people(positions: Positions, reach: float, fps: float) -> NDArray[np.intp]:
    """(frame, person): the body slot that holds each person, or ABSENT."""
    there = np.logical_not(np.isnan(positions[..., 0]).all(axis=2))
    frames, bodies = there.shape
    if bodies == 1:
        return np.where(there, 0, ABSENT)
    steady = np.zeros_like(there)
    steady[1:] = there[1:] & there[:-1] & ~(_apart(positions[1:], positions[:-1]) > _SAME_PLACE * reach)
    changes = (there[1:] != there[:-1]) | (there[1:] != steady[1:])
    people: list[_Person] = []
    for start, end in pairwise([0, *(1 + np.flatnonzero(changes.any(axis=1))).tolist(), frames]):
        holders = {each.slot: each for each in people if each.last_seen == start - 1 and steady[start, each.slot]}
        free = [slot for slot in np.flatnonzero(there[start]).tolist() if slot not in holders]
        lost = [each for each in people if each not in holders.values()]
        holders |= _find_again(lost, free, positions, start, reach, fps)
        for slot in free:
            if slot not in holders:
                holders[slot] = _Person(np.full(frames, ABSENT), start)
                people.append(holders[slot])
        for slot, person in holders.items():
            person.slots[start:end], person.last_seen = slot, end - 1
    return np.stack(_without_doubles([person.slots for person in people], positions, reach, fps), axis=1)


def ghosts(slots: NDArray[np.intp], fps: float) -> NDArray[np.bool_]:
    """Which of the people only flicker in, beside someone who stays."""
    there = slots != ABSENT
    seen = there.cumsum(axis=0)
    stay = seen - np.maximum.accumulate(np.where(there, 0, seen))
    return (stay.max(axis=0) <= _GHOST_SECONDS * fps) & (seen[-1] < _GHOST_SHARE * seen[-1].max())


def _apart(poses: Floats, others: Floats) -> Floats:
    return median(distance(poses, others), axis=-1)


def _find_again(
    lost: list[_Person], free: list[int], positions: Positions, frame: int, reach: float, fps: float
) -> dict[int, _Person]:
    """Give each free slot to the person who was last seen nearest to it. In doubt, the file is right."""
    offers = []
    for person, slot in product(lost, free):
        unseen = frame - 1 - person.last_seen
        gap = float(_apart(positions[person.last_seen, person.slot], positions[frame, slot]))
        if slot == person.slot:
            offers.append((gap / 2 if gap >= 0 else math.inf, slot, person))
        elif gap <= reach * (_HANDOVER + _MOST_SPEED * unseen / fps) and not (unseen and person.slot in free):
            offers.append((gap, slot, person))
    holders: dict[int, _Person] = {}
    for _, slot, person in sorted(offers, key=lambda offer: offer[0]):
        if slot not in holders and person not in holders.values():
            holders[slot] = person
    return holders


def _without_doubles(
    tracks: list[NDArray[np.intp]], positions: Positions, reach: float, fps: float
) -> list[NDArray[np.intp]]:
    """A new track may start a moment before the old one ends, so that one person is there twice."""
    distinct: list[NDArray[np.intp]] = []
    for track in sorted(tracks, key=lambda track: np.argmax(track != ABSENT)):
        for other in distinct:
            both = np.flatnonzero((track != ABSENT) & (other != ABSENT))
            brief = 0 < len(both) <= min(_GHOST_SECONDS * fps, len(track) / 4)
            if brief and (_apart(positions[both, track[both]], positions[both, other[both]]) < _DOUBLE * reach).all():
                np.copyto(other, track, where=other == ABSENT)
                break
        else:
            distinct.append(track)
    return sorted(distinct, key=lambda track: track[np.argmax(track != ABSENT)])
