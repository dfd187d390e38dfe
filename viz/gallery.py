"""The named figures of `figures/`, from UTD-MHAD, the shipped models and the stored tables."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import ragcn
import viz
from ragcn.core.errors import check_choice
from ragcn.core.files import PathLike
from ragcn.experiments import load_table, overview

_COMPARED = ("cam", "integrated_gradients", "deeplift", "saliency", "occlusion", "random")


class Sources:
    """Each is made once, and only if a figure needs it: the charts of stored tables need no data set."""

    def __init__(self, root: PathLike | None) -> None:
        self.root = root

    @cached_property
    def clips(self) -> ragcn.Clips:
        return ragcn.load_dataset("utd-mhad", root=self.root).test

    @cached_property
    def throw(self) -> ragcn.Clip:
        return self.clips["a5_s2_t4"]  # one of the test throws whose streams differ most clearly

    @cached_property
    def model(self) -> ragcn.RAGCN:
        return ragcn.load_model("utd-mhad-3s")

    @cached_property
    def cams(self) -> list[ragcn.Explanation]:
        return [ragcn.explain(ragcn.load_model(f"utd-mhad-{streams}s"), self.throw) for streams in (1, 2, 3)]


@dataclass(frozen=True)
class Exhibit:
    make: Callable[[Sources], Any]
    suffixes: Sequence[str] = (".pdf", ".png")


def _chart(plot: str, table: str) -> Exhibit:
    return Exhibit(lambda _: getattr(viz, plot)(load_table(table)))


GALLERY = {
    "fig6": Exhibit(lambda s: viz.activated_joints(s.cams)),
    "fig6-streams": Exhibit(lambda s: viz.activated_joints(s.cams[2])),
    "throw": Exhibit(lambda s: viz.movie(s.cams[2], speed=0.5), [".gif"]),
    "fig3": Exhibit(lambda s: viz.input_features(s.throw)),
    "fig5": Exhibit(lambda s: viz.degradations(s.throw)),
    "atlas": Exhibit(lambda s: viz.atlas(ragcn.attribution.atlas(s.model, s.clips))),
    "confusion": Exhibit(lambda s: viz.confusion_matrix(ragcn.evaluate(s.model, s.clips).confusion)),
    "delta": _chart("delta_ablation", "delta"),
    "streams": _chart("stream_ablation", "streams"),
    "components": _chart("component_ablation", "components"),
    "graph": _chart("graph_ablation", "graph"),
    "robustness": _chart("robustness_curves", "robustness"),
    "robustness-table": Exhibit(lambda _: overview(load_table("robustness")), [".tex"]),
    "robustness-published": Exhibit(lambda _: viz.published_robustness()),
    "cam-and-captum": Exhibit(lambda s: viz.method_rows([ragcn.explain(s.model, s.throw, each) for each in _COMPARED])),
    "scorecard": _chart("scorecard", "attribution_scores"),
    "agreement": _chart("agreement_matrix", "attribution_agreement"),
    "faithfulness": _chart("faithfulness_curves", "attribution_curves"),
}


def build(folder: PathLike, names: Sequence[str] | None = None, root: PathLike | None = None) -> Iterator[Path]:
    """Write the named figures, or all, and yield each file as it is done."""
    for name in names or ():
        check_choice("figure", name, GALLERY)
    sources = Sources(root)
    for name in names or GALLERY:
        made = GALLERY[name].make(sources)
        for suffix in GALLERY[name].suffixes:
            yield viz.save(made, Path(folder) / f"{name}{suffix}")
