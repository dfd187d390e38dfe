"""What an explorer asks of its models. Unlike a `Look`, a change here needs the kernel."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

from ragcn.core.errors import RagcnError, check_choice, check_range
from ragcn.degrade import KINDS
from viz.interactive.explorer.what_if import DEGRADATIONS, PACES


@dataclass(frozen=True)
class Request:
    """The settings that need a model, checked and made plain. `viz.explorer` describes each one."""

    model: str
    clip: int = 0  # its place among the explorer's clips
    label: str | None = None  # this and the next two choose which clips are listed
    predicted: str | None = None
    mistakes: bool = False
    beside: str | None = None  # a second model
    methods: tuple[str, ...] = ("cam",)
    target: str | None = None  # None is the class that each model predicts for the clean clip
    against: str | None = None
    against_label: bool = False  # contrast with each clip's own label, in place of `against`
    delta: float | None = None  # re-run with the paper's masks at this threshold; None runs the model as saved
    hide: tuple[str, ...] = ()
    degrade: str | None = None
    severity: float | None = None  # a level of `ragcn.degrade.Condition`; None is the paper's middle one
    freeze: tuple[str, ...] = ()
    transplant: tuple[str, ...] = ()
    donor: int | None = None  # the place of the clip that `transplant` takes from
    mirror: bool = False
    reverse: bool = False
    pace: float = 1.0

    def __post_init__(self) -> None:
        # Values are made plain, since NumPy's would not print as code that runs.
        put = partial(object.__setattr__, self)
        for name, value in list(vars(self).items()):
            if isinstance(value, str):
                put(name, str(value))
        for name in ("methods", "hide", "freeze", "transplant"):
            put(name, _names(name, getattr(self, name)))
        for name in ("mistakes", "against_label", "mirror", "reverse"):
            check_choice(f"value for {name}", getattr(self, name), (True, False))
            put(name, bool(getattr(self, name)))
        if not self.methods:
            raise RagcnError("methods must name at least one method.")
        if self.against_label and self.against is not None:
            raise RagcnError("Give against= or against_label=True, not both.")

        check_choice("degradation", self.degrade, [None, *DEGRADATIONS])
        if self.degrade is None and self.severity is not None:
            raise RagcnError(f"A severity needs degrade= too. Choose from: {', '.join(DEGRADATIONS)}.")
        ranges = {"pace": PACES}
        if self.degrade:
            put("severity", KINDS[self.degrade][1][2] if self.severity is None else self.severity)
            ranges["severity"] = (0, DEGRADATIONS[self.degrade][1])
        if self.delta is not None:
            ranges["delta"] = (0, 1)
        for name, (low, high) in ranges.items():
            check_range(name, getattr(self, name), high, low=low)
            put(name, float(getattr(self, name)))

    @property
    def models(self) -> list[str]:
        """The names of the models on show."""
        return list(dict.fromkeys([self.model, self.beside or self.model]))

    @property
    def places(self) -> dict[str, int]:
        """The settings that hold a clip's place, with their values."""
        return {"clip": self.clip} if self.donor is None else {"clip": self.clip, "donor": self.donor}


def _names(setting: str, value: object) -> tuple[str, ...]:
    if value is None:
        return ()
    names = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    if not all(isinstance(name, str) for name in names):
        raise RagcnError(f"{setting} must be a name or a list of names, not {value!r}.")
    return tuple(dict.fromkeys(map(str, names)))
