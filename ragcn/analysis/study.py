"""One method's evidence over many clips, to group and compare."""

import html
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from tqdm.auto import tqdm

from ragcn.analysis import evidence
from ragcn.analysis.contrast import contrast
from ragcn.analysis.embedding import embed, flatten, similarities
from ragcn.analysis.outlines import usual_pose
from ragcn.analysis.selection import Selection, describe, grouping, mask_of
from ragcn.attribution.dispatch import Method, explain
from ragcn.core.clip import Clip
from ragcn.core.errors import RagcnError, check_choice, check_range
from ragcn.core.files import PathLike
from ragcn.data.dataset import Clips, Dataset
from ragcn.inference import check_model
from ragcn.models.kinds import Model

_HELD_AT_ONCE = 128  # clips, with their explanations


@dataclass(eq=False, repr=False)
class Study:
    """What `ragcn.study` returns.

    Attributes:
        clips: A row for each clip: `clip`, `label`, `subject`, `predicted`, `probability` and `correct`. Add columns of
            your own to group by them, and keep its index.
        evidence: For "joint", "part", "phase" and "part and phase": each clip's total scores, with that index.
        embeddings: What `ragcn.embed` gives for the clips, in their original order.
        classes: The model's classes.
        facts: The model's name, the method, its unit and target, and the data set.
        pose: A typical pose of the clips, to draw on.
        model: The model. A reopened study has one only if it was given one, and likewise for the next two.
        studied: The clips themselves.
        train: The clips that `similar` and `viz.overview` search, if the study was given a whole data set.
    """

    clips: pd.DataFrame
    evidence: dict[str, pd.DataFrame]
    embeddings: pd.DataFrame
    classes: tuple[str, ...]
    facts: dict[Any, Any]
    pose: Clip
    model: Model | None = None
    studied: Clips | None = None
    train: Clips | None = None
    _searched: tuple[object, Clips, np.ndarray] | None = field(default=None, init=False)

    def mean(self, by: Any = None, over: str = "joint") -> pd.DataFrame:
        """Average the evidence in each group of clips.

        Args:
            by: A column of `clips`, such as "label", "subject" or "correct"; a list of columns; or a value for each
                clip. None averages all clips.
            over: "joint", "part", "phase" or "part and phase". The phases are fifths of the action.

        Returns:
            A row for each group, and a column for each joint, part or phase.
        """
        values = self._values(over)
        means = values.astype(float).groupby(grouping(by, self.clips), dropna=False, observed=True).mean()
        means.attrs = dict(self.facts)
        return means

    def contrast(self, these: Selection, those: Selection | None = None, over: str = "joint") -> pd.DataFrame:
        """Compare the mean evidence of two groups of clips. `viz.contrast` draws the result on a skeleton.

        Args:
            these: A query such as `"label == 'throw' and not correct"`, a mask, some rows of `clips`, or clips' names.
            those: The other group. The default is all the rest.
            over: "joint", "part", "phase" or "part and phase".

        Returns:
            A row for each joint, part or phase: the means of `these` and `those`, their `difference`, its 95% interval
            over subjects from `low` to `high`, and a `verdict`: "higher", "lower", "unclear", or "too few subjects"
            if a group has fewer than three. `attrs["note"]` says the same in a sentence.
        """
        first = mask_of(these, self.clips)
        second = ~first if those is None else mask_of(those, self.clips)
        if not second.any():
            raise RagcnError("The first group holds every clip, so none is left to compare it with.")
        if (shared := first & second).any():
            name = self.clips["clip"][shared].iloc[0]
            raise RagcnError(f"The two groups must not overlap, but {shared.sum()} clips are in both, such as {name}.")
        table = contrast(self._values(over), first, second, self.clips["subject"])
        names = {"these": describe(these, "these clips"), "those": describe(those, "those clips")}
        table.attrs = self.facts | table.attrs | names
        return table

    def similar(self, clip: Clip | str, among: Iterable[Clip] | None = None, count: int = 5) -> pd.DataFrame:
        """Find the clips that look most like this one to the model.

        Args:
            clip: A clip, or the name of one in the study.
            among: The clips to search, such as `data.train`. They are embedded once, and kept for the next call. The
                default is `train`, or without it the study's other clips.
            count: How many to return.

        Returns:
            The `clip`, `label`, `subject` and `similarity` (a cosine, 1 at most) of each, most similar first. The
            index is its position among the clips searched.
        """
        check_range("count", count, 1_000_000, low=1, whole=True)
        if isinstance(clip, str):
            name, vector = clip, self.embeddings.to_numpy()[self.clips.index[mask_of([clip], self.clips)][0]]
        else:
            found = embed(self._model(), [clip], progress=False)
            name, vector = found.index[0], found.to_numpy()[0]
        among = self.train if among is None else among
        if among is None:
            vectors = self.embeddings.to_numpy()
            alike = np.linalg.norm(vectors - vector, axis=1) <= 0.01 * np.linalg.norm(vector)
            itself = (self.clips["clip"] == name) & alike[self.clips.index]  # names need not be unique
            table = self.clips.loc[~itself, ["clip", "label", "subject"]]
        else:
            clips, vectors = self._embedded(among)
            table = pd.DataFrame({"clip": clips.names, "label": clips.labels, "subject": clips.subjects})
        return table.assign(similarity=similarities(vector, vectors)[table.index]).nlargest(count, "similarity")

    @cached_property
    def map(self) -> pd.DataFrame:
        """The embeddings flattened to `x` and `y` by t-SNE. Near means alike, but the size of a gap means nothing."""
        return pd.DataFrame(flatten(self.embeddings.to_numpy()), columns=["x", "y"])

    def save(self, path: PathLike) -> None:
        """Write the study, with any columns that you added, as one safetensors file. It holds no recordings.

        Args:
            path: The file to write.
        """
        from ragcn.analysis import storage

        storage.write(self, path)

    @staticmethod
    def load(path: PathLike, model: Model | None = None, clips: Dataset | Iterable[Clip] | None = None) -> "Study":
        """Reopen a saved study.

        Args:
            path: The file that `save` wrote.
            model: The model that was studied. Only searching other clips and the overview's explorer need it.
            clips: What the study was given, for that explorer.

        Returns:
            The study.
        """
        from ragcn.analysis import storage

        return storage.read(path, model, clips)

    def _values(self, over: str) -> pd.DataFrame:
        check_choice("summary", over, evidence.SUMMARIES)
        values, places = self.evidence[over], self.clips.index
        if not places.isin(values.index).all() or (self.embeddings.index[places] != self.clips["clip"]).any():
            raise RagcnError("The index of study.clips has changed. Add columns to it, or sort it, but keep its index.")
        return values.loc[places]

    def _model(self) -> Model:
        if self.model is None:
            raise RagcnError("This needs the model. Reopen the study with Study.load(path, model).")
        return self.model

    def _embedded(self, among: Iterable[Clip]) -> tuple[Clips, np.ndarray]:
        clips = Clips.of(among)
        if not clips:
            raise RagcnError("There are no clips to search among.")
        key = clips.entries if clips is among else None  # a list of clips may have changed since
        if key is None or self._searched is None or self._searched[0] != key:
            self._searched = key, clips, embed(self._model(), clips).to_numpy()
        return self._searched[1:]

    def __repr__(self) -> str:
        facts, scored = self.facts, self.clips["correct"].dropna()
        text = f"{facts['method']} for {facts['question']}, by {facts['model']}, on {len(self.clips):,} "
        text += "simulated clips" if facts["source"] == "simulated" else "clips"
        text += f" of {subjects} subjects" if (subjects := self.clips["subject"].nunique()) > 1 else ""
        text += f"; {scored.mean():.1%} correct" if len(scored) else ""
        text += (
            f"; the scores of {facts['missed_sum']:,} clips miss their sum by over 5%" if facts["missed_sum"] else ""
        )
        return f"<Study: {text}>"

    def _repr_html_(self) -> str:
        table = self.clips.to_html(max_rows=6, float_format="{:.2f}".format)
        return f'<div class="tex2jax_ignore mathjax_ignore"><p>{html.escape(repr(self)[1:-1])}</p>{table}</div>'


def study(
    model: Model, clips: Dataset | Iterable[Clip], method: Method = "cam", *, progress: bool = True, **options: Any
) -> Study:
    """Explain every clip once, and keep a few totals and the embedding of each.

    Args:
        model: Any model.
        clips: The clips, labelled or not. A whole data set stands for its test clips, and its training clips are then
            the ones that `Study.similar` and `viz.overview` search.
        method: Any method that `ragcn.explain` takes.
        progress: Whether to show a progress bar for a long job.
        **options: Passed to `ragcn.explain`. Each clip's predicted class is explained unless you give `target`, and
            `against` asks why that class rather than another.

    Returns:
        The study, to group, compare and search.

    Examples:
        >>> import ragcn
        >>> clips = ragcn.load_dataset("demo").test[:24]
        >>> found = ragcn.study(ragcn.load_model("demo-1s"), clips, "deeplift")
        >>> found.mean(by="label", over="part").loc["wave"].idxmax()
        'right arm'
    """
    check_model(model)
    clips, train = split(clips)
    if not clips:
        raise RagcnError("There are no clips to study.")
    totals: list[dict[str, np.ndarray]] = []
    answers, vectors, missed = [], [], 0
    with tqdm(desc="study", total=len(clips), unit="clip", delay=1, disable=not progress) as bar:
        for start in range(0, len(clips), _HELD_AT_ONCE):
            some = list(clips[start : start + _HELD_AT_ONCE])
            explanations = explain(
                model, some, method, progress=lambda done, _, start=start: bar.update(start + done - bar.n), **options
            )
            answers += [(each.predicted, each.probabilities.to_numpy()[0].max()) for each in explanations]
            totals += map(evidence.summarise, explanations)
            missed += sum(each.missed_sum for each in explanations)
            vectors.append(embed(model, some, progress=False))

    table = pd.DataFrame({"clip": clips.names, "label": clips.labels, "subject": clips.subjects})
    table[["predicted", "probability"]] = pd.DataFrame(answers)
    table["correct"] = table["label"] == table["predicted"]
    if None in clips.labels:
        table["correct"] = table["correct"].astype("boolean").mask(table["label"].isna())
    summaries = {
        over: pd.DataFrame(np.array([each[over] for each in totals]), columns=evidence.columns(clips[0].skeleton, over))
        for over in evidence.SUMMARIES
    }
    last = explanations[-1]
    target = "the predicted class" if options.get("target") is None else f"“{last.target}”"
    facts = {
        "model": model.name,
        "method": last.method,
        "unit": last.unit,
        "question": target + (f" rather than “{last.against}”" if last.against else ""),
        "target": options.get("target") and last.target,
        "against": last.against,
        "stream": last.stream,
        "data": last.clip.source,
        "source": "simulated" if last.clip.simulated else "measured",
        "missed_sum": int(missed),
    }
    facts = {name: value for name, value in facts.items() if value is not None}
    return Study(table, summaries, pd.concat(vectors), model.classes, facts, usual_pose(clips), model, clips, train)


def split(clips: Dataset | Iterable[Clip]) -> tuple[Clips, Clips | None]:
    """The clips to study, and the training clips if they are known."""
    return (clips.test, clips.train or None) if isinstance(clips, Dataset) else (Clips.of(clips), None)
