"""The one description of a view, from which the screen, the print figure and the movie are all drawn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ragcn.attribution.explanation import Explanation
from ragcn.core.clip import Clip
from ragcn.core.errors import RagcnError, check_choice, check_range
from viz import theme
from viz.drawing.captions import clip_caption, method_name, once_each
from viz.drawing.colouring import AGAINST, FOR, MODES, Key, Paint, Row, on_scale, scale_limit
from viz.drawing.keyframes import Frames, Stretch, matching_frame, stretches
from viz.drawing.panels import Explanations, Panel, Run, labels_for, listed, panels_of, stream_panels
from viz.drawing.shot import fullest_copies


@dataclass(frozen=True, eq=False)
class Picture:
    """Which maps are shown, and how they are coloured.

    Attributes:
        runs: The rows of panels.
        mode: "activated" (Eq. 4), "heat" (signed scores) or "seen" (Eq. 5).
        threshold: In "activated" mode, the share of a map's peak that a joint must pass; None takes the model's δ.
            In "heat" mode, the share of the colour scale below which a joint is grey; None greys nothing.
        shared_scale: Whether all panels use one colour scale, rather than one each.
        trails: Whether hands, feet and head leave fading trails.
        whole: The clip before any joints were hidden from the model. Hidden joints are then drawn as ghosts.
    """

    runs: Sequence[Run]
    mode: str = "heat"
    threshold: float | None = None
    shared_scale: bool = False
    trails: bool = False
    whole: Clip | None = None

    def __post_init__(self) -> None:
        check_choice("mode", self.mode, MODES)
        if self.threshold is not None:
            check_range("threshold delta", self.threshold, 1)

    @staticmethod
    def of_runs(runs: Mapping[str, Sequence[Explanation]], whole: Clip | None = None) -> "Picture":
        """Describe what the player shows. Its panels are the same in every mode.

        Args:
            runs: For each title, one run of a model, explained by one or more methods.
            whole: The clip before any joints were hidden.

        Returns:
            The picture. Set its mode and threshold with `dataclasses.replace`.
        """
        return Picture([Run(title, panels_of(found)) for title, found in runs.items()], whole=whole)

    @staticmethod
    def of(
        explanations: Explanations,
        *,
        mode: str = "heat",
        threshold: float | None = None,
        labels: Sequence[str] | None = None,
        each_stream: bool = False,
        shared_scale: bool = False,
        trails: bool = False,
    ) -> "Picture":
        """Describe what a plot function was asked for.

        Args:
            explanations: One explanation, which is split into its streams, or a list, which gets a panel each.
            mode: See the attributes.
            threshold: See the attributes.
            labels: A name for each explanation.
            each_stream: Whether to split a list's explanations into their streams too.
            shared_scale: See the attributes.
            trails: See the attributes.

        Returns:
            The picture.
        """
        found = listed(explanations)
        split = each_stream or isinstance(explanations, Explanation)
        layered = all(each.streams is not None and each.stream is None for each in found)
        runs = []
        for label, each in zip(labels_for(found, labels), found, strict=True):
            if mode == "seen" and each.seen is None:
                raise RagcnError(f"This {each.method} explanation has no masks. Use mode='activated' or 'heat'.")
            if mode == "seen":
                panels = stream_panels(each)
            else:
                panels = panels_of([each]) if split else [Panel("", each, each.stream, layered)]
            runs.append(Run(label if labels or len(found) > 1 or not split else "", panels))
        return Picture(runs, mode, threshold, shared_scale, trails)

    @cached_property
    def panels(self) -> list[Panel]:
        """Every run's panels, in reading order."""
        return [panel for run in self.runs for panel in run.panels]

    @cached_property
    def explanations(self) -> list[Explanation]:
        """The explanations behind the panels, each once."""
        return list(dict.fromkeys(panel.explanation for panel in self.panels))

    def only(self, column: int) -> "Picture":
        """Keep one panel of each run, as when the screen enlarges it.

        Args:
            column: The panel's place in its run, from 0. A shorter run keeps its last.

        Returns:
            The smaller picture.
        """
        return replace(self, runs=[Run(run.title, run.panels[: column + 1][-1:]) for run in self.runs])

    def heats(self) -> list[NDArray[np.float64]]:
        """Place each panel's scores on the colour scale, before any threshold.

        Returns:
            For each panel, (frame, body, joint) values from -1 to 1.
        """
        scores = [panel.score for panel in self.panels]
        return [on_scale(score, limit) for score, limit in zip(scores, self._limits(scores), strict=True)]

    def telling_frames(self, including: int | None = None) -> list[int]:
        """Find the frames of one clip that show the most: in each stretch of time, the one with the strongest maps.

        Args:
            including: A frame that must be among them, such as the one on the screen.

        Returns:
            Up to five frames, in order.
        """
        clip = self.whole or self.panels[0].clip
        strength = np.zeros(clip.frames)
        for panel, heat in zip(self.panels, self.heats(), strict=True):
            moments = [matching_frame(frame, clip, panel.clip) for frame in range(clip.frames)]
            strength += (heat**2).sum(axis=(1, 2))[moments]
        frames = []
        for stretch in stretches(clip):
            own = strength[stretch.span]
            peaks = stretch.start + np.flatnonzero(own >= 0.999 * own.max())  # a score can span several frames
            wanted = including is not None and stretch.start <= including < stretch.stop
            frames.append(int(including or 0) if wanted else int(peaks[len(peaks) // 2]))
        return frames

    def key_frames(self, frames: Frames = None) -> list[list[Stretch]]:
        """Choose what a print figure shows. Copies of one clip show the same moments.

        Args:
            frames: How many key frames to pick, or a list of frames.

        Returns:
            For each panel, its key frames and the stretches that they stand for.
        """
        clips = fullest_copies([self.whole or panel.clip for panel in self.panels])
        picked = {clip: stretches(clip, frames) for clip in dict.fromkeys(clips)}
        return [
            [stretch.moved(clip, panel.clip) for stretch in picked[clip]]
            for panel, clip in zip(self.panels, clips, strict=True)
        ]

    def rows(self, shown: Sequence[Sequence[Stretch]] | None = None) -> list[Row]:
        """Colour the panels.

        Args:
            shown: For each panel, the stretches of time that its key frames stand for. None colours every frame
                by its own scores, as the screen does.

        Returns:
            A row for each panel.
        """
        shown = shown or [[] for _ in self.panels]
        scores = [_summed(panel.score, own) for panel, own in zip(self.panels, shown, strict=True)]
        limits = self._limits(scores)
        rows = []
        for panel, label, own, score, limit in zip(self.panels, self._labels(), shown, scores, limits, strict=True):
            paint = self._heat(panel, own, score, limit) if self.mode == "heat" else self._marks(panel, own)
            rows.append(Row(label, panel.clip, paint, panel.note, panel.warning, whole=self.whole))
        return rows

    @property
    def title(self) -> str:
        """What is shown, and for which class."""
        if self.mode == "seen":
            return "What each stream was allowed to see"
        questions = once_each(
            f"“{each.target}” rather than “{each.against}”" if each.against else f"“{each.target}”"
            for each in self.explanations
        )
        return f"{'Attribution' if self.mode == 'heat' else 'Activated joints'} for {questions}"

    @property
    def facts(self) -> str:
        """One line that says what made the picture."""
        found = self.explanations
        facts = [
            clip_caption(*(each.clip for each in found)),
            once_each(each.model for each in found),
            once_each(method_name(each.method) for each in found),
            *(f"baseline: {name}" for name in dict.fromkeys(each.baseline for each in found) if name),
            self._threshold_fact(),
            *self._mask_facts(),
        ]
        return " · ".join(fact for fact in facts if fact)

    @property
    def caveats(self) -> list[str]:
        """Sentences that a reader needs before trusting the maps."""
        return []

    @property
    def provenance(self) -> dict[str, str]:
        """What a saved file records. A picture thresholded at another δ also keeps the one that the model ran at."""
        facts = theme.provenance(*self.explanations, mode=self.mode)
        if self.threshold is not None and self.mode == "activated" and "delta" in facts:
            facts |= {"delta": str(self.threshold), "model_delta": facts["delta"]}
        elif self.threshold is not None and self.mode != "seen":
            facts["threshold"] = str(self.threshold)
        if warnings := once_each(panel.warning for panel in self.panels if panel.warning):
            facts["warning"] = warnings
        return facts

    def _labels(self) -> list[str]:
        labels = []
        for run in self.runs:
            for panel in run.panels:
                named = run.title and (len(self.runs) > 1 or run.title != run.explanation.model or not panel.title)
                labels.append(": ".join(name for name in (run.title if named else "", panel.title) if name))
        return labels

    def _limits(self, scores: Sequence[NDArray[np.floating]]) -> list[float]:
        return [scale_limit(*scores)] * len(scores) if self.shared_scale else [scale_limit(score) for score in scores]

    def _heat(self, panel: Panel, shown: Sequence[Stretch], score: NDArray[np.floating], limit: float) -> Paint:
        heat = on_scale(score, limit, self.threshold or 0)
        return Paint(
            heat=heat,
            keys=(FOR, AGAINST),
            scale="score" if self.shared_scale else "score, on each map’s own scale",
            limit=limit if self.shared_scale else 1.0,
            hidden=_hollow(panel, shown, heat != 0),
        )

    def _marks(self, panel: Panel, shown: Sequence[Stretch]) -> Paint:
        subject = f"stream {panel.stream}"
        if self.mode == "seen":
            layers = (panel.clip.present if panel.seen is None else panel.seen & panel.clip.present)[None]
            keys = [_key(f"seen by {subject if panel.stream else 'the model'}", panel.mark)]
        else:
            layers = panel.activated(self.threshold)
            keys = [_key(f"activated by {subject}" if panel.stream else "activated in the model’s map", panel.mark)]
            if panel.layered:
                keys = [_key(f"first activated by stream {at + 1}", theme.mark(at)) for at in range(len(layers))]
        first = np.where(layers.any(axis=0), layers.argmax(axis=0) + 1, 0)
        shares = np.stack([_share(first == number, panel, shown) for number in range(1, len(layers) + 1)])
        marks = np.where(shares.any(axis=0), shares.argmax(axis=0) + 1, 0)
        return Paint(
            marks,
            keys,
            unmarked="" if self.mode == "seen" else "not activated",
            weight=shares.sum(axis=0) if any(stretch.frames > 1 for stretch in shown) else None,
            hidden=_hollow(panel, shown, first > 0),
        )

    def _threshold_fact(self) -> str:
        ran_at = once_each(f"{each.delta:g}" for each in self.explanations if each.delta is not None)
        if self.mode == "heat":
            return f"grey below {self.threshold:g} of the scale" if self.threshold else ""
        if self.mode == "seen" or self.threshold is None or f"{self.threshold:g}" == ran_at:
            return f"δ = {ran_at}" if ran_at else ""
        if ran_at:
            return f"δ = {self.threshold:g} (the model ran at {ran_at})"
        return f"joints above {self.threshold:g} of the peak"

    def _mask_facts(self) -> list[str]:
        return []


def _key(label: str, mark: theme.Mark) -> Key:
    return Key(label, mark.color, mark.marker)


def _summed(values: NDArray[np.generic], shown: Sequence[Stretch]) -> NDArray[np.float64]:
    """The values, with each key frame holding its stretch's total, and zero in the rest of that stretch."""
    totals = values.astype(np.float64)
    for stretch in shown:
        if stretch.frames > 1:
            totals[stretch.span] = 0
    for stretch in shown:
        totals[stretch.frame] = values[stretch.span].sum(axis=0)
    return totals


def _share(cells: NDArray[np.bool_], panel: Panel, shown: Sequence[Stretch]) -> NDArray[np.float64]:
    """For what share of its time in each stretch a joint is among `cells`."""
    return _summed(cells, shown) / _summed(panel.clip.present, shown).clip(min=1)


def _hollow(panel: Panel, shown: Sequence[Stretch], lit: NDArray[np.bool_]) -> NDArray[np.bool_] | None:
    """Joints that the stream mostly did not see, unless they were lit while it did."""
    if panel.seen is None:
        return None
    mostly_hidden = _share(~panel.seen & panel.clip.present, panel, shown) > 0.5
    return mostly_hidden & (_summed(lit & panel.seen, shown) == 0)
