"""All the evidence for choosing between methods, in one call."""

import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import pandas as pd
import torch

from ragcn.attribution.baselines import Baseline, baseline_name
from ragcn.attribution.dispatch import Method, Runner, methods_for, runner
from ragcn.attribution.methods.own_function import name_of
from ragcn.attribution.metrics import faithfulness, localisation, sanity, stability
from ragcn.attribution.metrics.agreement import Map, Record, agreement
from ragcn.attribution.metrics.clip_means import summarize
from ragcn.attribution.metrics.clip_tables import of_clip, tidy
from ragcn.attribution.metrics.deletion import Deletion
from ragcn.attribution.metrics.verdict import Verdict
from ragcn.attribution.progress import Progress, Report, showing
from ragcn.attribution.question import MOST, Request
from ragcn.attribution.streams import coverage, stream_maps
from ragcn.core.clip import Clip
from ragcn.core.errors import RagcnError, check_choice, check_range
from ragcn.data.dataset import Clips
from ragcn.models.interface import Adapter
from ragcn.models.kinds import Model, adapt

EVIDENCE = ("agreement", "faithfulness", "stability", "sanity", "localisation", "streams")

Methods = Method | Sequence[Method] | Mapping[str, Mapping[str, Any]]

_PAIR = ("first", "second", "metric")
_KEYS = {
    "scores": ("method", "metric"),
    "curves": ("method", "curve", "share"),
    "agreement": _PAIR,
    "stream_agreement": _PAIR,
}


@dataclass(frozen=True, repr=False)
class Comparison:
    """Tidy tables with a `value` for each clip. Evidence that was not asked for, or does not apply, has no rows.

    Attributes:
        scores: Each method's metrics.
        curves: The target's probability as a share of each method's top joints is deleted or restored.
        agreement: How alike every two methods' maps are.
        stream_agreement: How alike every two streams' maps are.
        coverage: How many cells the streams activate, and how many of those are new.
    """

    scores: pd.DataFrame
    curves: pd.DataFrame
    agreement: pd.DataFrame
    stream_agreement: pd.DataFrame
    coverage: pd.DataFrame

    def summary(self) -> "Comparison":
        """Average every table over the clips.

        Returns:
            The same tables as `summarize` gives them, with 95% intervals.
        """
        return Comparison(*(summarize(getattr(self, field.name)) for field in fields(self)))

    def means(self) -> pd.DataFrame:
        """Average the scores over the clips.

        Returns:
            A row for each method and a column for each metric.
        """
        return summarize(self.scores).pivot_table("mean", "method", "metric", sort=False)

    def verdict(self) -> Verdict:
        """Say which method's maps to trust for this model and these clips.

        Returns:
            The answer in words, and a table of the tests that each method passed.
        """
        return Verdict.of(self.scores)

    def __repr__(self) -> str:
        return f"<Comparison of {self.scores.attrs['source']} clips>\n{self.means().round(3)}"

    def _repr_html_(self) -> str:
        return f"<p>Means over {self.scores.attrs['source']} clips</p>{self.means().round(3).to_html()}"


@torch.inference_mode(False)
def compare(
    model: Model,
    clips: Clip | Iterable[Clip],
    methods: Methods | None = None,
    *,
    target: str | None = None,
    evidence: str | Sequence[str] = EVIDENCE,
    baseline: Baseline = "still",
    jitters: int = 3,
    seed: int = 0,
    progress: bool | Report = True,
) -> Comparison:
    """Explain clips by several methods, and test the maps against the model and against chance.

    Args:
        model: An RA-GCN, a `CustomModel` or an `Ensemble`.
        clips: One clip or many.
        methods: Any that `explain` takes, your own functions included. The default is all that fit the model, and the
            random control is always added. To set options, name each entry:
            `{"layer 4": {"method": "grad_cam", "layer": 4}}`.
        target: The class to explain in every clip. The default is each clip's predicted class.
        evidence: Which tests to run, from `EVIDENCE`.
        baseline: What deleted joints are replaced by, as in `explain`.
        jitters: How many jittered copies of each clip the stability test explains.
        seed: The seed of every random draw.
        progress: As in `explain`.

    Returns:
        The results for each clip. Its `means()` is the overview.

    Examples:
        >>> import ragcn
        >>> model, clips = ragcn.load_model("demo-1s"), ragcn.load_dataset("demo").test[:2]
        >>> list(compare(model, clips, ["cam"], evidence="localisation").means().index)
        ['cam', 'random']
    """
    evidence = [evidence] if isinstance(evidence, str) else evidence
    for kind in evidence:
        check_choice("evidence", kind, EVIDENCE)
    check_range("jitters", jitters, MOST, low=1, whole=True)
    request, clips = Request(adapt(model), target, baseline=baseline, seed=seed), list(Clips.of(clips))
    if not clips:
        raise RagcnError("There are no clips to compare the methods on.")
    runners = _runners(methods_for(model, clips[0]) if methods is None else methods)
    if not request.adapter.streams or not request.adapter.offers_cam(clips[0]):
        evidence = [kind for kind in evidence if kind != "streams"]
    untrained = adapt(sanity.randomised(model, seed)) if "sanity" in evidence else None
    records: dict[str, list[Record]] = defaultdict(list)
    with showing(progress, len(clips), "Comparing") as counter:
        for clip in clips:
            with counter.working_on(1):
                counter.expect(len(runners))
                for table, found in _examine(request, clip, runners, evidence, untrained, jitters, counter).items():
                    records[table] += of_clip(clip, found)
    facts = {"model": model.name, "baseline": baseline_name(baseline), "seed": seed}
    facts |= {} if target is None else {"target": target}
    tables = {name: tidy(records[name], keys, clips, **facts) for name, keys in _KEYS.items()}
    return Comparison(**tables, coverage=coverage([model] if "streams" in evidence else [], clips, seed=seed))


def _runners(methods: Methods) -> dict[str, Runner]:
    if not isinstance(methods, Mapping):
        listed = [methods] if isinstance(methods, str) or callable(methods) else methods
        named = {name_of(method): {"method": method} for method in listed}
        if len(named) < len(set(listed)):
            raise RagcnError("Two methods have the same name. Name each: {'my name': {'method': ...}}.")
        methods = named
    runners = {}
    for name, options in methods.items():
        if not isinstance(options, Mapping):
            raise RagcnError(f"Method {name!r} needs a dict of options, such as {{'method': 'grad_cam', 'layer': 4}}.")
        own = dict(options)
        runners[name] = runner(own.pop("method", name), own)
    runners.pop("random", None)
    return runners | {"random": runner("random", {})}


def _examine(
    request: Request,
    clip: Clip,
    runners: dict[str, Runner],
    evidence: Sequence[str],
    untrained: Adapter | None,
    jitters: int,
    progress: Progress,
) -> dict[str, Iterable[Record]]:
    for_cam = any(run.for_cam for run in runners.values())
    start = time.process_time()
    question = request.about(clip, for_cam)
    forward_seconds = time.process_time() - start
    deletion, same_target = Deletion(question), replace(request, target=question.target)
    near = stability.neighbours(question, jitters) if "stability" in evidence else []
    jittered = [same_target.about(each.clip, for_cam) for each in near]
    maps: dict[str, Map] = {}
    scores: list[Record] = []
    curves: list[Record] = []
    for name, run in runners.items():
        start = time.process_time()
        (explanation,) = run([question])
        metrics = {"cpu_seconds": forward_seconds + time.process_time() - start}
        maps[name] = score = explanation.score.to_numpy()
        if explanation.convergence_error is not None:
            metrics["convergence_error"] = explanation.convergence_error
        if "faithfulness" in evidence:
            found = faithfulness.curves(deletion, score)
            metrics |= faithfulness.curve_metrics(found) | {"infidelity": faithfulness.infidelity(deletion, score)}
            curves += [
                {"method": name, "curve": curve, "share": share, "value": float(value)}
                for curve, values in found.items()
                for share, value in zip(faithfulness.SHARES, values, strict=True)
            ]
        if "stability" in evidence:
            metrics |= stability.stability(score, near, [run([each])[0].score.to_numpy() for each in jittered], clip)
        if untrained is not None:
            # The control stands for an unrelated map, so it is drawn again.
            again = replace(same_target, adapter=untrained, seed=request.seed ^ (name == "random")).about(
                clip, run.for_cam
            )
            metrics |= sanity.sanity(score, run([again])[0].score.to_numpy(), clip)
        if "localisation" in evidence and clip.truth is not None:
            metrics |= localisation.localisation(score, clip)
        scores += [{"method": name, "metric": metric, "value": value} for metric, value in metrics.items()]
        progress.advance(1)

    streams = stream_maps(question) | {"random": maps["random"]} if "streams" in evidence else {}
    return {
        "scores": scores,
        "curves": curves,
        "agreement": agreement(maps if "agreement" in evidence else {}, clip),
        "stream_agreement": agreement(streams, clip),
    }
