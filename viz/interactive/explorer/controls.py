"""The explorer's ipywidgets. They show a request and report changes to it, and hold no state of their own."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import ipywidgets as widgets

from viz.drawing.colouring import method_name
from viz.interactive.explorer.answers import Answers
from viz.interactive.explorer.library import Library
from viz.interactive.explorer.parts import Chips, Menu, button, line, named, text
from viz.interactive.explorer.request import DEGRADATIONS, Request

_LISTED = 1000  # clips in the menu at once; the arrows go on past them


class Controls:
    def __init__(self, library: Library, answers: Answers, ask: Callable[..., None]) -> None:
        self._library, self._answers, self._ask = library, answers, ask
        self._request: Request
        self._places: Sequence[int] = ()

        def asking(name: str, hint: str) -> Menu:
            return Menu(name, hint, lambda value: ask(**{name: value}))

        def adding(name: str, hint: str) -> Menu:
            return Menu(name, hint, lambda value: ask(**{name: (*getattr(self._request, name), value)}))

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
        self.against = asking("against", "Subtract this class's logit")
        self.method = Menu("method", "The attribution method", self._replace_method)
        self.more_methods = adding("methods", "Compare methods, a panel for each")
        self.hide = adding("hide", "Hide a part or joint, or click one in a panel")
        self.degrade = asking("degrade", "The paper's occlusions and jitter")
        self.severity = named("severity", widgets.FloatSlider(step=0.01, tooltip="Severity"))
        self.severity.observe(lambda change: ask(severity=change.new), "value")
        self.threshold = named("threshold", widgets.FloatSlider(max=1, step=0.01, tooltip="Recolours; no model runs"))
        self.rerun = button(
            "rerun",
            "Re-run the model at this δ",
            "Mask each stream with this threshold (Eq. 4-6), so that later streams and the prediction can change",
            lambda: ask(delta=self.threshold.value),
        )
        self.chips = {name: Chips(ask) for name in ("predicted", "methods", "hide", "delta")}
        self._clip_line = line(
            "Clip", self.label, self.clip, self.previous, self.next, self.count, self.mistakes, self.chips["predicted"]
        )
        self._model_line = line("Model", self.model, text("beside"), self.beside)
        why = (self.target, text("rather than"), self.against, text("by"), self.method)
        self.lines = [
            self._clip_line,
            self._model_line,
            line("Why", *why, self.chips["methods"], self.more_methods),
            line("What if", self.hide, self.chips["hide"], self.degrade, self.severity),
            line("Threshold", self.threshold, self.rerun, self.chips["delta"]),
        ]

    def show(self, request: Request, places: Sequence[int]) -> None:
        """`places` are the clips that pass the request's filters."""
        self._request, self._places = request, places
        self._show_clips(request)
        self._show_asking(request)
        self._show_what_if(request)

    def _show_clips(self, request: Request) -> None:
        library, places = self._library, self._places
        rank = bisect_left(places, request.clip)
        listed = sorted({request.clip, *places[rank - rank % _LISTED :][:_LISTED]})
        self.clip.offer([(library.names[place], place) for place in listed], request.clip)
        self.label.offer([("all classes", None), *_plain(library.classes)], request.label)
        among = request.clip in places[rank : rank + 1]
        self.count.value = f"{rank + 1:,} of {len(places):,}" if among else f"{len(places):,} listed"
        self.previous.disabled = self.next.disabled = len(places) <= among
        self.mistakes.value = request.mistakes
        self.chips["predicted"].offer(
            {f"taken for {request.predicted}": {"predicted": None}} if request.predicted else {}
        )
        _reveal({self._clip_line: len(library.names) > 1, self.label: library.classes, self.mistakes: library.classes})

    def _show_asking(self, request: Request) -> None:
        answers, (first, *others) = self._answers, request.methods
        classes, methods = _plain(answers.classes(request)), answers.methods(request)
        self.model.offer(_plain(list(answers.models)), request.model)
        self.beside.offer([("no other", None), *_plain(list(answers.models))], request.beside)
        self.target.offer([("the prediction", None), *classes], request.target)
        self.against.offer([("—", None), *classes], request.against)
        self.method.offer([(method_name(name), name) for name in methods], first)
        unused = [(method_name(name), name) for name in methods if name not in request.methods]
        self.more_methods.offer([("+ compare…", None), *unused], None)
        self.chips["methods"].offer(
            {method_name(name): {"methods": _without(request.methods, name)} for name in others}
        )
        self.chips["delta"].offer(
            {} if request.delta is None else {f"re-run at δ = {request.delta:g}": {"delta": None}}
        )
        _reveal({self._model_line: len(answers.models) > 1, self.rerun: answers.can_rerun(request)})

    def _show_what_if(self, request: Request) -> None:
        groups = self._library.load(request.clip).skeleton.groups
        self.hide.offer([("hide…", None), *_plain([name for name in groups if name not in request.hide])], None)
        self.chips["hide"].offer({name: {"hide": _without(request.hide, name)} for name in request.hide})
        kinds = [(name, kind) for kind, (name, _) in DEGRADATIONS.items()]
        self.degrade.offer([("no occlusion or jitter", None), *kinds], request.degrade)
        if request.degrade:
            with self.severity.hold_sync():
                self.severity.max = DEGRADATIONS[request.degrade][1]
                self.severity.value = request.severity
        _reveal({self.severity: request.degrade})

    def _step(self, direction: int) -> None:
        places, clip = self._places, self._request.clip
        rank = bisect_right(places, clip) if direction > 0 else bisect_left(places, clip) - 1
        self._ask(clip=places[rank % len(places)])

    def _replace_method(self, method: str) -> None:
        self._ask(methods=(method, *self._request.methods[1:]))


def _plain(names: Sequence[str]) -> list[tuple[str, str]]:
    return [(name, name) for name in names]


def _without(names: Sequence[str], dropped: str) -> list[str]:
    return [name for name in names if name != dropped]


def _reveal(wanted: Mapping[Any, object]) -> None:
    for widget, shown in wanted.items():
        (widget.remove_class if shown else widget.add_class)("ragcn-hidden")
