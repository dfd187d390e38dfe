"""All the evidence for choosing between methods, in one call."""

import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

import pandas as pd
from tqdm.auto import tqdm

from ragcn.attribution.dispatch import Method, Runner, methods_for, runner
from ragcn.attribution.methods.random_map import random
from ragcn.attribution.metrics import faithfulness, localisation, sanity, stability
from ragcn.attribution.metrics.agreement import Map, Record, agreement
from ragcn.attribution.metrics.clip_means import summarize
from ragcn.attribution.metrics.clip_tables import of_clip, tidy
from ragcn.attribution.metrics.deletion import Deletion
from ragcn.attribution.question import Question, ask, check_count
from ragcn.attribution.streams import coverage, stream_maps
from ragcn.core.clip import Clip
from ragcn.core.errors import RagcnError, check_choice
from ragcn.models.wrapped import Model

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
    """Tidy tables with a `value` for each clip. Evidence that was not asked for, or does not apply, has no rows."""

    scores: pd.DataFrame  # method, metric
    curves: pd.DataFrame  # method, curve, share
    agreement: pd.DataFrame  # first, second, metric
    stream_agreement: pd.DataFrame  # first, second, metric
    coverage: pd.DataFrame  # model, stream, method, metric

    def summary(self) -> "Comparison":
        """The same tables as means over the clips, with intervals."""
        return Comparison(*(summarize(getattr(self, field.name)) for field in fields(self)))

    def means(self) -> pd.DataFrame:
        """A row for each method and a column for each metric."""
        return summarize(self.scores).pivot_table("mean", "method", "metric", sort=False)

    def __repr__(self) -> str:
        return f"<Comparison of {self.scores.attrs['source']} clips>\n{self.means().round(3)}"

    def _repr_html_(self) -> str:
        return f"<p>Means over {self.scores.attrs['source']} clips</p>{self.means().round(3).to_html()}"


def compare(
    model: Model,
    clips: Clip | Iterable[Clip],
    methods: Methods | None = None,
    *,
    evidence: str | Sequence[str] = EVIDENCE,
    baseline: str = "still",
    jitters: int = 3,
    seed: int = 0,
    progress: bool = True,
) -> Comparison:
    """Explain each clip's predicted class by each method, and test the maps. The random control is always among them.

    `methods` defaults to all that fit the model. To set options, name each entry:
    `{"layer 4": {"method": "grad_cam", "layer": 4}}`. Stability repeats each method `jitters` times, and sanity once.
    """
    evidence = [evidence] if isinstance(evidence, str) else evidence
    for kind in evidence:
        check_choice("evidence", kind, EVIDENCE)
    check_count("jitters", jitters)
    runners = _runners(model, methods_for(model) if methods is None else methods)
    clips = [clips] if isinstance(clips, Clip) else list(clips)
    if not clips:
        raise RagcnError("There are no clips to compare the methods on.")
    untrained = sanity.randomised(model, seed) if "sanity" in evidence else None
    records: dict[str, list[Record]] = defaultdict(list)
    for clip in tqdm(clips, "Comparing", unit="clip", disable=not progress, leave=False):
        for table, found in _examine(model, clip, runners, evidence, untrained, jitters, baseline, seed).items():
            records[table] += of_clip(clip, found)
    facts = {"model": model.name, "baseline": baseline, "seed": seed}
    tables = {name: tidy(records[name], keys, clips, **facts) for name, keys in _KEYS.items()}
    has_streams = "streams" in evidence and "cam" in methods_for(model)
    return Comparison(**tables, coverage=coverage([model] if has_streams else [], clips, seed=seed))


def _runners(model: Model, methods: Methods) -> dict[str, Runner]:
    if not isinstance(methods, Mapping):
        listed = [methods] if isinstance(methods, str) or callable(methods) else methods
        named = {str(getattr(method, "__name__", method)): {"method": method} for method in listed}
        if len(named) < len(set(listed)):
            raise RagcnError("Two methods have the same name. Name each: {'my name': {'method': ...}}.")
        methods = named
    runners = {}
    for name, options in methods.items():
        if not isinstance(options, Mapping):
            raise RagcnError(f"Method {name!r} needs a dict of options, such as {{'method': 'grad_cam', 'layer': 4}}.")
        own = dict(options)
        runners[name] = runner(model, own.pop("method", name), own)
    runners.pop("random", None)
    return runners | {"random": random}


def _examine(
    model: Model,
    clip: Clip,
    runners: dict[str, Runner],
    evidence: Sequence[str],
    untrained: Model | None,
    jitters: int,
    baseline: str,
    seed: int,
) -> dict[str, Iterable[Record]]:
    def question_of(model: Model, clip: Clip, target: str | None = None, seed: int = seed) -> Question:
        return next(ask(model, [clip], target, baseline=baseline, seed=seed))[1]

    start = time.process_time()
    question = question_of(model, clip)
    forward_seconds = time.process_time() - start
    deletion = Deletion(question)
    near = stability.neighbours(question, jitters) if "stability" in evidence else []
    jittered = [question_of(model, each.clip, question.target) for each in near]
    maps: dict[str, Map] = {}
    scores: list[Record] = []
    curves: list[Record] = []
    for name, run in runners.items():
        start = time.process_time()
        explanation = run(question)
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
            metrics |= stability.stability(score, near, [run(each).score.to_numpy() for each in jittered], clip)
        if untrained is not None:
            # The control stands for an unrelated map, so it is drawn again.
            again = question_of(untrained, clip, question.target, seed ^ (run is random))
            metrics |= sanity.sanity(score, run(again).score.to_numpy(), clip)
        if "localisation" in evidence and clip.truth is not None:
            metrics |= localisation.localisation(score, clip)
        scores += [{"method": name, "metric": metric, "value": value} for metric, value in metrics.items()]

    has_streams = "streams" in evidence and question.trace is not None
    return {
        "scores": scores,
        "curves": curves,
        "agreement": agreement(maps if "agreement" in evidence else {}, clip),
        "stream_agreement": agreement(stream_maps(question) | {"random": maps["random"]} if has_streams else {}, clip),
    }
