"""Groups of flags that several commands share."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from ragcn.core.config import RECIPES, Config

Flags = dict[str, tuple[Any, str]]  # name: (type, help)

Given = dict[str, Any]
Data = Annotated[
    str, typer.Argument(help="A data set's name (demo, utd-mhad, ntu60-xsub...), or a folder or file of clips.")
]
_DEVICE_HELP = "auto (CUDA, else MPS, else the CPU), cuda, cuda:1, mps or cpu."
Device = Annotated[str, typer.Option(help=_DEVICE_HELP)]
MODEL_HELP = "A shipped model (demo-3s, utd-mhad-3s...), a run folder or a checkpoint."

CLIP: Flags = {
    "skeleton": (str, "Joint layout: a built-in name or a .toml file."),
    "up": (str, "The axis that points up: y, -y, z, -z, x or -x."),
    "facing": (str, "The axis that people face along, such as z or -z."),
    "channels": (str, "What a joint's values are, with c for confidence: xy, xyz, xyc or xyzc."),
    "min_confidence": (float, "Joints at or below this confidence are missing."),
    "fps": (float, "Frames a second."),
}
DATASET: Flags = CLIP | {
    "root": (Path, "The folder or zip of a named data set."),
    "labels": (Path, "A table of file names, labels and subjects."),
    "classes": (list[str], "Names for integer labels, in order; repeat the flag."),
    "split": (str, "Which split of a PYSKL file, such as xsub."),
    "test_subjects": (list[str], "A subject of the test split; repeat the flag."),
    "label_pattern": (str, "A regular expression that finds the class in a file's path."),
    "subject_pattern": (str, "A regular expression that finds the subject in a file's path."),
    "workers": (int, "Processes that convert a data set. Default: one, or up to 8 from 2,000 files."),
}


def _describe(field: dataclasses.Field[Any]) -> str:
    choices = f": {', '.join(field.metadata['choices'])}" if field.metadata["choices"] else ""
    default = "all" if isinstance(field.default, tuple) else field.default
    return f"{field.metadata['meaning']}{choices}. Default: {default}."


SETTINGS: Flags = {
    "config": (Path, "A TOML file of these settings. Flags override it."),
    "recipe": (str, f"The settings to start from: {', '.join(RECIPES)}."),
    **{
        field.name: (list[str] if isinstance(field.default, tuple) else field.type, _describe(field))
        for field in dataclasses.fields(Config)
    },
}
HARDWARE: Flags = {
    "device": (str, _DEVICE_HELP),
    "precision": (str, "auto (mixed where the hardware has it), float32, bfloat16 or float16."),
}


def to_config(settings: dict[str, Any]) -> Config:
    """Return the `Config` that the flags of `SETTINGS` describe."""
    path = settings.pop("config", None)
    return Config.from_toml(path, **settings) if path else Config.from_recipe(**settings)


def with_flags(**groups: Flags) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Replace each named parameter of a command by a group's flags. It receives those that were given, as a dict."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(command)
        def run(**values: Any) -> None:
            given = {
                group: {name: value for name in flags if (value := values.pop(name)) is not None}
                for group, flags in groups.items()
            }
            command(**values, **given)

        own = [each for each in inspect.signature(command).parameters.values() if each.name not in groups]
        added = [
            inspect.Parameter(
                name,
                inspect.Parameter.KEYWORD_ONLY,
                default=None,
                annotation=Annotated[kind | None, typer.Option(help=text)],
            )
            for flags in groups.values()
            for name, (kind, text) in flags.items()
        ]
        run.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
        run.__annotations__ = {each.name: each.annotation for each in (*own, *added)}
        return run

    return decorate
