"""The Python that opens a view again. It names models and clips as the user's notebook does, so it runs as it is."""

import os
import sys
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import torch

import ragcn
from ragcn.core.clip import Clip
from ragcn.core.errors import RagcnError
from ragcn.data.dataset import Clips, Dataset
from ragcn.models.checkpoint import shipped_models
from ragcn.models.kinds import Model
from viz.interactive.explorer.library import same_clip

_MOST_LISTED = 12  # things that are written out one by one
_unnamed: dict[str, object] = {}


def unnamed(key: str) -> Any:
    """Fetch a model, clips or a method that an explorer's Python refers to, because no variable holds them.

    Args:
        key: The key that the Python shows.

    Returns:
        What the explorer was given.
    """
    if key not in _unnamed:
        raise RagcnError(
            f"unnamed({key!r}) belonged to a kernel that has stopped. Put your model or clips in its place."
        )
    return _unnamed[key]


def python_for(models: list[Any], clips: Clips | list[Clip], settings: Mapping[str, Any], path: Path | None) -> str:
    """Write the code that opens an explorer.

    Args:
        models: The models, names and paths that the explorer was given.
        clips: The clips that it was given.
        settings: Its keywords. Each is a plain value, a clip, or a tuple that holds functions.
        path: Where the code should save the view, or None to show it.

    Returns:
        Code that runs in the notebook or script that made the explorer.
    """
    named = dict(_variables())
    arguments = [_expression(models, named), _expression(clips, named)]
    imports = ["import viz"]
    for name, value in settings.items():
        arguments.append(f"{name}={_setting(value, named)}")
    if any("unnamed(" in argument for argument in arguments):
        imports.append("from viz.interactive.explorer import unnamed  # for this kernel only: no variable holds these")
    call = ["explorer = viz.explorer(", *(f"    {argument}," for argument in arguments), ")"]
    return "\n".join([*imports, "", *call, f"viz.save(explorer, {str(path)!r})" if path else "explorer"])


def _variables() -> Iterator[tuple[str, object]]:
    """The notebook's variables, and then the splits and items in them. In a kernel, `__main__` is the notebook."""
    everything = list(vars(sys.modules["__main__"]).items())
    own = [(name, value) for name, value in everything if not name.startswith("_") and name not in ("In", "Out")]
    yield from own
    for name, value in own:
        if isinstance(value, Dataset):
            yield from [(f"{name}.test", value.test), (f"{name}.train", value.train)]
        elif type(value) in (list, tuple):
            yield from ((f"{name}[{index}]", item) for index, item in enumerate(value[:_MOST_LISTED]))
        elif type(value) is dict and len(value) <= _MOST_LISTED:
            yield from ((f"{name}[{key!r}]", item) for key, item in value.items() if type(key) in (str, int))


def _setting(value: Any, named: Mapping[str, Any]) -> str:
    if isinstance(value, Clip):
        return _expression(value, named)
    if isinstance(value, tuple) and any(map(callable, value)):
        return _expression(list(value), named)
    return repr(value)


def _expression(thing: Any, named: Mapping[str, Any]) -> str:
    if isinstance(thing, str | os.PathLike):
        return repr(os.fspath(thing))
    for name, value in named.items():
        if value is thing or (isinstance(thing, list) and _same_items(value, thing)):
            return name
    if isinstance(thing, Clip):
        for name, value in named.items():
            if isinstance(value, Clips) and thing.name in value.names and same_clip(value[thing.name], thing):
                return f"{name}[{thing.name!r}]"
    elif isinstance(thing, list | Clips):
        if len(thing) <= _MOST_LISTED and (isinstance(thing, list) or _all_are_named(thing, named)):
            items = [_expression(item, named) for item in thing]
            return items[0] if len(items) == 1 else f"[{', '.join(items)}]"
    elif isinstance(thing, Model) and _is_shipped(thing):
        return repr(thing.name)
    key = f"{id(thing):x}"
    _unnamed[key] = thing
    return f"unnamed({key!r})"


def _same_items(value: Any, items: list[Any]) -> bool:
    return type(value) in (list, tuple) and list(map(id, value)) == list(map(id, items))


def _all_are_named(clips: Clips, named: Mapping[str, Any]) -> bool:
    """Whether they were picked from clips that a variable holds."""
    entries = set(map(id, clips.entries))
    return any(isinstance(value, Clips) and entries <= set(map(id, value.entries)) for value in named.values())


def _is_shipped(model: Any) -> bool:
    """Whether its name alone opens the same model, with the same settings and weights."""
    if model.name not in shipped_models():
        return False
    shipped = _shipped(model.name)
    if (repr(model), model.classes) != (repr(shipped), shipped.classes):
        return False
    weights = model.state_dict()
    return all(torch.equal(weights[name].cpu(), tensor) for name, tensor in shipped.state_dict().items())


@cache
def _shipped(name: str) -> Any:
    return ragcn.load_model(name, device="cpu")
