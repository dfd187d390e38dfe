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
from viz.drawing import facts, painting
from viz.drawing.colouring import MODES, Row, on_scale, scale_limit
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
        if self.shared_scale and self.mode == "heat":
            facts.shared_unit(self.explanations)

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
        return replace(self, runs=[replace(run, panels=run.panels[: column + 1][-1:]) for run in self.runs])

    def heats(self) -> list[NDArray[np.float64]]:
        """Place each panel's scores on the colour scale, before any threshold.

        Returns:
            For each panel, (frame, body, joint) values from -1 to 1.
        """
        limits = self._limits([[] for _ in self.panels])
        return [on_scale(panel.score, limit) for panel, limit in zip(self.panels, limits, strict=True)]

    def strongest_frame(self, within: slice = slice(0, None)) -> int:
        """Find the frame of one clip at which the maps are strongest.

        Args:
            within: The frames to choose from.

        Returns:
            The frame. A score can span several frames, and this is their middle.
        """
        strength = self._strength[within]
        peaks = np.flatnonzero(strength >= 0.999 * strength.max())
        return int(within.start + peaks[len(peaks) // 2])

    def telling_frames(self, including: int | None = None) -> list[int]:
        """Find the frames of one clip that show the most: the strongest of each stretch of time.

        Args:
            including: A frame that must be among them, such as the one on the screen.

        Returns:
            Up to five frames, in order.
        """
        return [
            including
            if including is not None and each.start <= including < each.stop
            else self.strongest_frame(each.span)
            for each in stretches(self.whole or self.panels[0].clip)
        ]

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

    def rows(self, shown: Sequence[Sequence[Stretch]] | None = None, notes: Sequence[str] | None = None) -> list[Row]:
        """Colour the panels.

        Args:
            shown: For each panel, the stretches of time that its key frames stand for. None colours every frame
                by its own scores, as the screen does.
            notes: A note for each panel, in place of its prediction.

        Returns:
            A row for each panel.
        """
        shown = shown or [[] for _ in self.panels]
        notes = notes or [panel.note for panel in self.panels]
        limits = self._limits(shown)
        unhidden = {panel: run.unhidden or self.whole for run in self.runs for panel in run.panels}
        rows = []
        for panel, label, note, own, limit in zip(self.panels, self.labels, notes, shown, limits, strict=True):
            if self.mode == "activated":
                paint = painting.activated_paint(panel, own, self.threshold)
            elif self.mode == "seen":
                paint = painting.seen_paint(panel, own)
            elif self.shared_scale or len(self.panels) == 1:
                scale = facts.with_unit("score", facts.shared_unit(self.explanations))
                paint = replace(painting.heat_paint(panel, own, limit, self.threshold), scale=scale, limit=limit)
            else:
                paint = replace(painting.heat_paint(panel, own, limit, self.threshold), scale="score ÷ the map’s scale")
                note += f" · {facts.scale_note(limit, panel.explanation.unit)}"
            rows.append(
                Row(label, panel.clip, paint, note, panel.warning, whole=self.whole, before_hiding=unhidden[panel])
            )
        return rows

    @property
    def labels(self) -> list[str]:
        """Each panel's full name. A lone run that is named after its model is left to the caption."""
        labels = []
        for run in self.runs:
            implied = len(self.runs) == 1 and run.title == run.explanation.model
            for panel in run.panels:
                names = [panel.title or run.title] if implied else [run.title, panel.title]
                labels.append(": ".join(filter(None, names)))
        return labels

    @property
    def title(self) -> str:
        """What is shown, and for which class."""
        if self.mode == "seen":
            return "What each stream was allowed to see"
        return f"{'Attribution' if self.mode == 'heat' else 'Activated joints'} for {facts.question(self.explanations)}"

    @property
    def facts(self) -> str:
        """One line that says what made the picture."""
        found = self.explanations
        thresholds = facts.thresholds(found, self.mode, self.threshold)
        return " · ".join([*facts.sources(found), *thresholds, *facts.masking(found)])

    @property
    def caveats(self) -> list[str]:
        """Sentences that a reader needs before trusting the maps."""
        return facts.caveats(self.explanations)

    @property
    def provenance(self) -> dict[str, str]:
        """What a saved file records. A picture thresholded at another δ also keeps the one that the model ran at."""
        known = theme.provenance(*self.explanations, mode=self.mode)
        if self.threshold is None or self.mode == "seen":
            return known
        if self.mode == "activated" and "delta" in known:
            return known | {"delta": str(self.threshold), "model_delta": known["delta"]}
        return known | {"threshold": str(self.threshold)}

    @cached_property
    def _strength(self) -> NDArray[np.float64]:
        clip = self.whole or self.panels[0].clip
        strength = np.zeros(clip.frames)
        for panel, heat in zip(self.panels, self.heats(), strict=True):
            moments = [matching_frame(frame, clip, panel.clip) for frame in range(clip.frames)]
            strength += (heat**2).sum(axis=(1, 2))[moments]
        return strength

    def _limits(self, shown: Sequence[Sequence[Stretch]]) -> list[float]:
        pairs = zip(self.panels, shown, strict=True)
        scores = [painting.averaged(panel.score, panel.clip.present, own) for panel, own in pairs]
        return [scale_limit(*scores)] * len(scores) if self.shared_scale else [scale_limit(score) for score in scores]
