"""The paper's Fig. 6."""

from collections.abc import Sequence

from ragcn.attribution.explanation import Explanation
from viz import theme
from viz.drawing import colouring
from viz.drawing.keyframes import Frames
from viz.drawing.scene import ViewLike
from viz.plots.grid import skeleton_grid


def activated_joints(
    explanations: colouring.Explanations,
    *,
    delta: float | None = None,
    frames: Frames = None,
    columns: int = 2,
    view: ViewLike = None,
    mode: str = "activated",
    labels: Sequence[str] | None = None,
    each_stream: bool = False,
) -> theme.PrintFigure:
    """Key frames across. Down: the streams of one explanation, or a row for each of a list, as in the paper.

    `frames` is a count or a list. `view` is "front", "side", "top" or (azimuth, elevation). `mode` is "activated"
    (Eq. 4 at `delta`), "heat" (signed scores) or "seen" (Eq. 5). `labels` name a list's explanations, and
    `each_stream` splits them into their streams too.
    """
    found = colouring.listed(explanations)
    rows = colouring.rows_of(explanations, mode, delta, labels, each_stream=each_stream, fused=mode == "heat")
    title, facts = colouring.caption(found, mode, delta)
    if mode != "seen" and any(each.streams is not None and len(each.streams) > 1 for each in found):
        if colouring.by_stream(explanations, mode, each_stream):
            title += ", stream by stream" + (" within one model" if len(found) == 1 else "")
            facts += _disagreement(found[0]) if len(found) == 1 else ""
        elif len({each.model for each in found}) == len(found) > 1:
            title += ", model by model"
    figure = skeleton_grid(rows, title=title, subtitle=facts, frames=frames, columns=columns, view=view)
    return theme.record(figure, **colouring.provenance(found, mode, delta))


def _disagreement(cam: Explanation) -> str:
    """Masks come from what the streams predict, so they match the colours only if that is the class shown."""
    if cam.against is None and cam.target == cam.predicted == cam.probabilities.loc["stream 1"].idxmax():
        return ""
    masked = cam.seen is not None and not cam.seen.all()
    return f" · together the streams predict “{cam.predicted}”" + "; the masks do not follow the class shown" * masked
