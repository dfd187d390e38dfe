"""Pictures of one skeleton: at one frame, or with each joint's total over the whole clip."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from numpy.typing import NDArray

from ragcn.attribution.explanation import Explanation
from ragcn.core.clip import Clip
from ragcn.core.errors import RagcnError, check_range, check_type
from viz import theme
from viz.drawing import facts
from viz.drawing.captions import clip_caption
from viz.drawing.colouring import HEAT, Row
from viz.drawing.keyframes import Stretch, key_frames
from viz.drawing.lettering import two_digits
from viz.drawing.marks import SIGN_KEYS, legend_of
from viz.drawing.page_layout import LINE, MARGIN, Bar, PageLayout, even_lines
from viz.drawing.panels import Explanations
from viz.drawing.picture import Picture
from viz.drawing.portrait import draw_pose, draw_totals
from viz.drawing.scene import ViewLike
from viz.drawing.single_panel import check_axes, finish_axes
from viz.drawing.skeleton_artist import SkeletonArtist

_HEIGHT = 2.6
_ACROSS = {1: 3, 2: 6}
_PATH = ("path of a joint", {"color": theme.GREY, "linewidth": 0.7})


@dataclass(frozen=True, eq=False)
class _Portrait:
    row: Row  # its words and its clip
    totals: NDArray[np.floating]  # (body, joint)
    limit: float


@theme.style()
def skeleton(
    source: Clip | Explanation,
    *,
    frame: int | None = None,
    mode: str = "heat",
    delta: float | None = None,
    view: ViewLike = None,
    trails: bool = False,
    columns: int = 1,
    ax: Axes | None = None,
    legend: bool = True,
) -> Figure:
    """Draw one frame of a clip, plain or coloured by an explanation.

    Args:
        source: A clip or an explanation. `ragcn.explain(..., stream=2)` picks a stream.
        frame: The frame, counted from 0. By default, where the map is strongest, or a plain clip's middle.
        mode: "heat" (signed scores), "activated" (Eq. 4) or "seen" (what the stream was given, Eq. 5).
        delta: In "activated" mode, the share of the map's peak that a joint must pass; by default the model's own δ.
            In "heat" mode, the share of the colour scale below which a joint is grey.
        view: "front", "side", "top" or (azimuth, elevation) in degrees. By default, a three-quarter view.
        trails: Whether hands, feet and head leave fading trails.
        columns: The figure's width: 1 or 2 columns of a page.
        ax: Your own axes to draw on.
        legend: Whether to draw the legend and colour bar.

    Returns:
        The figure.

    Examples:
        >>> import ragcn, viz
        >>> clip = ragcn.load_dataset("demo").test.first("throw")
        >>> figure = viz.theme.figure(columns=2)
        >>> for frame, ax in zip([10, 30], figure.subplots(1, 2)):
        ...     _ = viz.skeleton(clip, frame=frame, ax=ax)
        >>> figure.axes[0].get_title()
        'Frame 10 (simulated)'
    """
    check_type("The first argument", source, Clip | Explanation, "a clip or what ragcn.explain returns")
    caveats: list[str] = []
    if isinstance(source, Clip):
        row, provenance = Row("", source), theme.provenance(source)
        title, subtitle = source.label or source.name, clip_caption(source)
    else:
        picture = Picture.of(source, mode=mode, threshold=delta).only((source.stream or 1) - 1)
        (row,), provenance = picture.rows(), picture.provenance
        title, subtitle, caveats = picture.title, picture.facts, picture.caveats
        frame = picture.strongest_frame() if frame is None else frame
    (frame,) = key_frames(row.clip, 1 if frame is None else [frame])
    stage, shown = SkeletonArtist([row], view, trails), Stretch(frame, frame, frame + 1)
    entries, bar = legend_of([row]) if legend else ([], None)
    provenance |= {"frames": str([frame]), "view": stage.views}
    if ax is not None:
        check_axes(ax)
        keys = [] if row.paint.heat is not None else entries  # the bar says it all
        figure = finish_axes(ax, f"Frame {frame}", provenance, entries=keys, bar=bar, warning=" ".join(caveats))
        draw_pose(ax, stage, shown)
        return figure

    sheet = PageLayout(columns, f"{title}, frame {frame}", subtitle)
    draw_pose(sheet.axes(MARGIN, sheet.y, sheet.width - 2 * MARGIN, _HEIGHT), stage, shown)
    sheet.y -= _HEIGHT
    sheet.legend(entries, bar)
    sheet.footnote(" ".join(caveats), theme.WARNING)
    return theme.record(sheet.finish(), **provenance)


@theme.style()
def whole_clip(
    explanations: Explanations,
    *,
    labels: Sequence[str] | None = None,
    each_stream: bool = False,
    shared_scale: bool = False,
    limit: float | None = None,
    view: ViewLike = None,
    columns: int | None = None,
    ax: Axes | None = None,
    legend: bool = True,
) -> Figure:
    """Sum a clip up on one skeleton: each joint's total score, over the paths that the joints take.

    Args:
        explanations: One explanation, or a list that may mix models, methods and clips. Each gets a skeleton.
        labels: A name for each explanation. By default, each is named by what sets it apart.
        each_stream: Whether to add a skeleton for each stream of a CAM.
        shared_scale: Whether all skeletons use one colour scale, so that they can be compared.
        limit: The total at the end of that shared scale. By default, the largest.
        view: "front", "side", "top" or (azimuth, elevation) in degrees. By default, a three-quarter view.
        columns: The figure's width: 1 or 2 columns of a page. By default it is 1 for up to two skeletons.
        ax: Your own axes, for one skeleton.
        legend: Whether to draw the legend and colour bar.

    Returns:
        The figure.

    Examples:
        >>> import ragcn, viz
        >>> clip = ragcn.load_dataset("demo").test.first("throw")
        >>> figure = viz.whole_clip(ragcn.explain(ragcn.load_model("demo-3s"), clip))
        >>> viz.theme.recorded(figure)["target"]
        'throw'
    """
    if limit is not None:
        check_range("limit", limit, math.inf)
    listed = [explanations] if isinstance(explanations, Explanation) and not each_stream else explanations
    picture = Picture.of(listed, labels=labels, each_stream=each_stream)
    one_scale = shared_scale or bool(limit) or len(picture.panels) == 1
    unit = facts.shared_unit(picture.explanations) if one_scale else None
    largest = limit or _largest(*(panel.totals for panel in picture.panels))
    portraits = []
    for panel, label in zip(picture.panels, picture.labels, strict=True):
        end = largest if one_scale else _largest(panel.totals)
        notes = [panel.note, panel.top, *([] if one_scale else [facts.scale_note(end, panel.explanation.unit)])]
        portraits.append(
            _Portrait(Row(label, panel.clip, note=" · ".join(notes), warning=panel.warning), panel.totals, end)
        )
    bar = _bar(largest, unit) if one_scale else ("total ÷ the skeleton’s scale", HEAT, Normalize(-1, 1))
    if ax is not None:
        check_axes(ax, len(portraits), "Pass one explanation.")
        (only,) = portraits
        shown = bar if legend else None
        figure = finish_axes(ax, only.row.label, picture.provenance, bar=shown, warning=" ".join(picture.caveats))
        draw_totals(ax, only.row.clip, only.totals, only.limit, view=view)
        return figure
    if columns is None:
        columns = 1 if len(portraits) <= 2 else 2
    return _gallery(picture, "over the whole clip", portraits, bar if legend else None, columns, view)


@theme.style()
def input_kinds(explanation: Explanation, *, view: ViewLike = None, columns: int = 2) -> Figure:
    """Show what a model reads from each joint: its position, its position relative to the body, or its movement.

    There is a skeleton for each kind of input, with each joint's total, all on one colour scale.

    Args:
        explanation: An RA-GCN's explanation by a gradient method, such as "integrated_gradients" or "deeplift".
        view: "front", "side", "top" or (azimuth, elevation) in degrees. By default, a three-quarter view.
        columns: The figure's width: 1 or 2 columns of a page.

    Returns:
        The figure. `explanation.ranking("input")` has the totals that it prints.

    Examples:
        >>> import ragcn, viz
        >>> clip = ragcn.load_dataset("demo").test.first("throw")
        >>> figure = viz.input_kinds(ragcn.explain(ragcn.load_model("demo-1s"), clip, "deeplift"))
        >>> viz.theme.recorded(figure)["method"]
        'deeplift'
    """
    check_type("The first argument", explanation, Explanation, "what ragcn.explain returns")
    sums = explanation.ranking("input")  # refuses a method that has no such split
    if explanation.inputs is None or len(sums) < 2:
        raise RagcnError(f"{explanation.model} has one kind of input. viz.whole_clip shows its totals.")
    totals = explanation.inputs.sum("frame")
    largest = _largest(totals.data)
    portraits = []
    for kind, own in zip(totals["input"].values, totals.data, strict=True):
        sign = "+" if sums[kind] > 0 else ""
        note = f"total {sign}{two_digits(sums[kind])} {explanation.unit or ''}"
        portraits.append(_Portrait(Row(str(kind).capitalize(), explanation.clip, note=note), own, largest))
    bar = _bar(largest, explanation.unit)
    return _gallery(Picture.of([explanation]), "by kind of input", portraits, bar, columns, view)


def _largest(*totals: NDArray[np.floating]) -> float:
    return float(max(np.abs(each).max() for each in totals)) or 1.0


def _bar(limit: float, unit: str | None) -> Bar:
    return facts.with_unit("joint’s total", unit), HEAT, Normalize(-limit, limit)


def _gallery(
    picture: Picture, how: str, portraits: Sequence[_Portrait], bar: Bar | None, columns: int, view: ViewLike
) -> Figure:
    sheet = PageLayout(columns, f"{picture.title}, {how}", picture.facts)
    lines, across = even_lines(len(portraits), _ACROSS[columns])
    width = (sheet.width - 2 * MARGIN) / across
    caveats = " ".join(picture.caveats)
    words = lines * 8 * LINE + 0.7 + 8 * LINE * bool(caveats)
    bodies = max(portrait.row.clip.bodies for portrait in portraits)
    height = sheet.fitted(min(_HEIGHT, 1.5 * width / bodies), lines, words)
    for start in range(0, len(portraits), across):
        line = list(zip(MARGIN + width * np.arange(across), portraits[start : start + across], strict=False))
        used = [sheet.heading(x + width / 2, width - 0.06, p.row.label, p.row.note, p.row.warning) for x, p in line]
        sheet.y -= max(used)
        for x, portrait in line:
            axes = sheet.axes(x, sheet.y, width, height)
            draw_totals(axes, portrait.row.clip, portrait.totals, portrait.limit, view=view)
        sheet.y -= height + 0.04
    if bar is not None:
        sheet.legend([*SIGN_KEYS, _PATH], bar)
    sheet.footnote(caveats, theme.WARNING)
    return theme.record(sheet.finish(), **picture.provenance)
