"""Training curves, finished or live."""

import math
import time
from typing import Any

import numpy as np
import pandas as pd
from IPython.display import DisplayHandle
from matplotlib.ticker import MaxNLocator

from ragcn.core.errors import RagcnError
from viz import theme
from viz.drawing.page_layout import PageLayout

_PANELS = {
    "loss": "Loss",
    "accuracy": "Training accuracy, augmented (%)",
    "validation_accuracy": "Validation accuracy (%)",
}
_STAGES = {
    **{f"stream {number}": theme.STREAMS[number] for number in (1, 2, 3, 4)},
    "calibration": theme.mark(7),
    "finetune": theme.mark(1),
}
_MARKERS_ON_A_CURVE = 12
_SECONDS_BETWEEN_DRAWINGS = 2


@theme.style()
def training_curves(history: pd.DataFrame, *, columns: int = 2) -> theme.PrintFigure:
    """Show loss and accuracy by epoch, with a curve for each stage of training.

    While a stream trains, the validation accuracy is that of the streams so far together.

    Args:
        history: What `ragcn.read_history` returns.
        columns: The figure's width: 1 or 2 columns of a page.

    Returns:
        The figure.
    """
    if not isinstance(history, pd.DataFrame) or history.empty or not {"stage", "loss"} <= set(history.columns):
        raise RagcnError("Expected the history of a run, as ragcn.read_history(folder) returns it.")
    sheet = PageLayout(columns, "", "")
    measures = [column for column in _PANELS if column in history]
    across, height = (3, 1.5) if columns == 2 else (1, 1.1)
    panels = sheet.panels([_PANELS[column] for column in measures], across, height, left=0.4, gap=0.4)
    stages = dict(list(history.groupby("stage", sort=False)))
    longest = max(map(len, stages.values()))
    every = math.ceil(longest / _MARKERS_ON_A_CURVE)
    for column, axes in zip(measures, panels, strict=True):
        factor = 1 if column == "loss" else 100
        for stage, rows in stages.items():
            axes.plot(np.arange(1, len(rows) + 1), factor * rows[column], markevery=every, **_look(stage))
        top = 1.08 * history["loss"].max() if column == "loss" else 104
        axes.set(xlabel="epoch of the stage", xlim=(0.5 - 0.02 * longest, 0.5 + 1.02 * longest), ylim=(0, top or 1))
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
        axes.grid(axis="y")
    sheet.y += 0.08
    sheet.legend([(str(stage), _look(stage)) for stage in stages])
    return theme.record(sheet.finish(), **theme.recorded(history))


def _look(stage: object) -> dict[str, Any]:
    return _STAGES.get(str(stage), theme.mark(0)).line | {"markersize": 3}


class LiveCurves:
    """Training curves that redraw in place. In a notebook, pass `on_epoch=viz.LiveCurves()` to `ragcn.train`."""

    def __init__(self) -> None:
        self._handle, self._drawn_at, self._epochs = DisplayHandle(), -math.inf, math.inf

    def __call__(self, history: pd.DataFrame) -> None:
        """Show the run so far.

        Args:
            history: A row for each finished epoch.
        """
        new_run, self._epochs = len(history) <= self._epochs, len(history)
        # Drawing takes as long as a small model's epoch, so it is rationed.
        due = history.attrs.get("stage_finished") or time.monotonic() - self._drawn_at > _SECONDS_BETWEEN_DRAWINGS
        if new_run:  # in another cell, or in one whose output was cleared
            self._handle = DisplayHandle()
            self._handle.display(training_curves(history))
        elif due:
            self._handle.update(training_curves(history))
        if new_run or due:
            self._drawn_at = time.monotonic()
