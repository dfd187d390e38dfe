"""The named figures of `figures/`, from UTD-MHAD, the shipped models and the stored tables."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import ragcn
import viz
from ragcn.core.errors import check_choice
from ragcn.core.files import PathLike, check_output
from ragcn.experiments import load_table, overview

_COMPARED = ("cam", "integrated_gradients", "deeplift", "saliency", "occlusion", "random")


class Sources:
    """Each is made once, and only if a figure needs it: the charts of stored tables need no data set."""

    def __init__(self, root: PathLike | None, device: str) -> None:
        self.root, self.device = root, device

    @cached_property
    def clips(self) -> ragcn.Clips:
        return ragcn.load_dataset("utd-mhad", root=self.root).test

    @cached_property
    def throw(self) -> ragcn.Clip:
        """A typical test throw: the one whose share of new cells in stream 2 is the median of all 16."""
        throws = self.clips.of_class("throw")
        shares = ragcn.attribution.coverage(self.model, throws)
        new = shares.query("method == 'cam' and metric == 'new' and stream == 2").sort_values("value")
        return throws[new["clip"].iloc[(len(new) - 1) // 2]]

    @cached_property
    def model(self) -> ragcn.RAGCN:
        return ragcn.load_model("utd-mhad-3s", self.device)

    @cached_property
    def cam(self) -> ragcn.Explanation:
        return ragcn.explain(self.model, self.throw)

    def by_model(self, masks: str) -> list[ragcn.Explanation]:
        models = (ragcn.load_model(f"utd-mhad-{streams}s", self.device) for streams in (1, 2, 3))
        return [ragcn.explain(model.with_settings(masks=masks), self.throw) for model in models]

    def by_method(self, *methods: str) -> list[ragcn.Explanation]:
        return [ragcn.explain(self.model, self.throw, method, progress=False) for method in methods]


@dataclass(frozen=True)
class Exhibit:
    make: Callable[[Sources], Any]
    suffixes: Sequence[str] = (".pdf", ".png")


def _chart(plot: str, table: str) -> Exhibit:
    return Exhibit(lambda _: getattr(viz, plot)(load_table(table)))


def _finding(sources: Sources) -> Any:
    """Why one subject's tennis swings are taken for bowling."""
    swings = sources.clips.of_class("tennis swing")
    why = ragcn.study(sources.model, swings, "deeplift", target="bowling", against="tennis swing", progress=False)
    return viz.contrast(why, "subject == '8'", labels=("subject 8", "other subjects"))


GALLERY = {
    "fig6": Exhibit(lambda s: viz.activated_joints(s.by_model("none"))),
    "fig6-paper": Exhibit(lambda s: viz.activated_joints(s.by_model("predicted"))),
    "fig6-streams": Exhibit(lambda s: viz.activated_joints(s.cam)),
    "throw": Exhibit(lambda s: viz.movie(s.cam, speed=0.5, trails=True), [".gif"]),
    "finding": Exhibit(_finding),
    "fig3": Exhibit(lambda s: viz.input_features(s.throw)),
    "fig5": Exhibit(lambda s: viz.degradations(s.throw)),
    "atlas": Exhibit(lambda s: viz.atlas(ragcn.attribution.atlas(s.model, s.clips))),
    "confusion": Exhibit(lambda s: viz.confusion_matrix(ragcn.evaluate(s.model, s.clips).confusion)),
    "delta": _chart("delta_ablation", "delta"),
    "streams": _chart("stream_ablation", "streams"),
    "masking": _chart("masking_ablation", "masking"),
    "components": _chart("component_ablation", "components"),
    "graph": _chart("graph_ablation", "graph"),
    "robustness": _chart("robustness_curves", "robustness"),
    "robustness-table": Exhibit(lambda _: overview(load_table("robustness")), [".tex"]),
    "robustness-published": Exhibit(lambda _: viz.published_robustness()),
    "cam-and-captum": Exhibit(lambda s: viz.method_rows(s.by_method(*_COMPARED))),
    "whole-clip": Exhibit(lambda s: viz.whole_clip(s.by_method("cam", "integrated_gradients", "deeplift"))),
    "input-kinds": Exhibit(lambda s: viz.input_kinds(s.by_method("integrated_gradients")[0])),
    "scorecard": _chart("scorecard", "attribution_scores"),
    "agreement": _chart("agreement_matrix", "attribution_agreement"),
    "faithfulness": _chart("faithfulness_curves", "attribution_curves"),
}


def build(
    folder: PathLike, names: Sequence[str] | None = None, root: PathLike | None = None, device: str = "auto"
) -> Iterator[Path]:
    """Write figures of the gallery.

    Args:
        folder: Where to write them. A file there that ragcn did not write is never replaced.
        names: The figures to write. The default is all.
        root: The folder or zip of UTD-MHAD, if it is not to be downloaded.
        device: Where the models run.

    Yields:
        Each file, as it is done.
    """
    for name in names or ():
        check_choice("figure", name, GALLERY)
    files = {name: [Path(folder, name + suffix) for suffix in GALLERY[name].suffixes] for name in names or GALLERY}
    for path in chain(*files.values()):
        check_output(path, marks=[b"ragcn"])
    sources = Sources(root, device)
    for name, paths in files.items():
        made = GALLERY[name].make(sources)
        for path in paths:
            yield viz.save(made, path)
