"""A picture as the player takes it: plain values, with each array as bytes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from numpy.typing import ArrayLike, NDArray

from ragcn.core.clip import Clip
from viz import theme
from viz.drawing.captions import method_name
from viz.drawing.colouring import HEAT, HEAT_STEPS
from viz.drawing.panels import Panel, Run
from viz.drawing.picture import Picture
from viz.drawing.scene import VIEWS, Scene, scene
from viz.drawing.shot import TRAIL_SECONDS, trailing_joints

_BARS = 3
# On a dark page the strongest evidence must be the brightest.
_ON_DARK = LinearSegmentedColormap.from_list("dark", ["#8CCBFF", "#4A8CC7", "#70757C", "#DC6A45", "#FFB48A"])
_SCALES = {"light": theme.hex_colors(HEAT, 65), "dark": theme.hex_colors(_ON_DARK, 65)}


def payload(picture: Picture) -> dict[str, Any]:
    """Turn a picture into what the browser draws. The browser applies the mode and the threshold itself.

    Args:
        picture: Runs on one clip, which is its `whole`, or on changed copies of that clip.

    Returns:
        The player's payload.
    """
    clip = picture.whole
    assert clip is not None
    placed = scene(clip)
    heats = dict(zip(picture.panels, picture.heats(), strict=True))
    tags = [f"label: {clip.label}" if clip.label else None, clip.source, "simulated" if clip.simulated else None]
    return {
        "title": clip.name,
        "tags": [tag for tag in tags if tag],
        "frames": clip.frames,
        "bodies": clip.bodies,
        "fps": float(clip.fps),
        "joints": list(clip.skeleton.joints),
        "bones": placed.bones.tolist(),
        "parts": [[name, list(map(int, members))] for name, members in clip.skeleton.parts.items()],
        "trailing": trailing_joints(clip.skeleton),
        "trailSeconds": TRAIL_SECONDS,
        "points": _floats(placed.points),
        "floor": placed.floor.round(4).tolist(),
        "flat": placed.flat,
        "view": list(placed.view),
        "views": {name: list(view) for name, view in VIEWS.items()},
        "scales": _SCALES,
        "poles": _poles(picture),
        "rows": [_row(run, heats, clip, placed) for run in picture.runs],
    }


def _poles(picture: Picture) -> list[str]:
    """What the two ends of the colour scale mean."""
    (target, against), *others = dict.fromkeys((each.target, each.against) for each in picture.explanations)
    if others:
        return ["against", "for the row’s class"]
    return [f"for {against}" if against else "against", f"for {target}"]


def _row(run: Run, heats: Mapping[Panel, NDArray[np.float64]], whole: Clip, placed: Scene) -> dict[str, Any]:
    first = run.explanation
    question = f"why {first.target}" + (f" rather than {first.against}?" if first.against else "?")
    if first.streams is not None and all(panel.explanation is first for panel in run.panels):
        question += f" · {method_name(first.method)}"  # otherwise the panels are named after their methods
    elif first.shares is not None and len(first.shares) > 1:
        question += f" · the streams’ shares of the decision: {', '.join(f'{share:.0%}' for share in first.shares)}"

    def points(clip: Clip | None) -> bytes | None:
        return None if clip is None or clip is whole else _floats(placed.place(clip.upright))

    return {
        "title": run.title,
        "question": question,
        "caveats": list(dict.fromkeys(words for panel in run.panels for words in panel.explanation.caveats)),
        "predicted": first.predicted,
        "probability": float(first.probabilities.loc["fused"].to_numpy().max()),
        "correct": None if first.clip.label is None else first.clip.label == first.predicted,
        "frames": first.clip.frames,
        "points": points(first.clip),
        "ghosts": points(run.unhidden),
        "panels": [_panel(panel, heats[panel]) for panel in run.panels],
    }


def _panel(panel: Panel, heat: NDArray[np.float64]) -> dict[str, Any]:
    probabilities = panel.probabilities.sort_values(ascending=False)
    asked = [name for name in (panel.explanation.target, panel.explanation.against) if name]
    wanted = [probabilities.index[0], *asked, panel.clip.label, *probabilities.index[:_BARS]]
    shown = [name for name in dict.fromkeys(wanted) if name in probabilities.index][:_BARS]
    return {
        "title": panel.title,
        "color": panel.mark.color if panel.stream else None,
        "share": panel.share,
        "score": _floats(panel.score),
        "heat": np.rint(HEAT_STEPS * heat).astype(np.int8).tobytes(),
        "seen": None if panel.seen is None else panel.seen.tobytes(),
        "bars": [
            {"name": name, "probability": float(probability), "explained": name in asked}
            for name, probability in probabilities.items()
            if name in shown
        ],
    }


def _floats(values: ArrayLike) -> bytes:
    return np.asarray(values, "<f4").tobytes()
