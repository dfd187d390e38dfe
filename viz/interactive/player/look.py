"""The settings that the browser applies by itself."""

import numbers
from dataclasses import dataclass

from ragcn.core.errors import RagcnError, check_choice
from viz.drawing.colouring import MODES


@dataclass(frozen=True)
class Look:
    threshold: float = 0.3  # a share of each panel's peak
    mode: str = "heat"
    frame: int = 0
    playing: bool = False
    speed: float = 1.0
    view: tuple[float, float] | None = None  # (azimuth, elevation); None is the clip's own three-quarter view
    zoom: float = 1.0
    panel: int = 0  # which panel of each row the heat map shows

    def __post_init__(self) -> None:
        check_choice("mode", self.mode, MODES)
        check_choice("value for playing", self.playing, (True, False))
        object.__setattr__(self, "playing", bool(self.playing))
        for name, (low, high) in _RANGES.items():
            object.__setattr__(self, name, number_within(name, getattr(self, name), low, high))


_RANGES = {"threshold": (0.0, 1.0), "frame": (0, 10**9), "speed": (0.01, 16.0), "zoom": (0.25, 8.0), "panel": (0, 99)}


def number_within(name: str, value: object, low: float, high: float) -> float:
    """`value` as a plain Python number. It must be whole if the limits are."""
    whole = isinstance(low, int)
    if not isinstance(value, numbers.Integral if whole else numbers.Real) or not low <= float(value) <= high:
        raise RagcnError(f"{name} must be a {'whole ' * whole}number from {low} to {high}, not {value!r}.")
    return type(low)(value)
