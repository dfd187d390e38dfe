"""The explorer: a player, its controls, and the one path by which its state changes."""

import threading
from collections.abc import Callable, Iterable
from dataclasses import asdict, fields, replace
from functools import partial
from pathlib import Path
from typing import Any

import ipywidgets as widgets

from ragcn.attribution import Explanation
from ragcn.core.clip import Clip
from ragcn.core.errors import RagcnError, check_choice
from ragcn.core.files import PathLike
from ragcn.nn.model import RAGCN
from viz.drawing.scene import scene
from viz.export import save
from viz.interactive.explorer.answers import Answers, Models, fitting
from viz.interactive.explorer.controls import Controls
from viz.interactive.explorer.library import Library
from viz.interactive.explorer.parts import Message
from viz.interactive.explorer.request import Request
from viz.interactive.explorer.saving import SaveLine, python_for, write_view
from viz.interactive.player.look import Look, number_within
from viz.interactive.player.payload import payload, telling_frame
from viz.interactive.player.widget import Player

_ASKED, _LOOKED = ([field.name for field in fields(kind)] for kind in (Request, Look))
_FILTERS = {"label": None, "predicted": None, "mistakes": False}
_SLOW_SECONDS = 0.3  # an answer that takes longer dims the panels meanwhile
# JupyterLab runs widget callbacks on a thread of their own, and gradient methods hook models that explorers may share.
_ONE_AT_A_TIME = threading.RLock()


def explorer(models: Models, clips: Clip | Iterable[Clip], **state: Any) -> "Explorer":
    """Play clips with a model's attributions, ask why and what if, and save the view.

    `state` is any of `Explorer.state`: clip, label, predicted, mistakes, model, beside, methods, target, against,
    delta, hide, degrade, severity, threshold, mode, frame, playing, speed, view, zoom and panel.
    """
    return Explorer(models, clips, **state)


class Explorer(widgets.VBox):
    """Each key of `state` is an attribute to read or set. `update` sets several at once."""

    def __init__(self, models: Models, clips: Clip | Iterable[Clip], **state: Any) -> None:
        super().__init__()
        self._library = Library(clips)
        self._answers = Answers(models, self._library)
        (name, model), *others = self._answers.models.items()
        self._opening = Request(name, beside=others[0][0] if len(others) == 1 else None)
        self._request, self._rows = self._opening, dict[str, list[Explanation]]()
        self._places: list[int] = []
        self._refreshing = False
        look = Look(model.config.delta) if isinstance(model, RAGCN) else Look()
        self.player = Player({}, look)
        self.controls = Controls(self._library, self._answers, self.ask)
        self.controls.threshold.value = look.threshold
        self.message, self.saved = Message(), Message()
        self.saving = SaveLine(
            lambda: self._guarded(self._save, self.saved), lambda: self.saved.say("This view:", code=self.code)
        )
        self.update(**state)
        widgets.jsdlink((self.controls.threshold, "value"), (self.player, "threshold"))
        self.player.on_msg(lambda _, content, __: self._guarded(partial(self._clicked, **content)))
        self.children = [*self.controls.lines, self.message, self.player, self.saving.line, self.saved]
        self.add_class("ragcn-explorer")

    @property
    def state(self) -> dict[str, Any]:
        """Plain values, such that `viz.explorer(models, clips, **state)` opens the same view."""
        return asdict(self._request) | {"clip": self._library.key(self._request.clip)} | asdict(self._look)

    @property
    def explanations(self) -> list[Explanation]:
        """What is on show, row by row."""
        return [each for row in self._rows.values() for each in row]

    @property
    def code(self) -> str:
        """The Python that opens this view."""
        return self._python()

    def update(self, **changes: Any) -> None:
        """Change any of `state`. If that fails, nothing changes."""
        for name in changes:
            check_choice("explorer setting", name, _ASKED + _LOOKED)
        asked, looked = ({name: changes[name] for name in names if name in changes} for names in (_ASKED, _LOOKED))
        with _ONE_AT_A_TIME:
            if self._rows and not asked:
                return self._apply(self._checked(looked, self._clip))
            request, places = self._resolve(asked)
            clip = self._library.load(request.clip)
            looked = self._checked(looked, clip)
            rows = self._answers.rows(request)
            shown = payload(clip, rows)
            if request.clip != self._request.clip or not self._rows:
                playing = looked.get("playing", self.player.playing)
                looked.setdefault("frame", 0 if playing else telling_frame(next(iter(rows.values()))))
            if asked.get("delta") is not None:
                looked.setdefault("threshold", request.delta)
            self._request, self._places, self._rows = request, places, rows
            self._apply(looked | {"payload": shown})
            self._refresh()
            self.message.say("" if places else self._why_none())
            self.saved.say()

    def ask(self, **changes: Any) -> None:
        """`update` for a callback: an error shows in the widget, where it would otherwise be lost."""
        self._guarded(partial(self.update, **changes))

    def save_view(self, path: PathLike) -> None:
        """What `viz.save` calls."""
        write_view(Path(path), self._clip, self._rows, self._look, self.code)

    def __getattr__(self, name: str) -> Any:
        return self.state[name] if name in _ASKED + _LOOKED else object.__getattribute__(self, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _ASKED + _LOOKED:
            self.update(**{name: value})
        else:
            super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *(_ASKED + _LOOKED) * ("saved" in vars(self))]

    def __repr__(self) -> str:
        return f"<Explorer: {' | '.join(self._rows)} on {self._clip.name}; run this cell in JupyterLab to use it>"

    @property
    def _clip(self) -> Clip:
        return self._library.load(self._request.clip)

    @property
    def _look(self) -> Look:
        return replace(self.player.look, threshold=self.controls.threshold.value)

    def _resolve(self, asked: dict[str, Any]) -> tuple[Request, list[int]]:
        """The new request and the clips that it lists. Earlier settings that no longer fit give way to `asked`."""
        old, answers, library = self._request, self._answers, self._library
        if "clip" in asked:
            asked["clip"] = library.find(asked["clip"])
        if asked.get("degrade", old.degrade) != old.degrade:
            asked.setdefault("severity", None)
        if old.beside is not None and asked.get("model") == old.beside:
            asked.setdefault("beside", old.model)
        request = replace(old, **asked)
        model, classes, methods = answers.shown(request)[0], answers.classes(request), answers.methods(request)
        for name in ("target", "against", "predicted"):
            if name in asked and asked[name] is not None:
                check_choice("class", asked[name], classes)
            elif getattr(request, name) not in classes:
                request = replace(request, **{name: None})  # type: ignore[arg-type]
        for method in request.methods if "methods" in asked else ():
            check_choice("method", method, methods)
        request = replace(request, methods=tuple(fitting(request.methods, methods)))
        if asked.get("delta") is not None and not answers.can_rerun(request):
            raise RagcnError(f"{request.model} has no thresholded masks to re-run. To recolour it, set threshold.")

        places, filtered = library.matching(request, model), asked.keys() & _FILTERS.keys()
        if request.clip not in places and "clip" in asked and not filtered:
            request = replace(request, **_FILTERS)  # type: ignore[arg-type]
            places = library.matching(request, model)
        elif request.clip not in places and "clip" not in asked and filtered and places:
            request = replace(request, clip=places[0])
        return request, places

    def _checked(self, looked: dict[str, Any], clip: Clip) -> dict[str, Any]:
        if looked.get("view") is not None:
            looked["view"] = tuple(map(float, scene(clip).camera(looked["view"])))
        number_within("frame", looked.get("frame", 0), 0, clip.frames - 1)
        look = replace(self._look, **looked)
        return {name: getattr(look, name) for name in looked}

    def _apply(self, values: dict[str, Any]) -> None:
        if not any(
            panel["seen"] for row in values.get("payload", self.player.payload)["rows"] for panel in row["panels"]
        ):
            values["mode"] = values.get("mode", self.player.mode).replace("seen", "heat")
        self.player.change(**values)
        if "threshold" in values:
            self.controls.threshold.value = values["threshold"]

    def _refresh(self) -> None:
        self._refreshing = True  # the controls report these changes too
        try:
            self.controls.show(self._request, self._places)
            self.saving.suggest(self._clip)
        finally:
            self._refreshing = False

    def _why_none(self) -> str:
        request = self._request
        among = f"the “{request.label}” clips" if request.label else "these clips"
        if request.predicted:
            return f"{request.model} {'mis' * request.mistakes}takes none of {among} for “{request.predicted}”."
        return f"{request.model} makes no mistakes on {among}."

    def _guarded(self, action: Callable[[], object], report: Message | None = None) -> None:
        with _ONE_AT_A_TIME:
            if self._refreshing:
                return
            dimming = threading.Timer(_SLOW_SECONDS, self.add_class, ["ragcn-busy"])
            dimming.start()
            try:
                action()
            except Exception as error:
                self._refresh()
                kind = "" if isinstance(error, RagcnError) else f"{type(error).__name__}: "
                (report or self.message).say(f"{kind}{error}", error=True)
            finally:
                dimming.cancel()
                dimming.join()
                self.remove_class("ragcn-busy")

    def _clicked(self, toggle: str | None = None, **changes: Any) -> None:
        """A click in the player: on a probability bar, or on a joint or part to hide or restore."""
        if toggle is not None:
            skeleton, hidden = self._clip.skeleton, self._request.hide
            joints = set(skeleton.indices(toggle))
            kept = [name for name in hidden if joints.isdisjoint(skeleton.indices(name))]
            changes["hide"] = kept if joints <= set(skeleton.indices(hidden)) else [*kept, toggle]
        elif changes.items() <= self.state.items():  # a second click undoes the first
            changes = dict.fromkeys(changes)
        self.update(**changes)

    def _save(self) -> None:
        path = self.saving.free_path()
        save(self, path)
        self.saved.say(f"Saved {path.resolve()}. To make it again:", code=self._python(path))

    def _python(self, path: Path | None = None) -> str:
        usual = asdict(self._opening) | asdict(Look())
        always = ("clip", "threshold", "frame")
        settings = {name: value for name, value in self.state.items() if name in always or value != usual[name]}
        return python_for(list(self._answers.models), settings, path)
