"""One verb for every attribution method."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Any, overload

import torch

from ragcn.attribution.baselines import Baseline
from ragcn.attribution.explanation import Explanation
from ragcn.attribution.methods import own_function
from ragcn.attribution.progress import Report, showing
from ragcn.attribution.question import Question, Request
from ragcn.core.clip import Clip
from ragcn.core.errors import RagcnError, check_choice
from ragcn.data.dataset import Clips
from ragcn.models.kinds import Model, adapt

# Each method is the function of its name in this module. Modules load on first use, so CAM never waits for Captum.
_MODULES = {
    "cam": "cam",
    "saliency": "gradients",
    "input_x_gradient": "gradients",
    "integrated_gradients": "integrated_gradients",
    "deeplift": "deeplift",
    "gradient_shap": "gradients",
    "grad_cam": "cam",
    "occlusion": "perturbation",
    "feature_ablation": "perturbation",
    "shapley": "perturbation",
    "random": "random_map",
}
_BATCHED = ("gradients", "integrated_gradients", "deeplift")  # the functions in these take many questions at once
METHODS = tuple(_MODULES)

Method = str | Callable[..., Any]


def methods_for(model: Model, clip: Clip | None = None) -> tuple[str, ...]:
    """List the methods that work on a model. CAM and Grad-CAM need a feature map over frames and joints.

    Args:
        model: An RA-GCN or a wrapped network.
        clip: A clip to look for that map with. A network that takes only clips of one length needs it.

    Returns:
        Names from `METHODS`.
    """
    offers_cam = adapt(model).offers_cam(clip)
    return tuple(name for name in METHODS if offers_cam or _MODULES[name] != "cam")


@overload
def explain(model: Model, clips: Clip, method: Method = ..., **options: Any) -> Explanation: ...
@overload
def explain(model: Model, clips: Iterable[Clip], method: Method = ..., **options: Any) -> list[Explanation]: ...
@torch.inference_mode(False)
def explain(
    model: Model,
    clips: Clip | Iterable[Clip],
    method: Method = "cam",
    *,
    target: str | None = None,
    against: str | None = None,
    stream: int | None = None,
    baseline: Baseline = "still",
    seed: int = 0,
    progress: bool | Report = True,
    **options: Any,
) -> Explanation | list[Explanation]:
    """Score each frame and joint of a clip for its part in a model's decision.

    Args:
        model: An RA-GCN, a `CustomModel` or an `Ensemble`.
        clips: One clip or many. Many are explained in batches, with the same results as one by one.
        method: A name from `METHODS`, a Captum attribution class, or your own function
            `method(model, clip, target)` that returns scores as (frame, body, joint).
        target: The class to explain. The default is the predicted class, never the label.
        against: A class whose logit is subtracted, to ask "why the target rather than this?"
        stream: Explain one stream's logit, counted from 1, in place of the model's decision.
        baseline: What the clip is compared with: "still" (its opening pose, held), "mean_pose", "zeros", or a clip.
        seed: The seed for methods that draw random numbers.
        progress: Whether to show a bar once a second has passed. A function gets `(done, total)` in clips instead.
        **options: The method's own options, such as `layer` or `steps`.

    Returns:
        An `Explanation` for one clip, and a list of them for many.

    Examples:
        >>> import ragcn
        >>> found = ragcn.explain(ragcn.load_model("demo-3s"), ragcn.load_dataset("demo").test[0])
        >>> abs(float(found.ranking().sum()) + found.bias - found.logit) < 1e-3
        True
    """
    adapter, run, listed = adapt(model), runner(method, options), Clips.of(clips)
    answers: dict[int, Explanation] = {}
    with showing(progress, len(listed), "Explaining") as counter:
        request = Request(adapter, target, against, stream, baseline, seed, counter)
        for questions in request.batches(listed, run.for_cam):
            answers.update(zip(questions, run(list(questions.values())), strict=True))
    return answers[0] if isinstance(clips, Clip) else [answers[index] for index in range(len(answers))]


@dataclass(frozen=True)
class Runner:
    """A method with its options."""

    function: Callable[..., Any]
    batched: bool = False
    for_cam: bool = False  # whether it reads the last feature map of the model's first pass

    def __call__(self, questions: Sequence[Question]) -> list[Explanation]:
        found: list[Explanation] = []
        for group in [questions] if self.batched else [[question] for question in questions]:
            with group[0].request.progress.working_on(len(group)):
                found += self.function(group) if self.batched else [self.function(group[0])]
        return found


def runner(method: Method, options: dict[str, Any]) -> Runner:
    if callable(method):
        if own_function.is_one(method):
            return Runner(partial(own_function.attribute, function=method, options=options))
        return Runner(partial(import_module("ragcn.attribution.methods.any_captum").attribute, build=method, **options))
    check_choice("method", method, METHODS)
    function = getattr(import_module(f"ragcn.attribution.methods.{_MODULES[method]}"), method)
    own = list(inspect.signature(function).parameters)[1:]
    for name in options:
        if not own:
            raise RagcnError(f"Unknown option {name!r}: {method} has no options of its own.")
        check_choice(f"{method} option", name, own)
    for_cam = method == "cam" and options.get("layer") is None
    return Runner(partial(function, **options), _MODULES[method] in _BATCHED, for_cam)
