"""The line of controls that changes the clip."""

from collections.abc import Callable
from typing import Any

import ipywidgets as widgets

from viz.interactive.explorer.library import Library
from viz.interactive.explorer.parts import Chips, Menu, line, named, nearby, reveal, without
from viz.interactive.explorer.request import Request
from viz.interactive.explorer.what_if import DEGRADATIONS, PACES


class WhatIfControls:
    """Menus that add a change, and chips that take one away.

    Args:
        ask: Called with the settings that a control changes.
    """

    def __init__(self, ask: Callable[..., None]) -> None:
        self.hide = Menu("hide", "Hide a part or joint, or click one in a panel", lambda changes: ask(**changes))
        self.edit = Menu("edit", "Change the movement", lambda changes: ask(**changes))
        self.donor = Menu("donor", "The clip whose movement is taken", lambda place: ask(donor=place))
        self.degrade = Menu("degrade", "The paper's occlusions and jitter", lambda kind: ask(degrade=kind))
        self.severity = named("severity", widgets.FloatSlider(step=0.01, tooltip="Severity"))
        self.severity.observe(lambda change: ask(severity=change.new), "value")
        low, high = PACES
        pace = widgets.FloatSlider(1, min=low, max=high, step=0.05, continuous_update=False, tooltip="Times as fast")
        self.pace = named("pace", pace)
        self.pace.observe(lambda change: ask(pace=round(change.new, 2)), "value")
        self.chips = Chips(ask)
        self.line = line(
            "What if", self.hide, self.edit, self.degrade, self.severity, self.chips, self.donor, self.pace
        )

    def show(self, request: Request, library: Library) -> None:
        """Set every control to match.

        Args:
            request: The request on show.
            library: The explorer's clips.
        """
        skeleton = library.load(request.clip).skeleton
        visible = [name for name in skeleton.groups if name not in request.hide]
        self.hide.offer([("hide…", {}), *((name, {"hide": (*request.hide, name)}) for name in visible)], {})
        self.edit.offer([("edit…", {}), *_edits(request, list(skeleton.parts), len(library.names) > 1)], {})
        kinds = [(name, kind) for kind, (name, _) in DEGRADATIONS.items()]
        self.degrade.offer([("no occlusion or jitter", None), *kinds], request.degrade)
        self.chips.offer(_undoing(request))
        if request.degrade:
            with self.severity.hold_sync():
                self.severity.max = DEGRADATIONS[request.degrade][1]
                self.severity.value = request.severity
        if request.donor is not None:
            places = nearby(range(len(library.names)), request.donor)
            self.donor.offer([(_describe(library, place), place) for place in places], request.donor)
        self.pace.value = request.pace
        reveal({self.severity: request.degrade, self.donor: request.transplant, self.pace: request.pace != 1})


def _edits(request: Request, parts: list[str], has_donors: bool) -> list[tuple[str, dict[str, Any]]]:
    edits: dict[str, dict[str, Any]] = {}
    if not request.mirror:
        edits["mirror left and right"] = {"mirror": True}
    if not request.reverse:
        edits["reverse time"] = {"reverse": True}
    if request.pace == 1:
        edits["change the speed"] = {"pace": 2}
    for part in parts:
        if part not in request.freeze:
            edits[f"freeze {part}"] = {"freeze": (*request.freeze, part)}
    for part in parts if has_donors else ():
        if part not in request.transplant:
            edits[f"take {part} from another clip"] = {"transplant": (*request.transplant, part)}
    return list(edits.items())


def _undoing(request: Request) -> dict[str, dict[str, Any]]:
    """For each change in force: its chip's text, and the settings that undo it."""
    undo: dict[str, dict[str, Any]] = {f"{name} hidden": {"hide": without(request.hide, name)} for name in request.hide}
    undo |= {f"{name} frozen": {"freeze": without(request.freeze, name)} for name in request.freeze}
    if request.mirror:
        undo["mirrored"] = {"mirror": False}
    if request.reverse:
        undo["reversed"] = {"reverse": False}
    undo |= {f"{name} transplanted": {"transplant": without(request.transplant, name)} for name in request.transplant}
    if request.pace != 1:
        undo["speed changed"] = {"pace": 1}
    return undo


def _describe(library: Library, place: int) -> str:
    label = library.labels[place]
    return f"from {library.names[place]}" + (f" ({label})" if label else "")
