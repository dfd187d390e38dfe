"""Which maps a picture shows, and what each is called."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ragcn.attribution.explanation import Explanation
from ragcn.attribution.top import Top
from ragcn.core.clip import Clip
from ragcn.core.errors import RagcnError
from viz import theme
from viz.drawing.facts import method_of

Explanations = Explanation | Sequence[Explanation]

_FUSED = replace(theme.STREAMS["fused"], marker="o")


@dataclass(frozen=True, eq=False)
class Panel:
    """One map of one explanation: a skeleton on the screen or in a movie, and a row of a print figure.

    Attributes:
        title: Its name within its run, such as "Fused", "Stream 2" or "CAM".
        explanation: Where the map comes from.
        stream: The stream that it shows, counted from 1. None is the model's output.
        layered: Whether activated joints take the colour of the first stream that activates them, as in Fig. 6.
    """

    title: str
    explanation: Explanation
    stream: int | None = None
    layered: bool = False

    @property
    def clip(self) -> Clip:
        """The clip that the model was given."""
        return self.explanation.clip

    @cached_property
    def score(self) -> NDArray[np.floating]:
        """The (frame, body, joint) map, with zero at missing joints."""
        source = self.explanation
        values = source.score.data if self._whole or source.streams is None else source.streams.data[self._index]
        return np.where(self.clip.present, values, 0)

    @property
    def totals(self) -> NDArray[np.floating]:
        """Each (body, joint) score over the whole clip."""
        return self.explanation.totals().to_numpy() if self._whole else self.score.sum(axis=0)

    @property
    def top(self) -> str:
        """The joint or part with the highest total, as a phrase."""
        return str(Top.of(self.totals, np.any(self.clip.present, axis=0), self.clip.skeleton))

    @property
    def seen(self) -> NDArray[np.bool_] | None:
        """The (frame, body, joint) cells that the stream was given (Eq. 5), or None where no mask applies."""
        masks = self.explanation.seen
        return None if self.stream is None or masks is None else masks.data[self._index]

    @property
    def mark(self) -> theme.Mark:
        """The colour and marker of its activated joints."""
        return _FUSED if self.stream is None else theme.mark(self._index)

    @property
    def probabilities(self) -> pd.Series:
        """The probability that this stream or model gives each class."""
        return self.explanation.probabilities.iloc[self.stream or 0]

    @property
    def share(self) -> float | None:
        """The stream's signed share of the decision, or None for the fused map and for a lone stream."""
        shares = self.explanation.shares
        if self.stream is None or shares is None or len(shares) == 1:
            return None
        return float(shares.iloc[self._index])

    @property
    def note(self) -> str:
        """What this stream or model predicts, and how much each stream that is shown had to do with it."""
        verdict = f"predicts {self.probabilities.idxmax()} ({self.probabilities.max():.0%})"
        shares = self.explanation.shares
        if self.share is not None:
            return f"{verdict} · {_percent(self.share)}% of the decision"
        if self.layered and shares is not None and len(shares) > 1:
            return f"{verdict} · streams’ shares: {'/'.join(map(_percent, shares))}%"
        return verdict

    @property
    def warning(self) -> str:
        """Why the map should not be trusted, or nothing."""
        source = self.explanation
        return f"misses its sum by {source.convergence_error:.0%}" if source.missed_sum else ""

    def stream_name(self, number: int) -> str:
        """Name one of the model's streams.

        Args:
            number: The stream, counted from 1.

        Returns:
            "stream 2", or the name of an ensemble's member.
        """
        members = self.explanation.members
        return members[number - 1] if members else f"stream {number}"

    def activated(self, threshold: float | None) -> NDArray[np.bool_]:
        """Apply Eq. 4.

        Args:
            threshold: The share of the map's peak to pass. None takes the model's δ.

        Returns:
            (layer, frame, body, joint), with a layer for each stream if the panel is layered, and otherwise one.
        """
        if self.layered:
            return self.explanation.activated(threshold).data
        alone = replace(self.explanation, score=self.explanation.score.copy(data=self.score), streams=None)
        return alone.activated(threshold).data[None]

    @property
    def _whole(self) -> bool:
        return self.stream == self.explanation.stream

    @property
    def _index(self) -> int:
        return (self.stream or 1) - 1


@dataclass(frozen=True, eq=False)
class Run:
    """One model's answer to one question about one clip: a row of panels on the screen and in a movie.

    Attributes:
        title: Its name, which is usually the model's.
        panels: The fused map and each stream's, or a map for each method.
        unhidden: Its clip before any joints were hidden, where that is not the picture's own, as for a mirrored copy.
    """

    title: str
    panels: Sequence[Panel]
    unhidden: Clip | None = None

    @property
    def explanation(self) -> Explanation:
        """The first explanation. All have the same clip, question and probabilities."""
        return self.panels[0].explanation


def panels_of(found: Sequence[Explanation]) -> list[Panel]:
    """Choose the panels of a run.

    Args:
        found: Explanations that differ only in method or stream.

    Returns:
        For a lone explanation with streams, the fused map and then each stream. Otherwise, each explanation's map.
    """
    first = found[0]
    if len(found) == 1 and first.stream is None and first.streams is not None:
        streams = stream_panels(first)
        return [Panel("Fused", first), *streams] if len(streams) > 1 else streams
    return [Panel(_method_and_stream(each), each, each.stream) for each in found]


def stream_panels(explanation: Explanation) -> list[Panel]:
    """Give each stream a panel.

    Args:
        explanation: An explanation of a model that has streams.

    Returns:
        The panels, from stream 1 on.
    """
    streams = explanation.seen if explanation.streams is None else explanation.streams
    assert streams is not None
    titles = explanation.members or [f"Stream {number}" for number in range(1, len(streams) + 1)]
    return [Panel(title, explanation, number) for number, title in enumerate(titles, start=1)]


def listed(explanations: Explanations) -> list[Explanation]:
    """Accept one explanation or several, and refuse anything else.

    Args:
        explanations: What the user passed.

    Returns:
        A list of at least one explanation.
    """
    found = list(explanations) if isinstance(explanations, Sequence) else [explanations]
    if not found or not all(isinstance(each, Explanation) for each in found):
        kinds = ", ".join(sorted({type(each).__name__ for each in found})) or "an empty list"
        raise RagcnError(f"Expected what ragcn.explain returns, or a list of those, not {kinds}.")
    return found


def labels_for(found: Sequence[Explanation], labels: Sequence[str] | None = None) -> list[str]:
    """Name each explanation by what sets it apart from the others.

    Args:
        found: The explanations.
        labels: The user's own names, which are checked and kept.

    Returns:
        A name for each explanation.
    """
    if labels is not None:
        if isinstance(labels, str) or len(labels) != len(found):
            raise RagcnError(f"labels must be a list of {len(found)}, one for each explanation, not {labels!r}.")
        return [str(label) for label in labels]
    aspects = [
        [each.model for each in found],
        [each.clip.name for each in found],
        [method_of(each) for each in found],
        [each.target + (f" vs {each.against}" if each.against else "") for each in found],
        [f"stream {each.stream}" if each.stream else "fused" for each in found],
    ]
    if len({each.masks for each in found}) > 1 and len({each.model for each in found}) == 1:
        aspects.append(["no masks" if each.masks == "none" else "masked" for each in found])
    differing = [aspect for aspect in aspects if len(set(aspect)) > 1]
    deltas = [f"δ = {each.delta:g}" for each in found if each.delta is not None]
    if len(deltas) == len(found) and len(set(deltas)) > 1:
        differing.append(deltas)
    return [", ".join(names) for names in zip(*(differing or aspects[:1]), strict=True)]


def _percent(share: float) -> str:
    return str(round(100 * share)).replace("-", "−")


def _method_and_stream(explanation: Explanation) -> str:
    name = method_of(explanation)
    return f"{name}, stream {explanation.stream}" if explanation.stream else name
