"""Explanations as the player takes them: plain values, with each array as bytes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from numpy.typing import ArrayLike

from ragcn.attribution.explanation import Explanation
from ragcn.core.clip import Clip
from viz import theme
from viz.drawing.colouring import heat, method_name
from viz.drawing.scene import VIEWS, scene

Rows = Mapping[str, Sequence[Explanation]]  # for each title: one run of a model, explained by one or more methods

_BARS = 3
# On a dark page the strongest evidence must be the brightest.
_ON_DARK = LinearSegmentedColormap.from_list("dark", ["#8CCBFF", "#3F7FB8", "#3A3D42", "#D2603F", "#FFB48A"])
_SCALES = {"light": theme.hex_colors(theme.DIVERGING, 65), "dark": theme.hex_colors(_ON_DARK, 65)}


def payload(clip: Clip, rows: Rows) -> dict[str, Any]:
    """`clip` frames the picture. Each row explains it, or a degraded copy of it."""
    placed = scene(clip)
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
        "points": _floats(placed.points),
        "floor": placed.floor.round(4).tolist(),
        "flat": placed.flat,
        "view": list(placed.view),
        "views": {name: list(view) for name, view in VIEWS.items()},
        "scales": _SCALES,
        "rows": [
            _row(title, found, None if found[0].clip is clip else _floats(placed.place(found[0].clip.upright)))
            for title, found in rows.items()
        ],
    }


def telling_frame(found: Sequence[Explanation]) -> int:
    """The frame to open on, where the maps are strongest. A score can span several frames: take their middle."""
    strength = sum((np.asarray(heat(each.score).heat) ** 2 * each.clip.present).sum(axis=(1, 2)) for each in found)
    peaks = np.flatnonzero(strength >= 0.999 * np.max(strength))
    return int(peaks[len(peaks) // 2])


def _row(title: str, found: Sequence[Explanation], points: bytes | None) -> dict[str, Any]:
    first = found[0]
    question = f"why {first.target}" + (f" rather than {first.against}?" if first.against else "?")
    if len(found) == 1 and first.stream is None and first.streams is not None:
        question += f" · {method_name(first.method)}"
        panels = [_panel(first, "Fused", first.score, None)] if len(first.streams) > 1 else []
        panels += [_panel(first, f"Stream {at}", score, at) for at, score in enumerate(first.streams.data, start=1)]
    else:
        panels = [_panel(each, _name(each), each.score, each.stream) for each in found]
    return {
        "title": title,
        "question": question,
        "predicted": first.predicted,
        "probability": float(first.probabilities.loc["fused"].to_numpy().max()),
        "correct": None if first.clip.label is None else first.clip.label == first.predicted,
        "points": points,
        "panels": panels,
    }


def _name(explanation: Explanation) -> str:
    return method_name(explanation.method) + (f", stream {explanation.stream}" if explanation.stream else "")


def _panel(explanation: Explanation, title: str, score: ArrayLike, stream: int | None) -> dict[str, Any]:
    probabilities = explanation.probabilities.iloc[stream or 0].sort_values(ascending=False)
    asked = [name for name in (explanation.target, explanation.against) if name]
    wanted = [probabilities.index[0], *asked, explanation.clip.label, *probabilities.index[:_BARS]]
    shown = [name for name in dict.fromkeys(wanted) if name in probabilities.index][:_BARS]
    seen = explanation.seen.data[stream - 1] if stream and explanation.seen is not None else None
    return {
        "title": title,
        "color": theme.STREAMS[stream].color if stream else None,
        "score": _floats(np.nan_to_num(score)),
        "heat": np.rint(127 * np.asarray(heat(score).heat)).astype(np.int8).tobytes(),
        "seen": None if seen is None else seen.tobytes(),
        "bars": [
            {"name": name, "probability": float(probability), "explained": name in asked}
            for name, probability in probabilities.items()
            if name in shown
        ],
    }


def _floats(values: ArrayLike) -> bytes:
    return np.asarray(values, "<f4").tobytes()
