"""What the pictures of a comparison of methods have in common."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from ragcn.attribution.dispatch import METHODS
from ragcn.attribution.metrics.clip_means import summarize
from ragcn.attribution.metrics.comparison import Comparison
from ragcn.core.errors import RagcnError
from viz import theme
from viz.drawing.captions import method_name
from viz.drawing.lettering import wrap

Evidence = Comparison | pd.DataFrame  # a table may be per clip or a summary

CONTROL: dict[str, Any] = {"color": theme.MUTED, "linestyle": (0, (3, 1.5)), "linewidth": 0.8}


def summary_of(evidence: Evidence, name: str, columns: Sequence[str]) -> pd.DataFrame:
    """Take the means over clips from a comparison or from one of its tables.

    Args:
        evidence: What the user passed.
        name: The comparison's table that is wanted.
        columns: The columns that say what each of its rows is.

    Returns:
        Those columns, with the mean, its interval and the number of clips.
    """
    table = summarize(getattr(evidence, name) if isinstance(evidence, Comparison) else evidence)
    if set(table.columns) != {*columns, "mean", "low", "high", "clips"}:
        raise RagcnError(f"Expected the `{name}` of a comparison, not a table of {', '.join(map(str, table.columns))}.")
    if table.empty:
        raise RagcnError(f"This comparison has no {name}. Ask for it with compare(..., evidence=...).")
    return table


def caption(table: pd.DataFrame, intervals: bool = True) -> str:
    """Say what made a comparison.

    Args:
        table: What `summary_of` returns.
        intervals: Whether the figure draws intervals.

    Returns:
        Its model, clips and baseline.
    """
    facts, count = table.attrs, int(table["clips"].max())
    clips = f"{count} {'simulated ' * (facts.get('source') == 'simulated')}clip{'s' * (count != 1)}"
    parts = [facts.get("model"), clips + (f" of {facts['dataset']}" if facts.get("dataset") else "")]
    parts.append(facts.get("baseline") and f"baseline: {facts['baseline']}")
    parts.append("means with 95% bootstrap intervals" if intervals else "means")
    return " · ".join(str(part) for part in parts if part)


def method_labels(methods: Sequence[str], width: float = 1.3) -> list[str]:
    """Name methods for print. A user's own name stays as it is.

    Args:
        methods: Their names in the table.
        width: The room for each, in inches.

    Returns:
        The labels.
    """
    return [wrap(_name(str(method)), width, lines=1) for method in methods]


def _name(method: str) -> str:
    return method_name(method) if method in METHODS or method.startswith("stream ") else method
