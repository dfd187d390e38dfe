"""From a request to explanations. Recent ones are kept, so a what-if never recomputes the clean row."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import lru_cache

import torch

import ragcn
from ragcn.attribution import METHODS, Explanation, Model, methods_for
from ragcn.core.errors import RagcnError, check_choice
from ragcn.core.files import PathLike
from ragcn.nn.model import RAGCN
from viz.interactive.explorer.library import Library
from viz.interactive.explorer.request import Request, WhatIf
from viz.interactive.player.page import numbered

Models = Model | PathLike | Iterable[Model | PathLike]
_SMALL = 1024  # a model's width times its frames


class Answers:
    def __init__(self, models: Models, library: Library) -> None:
        given = list(models) if isinstance(models, Iterable) and not isinstance(models, str) else [models]
        loaded = [ragcn.load_model(each) if isinstance(each, str | os.PathLike) else each for each in given]
        if not loaded or not all(isinstance(each, Model) for each in loaded):
            raise RagcnError(
                "The explorer takes a model or a list of them, then clips. Open one with ragcn.load_model, "
                "or wrap your own network in ragcn.attribution.CustomModel."
            )
        self.models: dict[str, Model] = dict(zip(numbered([each.name for each in loaded]), loaded, strict=True))
        self._library = library
        self._explain = lru_cache(maxsize=48)(self._compute)

    def shown(self, request: Request) -> list[Model]:
        for name in request.models:
            check_choice("model", name, self.models)
        return [self.models[name] for name in request.models]

    def classes(self, request: Request) -> list[str]:
        """Those that every model on show knows."""
        first, *others = self.shown(request)
        return [name for name in first.classes if all(name in other.classes for other in others)]

    def methods(self, request: Request) -> list[str]:
        """Those that fit at least one model on show."""
        return [name for name in METHODS if any(name in methods_for(model) for model in self.shown(request))]

    def can_rerun(self, request: Request) -> bool:
        return any(map(_has_masks, self.shown(request)))

    def rows(self, request: Request) -> dict[str, list[Explanation]]:
        """For each model: its clean run, then its what-if, both explained for the same class."""
        rows = {}
        for name, model in zip(request.models, self.shown(request), strict=True):
            delta = request.delta if _has_masks(model) else None
            title = name if delta is None else f"{name} at δ = {delta:g}"
            target, against = request.target, request.against
            if against is not None:
                target = target or self._predict(name, delta, request.clip)
                against = None if against == target else against
            for what_if in dict.fromkeys([WhatIf(), request.what_if]):
                found = []
                for method in fitting(request.methods, methods_for(model)):
                    found.append(self._explain(name, delta, request.clip, what_if, method, target, against))
                    target = found[0].target
                rows[f"{title}, {what_if}" if what_if else title] = found
        return rows

    def _run_as(self, name: str, delta: float | None) -> Model:
        model = self.models[name]
        if delta is None or not isinstance(model, RAGCN):
            return model
        return model.with_settings(delta=delta, masks="predicted")

    def _predict(self, name: str, delta: float | None, place: int) -> str:
        return str(ragcn.predict(self._run_as(name, delta), self._library.load(place)).iloc[0].idxmax())

    def _compute(
        self,
        name: str,
        delta: float | None,
        place: int,
        what_if: WhatIf,
        method: str,
        target: str | None,
        against: str | None,
    ) -> Explanation:
        clip = self._library.load(place)
        changed = what_if(clip) if what_if else clip
        model = self._run_as(name, delta)
        small = method == "cam" and isinstance(model, RAGCN) and model.config.width * model.config.frames <= _SMALL
        with _one_thread() if small else nullcontext():
            return ragcn.explain(model, changed, method, target=target, against=against)


@contextmanager
def _one_thread() -> Iterator[None]:
    """More threads do not speed up a small pass, and double its time while the browser keeps one of their cores."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def fitting(methods: Sequence[str], available: Sequence[str]) -> list[str]:
    """The methods that are available, or else the best one that every model supports."""
    return [method for method in methods if method in available] or ["integrated_gradients"]


def _has_masks(model: Model) -> bool:
    return isinstance(model, RAGCN) and model.config.streams > 1 and model.config.activation == "threshold"
