"""The player as a notebook widget."""

from dataclasses import asdict, fields
from typing import Any

import ipywidgets as widgets
import traitlets

from viz.interactive.assets import script
from viz.interactive.hosted import Hosted
from viz.interactive.player.look import Look


class Player(Hosted, widgets.DOMWidget):
    """A payload, and a trait for each field of `Look`. While it plays, `frame` stays at the last pause or seek.

    Args:
        look: The settings to open with. Give it a payload before it is shown.
    """

    _esm = traitlets.Unicode(script("widget")).tag(sync=True)

    payload: Any = traitlets.Dict().tag(sync=True)
    threshold = traitlets.Float().tag(sync=True)
    mode = traitlets.Unicode().tag(sync=True)
    frame = traitlets.Int().tag(sync=True)
    playing = traitlets.Bool().tag(sync=True)
    speed = traitlets.Float().tag(sync=True)
    view = traitlets.Any().tag(sync=True)
    zoom = traitlets.Float().tag(sync=True)
    panel = traitlets.Int().tag(sync=True)
    enlarged = traitlets.Bool().tag(sync=True)
    trails = traitlets.Bool().tag(sync=True)

    def __init__(self, look: Look) -> None:
        super().__init__(**asdict(look))
        self._host()

    @property
    def look(self) -> Look:
        """The settings as the browser last reported them."""
        values = {field.name: getattr(self, field.name) for field in fields(Look)}
        values["view"] = self.view and tuple(map(float, self.view))
        return Look(**values)

    def change(self, **values: Any) -> None:
        """Set several traits in one message.

        Args:
            **values: The payload and any fields of `Look`.
        """
        seek = self.playing and "frame" in values
        with self.hold_sync():
            for name, value in values.items():
                setattr(self, name, value)
        if seek:  # the browser has moved on from `frame`, so an unchanged value is news too
            self.send({"seek": self.frame})
