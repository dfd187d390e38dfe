"""An explorer's clips: finding one, and listing those that pass a filter, with no more reading than that needs."""

import numbers
from collections.abc import Iterable
from functools import lru_cache

import numpy as np

import ragcn
from ragcn.attribution import Model
from ragcn.core.clip import Clip
from ragcn.core.errors import RagcnError, check_choice
from ragcn.data.dataset import Clips
from viz.interactive.explorer.request import Request
from viz.interactive.player.look import number_within


class Library:
    def __init__(self, clips: Clip | Iterable[Clip]) -> None:
        self._hold(Clips.of(clips))
        if not self.names:
            raise RagcnError("There are no clips to explore.")
        self.load = lru_cache(maxsize=8)(lambda place: self.clips[place])
        self._predictions: dict[str, dict[int, str]] = {}

    def _hold(self, clips: Clips) -> None:
        self.clips, self.names, self.labels = clips, clips.names, clips.labels
        present = set(self.labels)
        self.classes = [name for name in clips.classes if name in present]

    def find(self, clip: Clip | str | int) -> int:
        """The place of a clip given by name, by place or itself. One that is not here yet is added."""
        if isinstance(clip, str):
            self.clips[clip]  # refuses an unknown name, and suggests others
            return self.names.index(clip)
        if isinstance(clip, numbers.Integral):
            return int(number_within("clip", clip, 0, len(self.names) - 1))
        if not isinstance(clip, Clip):
            raise RagcnError(f"clip must be a Clip, its name or its place among the clips, not {clip!r}.")
        for place, name in enumerate(self.names):
            if name == clip.name and np.array_equal(self.load(place).positions, clip.positions, equal_nan=True):
                return place
        self._hold(self.clips + [clip])  # noqa: RUF005
        return len(self.names) - 1

    def key(self, place: int) -> str | int:
        """What `find` takes for this clip: its name, unless an earlier clip has that too."""
        return self.names[place] if self.names.index(self.names[place]) == place else place

    def matching(self, request: Request, model: Model) -> list[int]:
        """The places of the clips that the request lists. Only `mistakes` and `predicted` run the model."""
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
