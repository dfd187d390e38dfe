"""An explorer's clips: finding one, and listing those that pass a filter, with no more reading than that needs."""

import numbers
from collections.abc import Iterable
from functools import lru_cache

import numpy as np

import ragcn
from ragcn.core.clip import Clip
from ragcn.core.errors import RagcnError, check_choice, check_range
from ragcn.data.dataset import Clips
from ragcn.models.kinds import Model
from viz.interactive.explorer.request import Request


class Library:
    """Clips that are known by their place in the list. `load(place)` reads one.

    Args:
        clips: One clip or many. `given` keeps them as they came, without those that `find` adds.
    """

    def __init__(self, clips: Clip | Iterable[Clip]) -> None:
        self._hold(Clips.of(clips))
        if not self.names:
            raise RagcnError("There are no clips to explore.")
        self.given = clips if isinstance(clips, Clips) else list(self.clips)
        self.load = lru_cache(maxsize=16)(lambda place: self.clips[place])
        self._predictions: dict[str, dict[int, str]] = {}

    def _hold(self, clips: Clips) -> None:
        self.clips, self.names, self.labels = clips, clips.names, clips.labels
        present = set(self.labels)
        self.classes = [name for name in clips.classes if name in present]

    def find(self, clip: Clip | str | int) -> int:
        """Find a clip, and add it if it is not here yet.

        Args:
            clip: Its name, its place or the clip itself.

        Returns:
            Its place.
        """
        if isinstance(clip, str):
            self.clips[clip]  # refuses an unknown name, and suggests others
            return self.names.index(clip)
        if isinstance(clip, numbers.Integral):
            check_range("clip", clip, len(self.names) - 1, whole=True)
            return int(clip)
        if not isinstance(clip, Clip):
            raise RagcnError(f"clip must be a Clip, its name or its place among the clips, not {clip!r}.")
        for place, name in enumerate(self.names):
            if name == clip.name and same_clip(self.load(place), clip):
                return place
        self._hold(self.clips + [clip])  # noqa: RUF005
        return len(self.names) - 1

    def key(self, place: int) -> str | int:
        """Say what `find` takes for a clip.

        Args:
            place: The clip's place.

        Returns:
            Its name, or its place if an earlier clip has that name too.
        """
        return self.names[place] if self.names.index(self.names[place]) == place else place

    def unlike(self, place: int) -> int:
        """Choose a clip to take a movement from.

        Args:
            place: The place of the clip on show.

        Returns:
            The place of the next clip with another label, or else of the next clip.
        """
        others = [*range(place + 1, len(self.names)), *range(place)]
        if not others:
            raise RagcnError("There is no other clip to take the movement from. Give one as donor=.")
        return next((other for other in others if self.labels[other] != self.labels[place]), others[0])

    def matching(self, request: Request, model: Model) -> list[int]:
        """List the clips that pass a request's filters.

        Args:
            request: Its `label`, `predicted` and `mistakes` are the filters.
            model: It runs only for the last two, and once for each clip.

        Returns:
            Their places, in order.
        """
        check_choice("label", request.label, [None, *self.classes])
        places = [place for place, label in enumerate(self.labels) if request.label in (None, label)]
        if request.mistakes:
            places = [place for place in places if self.labels[place] is not None]
        elif request.predicted is None:
            return places
        known = self._predictions.setdefault(request.model, {})
        if new := [place for place in places if place not in known]:
            known.update(zip(new, map(str, ragcn.predict(model, self.clips.take(new)).idxmax(axis=1)), strict=True))
        return [
            place
            for place in places
            if request.predicted in (None, known[place])
            and not (request.mistakes and known[place] == self.labels[place])
        ]


def same_clip(first: Clip, second: Clip) -> bool:
    """Say whether two clips would give the same view.

    Args:
        first: One clip.
        second: The other.

    Returns:
        True if their positions, and all that describes those, are equal.
    """
    if any(getattr(first, name) != getattr(second, name) for name in ("name", "label", "skeleton", "up", "fps")):
        return False
    return np.array_equal(first.positions, second.positions, equal_nan=True)
