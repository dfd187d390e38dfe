"""Any other Captum attribution class."""

import inspect
from collections.abc import Callable
from typing import Any

import torch
from captum import attr
from torch import Tensor, nn

from ragcn.attribution.explanation import Explanation
from ragcn.attribution.groups import Groups
from ragcn.attribution.methods.layers import LayerScores, at_layer
from ragcn.attribution.metrics.deletion import AT_ONCE, Deletion
from ragcn.attribution.probe import Probe, seeded
from ragcn.attribution.question import Question
from ragcn.core.errors import RagcnError
from ragcn.models.interface import LayerName, LayerView, differentiating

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
    probe = Probe(question)
    with seeded(question), differentiating(question.adapter.model):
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
    return question.answer(type(algorithm).__name__, scores.sum(dim=(0, -1)), baseline=baseline, unit=None)


def _by_layer(probe: Probe, kind: Any, layer: LayerName = None, **options: Any) -> Explanation:
    question, defaults = probe.question, _gradient_defaults(kind(probe, nn.Identity()), probe)

    def run(part: int, view: LayerView) -> LayerScores:
        term = Probe(question, part)
        term.tap = view.tap  # so that Captum finds it among the probe's modules
        return _call(kind(term, view.tap), probe.joints.requires_grad_(), defaults | options).sum(dim=(0, 1))

    baseline = _baseline_name(question, defaults, options)
    return question.answer(kind.__name__, at_layer(question, layer, run), layer=layer, baseline=baseline, unit=None)


def _by_deletion(question: Question, build: Callable[..., Any], by: str | None = None, **options: Any) -> Explanation:
    deletion, groups = Deletion(question), Groups(question.clip, by)
    algorithm = build(deletion)
    mask = groups.numbers.expand(deletion.whole.shape).contiguous()
    options = _accepted(algorithm, baselines=0, feature_mask=mask, perturbations_per_eval=AT_ONCE) | options
    score = _call(algorithm, deletion.whole, options)[0]
    # Captum gives each cell its whole group's effect. Divide it among the cells, so that sums hold.
    if options.get("feature_mask") is mask:
        score = groups.shared_out(torch.zeros(groups.count).index_put((groups.numbers,), score[0]))
    elif options.get("feature_mask") is not None:
        own = options["feature_mask"].expand(mask.shape)[0]
        score = score / torch.bincount(own.flatten(), deletion.present.flatten().float())[own].clamp(min=1)
    return question.answer(type(algorithm).__name__, score, baseline=question.baseline_name, unit=None)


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
    return question.baseline_name if "baselines" in defaults else None
