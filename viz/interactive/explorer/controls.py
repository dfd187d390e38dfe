"""The explorer's ipywidgets. They show a request and report changes to it, and hold no state of their own."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence

import ipywidgets as widgets

from viz.drawing.captions import method_name
from viz.interactive.explorer.answers import Answers
from viz.interactive.explorer.library import Library
from viz.interactive.explorer.parts import Chips, Menu, button, line, named, nearby, reveal, text, without
from viz.interactive.explorer.request import Request
from viz.interactive.explorer.what_if_controls import WhatIfControls

_PAPERS_VIEW = (
    "Run the model again as the paper does: each stream gets only the joints that the earlier ones left "
    "below this threshold (Eq. 4-6). Later streams and the prediction can change."
)


class Controls:
    """The lines above the player. The what-if's is last, so that it stays in sight of its result.

    Args:
        answers: The explorer's models.
        ask: Called with the settings that a control changes.
    """

    def __init__(self, answers: Answers, ask: Callable[..., None]) -> None:
        self._answers, self._ask = answers, ask
        self._request: Request
        self._places: Sequence[int] = ()

        def asking(name: str, hint: str) -> Menu:
            return Menu(name, hint, lambda value: ask(**{name: value}))

        self.label = asking("label", "List the clips of one class")
        self.clip = asking("clip", "The clip on show")
        self.previous = button("previous", "‹", "Previous clip", lambda: self._step(-1))
        self.next = button("next", "›", "Next clip", lambda: self._step(1))
        self.count = text("")
        self.mistakes = named("mistakes", widgets.Checkbox(description="mistakes only", indent=False))
        self.mistakes.observe(lambda change: ask(mistakes=change.new), "value")
        self.model = asking("model", "The model to explain")
        self.beside = asking("beside", "A second model, on the same clip")
        self.target = asking("target", "The class whose evidence is shown")
        self.against = Menu("against", "Subtract this class's logit", self._contrast)
        self.method = Menu("method", "The attribution method", self._replace_method)
        self.more_methods = Menu("methods", "Compare methods, a panel for each", self._add_method)
        self.threshold = named("threshold", widgets.FloatSlider(max=1, step=0.01, tooltip="Recolours; no model runs"))
        self.rerun = button(
            "rerun", "Paper’s view: re-run with masks", _PAPERS_VIEW, lambda: ask(delta=self.threshold.value)
        )
        self.chips = {name: Chips(ask) for name in ("predicted", "methods", "delta")}
        self.what_if = WhatIfControls(ask)
        self._clip_line = line(
            "Clip", self.label, self.clip, self.previous, self.next, self.count, self.mistakes, self.chips["predicted"]
        )
        self._model_line = line("Model", self.model, text("beside"), self.beside)
        why = (self.target, text("rather than"), self.against, text("by"), self.method)
        self.lines = [
            self._clip_line,
            self._model_line,
            line("Why", *why, self.chips["methods"], self.more_methods),
            line("Threshold", self.threshold, self.rerun, self.chips["delta"]),
            self.what_if.line,
        ]

    def show(self, request: Request, library: Library, places: Sequence[int]) -> None:
        """Set every control to match.

        Args:
            request: The request on show.
            library: The explorer's clips.
            places: The clips that pass the request's filters.
        """
        self._request, self._places = request, places
        self._show_clips(request, library)
        self._show_asking(request, library)
        self.what_if.show(request, library)

    def _show_clips(self, request: Request, library: Library) -> None:
        places = self._places
        self.clip.offer([(library.names[place], place) for place in nearby(places, request.clip)], request.clip)
        self.label.offer([("all classes", None), *_plain(library.classes)], request.label)
        rank = bisect_left(places, request.clip)
        among = request.clip in places[rank : rank + 1]
        self.count.value = f"{rank + 1:,} of {len(places):,}" if among else f"{len(places):,} listed"
        self.previous.disabled = self.next.disabled = len(places) <= among
        self.mistakes.value = request.mistakes
        self.chips["predicted"].offer(
            {f"taken for {request.predicted}": {"predicted": None}} if request.predicted else {}
        )
        reveal({self._clip_line: len(library.names) > 1, self.label: library.classes, self.mistakes: library.classes})

    def _show_asking(self, request: Request, library: Library) -> None:
        answers, (first, *others) = self._answers, request.methods
        classes, methods = _plain(answers.classes(request)), answers.methods(request, library.load(request.clip))
        self.model.offer(_plain(list(answers.models)), request.model)
        self.beside.offer([("no other", None), *_plain(list(answers.models))], request.beside)
        self.target.offer([("the prediction", None), *classes], request.target)
        own_label = [("its true label", True)] if library.classes or request.against_label else []
        self.against.offer([("—", None), *own_label, *classes], request.against_label or request.against)
        self.method.offer([(method_name(name), name) for name in methods], first)
        unused = [(method_name(name), name) for name in methods if name not in request.methods]
        self.more_methods.offer([("+ compare…", None), *unused], None)
        self.chips["methods"].offer({method_name(name): {"methods": without(request.methods, name)} for name in others})
        self.chips["delta"].offer(
            {} if request.delta is None else {f"paper’s masks at δ = {request.delta:g}": {"delta": None}}
        )
        reveal({self._model_line: len(answers.models) > 1, self.rerun: answers.can_mask(request)})

    def _step(self, direction: int) -> None:
        places, clip = self._places, self._request.clip
        rank = bisect_right(places, clip) if direction > 0 else bisect_left(places, clip) - 1
        self._ask(clip=places[rank % len(places)])

    def _contrast(self, choice: str | bool | None) -> None:
        if choice is True:
            self._ask(against_label=True)
        else:
            self._ask(against=choice)

    def _replace_method(self, method: str) -> None:
        self._ask(methods=(method, *self._request.methods[1:]))

    def _add_method(self, method: str) -> None:
        self._ask(methods=(*self._request.methods, method))


def _plain(names: Sequence[str]) -> list[tuple[str, str]]:
    return [(name, name) for name in names]
