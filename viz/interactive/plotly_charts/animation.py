"""One skeleton in one 3D scene, as a plain plotly figure."""

import math
from typing import Any

import numpy as np
import plotly.graph_objects as go

from ragcn.attribution.explanation import Explanation
from ragcn.core.clip import Clip
from ragcn.core.errors import RagcnError, check_choice
from viz import theme
from viz.drawing import colouring
from viz.drawing.captions import clip_caption
from viz.drawing.picture import Picture
from viz.drawing.scene import Points, ViewLike, scene
from viz.interactive.plotly_charts.figures import Chart
from viz.interactive.plotly_charts.layout import layout

MAX_FRAMES = 600  # plotly holds a copy of the traces for each; a longer clip skips frames evenly


def animate(
    source: Explanation | Clip,
    *,
    stream: int | None = None,
    mode: str = "heat",
    delta: float | None = None,
    view: ViewLike = None,
) -> go.Figure:
    """Play one skeleton in a plain plotly figure, which can be restyled and saved like any other.

    Args:
        source: A clip, or an explanation whose evidence colours its clip.
        stream: The stream to show, counted from 1. None shows the whole model.
        mode: "heat" (signed scores), "activated" (Eq. 4) or "seen" (Eq. 5, which needs a stream).
        delta: The threshold below which a joint is grey. None is the model's δ for "activated", and 0 for "heat".
        view: "front", "side", "top", (azimuth, elevation), or None for a three-quarter view.

    Returns:
        A figure with a play button and a slider. A clip of over 600 frames skips frames evenly.

    Examples:
        >>> import ragcn, viz
        >>> clip = ragcn.load_dataset("demo").test.first("wave")
        >>> len(viz.animate(clip).frames) == clip.frames
        True
    """
    row, title, subtitle = _subject(source, stream, mode, delta)
    placed, clip = scene(row.clip), row.clip
    points = placed.points.reshape(clip.frames, -1, 3)
    bones = np.concatenate([placed.bones + body * len(clip.skeleton.joints) for body in range(clip.bodies)])
    values, scale = _colouring(row.paint, clip)

    def traces(frame: int) -> list[dict[str, Any]]:
        marker = {
            "color": values[frame],
            "size": 9 + 12 * (np.abs(values[frame]) if row.paint.heat is not None else values[frame] > 0),
        }
        return [_trace(_broken(points[frame][bones])), _trace(points[frame], marker=marker)]

    stride = math.ceil(clip.frames / MAX_FRAMES)
    frames = [{"name": str(at), "data": traces(at), "traces": [0, 1]} for at in range(0, clip.frames, stride)]
    lines, joints = traces(0)
    names = [theme.literal_plotly(name) for name in clip.skeleton.joints] * clip.bodies
    hover = "%{text}" + (": %{marker.color:.2f}" if row.paint.heat is not None else "") + "<extra></extra>"
    still = {"mode": "lines", "hoverinfo": "skip"}
    data = [
        lines | still | {"line": {"color": theme.GREY, "width": 6}},
        joints | {"mode": "markers", "text": names, "hovertemplate": hover, "marker": joints["marker"] | scale},
        _trace(_broken(placed.floor), **still, line={"color": theme.FAINT, "width": 2}),
    ]
    controls = _controls([frame["name"] for frame in frames], 1000 * stride / clip.fps)
    stage = _stage(placed.limits, placed.camera(view).project(np.eye(3))[:, 2])
    figure = Chart(data, layout(title, subtitle, scene=stage, height=560, showlegend=False, **controls), frames)
    return theme.record(figure, source, mode=mode, stream=stream, delta=delta)


def _subject(
    source: Explanation | Clip, stream: int | None, mode: str, delta: float | None
) -> tuple[colouring.Row, str, str]:
    if isinstance(source, Clip):
        return colouring.Row("", source), source.label or source.name, clip_caption(source)
    if not isinstance(source, Explanation):
        raise RagcnError(f"Expected a clip or what ragcn.explain returns, not {type(source).__name__}.")
    whole_model = stream is None and mode != "seen"
    picture = Picture.of([source] if whole_model else source, mode=mode, threshold=delta)
    if whole_model:
        return picture.rows()[0], picture.title, picture.facts
    rows = {panel.stream: row for panel, row in zip(picture.panels, picture.rows(), strict=True) if panel.stream}
    if not rows:
        raise RagcnError(f"This {source.method} explanation has no streams. Pass stream= to ragcn.explain instead.")
    check_choice("stream", stream, rows)
    return rows[stream or 1], f"{picture.title}, stream {stream}", picture.facts


def _colouring(colours: colouring.Paint, clip: Clip) -> tuple[np.ndarray, dict[str, Any]]:
    """Each frame's values, and the marker settings that colour them and give the legend."""
    solid = {"opacity": 1, "line": {"width": 0}}
    bar: dict[str, Any] = {"thickness": 12, "len": 0.5, "outlinewidth": 0}
    if colours.heat is not None:
        bar["title"] = {"text": colours.scale, "side": "right"}
        scale = {"colorscale": theme.hex_colors(colouring.HEAT), "cmin": -1, "cmax": 1, "colorbar": bar}
        return colours.heat.reshape(clip.frames, -1).astype(np.float32), solid | scale
    marks = np.zeros(clip.present.shape) if colours.marks is None else colours.marks
    shades = [theme.GREY if colours.keys else theme.MUTED, *(key.color for key in colours.keys)]
    steps = [[(at + edge) / len(shades), shade] for at, shade in enumerate(shades) for edge in (0, 1)]
    names = [colours.unmarked or "not seen", *(key.label for key in colours.keys)]
    bar |= {"tickvals": list(range(len(names))), "ticktext": names, "len": 0.08 * len(names)}
    scale = {
        "colorscale": steps,
        "cmin": -0.5,
        "cmax": len(shades) - 0.5,
        "colorbar": bar,
        "showscale": bool(colours.keys),
    }
    return marks.reshape(clip.frames, -1).astype(np.float32), solid | scale


def _z_up(points: Points) -> dict[str, Any]:
    """Plotly's axes, by a rotation, so that left stays left."""
    return {"x": points[..., 0], "y": -points[..., 2], "z": points[..., 1]}


def _trace(points: Points, **more: Any) -> dict[str, Any]:
    return {"type": "scatter3d", **_z_up(points.astype(np.float32)), **more}


def _broken(lines: Points) -> Points:
    """(line, 2, 3) as one path, with a gap after each line."""
    return np.pad(lines, ((0, 0), (0, 1), (0, 0)), constant_values=np.nan).reshape(-1, 3)


def _stage(limits: Points, towards_camera: Points) -> dict[str, Any]:
    ranges = {axis: np.sort(ends) + np.array([-0.05, 0.05]) for axis, ends in _z_up(limits).items()}
    longest = max(np.ptp(ends) for ends in ranges.values())
    return {
        **{f"{axis}axis": {"range": ends.tolist(), "visible": False} for axis, ends in ranges.items()},
        "aspectmode": "manual",
        "aspectratio": {axis: 1.7 * np.ptp(ends) / longest for axis, ends in ranges.items()},
        # Nudged, because a camera straight overhead has no up.
        "camera": {"eye": {axis: float(at) for axis, at in _z_up(2.2 * towards_camera + [0, 0, 1e-3]).items()}},
        "uirevision": "kept",
    }


def _controls(names: list[Any], milliseconds: float) -> dict[str, Any]:
    def go_to(label: str, frames: Any, duration: float = 0) -> dict[str, Any]:
        options = {
            "mode": "immediate",
            "fromcurrent": True,
            "frame": {"duration": duration},
            "transition": {"duration": 0},
        }
        return {"label": label, "method": "animate", "args": [frames, options]}

    buttons = [go_to("Play", None, milliseconds), go_to("Pause", [None])]
    corner = {"x": 0, "y": 0, "xanchor": "left", "yanchor": "top"}
    steps = [go_to(name, [name]) for name in names]
    return {
        "updatemenus": [{"type": "buttons", "direction": "left", "buttons": buttons, "pad": {"t": 20}, **corner}],
        "sliders": [
            {"steps": steps, "currentvalue": {"prefix": "frame "}, "pad": {"l": 130}, "minorticklen": 0, **corner}
        ],
    }
