"""The player as a notebook widget."""

from dataclasses import asdict, fields
from typing import Any

import anywidget
import traitlets

from viz.interactive.player.assets import script, stylesheet
from viz.interactive.player.look import Look


class Player(anywidget.AnyWidget):
    """A payload, and a trait for each field of `Look`. While it plays, `frame` stays at the last pause or seek."""

    _esm = script("widget")
    _css = stylesheet("player") + stylesheet("explorer")

    payload: Any = traitlets.Dict().tag(sync=True)
    threshold = traitlets.Float().tag(sync=True)
    mode = traitlets.Unicode().tag(sync=True)
    frame = traitlets.Int().tag(sync=True)
    playing = traitlets.Bool().tag(sync=True)
    speed = traitlets.Float().tag(sync=True)
    view = traitlets.Any().tag(sync=True)
    zoom = traitlets.Float().tag(sync=True)
    panel = traitlets.Int().tag(sync=True)

    def __init__(self, payload: dict[str, Any], look: Look) -> None:
        super().__init__(payload=payload, **asdict(look))

    @property
    def look(self) -> Look:
        values = {field.name: getattr(self, field.name) for field in fields(Look)}
        values["view"] = self.view and tuple(self.view)
        return Look(**values)

    def change(self, **values: Any) -> None:
        """Set several traits in one message."""
        seek = self.playing and "frame" in values
        with self.hold_sync():
            for name, value in values.items():
                setattr(self, name, value)
        if seek:  # the browser has moved on from `frame`, so an unchanged value is news too
            self.send({"seek": self.frame})
