"""From a comparison's scores to an answer: which method's maps to trust."""

import html
from dataclasses import dataclass

import pandas as pd

from ragcn.attribution.explanation import MISSED_SUM
from ragcn.attribution.metrics.clip_means import mean_and_interval
from ragcn.core.errors import RagcnError

_FEWEST_CLIPS = 5  # a bootstrap interval over fewer is far too narrow
_STEADY, _BLIND = 0.7, 0.5  # rank correlations: with a jittered clip's map, and with a shuffled model's
_FAILURES = {
    "beats chance": "is not clearly better than a random map",
    "steady": "changes under slight jitter",
    "depends on the weights": "stays alike when the model's weights are shuffled",
    "adds up": "misses the sum that it promises",
}


@dataclass(frozen=True, repr=False)
class Verdict:
    """Which method to trust.

    Attributes:
        best: The most faithful method among those that pass every test, or None if none does.
        text: The answer and its reasons, in sentences.
        table: A row for each method. "faithfulness" is the insertion area less the deletion area, and the other
            columns are the tests. A test that was not run, or that does not apply, is missing.
    """

    best: str | None
    text: str
    table: pd.DataFrame

    @staticmethod
    def of(scores: pd.DataFrame) -> "Verdict":
        """Judge a comparison's `scores`, as `Comparison.verdict` does.

        Args:
            scores: A value for each clip, method and metric. Tables of several comparisons may be joined.

        Returns:
            The verdict.
        """
        if "value" not in scores or "deletion_auc" not in set(scores["metric"]):
            raise RagcnError("A verdict needs each clip's scores, with 'faithfulness' among the evidence.")
        # Clips may share a name, so pair them by their order.
        place = scores.groupby(["method", "metric"]).cumcount()
        values = scores.assign(place=place).pivot(index="place", columns=["metric", "method"], values="value")
        gaps = pd.DataFrame(values["insertion_auc"] - values["deletion_auc"])
        if len(gaps) < _FEWEST_CLIPS:
            raise RagcnError(f"A verdict needs at least {_FEWEST_CLIPS} clips, and this comparison has {len(gaps)}.")
        table = _tests(gaps, values.mean())
        passed = table.index[table.drop(columns="faithfulness").all(axis=1)].tolist()
        sentences = [_recommendation(passed, gaps)]
        for method, row in table.drop(index=passed).iterrows():
            reasons = [reason for test, reason in _FAILURES.items() if row.get(test) is False]
            sentences.append(f"Do not rely on {method}: it {', and it '.join(reasons)}.")
        sentences.append(
            f"This holds for {scores.attrs.get('model')} on {len(gaps)} {scores.attrs.get('source')} clips."
        )
        return Verdict(passed[0] if passed else None, " ".join(sentences), table)

    def __repr__(self) -> str:
        return f"{self.text}\n{self.table.round(2)}"

    def _repr_html_(self) -> str:
        table = self.table.round(2).astype(object).map(lambda cell: "–" if cell is pd.NA else cell).to_html()
        return f'<div class="tex2jax_ignore mathjax_ignore"><p>{html.escape(self.text)}</p>{table}</div>'


def _tests(gaps: pd.DataFrame, means: "pd.Series[float]") -> pd.DataFrame:
    methods = gaps.drop(columns="random").mean().sort_values(ascending=False, kind="stable")
    table = pd.DataFrame({"faithfulness": methods})
    table["beats chance"] = pd.array([_is_ahead(gaps[method], gaps["random"]) for method in table.index], "boolean")
    by_metric = means.unstack("metric").astype("Float64")
    if "jitter_correlation" in by_metric:
        table["steady"] = by_metric["jitter_correlation"] >= _STEADY
    if "randomised_correlation" in by_metric:
        table["depends on the weights"] = by_metric["randomised_correlation"].abs() < _BLIND
    if "convergence_error" in by_metric:
        table["adds up"] = by_metric["convergence_error"] <= MISSED_SUM
    return table


def _recommendation(passed: list[str], gaps: pd.DataFrame) -> str:
    if not passed:
        return "No method passes every test."
    best, *others = passed
    text = (
        f"Trust {best}: it passes every test, and it is the most faithful of those that do "
        f"({gaps[best].mean():.2f}, against {gaps['random'].mean():.2f} for a random map)."
    )
    behind = [method for method in others if _is_ahead(gaps[best], gaps[method])]
    if level := [method for method in others if method not in behind]:
        text += f" These clips cannot tell it from {', '.join(level)}."
    return text + (f" Also sound, but less faithful: {', '.join(behind)}." if behind else "")


def _is_ahead(first: "pd.Series[float]", second: "pd.Series[float]") -> bool:
    """Whether the 95% interval of the difference, clip by clip, lies above zero."""
    return bool(mean_and_interval((first - second).dropna().to_numpy())[1] > 0)
