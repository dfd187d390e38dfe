"""What goes into the network: the paper's Fig. 3 and Fig. 5."""

from typing import Any

import numpy as np
from matplotlib.collections import LineCollection

from ragcn import degrade
from ragcn.core.clip import Clip
from ragcn.core.errors import RagcnError, check_type
from viz import theme
from viz.drawing.captions import clip_caption
from viz.drawing.colouring import Key, Paint, Row
from viz.drawing.keyframes import Frames, key_frames, motion, stretches
from viz.drawing.page_layout import MARGIN, PageLayout
from viz.drawing.scene import ViewLike
from viz.drawing.skeleton_artist import SkeletonArtist
from viz.plots.grid import Words, skeleton_grid

_BONE, _DIFFERENCE = theme.PALETTE[4], theme.PALETTE[1]
_DASHED: dict[str, Any] = {"color": _DIFFERENCE, "linewidth": 0.7, "linestyle": (0, (3, 1.5))}
_JITTERED = Key("jittered joint", "#D7191C", "X")
_FRAME_SHARE, _BLOCK_LEVEL, _RANDOM_SHARE, _JITTER_SHARE, _SIGMA = 0.3, 3, 0.3, 0.1, 0.1


@theme.style()
def input_features(
    clip: Clip, *, frame: int | None = None, columns: int = 1, view: ViewLike = None
) -> theme.PrintFigure:
    """Draw the paper's Fig. 3: the relative coordinates and displacements that a model gets beside positions.

    Args:
        clip: The clip.
        frame: The frame, counted from 0. By default, where the clip moves fastest.
        columns: The figure's width: 1 or 2 columns of a page.
        view: "front", "side", "top" or (azimuth, elevation) in degrees. By default, a three-quarter view.

    Returns:
        The figure.
    """
    check_type("The first argument", clip, Clip, "a ragcn.Clip")
    if clip.frames < 2:
        raise RagcnError(f"{clip.name} has one frame, and a displacement needs two.")
    (frame,) = key_frames(clip, [int(motion(clip)[:-1].argmax()) if frame is None else frame])
    if frame == clip.frames - 1:
        raise RagcnError(f"Frame {frame} is the last of {clip.name}, so it has no displacement. Choose an earlier one.")
    stage = SkeletonArtist([Row("", clip)], view)
    sheet = PageLayout(columns, "Input features", f"{clip_caption(clip)} · t = frame {frame}")
    width = (sheet.width - 2 * MARGIN) / 2
    height = stage.fit([[frame, frame + 1]], 0.7 * width, 2.3)
    left, right = (np.array([MARGIN + width * across, sheet.y - height / 2]) for across in (0.5, 1.5))
    # The two frames are drawn side by side, as in the paper: in place, they would all but coincide.
    shift = np.array([0.15 * min(width, 1.3 * height), 0])
    pose, next_pose = stage.points[0][frame : frame + 2]
    alone, now, after = stage.at(0, pose, left), stage.at(0, pose, right - shift), stage.at(0, next_pose, right + shift)
    centre = np.broadcast_to(alone[:, clip.skeleton.center, None], alone.shape)

    for name, start, end in (("relative", centre, alone), ("displacement", now, after)):
        sheet.canvas.add_collection(LineCollection(_segments(np.stack([start, end], axis=2)), gid=name, **_DASHED))
    for points, alpha in ((alone, 1), (now, 0.55), (after, 1)):
        bones = _segments(points[:, stage.shots[0].scene.bones])
        sheet.canvas.add_collection(LineCollection(bones, color=_BONE, linewidth=1.8, alpha=alpha, capstyle="round"))
        sheet.canvas.scatter(points[..., 0], points[..., 1], s=7, color=theme.INK, alpha=alpha, linewidth=0, zorder=3)
    ring: dict[str, Any] = {"marker": "o", "markersize": 5, "markerfacecolor": "white", "markeredgecolor": _DIFFERENCE}
    sheet.canvas.plot(*centre[:, 0].T, linestyle="none", zorder=4, **ring)

    sheet.y -= height
    captions = (
        ("(a) Relative coordinates", "each joint − the centre"),
        ("(b) Displacements", "frame t + 1 − frame t, set apart"),
    )
    for (x, _), (name, formula) in zip((left, right), captions, strict=True):
        sheet.text(x, sheet.y, name, theme.FONT_SIZE, ha="center")
        sheet.text(x, sheet.y - 0.15, formula, ha="center", color=theme.MUTED)
    sheet.y -= 0.3
    sheet.legend([("bone", {"color": _BONE, "linewidth": 1.8}), ("difference", _DASHED), ("centre joint", ring)])
    return theme.record(sheet.finish(), clip, frames=[frame])


def degradations(
    clip: Clip, *, part: str | None = None, frames: Frames = None, columns: int = 2, view: ViewLike = None
) -> theme.PrintFigure:
    """Draw the paper's Fig. 5: a clip, its four kinds of occlusion, and jitter.

    Args:
        clip: The clip.
        part: The body part to hide. By default, the right arm.
        frames: How many frames to pick (five by default), or a list of frames, counted from 0.
        columns: The figure's width: 1 or 2 columns of a page.
        view: "front", "side", "top" or (azimuth, elevation) in degrees. By default, a three-quarter view.

    Returns:
        The figure.
    """
    check_type("The first argument", clip, Clip, "a ragcn.Clip")
    shown = key_frames(clip, frames)
    parts = degrade.parts_of(clip.skeleton)
    part = part or ("right arm" if "right arm" in parts else parts[0])
    # Most random runs of frames would do, but one that misses every frame shown would illustrate nothing.
    runs = [degrade.occlude_frames(clip, _FRAME_SHARE, seed) for seed in range(8)]
    run = next((run for run in runs if not run.present[shown].any(axis=(1, 2)).all()), runs[0])
    hidden = np.flatnonzero((clip.present & ~run.present).any(axis=(1, 2)))
    jittered = degrade.jitter(clip, _JITTER_SHARE, _SIGMA)
    moved = (jittered.positions != clip.positions).any(axis=-1) & clip.present
    edge = degrade.block_height(clip, _BLOCK_LEVEL)
    rows = [
        Row("Original", clip),
        Row("Frame", run, note=f"frames {hidden[0]}–{hidden[-1]} hidden" if len(hidden) else "too short to hide any"),
        Row("Part", degrade.occlude_part(clip, part), note=f"{part} hidden"),
        Row(
            "Block",
            degrade.occlude_block(clip, _BLOCK_LEVEL),
            note=f"lowest {_BLOCK_LEVEL + 2}/8 of the body hidden",
            edge=edge,
        ),
        Row("Random", degrade.occlude_random(clip, _RANDOM_SHARE), note=f"{_RANDOM_SHARE:.0%} of joints hidden"),
        Row(
            "Jitter",
            jittered,
            Paint(moved.astype(np.int8), [_JITTERED]),
            f"σ = {_SIGMA} m on {_JITTER_SHARE:.0%} of joints",
        ),
    ]
    title = "Occlusion and jitter" + (f" of “{clip.label}”" if clip.label else "")
    exact = [stretches(clip, shown)] * len(rows)
    return skeleton_grid(SkeletonArtist(rows, view), exact, Words(title, clip_caption(clip)), columns)


def _segments(ends: np.ndarray) -> list[np.ndarray]:
    ends = ends.reshape(-1, 2, 2)
    return list(ends[np.isfinite(ends).all(axis=(1, 2))])
