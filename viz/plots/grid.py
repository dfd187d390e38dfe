"""Skeletons in a grid: key frames across, and a labelled colouring on each row."""

from collections.abc import Iterable, Sequence

import numpy as np

from viz import theme
from viz.drawing.colouring import Row
from viz.drawing.keyframes import Frames, key_frames
from viz.drawing.page_layout import LINE, MARGIN, PageLayout, text_width
from viz.drawing.scene import ViewLike
from viz.drawing.skeleton_artist import EDGE_LINE, SkeletonArtist

__all__ = ["Row", "skeleton_grid"]

_BODY_HEIGHT = 7.8  # of all rows together, so that the figure fits a page
_ROW_HEIGHTS = (0.75, 1.7)
_GAP = 0.07


@theme.style()
def skeleton_grid(
    rows: Sequence[Row],
    *,
    title: str = "",
    subtitle: str = "",
    frames: Frames = None,
    columns: int = 2,
    view: ViewLike = None,
) -> theme.PrintFigure:
    """Rows that show one clip, or degraded copies of it, with a legend for their colourings."""
    stage = SkeletonArtist(rows, view)
    shown = key_frames(stage.clip, frames)
    sheet = PageLayout(columns, title, subtitle)
    beside = columns == 2  # one column has no room for labels beside the rows
    needed = max(text_width(row.label, theme.FONT_SIZE, bold=True) for row in rows)
    left = MARGIN + beside * float(np.clip(needed + 0.06, 0.9, 1.3))
    width = (sheet.width - MARGIN - left) / len(shown)
    height = stage.fit(shown, width, float(np.clip(_BODY_HEIGHT / len(rows) - _GAP, *_ROW_HEIGHTS)))
    xs = left + width * (np.arange(len(shown)) + 0.5)

    roomy = text_width(f"frame {max(shown)}") < width - 0.04
    for x, frame in zip(xs, shown, strict=True):
        sheet.text(x, sheet.y, f"frame {frame}" if roomy else str(frame), ha="center", color=theme.MUTED)
    sheet.y -= LINE + 0.02

    centres = []
    for row in rows:
        sheet.canvas.plot([MARGIN, sheet.width - MARGIN], [sheet.y] * 2, color=theme.FAINT, linewidth=0.6)
        sheet.y -= _GAP / 2
        label_height = _label(sheet, row, left - MARGIN - 0.04 if beside else None)
        sheet.y -= 0 if beside else label_height
        own = np.column_stack([xs, np.full(len(xs), sheet.y - height / 2)])
        _annotate(sheet, stage, row, zip(shown, own, strict=True), width)
        centres.append(own)
        sheet.y -= max(height, beside * label_height) + _GAP / 2

    stage.add_to(sheet, np.concatenate(centres))
    stage.pose([(index, frame) for index in range(len(rows)) for frame in shown])
    stage.legend(sheet)
    return theme.record(sheet.finish(), stage.clip, frames=shown, view=tuple(map(float, stage.view)))


def _label(sheet: PageLayout, row: Row, beside: float | None) -> float:
    """Write the row's label and note, in a column of width `beside` or else across the sheet; return their height."""
    room, top = beside or sheet.width - 2 * MARGIN, sheet.y - (0.06 if beside else 0.01)
    used = sheet.paragraph(MARGIN, top, row.label, room, size=theme.FONT_SIZE, bold=True)
    indent = text_width(row.label, theme.FONT_SIZE, bold=True) + 0.06
    if not beside and indent + text_width(row.note) < room:
        sheet.paragraph(MARGIN + indent, top - 0.012, row.note, room - indent, color=theme.MUTED)
    else:
        used += sheet.paragraph(MARGIN, top - used - 0.02, row.note, room, color=theme.MUTED, lines=4) + 0.02
    return sheet.y - top + used


def _annotate(
    sheet: PageLayout, stage: SkeletonArtist, row: Row, cells: Iterable[tuple[int, np.ndarray]], width: float
) -> None:
    for frame, centre in cells:
        if not row.clip.present[frame].any() and text_width("missing") < width:
            sheet.text(centre[0], centre[1], "missing", ha="center", va="center", color=theme.MUTED, style="italic")
        if row.edge is not None:
            sheet.canvas.plot(*stage.level_line(row.edge, centre, 0.88 * width).T, gid="edge", **EDGE_LINE)
