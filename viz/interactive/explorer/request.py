"""What an explorer asks of its models. Unlike a `Look`, a change here needs the kernel."""

from collections.abc import Iterable
from dataclasses import dataclass

from ragcn.core.clip import Clip
from ragcn.core.errors import RagcnError, check_choice
from ragcn.degrade import KINDS, Condition, occlude_part
from viz.interactive.player.look import number_within

# For each degradation: what it is called, and the end of its slider. Parts are hidden by name instead.
DEGRADATIONS = {
    "frame": ("frame occlusion", 1.0),
    "block": ("block occlusion", 6.0),
    "random": ("random occlusion", 1.0),
    "jitter 0.1": ("jitter, σ = 0.1 m", 1.0),
    "jitter 0.05": ("jitter, σ = 0.05 m", 1.0),
}


@dataclass(frozen=True)
class WhatIf:
    hide: tuple[str, ...] = ()
    degrade: str | None = None
    severity: float | None = None

    def __call__(self, clip: Clip) -> Clip:
        # Degrading comes first, so that its random draws stay put as joints are hidden and restored.
        degraded = Condition(self.degrade, self.severity)(clip) if self.degrade else clip
        return occlude_part(degraded, self.hide)

    def __bool__(self) -> bool:
        return bool(self.hide or self.degrade)

    def __str__(self) -> str:
        hidden = [f"{', '.join(self.hide)} hidden"] if self.hide else []
        return "; ".join(hidden + ([f"{DEGRADATIONS[self.degrade][0]} at {self.severity:g}"] if self.degrade else []))


@dataclass(frozen=True)
class Request:
    model: str
    clip: int = 0  # its place among the explorer's clips
    label: str | None = None  # this and the next two choose which clips are listed
    predicted: str | None = None
    mistakes: bool = False
    beside: str | None = None  # a second model
    methods: tuple[str, ...] = ("cam",)
    target: str | None = None  # None is the class that each model predicts for the clean clip
    against: str | None = None
    delta: float | None = None  # re-run with predicted masks at this threshold; None runs the model as saved
    hide: tuple[str, ...] = ()
    degrade: str | None = None
    severity: float | None = None  # a level of `ragcn.degrade.Condition`; None is the paper's middle one

    def __post_init__(self) -> None:
        check_choice("value for mistakes", self.mistakes, (True, False))
        check_choice("degradation", self.degrade, [None, *DEGRADATIONS])
        # Plain values, since NumPy's would not print as code that runs.
        tidy: dict[str, object] = {name: str(value) for name, value in vars(self).items() if isinstance(value, str)}
        tidy |= {name: _names(name, getattr(self, name)) for name in ("methods", "hide")}
        tidy["mistakes"] = bool(self.mistakes)
        if not tidy["methods"]:
            raise RagcnError("methods must name at least one method.")
        if self.degrade is None and self.severity is not None:
            raise RagcnError(f"A severity needs degrade= too. Choose from: {', '.join(DEGRADATIONS)}.")
        if self.degrade:
            severity = KINDS[self.degrade][1][2] if self.severity is None else self.severity
            object.__setattr__(
                self, "severity", number_within("severity", severity, 0.0, DEGRADATIONS[self.degrade][1])
            )
        if self.delta is not None:
            object.__setattr__(self, "delta", number_within("delta", self.delta, 0.0, 1.0))
        for name, value in tidy.items():
            object.__setattr__(self, name, value)

    @property
    def models(self) -> list[str]:
        return list(dict.fromkeys([self.model, self.beside or self.model]))

    @property
    def what_if(self) -> WhatIf:
        return WhatIf(self.hide, self.degrade, self.severity)


def _names(setting: str, value: object) -> tuple[str, ...]:
    names = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value] * (value is not None)
    if not all(isinstance(name, str) for name in names):
        raise RagcnError(f"{setting} must be a name or a list of names, not {value!r}.")
    return tuple(dict.fromkeys(map(str, names)))
