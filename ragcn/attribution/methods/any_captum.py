"""Any other Captum attribution class."""

import inspect
from collections.abc import Callable
from typing import Any

from captum import attr
from torch import Tensor, nn

from ragcn.attribution.explanation import Explanation
from ragcn.attribution.methods.layers import LAST, at_layer
from ragcn.attribution.methods.perturbation import AT_ONCE
from ragcn.attribution.metrics.deletion import Deletion
from ragcn.attribution.probe import Probe, probing, seeded
from ragcn.attribution.question import Question
from ragcn.core.errors import RagcnError

_UNFIT = {
    attr.NoiseTunnel: "wraps another method. Pass a function, such as lambda f: NoiseTunnel(Saliency(f))",
    attr.NeuronAttribution: "explains a neuron, not a logit. Use its Layer counterpart",
    attr.FeaturePermutation: "swaps values between clips, and each clip is explained alone. Use feature_ablation",
    attr.GuidedGradCam: "needs a layer laid out like the input. Multiply the scores of GuidedBackprop and grad_cam",
}


def attribute(question: Question, build: Callable[..., Any], **options: Any) -> Explanation:
    """`build` is the class, or a function of the model such as `lambda f: NoiseTunnel(Saliency(f))`.

    `options` go to Captum's `attribute`, except `layer` for layer methods and `by` for perturbation methods.
    """
    kind = build if isinstance(build, type) else object
    if isinstance(build, type) and (not issubclass(kind, attr.Attribution)):
        raise RagcnError(f"{build.__name__} is not a Captum class for attribution.")
    for unfit, reason in _UNFIT.items():
        if issubclass(kind, unfit):
            raise RagcnError(f"{kind.__name__} {reason}.")
    with seeded(question), probing(question) as probe:
        if issubclass(kind, attr.LayerAttribution):
            return _by_layer(probe, kind, **options)
        algorithm = build(probe)
        if not isinstance(algorithm, attr.Attribution):
            raise RagcnError(f"The method returned a {type(algorithm).__name__}, not a Captum attribution object.")
        if isinstance(algorithm, attr.PerturbationAttribution):
            return _by_deletion(question, build, **options)
        defaults = _gradient_defaults(algorithm, probe)
        scores = _call(algorithm, probe.joints, defaults | options)
    baseline = _baseline_name(question, defaults, options)
    return question.answer(type(algorithm).__name__, scores.sum(dim=(0, -1)), baseline=baseline)


def _by_layer(probe: Probe, kind: Any, layer: int = LAST, **options: Any) -> Explanation:
    defaults = _gradient_defaults(kind(probe, nn.Identity()), probe)

    def run(term: Probe, tap: nn.Module) -> Tensor:
        return _call(kind(term, tap), probe.joints.requires_grad_(), defaults | options)

    baseline = _baseline_name(probe.question, defaults, options)
    return probe.question.answer(kind.__name__, at_layer(probe, layer, run), baseline=baseline)


def _by_deletion(question: Question, build: Callable[..., Any], by: str = "joint", **options: Any) -> Explanation:
    deletion = Deletion(question)
    algorithm = build(deletion)
    defaults = _accepted(algorithm, baselines=0, feature_mask=deletion.groups(by), perturbations_per_eval=AT_ONCE)
    options = defaults | options
    effects, groups = _call(algorithm, deletion.whole, options), options.get("feature_mask")
    score = effects[0] if groups is None else deletion.shared_out(effects, groups.expand(effects.shape))
    return question.answer(type(algorithm).__name__, score, baseline=question.baseline)


def _gradient_defaults(algorithm: Any, probe: Probe) -> dict[str, Any]:
    copies = 2 if isinstance(algorithm, attr.DeepLiftShap) else 1  # it refuses a distribution of one baseline
    baselines = probe.baseline().repeat(copies, 1, 1, 1, 1)
    return _accepted(algorithm, baselines=baselines, internal_batch_size=max(probe.batch_size, 2))


def _accepted(algorithm: Any, **defaults: Any) -> dict[str, Any]:
    """Those of `defaults` that the algorithm takes. A noise tunnel passes them on to the method inside it."""
    parameters = inspect.signature(getattr(algorithm, "attribution_method", algorithm).attribute).parameters
    return {name: value for name, value in defaults.items() if name in parameters}


def _call(algorithm: Any, inputs: Tensor, options: dict[str, Any]) -> Tensor:
    try:
        result = algorithm.attribute(inputs, **options)
    except (TypeError, AssertionError) as error:  # how Captum refuses arguments
        raise RagcnError(f"Captum's {type(algorithm).__name__} refused the call: {error}") from error
    return result[0] if isinstance(result, tuple) else result


def _baseline_name(question: Question, defaults: dict[str, Any], options: dict[str, Any]) -> str | None:
    if "baselines" in options:
        return "custom"
    return question.baseline if "baselines" in defaults else None
