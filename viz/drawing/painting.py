"""A panel's map as colours, frame by frame or over the stretches that key frames stand for."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from viz import theme
from viz.drawing.colouring import AGAINST, FOR, Key, Paint, on_scale
from viz.drawing.keyframes import Stretch
from viz.drawing.panels import Panel


def averaged(values: NDArray[np.generic], present: NDArray[np.bool_], shown: Sequence[Stretch]) -> NDArray[np.float64]:
    """Gather each stretch's values on its key frame.

    Stretches differ in length, so a sum would make the longest look the most important.

    Args:
        values: (frame, body, joint), with zero at missing joints.
        present: Where each joint is present. Its mean is over those frames.
        shown: The key frames. With none, the values stay as they are.

    Returns:
        The values, with each key frame holding its stretch's mean, and zero in the rest of that stretch.
    """
    means = values.astype(np.float64)
    for stretch in shown:
        means[stretch.span] = 0
    for stretch in shown:
        frames = present[stretch.span].sum(axis=0).clip(min=1)
        means[stretch.frame] = values[stretch.span].astype(np.float64).sum(axis=0) / frames
    return means


def heat_paint(panel: Panel, shown: Sequence[Stretch], limit: float, threshold: float | None) -> Paint:
    """Colour signed scores.

    Args:
        panel: The map.
        shown: The key frames, or none.
        limit: The score at the end of the scale.
        threshold: The share of the scale below which a joint is grey.

    Returns:
        The colouring.
    """
    heat = on_scale(averaged(panel.score, panel.clip.present, shown), limit, threshold or 0)
    return Paint(heat=heat, keys=(FOR, AGAINST), hidden=_hollow(panel, shown, heat != 0))


def activated_paint(panel: Panel, shown: Sequence[Stretch], threshold: float | None) -> Paint:
    """Mark the joints that are activated (Eq. 4) at any time in a stretch.

    Args:
        panel: The map.
        shown: The key frames, or none.
        threshold: The share of the map's peak to pass. None takes the model's δ.

    Returns:
        The colouring.
    """
    layers = panel.activated(threshold)
    if panel.layered:
        keys = [_key(f"first activated by {panel.stream_name(at + 1)}", theme.mark(at)) for at in range(len(layers))]
    elif panel.stream is not None:
        keys = [_key(f"activated by {panel.stream_name(panel.stream)}", panel.mark)]
    else:
        keys = [_key("activated in the model’s map", panel.mark)]
    return _marked(panel, shown, layers, keys, "not activated")


def seen_paint(panel: Panel, shown: Sequence[Stretch]) -> Paint:
    """Mark the joints that a stream was given (Eq. 5). The whole model is given all of them.

    Args:
        panel: The stream or the model.
        shown: The key frames, or none.

    Returns:
        The colouring.
    """
    seen = panel.clip.present if panel.seen is None else panel.seen & panel.clip.present
    viewer = "the model" if panel.stream is None else panel.stream_name(panel.stream)
    return _marked(panel, shown, seen[None], [_key(f"seen by {viewer}", panel.mark)], "")


def _marked(panel: Panel, shown: Sequence[Stretch], layers: NDArray[np.bool_], keys: list[Key], unmarked: str) -> Paint:
    """A joint belongs to the first layer that has it in a stretch, so adding a stream never changes an earlier mark."""
    shares = np.stack([averaged(layer, panel.clip.present, shown) for layer in layers])
    first = (shares > 0).argmax(axis=0)
    weight = np.take_along_axis(shares, first[None], axis=0)[0]
    marks = np.where(weight > 0, first + 1, 0)
    return Paint(marks, keys, unmarked, weight=weight, hidden=_hollow(panel, shown, layers.sum(axis=0) > 0))


def _key(label: str, mark: theme.Mark) -> Key:
    return Key(label, mark.color, mark.marker)


def _hollow(panel: Panel, shown: Sequence[Stretch], lit: NDArray[np.bool_]) -> NDArray[np.bool_] | None:
    """Joints that the stream mostly did not see, unless they were lit while it did."""
    if panel.seen is None:
        return None
    present = panel.clip.present
    mostly_hidden = averaged(~panel.seen & present, present, shown) > 0.5
    return mostly_hidden & (averaged(lit & panel.seen, present, shown) == 0)
