"""From a request to explanations. Recent ones are kept, so a what-if never recomputes the clean row."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import ragcn
from ragcn.attribution import METHODS, Explanation, methods_for
from ragcn.core.clip import Clip
from ragcn.core.errors import RagcnError, check_choice
from ragcn.core.files import PathLike
from ragcn.models.kinds import Model, adapt
from viz.interactive.explorer.request import Request
from viz.interactive.explorer.what_if import WhatIf
from viz.interactive.player.page import numbered

Models = Model | PathLike | Iterable[Model | PathLike]


@dataclass(frozen=True)
class Answer:
    """What the models said.

    Attributes:
        rows: For each row's title, one run's explanations. Each model has a clean row, and then its what-if.
        note: Why the question differs from the one that was asked, if it does.
    """

    rows: dict[str, list[Explanation]]
    note: str = ""


class Answers:
    """An explorer's models.

    Args:
        models: As for `viz.explorer`.
        progress: Given a method's name, returns what `ragcn.explain` takes as `progress`.
    """

    def __init__(self, models: Models, progress: Callable[[str], Any]) -> None:
        self.given = list(models) if isinstance(models, Iterable) and not isinstance(models, str) else [models]
        loaded = [
            ragcn.load_model(each, device="auto") if isinstance(each, str | os.PathLike) else each
            for each in self.given
        ]
        if not loaded or not all(isinstance(each, Model) for each in loaded):
            raise RagcnError(
                "The explorer takes a model or a list of them, then clips. Open one with ragcn.load_model, "
                "or wrap your own network in ragcn.attribution.CustomModel."
            )
        self.models: dict[str, Model] = dict(zip(numbered([each.name for each in loaded]), loaded, strict=True))
        self._own_methods: dict[str, Callable[..., Any]] = {}
        self._progress = progress
        self._explain = lru_cache(maxsize=48)(self._compute)

    def classes(self, request: Request) -> list[str]:
        """List the classes that every model on show knows.

        Args:
            request: It names the models.

        Returns:
            The class names, in the first model's order.
        """
        first, *others = self._shown(request)
        return [name for name in first.classes if all(name in other.classes for other in others)]

    def methods(self, request: Request, clip: Clip) -> list[str]:
        """List the methods that fit at least one model on show.

        Args:
            request: It names the models.
            clip: The clip on show.

        Returns:
            Names from `METHODS`, and then those of the user's own methods.
        """
        fit = {name for model in self._shown(request) for name in methods_for(model, clip)}
        return [*(name for name in METHODS if name in fit), *self._own_methods]

    def named(self, methods: Any) -> Any:
        """Keep the user's own methods, so that menus and settings can refer to them by name.

        Args:
            methods: What was given as `methods`.

        Returns:
            The same, with a name in place of each function or Captum class.
        """
        if isinstance(methods, list | tuple):
            return [self.named(method) for method in methods]
        if not callable(methods):
            return methods
        name = getattr(methods, "__name__", type(methods).__name__)
        while name in METHODS or self._own_methods.setdefault(name, methods) is not methods:
            name += "′"
        return name

    def method(self, name: str) -> Any:
        """Undo `named`.

        Args:
            name: A method's name.

        Returns:
            What `ragcn.explain` takes for it.
        """
        return self._own_methods.get(name, name)

    def can_mask(self, request: Request) -> bool:
        """Say whether the paper's view is on offer.

        Args:
            request: It names the models.

        Returns:
            True if a model on show can be run with the paper's masks.
        """
        return any(adapt(model).can_mask for model in self._shown(request))

    def answer(self, request: Request, clip: Clip, what_if: WhatIf) -> Answer:
        """Explain a clip and its what-if, both for the same class.

        Args:
            request: The models, methods and classes.
            clip: The clip as it was recorded.
            what_if: The change to try.

        Returns:
            The rows to show.
        """
        common_target, against, note = self._question(request, clip)
        rows = {}
        for name in request.models:
            model, target = self.models[name], common_target
            delta = request.delta if adapt(model).can_mask else None
            title = name if delta is None else f"{name} with the paper’s masks at δ = {delta:g}"
            methods = fitting(request.methods, [*methods_for(model, clip), *self._own_methods])
            for change in dict.fromkeys([WhatIf(), what_if]):
                found = []
                for method in methods:
                    found.append(self._explain(name, delta, clip, change, method, target, against))
                    target = found[0].target
                rows[f"{title}, {change}" if change else title] = found
        return Answer(rows, note)

    def _shown(self, request: Request) -> list[Model]:
        for name in request.models:
            check_choice("model", name, self.models)
        return [self.models[name] for name in request.models]

    def _question(self, request: Request, clip: Clip) -> tuple[str | None, str | None, str]:
        """The target, the contrast and a note. All rows share a contrast, so that red means one thing."""
        classes = self.classes(request)
        against = clip.label if request.against_label else request.against
        if request.against_label and against not in classes:
            return request.target, None, "This clip has no label that the model knows, so there is no contrast."
        if against is None or request.target not in (None, against):
            return request.target, against, ""
        rivals = [name for name in classes if name != against]
        if request.target == against or not rivals:
            return against, None, f"“{against}” cannot be contrasted with itself, so this is all of its evidence."
        odds = [ragcn.predict(self._run_as(name, request.delta), clip).iloc[0][classes] for name in request.models]
        for probabilities in odds:
            if probabilities.idxmax() != against:
                return str(probabilities.idxmax()), against, ""
        runner_up = str(odds[0][rivals].idxmax())
        return runner_up, against, f"The prediction is “{against}” itself, so the runner-up is set against it."

    def _run_as(self, name: str, delta: float | None) -> Model:
        model = self.models[name]
        return model if delta is None else adapt(model).with_masks(delta)

    def _compute(
        self,
        name: str,
        delta: float | None,
        clip: Clip,
        what_if: WhatIf,
        method: str,
        target: str | None,
        against: str | None,
    ) -> Explanation:
        options = {"target": target, "against": against, "progress": self._progress(method)}
        return ragcn.explain(self._run_as(name, delta), what_if(clip), self.method(method), **options)


def fitting(methods: Sequence[str], available: Sequence[str]) -> list[str]:
    """Choose the methods that a model can show.

    Args:
        methods: Those that were asked for.
        available: Those that fit.

    Returns:
        The methods that are in both lists, or else Integrated Gradients, which fits every model.
    """
    return [method for method in methods if method in available] or ["integrated_gradients"]
