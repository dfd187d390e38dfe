"""The overview: one selection of a study's clips, shown in three charts, a table and an explorer."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import ipywidgets as widgets
import numpy as np
import pandas as pd

from ragcn.analysis.selection import Selection, mask_of
from ragcn.analysis.study import Study
from ragcn.attribution import methods_for
from ragcn.core.clip import Clip
from ragcn.core.errors import RagcnError, check_type
from ragcn.data.dataset import Clips
from viz.interactive.dashboard import Dashboard
from viz.interactive.explorer import explorer
from viz.interactive.explorer.parts import Message, button, line, reveal, text
from viz.interactive.overview.charts import Charts
from viz.interactive.overview.table import ClipTable
from viz.plots.groups import mean_evidence

_NEIGHBOURS = 4
_NAMED = 4  # joints in the sentence about a selection


def overview(study: Study, among: Iterable[Clip] | None = None) -> "Overview":
    """Link a map of a study's clips, their confusion matrix and a table of them to an explorer.

    Selecting in one selects in the others, and shows the selection's mean evidence against that of the rest.

    Args:
        study: What `ragcn.study` returns.
        among: The training clips, in which to find those nearest to the clip on show. The default is the study's own
            `train`, or without that its other clips.

    Returns:
        The widget, to show as a notebook cell's value.
    """
    check_type("The first argument", study, Study, "what ragcn.study returns")
    return Overview(study, among)


class Overview(Dashboard):
    """What `viz.overview` returns.

    Attributes:
        selected: The selected rows of `study.clips`. `Study.contrast` and `viz.contrast` take them as a group.
        explorer: The explorer, or None for a study that was reopened without its model and clips.
    """

    def __init__(self, study: Study, among: Iterable[Clip] | None = None) -> None:
        self._study, self._among = study, study.train if among is None else Clips.of(among)
        self._clips = self.selected = study.clips
        self._shown = -1  # the row of the clip whose neighbours are listed
        self._charts = Charts(study, self._clips, lambda mask: self._guarded(partial(self._select, mask)))
        self._table = ClipTable(lambda rows: self._guarded(partial(self._select, self._clips.index.isin(rows), False)))
        self._query = widgets.Text(placeholder="a query, such as: not correct", continuous_update=False)
        self._query.observe(lambda change: self._guarded(partial(self.select, change.new.strip() or None)), "value")
        self._query.layout.min_width = "320px"
        everything = button("everything", "All clips", "Clear the selection", partial(self._guarded, self.select))
        self._message = Message()
        children = [self._charts.figure, line("Select", self._query, everything), self._message, self._table]
        self.explorer: Any = None
        if study.model is None or study.studied is None:
            children.append(text("To play the clips here, reopen the study with Study.load(path, model, clips)."))
        else:
            self.explorer = explorer(study.model, study.studied, **_question(study))
            self._neighbours = [self._neighbour_button(rank) for rank in range(_NEIGHBOURS)]
            self._nearest, self._nearest_to = pd.DataFrame(), text("")
            self.explorer.on_change(self._find_nearest)
            children += [line("Nearest", self._nearest_to, *self._neighbours), self.explorer]
        super().__init__(children)
        self.select()

    def select(self, clips: Selection | None = None) -> None:
        """Select some clips from Python.

        Args:
            clips: A query, a mask, rows of `study.clips` or names, as for `Study.contrast`. None selects all.
        """
        self._select(None if clips is None else mask_of(clips, self._clips))

    def still(self) -> bytes:
        """Draw the picture that stands in for the overview when there is no kernel.

        Returns:
            A PNG file's contents.
        """
        return mean_evidence(self._study.mean("predicted", self._charts.over))._repr_png_()[0]

    def __repr__(self) -> str:
        return (
            f"<Overview: {len(self.selected):,} of {len(self._clips):,} clips; run this cell in JupyterLab to use it>"
        )

    def _select(self, mask: np.ndarray | None, relist: bool = True) -> None:
        mask = np.ones(len(self._clips), bool) if mask is None else mask
        self.selected = self._clips[mask].sort_values(["correct", "probability"], kind="stable")
        words = f"{mask.sum():,} of {len(mask):,} clips are selected."
        if mask.all():
            self._charts.show(mask, self._study.mean(over=self._charts.over).iloc[0], None)
        else:
            table = self._study.contrast(self.selected, over=self._charts.over)
            self._charts.show(mask, table["these"], table["those"])
            words += f" {_in_words(table)}"
        self._message.say(words)
        if relist:
            self._table.list(self.selected)
        if self.explorer is not None and self._study.studied is not None:
            self.explorer.ask(clips=self._study.studied.take(self.selected.index))

    def _neighbour_button(self, rank: int) -> Any:
        return button("neighbour", "", "Play this clip", lambda: self._guarded(partial(self._play, rank)))

    def _find_nearest(self) -> None:
        """List the neighbours of the clip on show, unless it is one of them, so that each can be played in turn."""
        key = self.explorer.clip  # a name, or a place in the list where names repeat
        rows = self.selected.index[self.selected["clip"] == key] if isinstance(key, str) else self.selected.index[key:]
        if rows.empty or rows[0] == self._shown or self._study.studied is None:
            return
        self._shown, clip = rows[0], self._study.studied[int(rows[0])]
        self._nearest = self._study.similar(clip, self._among, _NEIGHBOURS)
        kind = "studied" if self._among is None else "training"
        self._nearest_to.value = text(f"{kind} clips to {clip.name}:").value
        reveal({each: rank < len(self._nearest) for rank, each in enumerate(self._neighbours)})
        for each, (name, label, _, similarity) in zip(self._neighbours, self._nearest.to_numpy(), strict=False):
            each.description = f"{name} ({label if pd.notna(label) else 'unlabelled'}, {similarity:.2f})"

    def _play(self, rank: int) -> None:
        searched: Any = self._study.studied if self._among is None else self._among
        self.explorer.ask(clip=searched[int(self._nearest.index[rank])])

    def _guarded(self, action: Callable[[], object]) -> None:
        """An error in a widget's callback would otherwise be lost."""
        try:
            action()
        except Exception as error:
            kind = "" if isinstance(error, RagcnError) else f"{type(error).__name__}: "
            self._message.say(f"{kind}{error}", error=True)


def _question(study: Study) -> dict[str, Any]:
    """The explorer's settings that ask what the study asked, as far as it can."""
    settings = {name: study.facts.get(name) for name in ("target", "against")}
    if study.model is not None and study.facts["method"] in methods_for(study.model):
        settings["methods"] = study.facts["method"]
    return settings


def _in_words(contrast: pd.DataFrame) -> str:
    if contrast["low"].isna().all():
        return str(contrast.attrs["note"])
    largest = contrast.loc[contrast["difference"].abs().sort_values(ascending=False).index]
    clear = {side: largest.index[largest["verdict"] == side][:_NAMED] for side in ("higher", "lower")}
    found = [f"{side} at {', '.join(names)}" for side, names in clear.items() if len(names)]
    if not found:
        return "No difference from the rest holds clearly across subjects."
    return f"Across subjects, their evidence is {'; and '.join(found)}."
