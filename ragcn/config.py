"""Every setting of a model and of its training, and the named recipes."""

import dataclasses
import math
import numbers
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ragcn.errors import RagcnError, check_choice
from ragcn.files import PathLike

FEATURES = ("raw", "relative", "displacement")
FRAMES_PER_STEP = 4  # two layers of stride 2

RECIPES: dict[str, dict[str, Any]] = {
    "default": {},
    # Our network and optimiser under the conditions of Tables V-X: clean training clips, gaps left open.
    "paper-protocol": {"fill_gaps": False, "train_degraded": False},
    # Section IV-B as printed.
    "paper": {
        "width": 64,
        "max_distance": 2,
        "neighbour_importance": 1.0,
        "dropout": 0.5,
        "frames": 300,
        "resample": False,
        "normalize": False,
        "fill_gaps": False,
        "epochs": 60,
        "finetune_share": 1.0,
        "optimizer": "sgd",
        "learning_rate": 0.1,
        "finetune_rate_share": 1.0,
        "weight_decay": 1e-4,
        "label_smoothing": 0.0,
        "masked_share": 1.0,
        "augment": False,
        "train_degraded": False,
    },
}


@dataclass(frozen=True)
class Config:
    """The defaults are the `default` recipe. docs/training.md describes each field."""

    # The network
    streams: int = 3
    width: int = 16
    max_distance: int = 1
    window: int = 5
    neighbour_importance: float = 0.1
    dropout: float = 0.0
    features: tuple[str, ...] = FEATURES
    # The activation module
    delta: float = 0.3
    activation: str = "threshold"
    masks: str = "predicted"
    # From a clip to the network's input
    frames: int = 32
    resample: bool = True
    normalize: bool = True
    fill_gaps: bool = True
    missing_aware: bool = True
    body_slots: int = 0
    # Training
    epochs: int = 80
    pretrain: bool = True
    finetune_share: float = 0.25
    batch_size: int = 16
    optimizer: str = "adamw"
    learning_rate: float = 5e-3
    finetune_rate_share: float = 0.3
    weight_decay: float = 0.05
    label_smoothing: float = 0.1
    masked_share: float = 0.5
    augment: bool = True
    rotation: float = 20.0
    train_degraded: bool = True
    seed: int = 0

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            object.__setattr__(self, field.name, _as_type_of(field.default, field.name, getattr(self, field.name)))
        for name, (low, high) in _RANGES.items():
            if not low <= getattr(self, name) <= high:
                raise RagcnError(f"{name} must be between {low} and {high}, not {getattr(self, name)}.")
        for name, choices in _CHOICES.items():
            check_choice(name, getattr(self, name), choices)
        for feature in self.features or [None]:
            check_choice("feature", feature, FEATURES)
        if self.window % 2 == 0:
            raise RagcnError(f"window must be odd, not {self.window}.")
        if self.frames % FRAMES_PER_STEP:
            raise RagcnError(f"frames must be a multiple of {FRAMES_PER_STEP}, not {self.frames}.")

    @staticmethod
    def from_recipe(recipe: str = "default", **settings: Any) -> "Config":
        check_choice("recipe", recipe, RECIPES)
        return Config().replace(**(RECIPES[recipe] | settings))

    @staticmethod
    def from_toml(path: PathLike, **settings: Any) -> "Config":
        """Read `recipe` and any fields from a TOML file; `settings` override it."""
        try:
            return Config.from_recipe(**(tomllib.loads(Path(path).read_text(encoding="utf-8-sig")) | settings))
        except (OSError, ValueError) as error:
            raise RagcnError(f"{path}: {error}") from error

    def replace(self, **settings: Any) -> "Config":
        for name in settings:
            check_choice("setting", name, self.__dataclass_fields__)
        return dataclasses.replace(self, **settings)

    def to_dict(self) -> dict[str, Any]:
        return dataclasses.asdict(self)

    @property
    def finetune_epochs(self) -> int:
        return math.ceil(self.epochs * self.finetune_share)


_RANGES: dict[str, tuple[float, float]] = {
    "streams": (1, 4),
    "width": (1, 512),
    "max_distance": (0, 8),
    "window": (1, 31),
    "neighbour_importance": (0, 10),
    "dropout": (0, 0.99),
    "delta": (0, 1),
    "frames": (4, 4000),
    "body_slots": (0, 16),
    "epochs": (1, 100_000),
    "finetune_share": (0.001, 100),
    "batch_size": (1, 65_536),
    "learning_rate": (0, math.inf),
    "finetune_rate_share": (0, 100),
    "weight_decay": (0, 10),
    "label_smoothing": (0, 0.9),
    "masked_share": (0, 1),
    "rotation": (0, 180),
    "seed": (0, 2**32 - 1),
}
_CHOICES = {
    "activation": ("threshold", "softmax", "none"),
    "masks": ("predicted", "none", "stored"),
    "optimizer": ("adamw", "sgd"),
}
_ACCEPTED: dict[type, Any] = {bool: bool, int: numbers.Integral, float: numbers.Real, str: str, tuple: list | tuple}


def _as_type_of(default: Any, name: str, value: Any) -> Any:
    kind = type(default)
    if kind is tuple and isinstance(value, str):
        return (value,)
    if not isinstance(value, _ACCEPTED[kind]) or (isinstance(value, bool) and kind is not bool):
        raise RagcnError(f"{name} must be a {kind.__name__} such as {default!r}, not {value!r}.")
    return kind(value)
