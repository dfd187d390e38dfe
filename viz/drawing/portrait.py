"""One skeleton on axes of its own, with a number on each joint."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from numpy.typing import ArrayLike

from ragcn.core.clip import Clip
from ragcn.core.errors import RagcnError
from viz.drawing.colouring import HEAT, Paint, Row, on_scale
from viz.drawing.keyframes import Stretch
from viz.drawing.marks import FAINTEST
from viz.drawing.scene import Points, ViewLike
from viz.drawing.single_panel import inches
from viz.drawing.skeleton_artist import SkeletonArtist

_PATH_POINTS = 300  # enough for a smooth path, however long the clip


def draw_totals(
    axes: Axes,
    clip: Clip,
    totals: ArrayLike,
    limit: float,
    *,
    hollow: ArrayLike | None = None,
    paths: bool = True,
    view: ViewLike = None,
) -> None:
    """Draw one pose with a signed number on each joint, over the paths that the joints take.

    The colour bar that matches it is `colouring.HEAT`, from `-limit` to `limit`.

    Args:
        axes: Where to draw. Its frame and ticks are hidden.
        clip: The clip. The pose is its most open one, in which the fewest joints overlap.
        totals: (body, joint) numbers, or (joint,) for the same on every body.
        limit: The number at the end of the colour scale.
        hollow: The joints to draw as rings, in the shape of `totals`.
        paths: Whether to draw the joints' paths.
        view: "front", "side", "top", (azimuth, elevation), or None for a three-quarter view.
    """
    if not np.isfinite(np.asarray(totals, float)).all():
        raise RagcnError(f"The totals of {clip.name} hold NaN or infinity, so they are not drawn.")
    shape = clip.present.shape
    heat = np.broadcast_to(on_scale(totals, limit or 1.0), shape)
    hidden = None if hollow is None else np.broadcast_to(np.asarray(hollow, bool), shape)
    stage = SkeletonArtist([Row("", clip, Paint(heat=heat, hidden=hidden))], view)
    draw_pose(axes, stage, Stretch(_most_open(stage.points[0]), 0, clip.frames), whole_clip=paths)
    if paths:
        step = clip.frames // _PATH_POINTS + 1
        _draw_paths(axes, stage.at(0, stage.points[0][::step], np.zeros(2)), heat[0])


def draw_pose(axes: Axes, stage: SkeletonArtist, stretch: Stretch, whole_clip: bool = False) -> None:
    """Fill axes with the one row of a stage, centred on (0, 0).

    Args:
        axes: Where to draw. Its frame and ticks are hidden.
        stage: One row, under its camera.
        stretch: The key frame.
        whole_clip: Whether to leave room for every frame's pose.
    """
    width, tallest = inches(axes)
    frames = range(stage.rows[0].clip.frames) if whole_clip else [stretch.frame]
    stage.fit([frames], width, tallest)
    for artist in stage.add_to(axes, [(0, np.zeros(2))]):
        artist.set_clip_on(False)
    stage.pose([stretch])
    axes.set(xlim=(-width / 2, width / 2), ylim=(-tallest / 2, tallest / 2), aspect="equal")
    axes.set_axis_off()


def _most_open(points: Points) -> int:
    """The frame whose joints lie farthest from the middle of their body, as the camera sees them."""
    flat = np.ma.masked_invalid(points[..., :2])
    distances = ((flat - flat.mean(axis=2, keepdims=True)) ** 2).sum(axis=-1) ** 0.5
    return int(distances.sum(axis=(1, 2)).argmax())


def _draw_paths(axes: Axes, points: Points, heat: Points) -> None:
    """The strongest joints' paths lie on top, in their own colours."""
    order = np.argsort(np.abs(heat), axis=None, kind="stable")
    value = heat.ravel()[order]
    lines = points.reshape(len(points), -1, 2).transpose(1, 0, 2)[order]
    colors = HEAT((value + 1) / 2)
    colors[:, 3] = 0.35 + 0.35 * np.abs(value)
    widths = np.where(np.abs(value) > FAINTEST, 0.5 + 0.6 * np.abs(value), 0.4)
    axes.add_collection(LineCollection(list(lines), colors=colors, linewidths=widths, zorder=1.5, gid="paths"))
