"""Training curves, finished or live."""

import math
import time
from typing import Any

import pandas as pd
from IPython.display import DisplayHandle
from matplotlib.ticker import MaxNLocator

from viz import theme
from viz.drawing.page_layout import PageLayout
from viz.plots.seeds import panels

_CURVES = {"accuracy": "training clips, augmented", "validation_accuracy": "validation clips"}
_SECONDS_BETWEEN_DRAWINGS = 2


@theme.style()
def training_curves(history: pd.DataFrame) -> theme.PrintFigure:
    """Loss and accuracy by epoch, from `ragcn.read_history`. The loss jumps where Eq. 7 gains its stream terms."""
    sheet = PageLayout(2, "", "")
    loss, accuracy = panels(sheet, ["Loss", "Accuracy (%)"])
    shown: dict[str, dict[str, Any]] = {
        column: {**theme.mark(index).line, "marker": None} for index, column in enumerate(_CURVES) if column in history
    }
    both_stages = history["stage"].nunique() > 1
    for stage, rows in history.groupby("stage", sort=False):
        loss.plot(rows["epoch"], rows["loss"], **shown["accuracy"])
        for column, look in shown.items():
            accuracy.plot(rows["epoch"], 100 * rows[column], **look)
        if stage == "finetune" and both_stages:
            for axes in (loss, accuracy):
                axes.axvspan(rows["epoch"].min() - 0.5, rows["epoch"].max() + 0.5, color=theme.FAINT, zorder=0)
    for axes, top in ((loss, 1.08 * history["loss"].max()), (accuracy, 102)):
        axes.set(xlabel="epoch", ylim=(0, top))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    lines = [
        (_CURVES[column], {"color": look["color"], "linestyle": look["linestyle"]}) for column, look in shown.items()
    ]
    shade = ("fine-tuning all streams", {"color": theme.FAINT, "marker": "s", "markersize": 7})
    sheet.legend([*lines, shade] if both_stages else lines)
    return sheet.finish()


class LiveCurves:
    """Pass one as `on_epoch` to `ragcn.train` in a notebook: it redraws the curves in place."""

    def __init__(self) -> None:
        self._handle, self._drawn_at = DisplayHandle(), -math.inf

    def __call__(self, history: pd.DataFrame) -> None:
        # Drawing takes as long as a small model's epoch, so it is rationed.
        if history.attrs.get("stage_finished") or time.monotonic() - self._drawn_at > _SECONDS_BETWEEN_DRAWINGS:
            show = self._handle.display if self._drawn_at == -math.inf else self._handle.update
            show(training_curves(history))
            self._drawn_at = time.monotonic()
