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
from ragcn.core.errors import RagcnError, check_choice, check_range
from viz.drawing.captions import method_name
from viz.drawing.picture import Picture
from viz.drawing.scene import scene
from viz.export import save
from viz.interactive.dashboard import Dashboard
from viz.interactive.explorer.answers import Answers, Models
from viz.interactive.explorer.controls import Controls
from viz.interactive.explorer.library import Library
from viz.interactive.explorer.parts import Message
from viz.interactive.explorer.python_code import python_for
from viz.interactive.explorer.request import Request
from viz.interactive.explorer.resolve import NO_FILTERS, resolve, what_if_of, why_none
from viz.interactive.explorer.saving import SaveLine
from viz.interactive.explorer.view import View, picture_of
from viz.interactive.explorer.what_if import toggled
from viz.interactive.player.look import Look
from viz.interactive.player.payload import payload
from viz.interactive.player.widget import Player

_ASKED, _LOOKED = ([field.name for field in fields(kind)] for kind in (Request, Look))
_SLOW_SECONDS = 0.3  # an answer that takes longer dims the panels meanwhile
# JupyterLab runs widget callbacks on a thread of their own, and gradient methods hook models that explorers may share.
_ONE_AT_A_TIME = threading.RLock()


class Explorer(Dashboard):
    """What `viz.explorer` returns. Each key of `state` is an attribute to read or set, and `update` sets several.

    Args:
        models: As for `viz.explorer`.
        clips: As for `viz.explorer`.
        **state: As for `viz.explorer`.
    """

    def __init__(self, models: Models, clips: Clip | Iterable[Clip], **state: Any) -> None:
        super().__init__()
        self._library = Library(clips)
        self._answers = Answers(models, self._progress)
        first, *others = self._answers.models
        self._opening = self._request = Request(first, beside=others[0] if len(others) == 1 else None)
        self._picture = Picture([])
        self._places: list[int] = []
        self._listeners: list[Callable[[], object]] = []
        self._refreshing = self._in_callback = False
        self.player = Player(Look())
        self.controls = Controls(self._answers, self.ask)
        self.message = Message()
        self.saving = SaveLine(lambda: self._guarded(self._save, self.saving.message), self._python)
        self.update(**state)
        widgets.jsdlink((self.controls.threshold, "value"), (self.player, "threshold"))
        self.player.on_msg(lambda _, content, __: self._guarded(partial(self._clicked, **content)))
        self.player.observe(lambda _: self.saving.follow_view(), _LOOKED)
        self.controls.threshold.observe(lambda _: self.saving.follow_view(), "value")
        self.children = [*self.controls.lines, self.message, self.player, self.saving.line, self.saving.message]
        self.add_class("ragcn-explorer")

    @property
    def state(self) -> dict[str, Any]:
        """Plain values, such that `viz.explorer(models, clips, **state)` opens the same view."""
        keys = {name: self._library.key(place) for name, place in self._request.places.items()}
        return asdict(self._request) | keys | asdict(self._look)

    @property
    def explanations(self) -> list[Explanation]:
        """What is on show, row by row."""
        return list(self._picture.explanations)

    @property
    def code(self) -> str:
        """The Python that opens this view. It runs as it is in the notebook that made the explorer."""
        return self._python()

    def update(self, clips: Clip | Iterable[Clip] | None = None, **changes: Any) -> None:
        """Change the view. If that fails, nothing changes.

        Args:
            clips: Clips to replace the explorer's own. The filters are lifted, and the first clip is shown.
            **changes: Any of the settings that `viz.explorer` takes.
        """
        for name in changes:
            check_choice("explorer setting", name, _ASKED + _LOOKED)
        asked, looked = ({name: changes[name] for name in names if name in changes} for names in (_ASKED, _LOOKED))
        with _ONE_AT_A_TIME:
            if self._picture.runs and not asked and clips is None:
                self._apply(self._checked(looked, self._library.load(self._request.clip)))
            else:
                self._answer(asked, looked, self._library if clips is None else Library(clips))

    def ask(self, **changes: Any) -> None:
        """Call `update` from a widget's callback. An error shows in the explorer, where it would otherwise be lost.

        Args:
            **changes: As for `update`.
        """
        self._guarded(partial(self.update, **changes))

    def on_change(self, callback: Callable[[], object]) -> None:
        """Follow the explorer from another widget.

        Args:
            callback: Called with no arguments whenever `explanations` has been worked out anew.
        """
        self._listeners.append(callback)

    def exported(self, suffix: str) -> Any:
        """Make what `viz.save` writes for this view.

        Args:
            suffix: The file's extension, in lower case.

        Returns:
            A print figure, a movie, or the text of a page.
        """
        return View(self._picture, self._look).exported(suffix, self.code)

    def still(self) -> bytes:
        """Draw the current frame, which stands in for the explorer when there is no kernel.

        Returns:
            A PNG file's contents.
        """
        return View(self._picture, self._look).still()

    def __getattr__(self, name: str) -> Any:
        return self.state[name] if name in _ASKED + _LOOKED else object.__getattribute__(self, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _ASKED + _LOOKED:
            self.update(**{name: value})
        else:
            super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        # traitlets reads every name in this list before there is any state.
        return [*super().__dir__(), *(_ASKED + _LOOKED if "saving" in vars(self) else ())]

    def __repr__(self) -> str:
        return f"<Explorer: {' | '.join(run.title for run in self._picture.runs)} on {self.clip}>"

    @property
    def _look(self) -> Look:
        return replace(self.player.look, threshold=self.controls.threshold.value)

    def _answer(self, asked: dict[str, Any], looked: dict[str, Any], library: Library) -> None:
        old, new_library = self._request, library is not self._library
        start = replace(old, clip=0, donor=None, **NO_FILTERS) if new_library else old
        request, places = resolve(start, asked, self._answers, library)
        clip, what_if = library.load(request.clip), what_if_of(request, library)
        looked = self._checked(looked, clip)
        answer = self._answers.answer(request, clip, what_if)
        picture = picture_of(answer, clip, what_if)
        shown = payload(picture)

        opening = not self._picture.runs
        if opening or new_library or request.clip != old.clip:
            playing = looked.get("playing", self.player.playing)
            looked.setdefault("frame", 0 if playing else picture.strongest_frame())
        if asked.get("delta") is not None:
            looked.setdefault("threshold", request.delta)
        elif opening or request.delta != old.delta:  # the model runs as saved, so it is shown at its own δ
            looked.setdefault("threshold", picture.explanations[0].threshold)
        self._library, self._request, self._places, self._picture = library, request, places, picture
        self._apply(looked | {"payload": shown})
        self._refresh()
        self.message.say(answer.note if places else why_none(request))
        self.saving.follow_view()
        for listener in self._listeners:
            listener()

    def _checked(self, looked: dict[str, Any], clip: Clip) -> dict[str, Any]:
        if looked.get("view") is not None:
            looked["view"] = tuple(map(float, scene(clip).camera(looked["view"])))
        check_range("frame", looked.get("frame", 0), clip.frames - 1, whole=True)
        look = replace(self._look, **looked)
        return {name: getattr(look, name) for name in looked}

    def _apply(self, values: dict[str, Any]) -> None:
        has_masks = any(panel.seen is not None for panel in self._picture.panels)
        if values.get("mode", self.player.mode) == "seen" and not has_masks:
            values["mode"] = "heat"
        self.player.change(**values)
        if "threshold" in values:
            self.controls.threshold.value = values["threshold"]

    def _refresh(self) -> None:
        self._refreshing = True  # the controls report these changes too
        try:
            self.controls.show(self._request, self._library, self._places)
            self.saving.suggest(self._library.load(self._request.clip))
        finally:
            self._refreshing = False

    def _progress(self, method: str) -> bool | Callable[[int, int], None]:
        """A cell gets the usual bar. A callback has no cell, so the explorer shows how far a slow method is."""

        def show(done: int, total: int) -> None:
            if "ragcn-busy" in self._dom_classes:
                self.message.say(f"Running {method_name(method)}: {done / total:.0%}")

        return show if self._in_callback else True

    def _guarded(self, action: Callable[[], object], report: Message | None = None) -> None:
        with _ONE_AT_A_TIME:
            if self._refreshing:
                return
            dimming = threading.Timer(_SLOW_SECONDS, self.add_class, ["ragcn-busy"])
            dimming.start()
            self._in_callback = True
            try:
                action()
            except Exception as error:
                self._refresh()
                kind = "" if isinstance(error, RagcnError) else f"{type(error).__name__}: "
                (report or self.message).say(f"{kind}{error}", error=True)
            finally:
                self._in_callback = False
                dimming.cancel()
                dimming.join()
                self.remove_class("ragcn-busy")

    def _clicked(self, toggle: str | None = None, **changes: Any) -> None:
        """A click in the player: on a probability bar, or on a joint or part to hide or restore."""
        if toggle is not None:
            changes["hide"] = toggled(self._library.load(self._request.clip).skeleton, self._request.hide, toggle)
        elif changes.items() <= self.state.items():  # a second click undoes the first
            changes = dict.fromkeys(changes)
        self.update(**changes)

    def _save(self) -> None:
        self.saving.report(save(self, self.saving.free_path()))

    def _python(self, path: Path | None = None) -> str:
        usual = asdict(self._opening) | asdict(Look())
        always = ("clip", "threshold", "frame")
        settings = {name: value for name, value in self.state.items() if name in always or value != usual[name]}
        given = self._library.given
        added = {name: self._library.load(at) for name, at in self._request.places.items() if at >= len(given)}
        if "methods" in settings:
            settings["methods"] = tuple(map(self._answers.method, self._request.methods))
        return python_for(self._answers.given, given, settings | added, path)
