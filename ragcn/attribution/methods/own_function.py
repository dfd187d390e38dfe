"""A method of the user's own."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
import xarray as xr

from ragcn.attribution.explanation import Explanation
from ragcn.attribution.question import Question
from ragcn.core.errors import RagcnError

_AXES = ("frame", "body", "joint")


def is_one(method: Callable[..., Any]) -> bool:
    """Whether it takes a model, a clip and a target. A function that builds a Captum object takes only a model."""
    if isinstance(method, type):
        return False
    parameters = inspect.signature(method.forward if isinstance(method, torch.nn.Module) else method).parameters
    return sum(each.kind <= inspect.Parameter.POSITIONAL_OR_KEYWORD for each in parameters.values()) >= 3


def name_of(method: object) -> str:
    """A method's name in tables and figures."""
    if isinstance(method, str):
        return method
    function = getattr(method, "func", method)  # of a functools.partial
    return str(getattr(function, "__name__", type(function).__name__)).strip("<>")


def attribute(question: Question, function: Callable[..., Any], options: dict[str, Any]) -> Explanation:
    name, clip = name_of(function), question.clip
    if question.request.against is not None or question.request.stream is not None:
        raise RagcnError(f"{name} is told only the target, so it cannot answer for `against` or `stream`.")
    result = function(question.adapter.model, clip, question.target, **options)
    result = result.score if isinstance(result, Explanation) else result
    if isinstance(result, xr.DataArray) and set(result.dims) == set(_AXES):
        result = result.transpose(*_AXES)
    score = np.asarray(result.detach().cpu().float() if isinstance(result, torch.Tensor) else result)
    if score.shape != clip.present.shape or score.dtype.kind not in "fiub":
        raise RagcnError(
            f"{name} returned a {type(result).__name__} of shape {score.shape} for clip {clip.name!r}. "
            f"It must return numbers as (frame, body, joint), which is {clip.present.shape}."
        )
    return question.answer(name, torch.from_numpy(score.astype(np.float32)), unit=None)
