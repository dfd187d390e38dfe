"""What is left out of a clip or rearranged in it, and the sentences that say so."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ragcn.core.clip import Clip
from ragcn.nn.repair import measures
from ragcn.nn.repair.tracks import ABSENT, follow_people, ghosts
from ragcn.nn.repair.waits import without_waits
from ragcn.nn.repair.wild_joints import out_of_reach, placeholders

_MOST_NAMED = 3


@dataclass(frozen=True)
class Repair:
    """A choice among a clip's cells. It moves none, so it is linear in the positions.

    Attributes:
        shape: The clip's frames and bodies.
        kept: The frames that stay.
        slots: (kept frame, person): the clip's body that stands for each person. Where a person is absent, the one
            that they last had.
        seen: (kept frame, person, joint): False where the person or the joint is absent, or the joint is wild.
        wild: (kept frame, person, joint): True where the joint is wild.
        sentences: One for each thing that was done.
    """

    shape: tuple[int, int]
    kept: range
    slots: NDArray[np.intp]
    seen: NDArray[np.bool_]
    wild: NDArray[np.bool_]
    sentences: tuple[str, ...]

    @property
    def cells(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Indexes a clip's (frame, body) axes, to give (kept frame, person)."""
        return np.arange(self.kept.start, self.kept.stop)[:, None], self.slots

    def apply(self, clip: Clip) -> Clip:
        """Repair the clip that this was found for, or an edited copy of it.

        Args:
            clip: A clip of that shape.

        Returns:
            A new clip.
        """
        repaired = clip.with_positions(np.where(self.seen[..., None], clip.positions[self.cells], np.float32(np.nan)))
        repaired.truth = None if clip.truth is None else clip.truth[self.cells]
        return repaired

    def put_back(self, values: Tensor) -> Tensor:
        """Take values from the repaired clip's cells to the clip's own.

        Args:
            values: (..., kept frame, person, joint), on the CPU.

        Returns:
            (..., frame, body, joint) with the same sum, and zero on the frames and bodies that were left out.
        """
        frames, slots = self.cells
        own = values.new_zeros(*values.shape[:-3], math.prod(self.shape), values.shape[-1])
        own.index_add_(-2, torch.from_numpy(frames * self.shape[1] + slots).flatten(), values.flatten(-3, -2))
        return own.unflatten(-2, self.shape)


def find_repair(clip: Clip) -> Repair | None:
    """Look for wild joints, ghost bodies, broken tracks and long waits. It needs no model, and reads no label.

    Args:
        clip: Any clip.

    Returns:
        The repair, or None if the clip needs none.

    Examples:
        >>> import ragcn
        >>> clip = ragcn.load_dataset("demo").test.first("wave")
        >>> find_repair(clip) is None
        True
        >>> positions = clip.positions.copy()
        >>> positions[10, 0, 3] = -9999
        >>> find_repair(clip.with_positions(positions)).sentences
        ('Treated 1 impossible position as missing (head, in frame 10).',)
    """
    wild = placeholders(clip.positions)
    positions = _without(clip.positions, wild)
    radii = measures.radii(positions)
    reach = measures.reach(radii)
    if not reach:
        return None
    wild |= out_of_reach(radii, reach, clip.skeleton)
    positions = _without(positions, wild)
    sentences = _about_wild_joints(wild, clip)

    slots = follow_people(positions, reach, clip.fps)
    if clip.bodies > 1:
        ghost = ghosts(slots, clip.fps)
        sentences += [*map(_about_ghost, slots.T[ghost]), *_about_tracks(slots[:, ~ghost])]
        slots = slots[:, ~ghost]
        positions = _without(positions[np.arange(clip.frames)[:, None], slots], slots == ABSENT)

    kept = without_waits(positions, reach, clip.fps)
    sentences += _about_waits(kept, clip)
    if not sentences:
        return None
    frames = np.array(kept)
    held = _hold_last(slots)[frames]
    seen = ~np.isnan(positions[frames, :, :, 0])
    return Repair((clip.frames, clip.bodies), kept, held, seen, wild[frames[:, None], held] & ~seen, tuple(sentences))


def _without(positions: NDArray[np.float32], where: NDArray[np.bool_]) -> NDArray[np.float32]:
    if where.any():
        positions = positions.copy()
        positions[where] = np.nan
    return positions


def _hold_last(slots: NDArray[np.intp]) -> NDArray[np.intp]:
    there = slots != ABSENT
    last = np.maximum.accumulate(np.where(there, np.arange(len(slots))[:, None], there.argmax(axis=0)))
    return np.take_along_axis(slots, last, axis=0)


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def _span(frames: NDArray[np.intp]) -> str:
    return f"frame {frames[0]}" if frames[0] == frames[-1] else f"frames {frames[0]} to {frames[-1]}"


def _about_wild_joints(wild: NDArray[np.bool_], clip: Clip) -> list[str]:
    if not wild.any():
        return []
    frames, _, joints = np.nonzero(wild)
    names = [clip.skeleton.joints[joint] for joint in np.unique(joints).tolist()]
    which = ", ".join(names) if len(names) <= _MOST_NAMED else _count(len(names), "joint")
    return [f"Treated {_count(len(frames), 'impossible position')} as missing ({which}, in {_span(frames)})."]


def _about_ghost(slots: NDArray[np.intp]) -> str:
    frames = np.flatnonzero(slots != ABSENT)
    return f"Left out body {slots[frames[0]] + 1}, which flickers in for only {_count(len(frames), 'frame')}."


def _about_tracks(slots: NDArray[np.intp]) -> list[str]:
    sentences = []
    for track in _hold_last(slots).T:
        changes = 1 + np.flatnonzero(np.diff(track))
        if changes.size:
            more = f", and through {_count(len(changes) - 1, 'more change')} of track" if len(changes) > 1 else ""
            old, new = track[changes[0] - 1 : changes[0] + 1] + 1
            sentences.append(f"Followed one person from body {old} to body {new} at frame {changes[0]}{more}.")
    return sentences


def _about_waits(kept: range, clip: Clip) -> list[str]:
    ends = {"first": kept.start, "last": clip.frames - kept.stop}
    left_out = [f"the {end} {_count(frames, 'frame')}" for end, frames in ends.items() if frames]
    return [f"Left out {' and '.join(left_out)}, in which nobody moves."] if left_out else []
