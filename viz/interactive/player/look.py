"""The settings that the browser applies by itself."""

from dataclasses import dataclass

from ragcn.core.errors import check_choice, check_range
from viz.drawing.colouring import MODES

_RANGES = {"threshold": (0.0, 1.0), "frame": (0, 10**9), "speed": (0.01, 16.0), "zoom": (0.25, 8.0), "panel": (0, 99)}


@dataclass(frozen=True)
class Look:
    """The settings that need no model, checked and made plain. `viz.explorer` describes each one."""

    threshold: float = 0.3  # a share of each panel's peak
    mode: str = "heat"
    frame: int = 0
    playing: bool = False
    speed: float = 1.0
    view: tuple[float, float] | None = None  # (azimuth, elevation); None is the clip's own three-quarter view
    zoom: float = 1.0
    panel: int = 0  # which panel of each row the heat map shows
    enlarged: bool = False  # whether that panel is the only one on show
    trails: bool = True

    def __post_init__(self) -> None:
        check_choice("mode", self.mode, MODES)
        for name in ("playing", "enlarged", "trails"):
            check_choice(f"value for {name}", getattr(self, name), (True, False))
            object.__setattr__(self, name, bool(getattr(self, name)))
        for name, (low, high) in _RANGES.items():
            check_range(name, getattr(self, name), high, low=low, whole=isinstance(low, int))
            object.__setattr__(self, name, type(low)(getattr(self, name)))
