"""Every setting of a model and of its training, and the named recipes."""

import dataclasses
import math
import numbers
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ragcn.core.errors import RagcnError, check_choice, check_range
from ragcn.core.files import PathLike

FEATURES = ("raw", "relative", "displacement")
FRAMES_PER_STEP = 4  # two layers of stride 2

# How the paper trains and runs its later streams.
PAPERS_MASKS: dict[str, Any] = {
    "schedule": "together",
    "training_masks": "own",
    "masked_share": 1.0,
    "pooling": "all",
    "masks": "predicted",
}

RECIPES: dict[str, dict[str, Any]] = {
    "default": {},
    # Our network and optimiser under the conditions of Tables V-X: clean training clips and open gaps.
    # With no other degradation to learn from, later streams can bear more masks.
    "paper-protocol": {"fill_gaps": False, "repair": False, "train_degraded": False, "masked_share": 0.7},
    # Section IV-B as printed.
    "paper": {
        **PAPERS_MASKS,
        "repair": False,
        "calibrate": False,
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
        "augment": False,
        "train_degraded": False,
    },
}

# What format version 1 had no setting for, and so what its models and runs did.
VERSION_1_SETTINGS: dict[str, Any] = {
    "schedule": "together",
    "training_masks": "own",
    "pooling": "all",
    "repair": False,
    "calibrate": False,
    "version_1_axes": True,
    "trim": 0.12,
    "time_warp": 0.12,
    "mask_smoothing": 0.0,
    "part_share": 0.4,
    "second_stream_weight": 1.0,
}


def stored_settings(settings: dict[str, Any]) -> dict[str, Any]:
    """The settings in a model or a run, with those added that did not exist when it was stored."""
    return VERSION_1_SETTINGS | settings


def _setting(default: Any, meaning: str, low: float = 0, high: float = 1, choices: Sequence[str] = ()) -> Any:
    return dataclasses.field(default=default, metadata={"meaning": meaning, "range": (low, high), "choices": choices})


@dataclass(frozen=True)
class Config:
    """Every setting of a model and of its training.

    The defaults are the `default` recipe. Each field is also a keyword of `ragcn.train`, a key of a TOML file and a
    flag of the command. `ragcn train --help` says what each one means.

    Examples:
        >>> import ragcn
        >>> ragcn.Config.from_recipe("paper", streams=2).frames
        300
    """

    # The network
    streams: int = _setting(3, "Number of streams", 1, 4)
    width: int = _setting(16, "Channels of the first four layers; later ones have 2 and 4 times as many", 1, 512)
    max_distance: int = _setting(1, "D: the reach of a graph convolution, in bones", 0, 8)
    window: int = _setting(5, "L: the length of a temporal convolution; odd", 1, 31)
    neighbour_importance: float = _setting(0.1, "Initial edge importance of a joint's neighbours", 0, 10)
    dropout: float = _setting(0.0, "Dropout between the graph and temporal convolutions", 0, 0.99)
    features: tuple[str, ...] = _setting(FEATURES, "Input features: raw, relative, displacement")
    later_stream_weight: float = _setting(1.0, "Initial weight of each later stream in the output, against the first")
    second_stream_weight: float = _setting(0.5, "A further factor on stream 2, if it is trained in turn under masks")
    pooling: str = _setting("visible", "Which cells a later stream averages", choices=("visible", "all"))
    # The activation module
    delta: float = _setting(0.3, "δ: the share of a map's peak above which a joint is activated")
    activation: str = _setting("threshold", "How CAM becomes a mask", choices=("threshold", "softmax", "none"))
    masks: str = _setting("none", "Masks at inference", choices=("predicted", "none", "stored"))
    # From a clip to the network's input
    frames: int = _setting(32, "Frames that the network sees; a multiple of 4", 4, 4000)
    resample: bool = _setting(True, "Stretch every clip to that length, rather than pad it")
    normalize: bool = _setting(True, "Centre clips and scale them by body size")
    fill_gaps: bool = _setting(True, "Interpolate a joint over the frames in which it is missing")
    repair: bool = _setting(True, "Leave out wild joints, ghost bodies and long waits, and join broken tracks")
    missing_aware: bool = _setting(True, "Set a feature to zero where it touches a missing joint")
    occlude_features: bool = _setting(False, "Hide a joint after computing its features, as the authors' code does")
    body_slots: int = _setting(0, "Pad to this many bodies, each with its own statistics; 0 takes any number", 0, 16)
    version_1_axes: bool = _setting(False, "Turn a 3D clip whose y points down about x, as release 0.1.0 did")
    # Training
    schedule: str = _setting("in_turn", "How the streams are trained", choices=("in_turn", "together"))
    epochs: int = _setting(80, "Epochs of each stream, or of pretraining", 1, 100_000)
    pretrain: bool = _setting(True, "Train one stream first; otherwise all streams train for `epochs` from the start")
    finetune_share: float = _setting(0.25, "Epochs of fine-tuning, as a share of `epochs`", 0.001, 100)
    batch_size: int = _setting(16, "Clips in a step, over all processes", 1, 65_536)
    optimizer: str = _setting("muon", "Muon, AdamW or the paper's SGD", choices=("muon", "adamw", "sgd"))
    learning_rate: float = _setting(1e-2, "Peak learning rate of pretraining", 0, math.inf)
    finetune_rate_share: float = _setting(0.3, "Peak learning rate of fine-tuning, as a share of that", 0, 100)
    weight_decay: float = _setting(0.05, "Weight decay", 0, 10)
    label_smoothing: float = _setting(0.1, "Label smoothing", 0, 0.9)
    masked_share: float = _setting(0.55, "Share of training clips on which a later stream is masked")
    training_masks: str = _setting("mixed", "Whose mask such a clip gets", choices=("mixed", "own", "shuffled"))
    mask_smoothing: float = _setting(0.6, "From stream 3 on, the label smoothing of a clip whose evidence is masked")
    calibrate: bool = _setting(True, "Fit the probabilities to subjects that one more stream is trained without")
    augment: bool = _setting(True, "Trim, warp in time, turn and stretch training clips")
    trim: float = _setting(0.2, "Largest share of a clip that is trimmed from each end", 0, 0.45)
    time_warp: float = _setting(0.25, "Largest shift of a clip's middle frame, as a share of its length", 0, 0.3)
    rotation: float = _setting(20.0, "Largest turn about the vertical, in degrees", 0, 180)
    train_degraded: bool = _setting(True, "Hide frames, parts and joints of training clips, and jitter them")
    part_share: float = _setting(0.2, "Share of training clips that `train_degraded` hides a body part of")
    seed: int = _setting(0, "Seed of every random draw", 0, 2**32 - 1)

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value = _as_type_of(field.default, field.name, getattr(self, field.name))
            object.__setattr__(self, field.name, value)
            low, high = field.metadata["range"]
            if isinstance(value, str):
                check_choice(field.name, value, field.metadata["choices"])
            elif not isinstance(value, tuple):
                check_range(field.name, value, high, low=low)
        for feature in self.features or [None]:
            check_choice("feature", feature, FEATURES)
        if self.window % 2 == 0:
            raise RagcnError(f"window must be odd, not {self.window}.")
        if self.frames % FRAMES_PER_STEP:
            raise RagcnError(f"frames must be a multiple of {FRAMES_PER_STEP}, not {self.frames}.")

    @staticmethod
    def from_recipe(recipe: str = "default", **settings: Any) -> "Config":
        """Start from a named recipe.

        Args:
            recipe: "default", "paper-protocol" or "paper".
            **settings: Fields to change.

        Returns:
            The settings.
        """
        check_choice("recipe", recipe, RECIPES)
        return Config().replace(**(RECIPES[recipe] | settings))

    @staticmethod
    def resolve(config: "Config | None", settings: dict[str, Any]) -> "Config":
        """Combine the two ways in which a call can be given settings.

        Args:
            config: The settings to start from. Without them, a recipe is the start.
            settings: Fields to change, and perhaps `recipe`.

        Returns:
            The settings.
        """
        return Config.from_recipe(**settings) if config is None else config.replace(**settings)

    @staticmethod
    def from_toml(path: PathLike, **settings: Any) -> "Config":
        """Read settings from a file.

        Args:
            path: A TOML file whose keys are `recipe` and any fields.
            **settings: Fields that override the file.

        Returns:
            The settings.
        """
        try:
            return Config.from_recipe(**(tomllib.loads(Path(path).read_text(encoding="utf-8-sig")) | settings))
        except (OSError, ValueError) as error:
            raise RagcnError(f"{path}: {error}") from error

    def replace(self, **settings: Any) -> "Config":
        """Change some settings.

        Args:
            **settings: The fields to change.

        Returns:
            A changed copy.
        """
        for name in settings:
            check_choice("setting", name, self.__dataclass_fields__)
        return dataclasses.replace(self, **settings)

    def to_dict(self) -> dict[str, Any]:
        """List the settings.

        Returns:
            Each field's value by its name.
        """
        return dataclasses.asdict(self)

    def differences(self, other: "Config") -> list[str]:
        """Compare two sets of settings.

        Args:
            other: The settings to compare with.

        Returns:
            The names of the fields that differ.
        """
        return [name for name in self.__dataclass_fields__ if getattr(self, name) != getattr(other, name)]

    @property
    def stream_weights(self) -> list[float]:
        """Each stream's initial weight in the output layer. They add up to 1."""
        weights = [1.0] + [self.later_stream_weight] * (self.streams - 1)
        if self.streams > 1 and self.schedule == "in_turn" and self.activation != "none":
            weights[1] *= self.second_stream_weight  # it leans on weaker cues than any other, and is wrong most often
        return [weight / sum(weights) for weight in weights]

    @property
    def finetune_epochs(self) -> int:
        return math.ceil(self.epochs * self.finetune_share)


_ACCEPTED: dict[type, Any] = {bool: bool, int: numbers.Integral, float: numbers.Real, str: str, tuple: list | tuple}


def _as_type_of(default: Any, name: str, value: Any) -> Any:
    kind = type(default)
    if kind is tuple and isinstance(value, str):
        return (value,)
    if not isinstance(value, _ACCEPTED[kind]) or (isinstance(value, bool) and kind is not bool):
        raise RagcnError(f"{name} must be of type {kind.__name__}, such as {default!r}, not {value!r}.")
    return kind(value)
