"""One verb for every attribution method."""

import inspect
from collections.abc import Callable, Iterable
from functools import partial
from importlib import import_module
from typing import Any, overload

from ragcn.attribution.explanation import Explanation
from ragcn.attribution.question import Question, ask
from ragcn.core.clip import Clip
from ragcn.core.errors import RagcnError, check_choice
from ragcn.inference import check_model
from ragcn.models.wrapped import Model
from ragcn.nn.model import RAGCN

# Each method is the function of its name in this module. Modules load on first use, so CAM never waits for Captum.
_MODULES = {
    "cam": "cam",
    "saliency": "gradients",
    "input_x_gradient": "gradients",
    "integrated_gradients": "gradients",
    "deeplift": "gradients",
    "gradient_shap": "gradients",
    "grad_cam": "layers",
    "occlusion": "perturbation",
    "feature_ablation": "perturbation",
    "shapley": "perturbation",
    "random": "random_map",
}
METHODS = tuple(_MODULES)

Method = str | Callable[..., Any]  # a name, a Captum class, or a function that builds one around a model
Runner = Callable[[Question], Explanation]


def methods_for(model: Model) -> tuple[str, ...]:
    """The methods that work on this model. CAM and Grad-CAM need RA-GCN's layers."""
    check_model(model)
    return tuple(name for name in METHODS if isinstance(model, RAGCN) or name not in ("cam", "grad_cam"))


@overload
def explain(model: Model, clips: Clip, method: Method = ..., **options: Any) -> Explanation: ...
@overload
def explain(model: Model, clips: Iterable[Clip], method: Method = ..., **options: Any) -> list[Explanation]: ...
def explain(
    model: Model,
    clips: Clip | Iterable[Clip],
    method: Method = "cam",
    *,
    target: str | None = None,
    against: str | None = None,
    stream: int | None = None,
    baseline: str = "still",
    seed: int = 0,
    **options: Any,
) -> Explanation | list[Explanation]:
    """Score each frame and joint for its part in a logit: one `Explanation` for a clip, a list for many.

    `method` is one of `METHODS` or any Captum attribution class, and `options` go to it. `target` defaults to the
    predicted class; `against` subtracts another class's logit. `stream` counts from 1, and None is the fused output.
    `baseline` is "still" (the opening pose, held), "mean_pose" or "zeros".
    """
    run = runner(model, method, options)
    questions = ask(model, clips, target, against, stream, baseline, seed)
    answers = {index: run(question) for index, question in questions}
    return answers[0] if isinstance(clips, Clip) else [answers[index] for index in range(len(answers))]


def runner(model: Model, method: Method, options: dict[str, Any]) -> Runner:
    fitting = methods_for(model)
    if callable(method):
        return partial(import_module("ragcn.attribution.methods.any_captum").attribute, build=method, **options)
    check_choice("method", method, METHODS)
    if method not in fitting:
        raise RagcnError(f"{method} needs an RA-GCN. For {model.name!r}, choose from: {', '.join(fitting)}.")
    function = getattr(import_module(f"ragcn.attribution.methods.{_MODULES[method]}"), method)
    own = list(inspect.signature(function).parameters)[1:]
    for name in options:
        if not own:
            raise RagcnError(f"Unknown option {name!r}: {method} has no options of its own.")
        check_choice(f"{method} option", name, own)
    return partial(function, **options)
