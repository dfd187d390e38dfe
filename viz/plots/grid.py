"""Skeletons in a grid: key frames across, and a labelled colouring on each row."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from viz import theme
from viz.drawing.colouring import Row
from viz.drawing.keyframes import Frames, Stretch
from viz.drawing.lettering import text_width
from viz.drawing.marks import EDGE_LINE, legend_of
from viz.drawing.page_layout import LINE, MARGIN, PageLayout
from viz.drawing.picture import Picture
from viz.drawing.scene import Points, ViewLike
from viz.drawing.skeleton_artist import SkeletonArtist

_TALLEST_CELL = 1.7
_GAP = 0.07
_LABEL_WIDTHS = {1: (1.15, 1.15), 2: (1.25, 1.5)}
_ROWS_LABELLED_ABOVE = 6  # in one column, labels take height from the page until it is scarcer than width


class Words(NamedTuple):
    """A grid's title, the line that says what made it, and any warnings for its foot."""

    title: str
    facts: str
    caveats: str = ""


def picture_grid(
    picture: Picture,
    *,
    frames: Frames = None,
    columns: int = 2,
    view: ViewLike = None,
    title: str | None = None,
    notes: Sequence[str] | None = None,
) -> theme.PrintFigure:
    """Draw a picture for print, with a row for each of its panels.

    Args:
        picture: What to show.
        frames: How many key frames to pick, each of which stands for its stretch of time. Or a list of frames, each
            of which is drawn as the screen shows it.
        columns: The figure's width: 1 or 2 columns of a page.
        view: "front", "side", "top", (azimuth, elevation), or None for a three-quarter view.
        title: A title to replace the picture's own.
        notes: A line for each row, to replace its prediction.

    Returns:
        The figure.
    """
    shown = picture.key_frames(frames)
    stage = SkeletonArtist(picture.rows(shown, notes), view, picture.trails)
    words = Words(title or picture.title, picture.facts, " ".join(picture.caveats))
    return theme.record(skeleton_grid(stage, shown, words, columns), **picture.provenance)


@theme.style()
def skeleton_grid(
    stage: SkeletonArtist, shown: Sequence[Sequence[Stretch]], words: Words, columns: int
) -> theme.PrintFigure:
    """Lay rows of skeletons out so that they fit a page, with a legend for their colourings.

    Args:
        stage: The rows, under their cameras.
        shown: Each row's key frames.
        words: The text above and below.
        columns: The figure's width: 1 or 2 columns of a page.

    Returns:
        The figure.
    """
    # Text takes the same room at any scale, so a first layout without skeletons tells how much is left for them.
    text_only, _ = _lay_out(stage, shown, words, columns, 0)
    tallest = text_only.fitted(_TALLEST_CELL, len(stage.rows), 0)
    sheet, cells = _lay_out(stage, shown, words, columns, tallest)
    stage.add_to(sheet.canvas, cells)
    stage.pose([stretch for own in shown for stretch in own])
    shots = dict(zip(stage.shots, shown, strict=True))
    return theme.record(
        sheet.finish(),
        *(shot.clip for shot in shots),
        frames=", ".join(str([stretch.frame for stretch in own]) for own in shots.values()),
        view=stage.views,
    )


def _lay_out(
    stage: SkeletonArtist, shown: Sequence[Sequence[Stretch]], words: Words, columns: int, tallest: float
) -> tuple[PageLayout, list[tuple[int, Points]]]:
    """Write all but the skeletons, and return the row and centre of each cell."""
    sheet = PageLayout(columns, words.title, words.facts)
    beside = columns == 2 or len(stage.rows) > _ROWS_LABELLED_ABOVE
    needed = max(text_width(row.label, theme.FONT_SIZE, bold=True) for row in stage.rows)
    left = MARGIN + beside * float(np.clip(needed + 0.06, *_LABEL_WIDTHS[columns]))
    width = (sheet.width - MARGIN - left) / max(map(len, shown))
    height = stage.fit([[stretch.frame for stretch in own] for own in shown], width, tallest)
    cells: list[tuple[int, Points]] = []
    label_height = 0.0
    for index, (row, own) in enumerate(zip(stage.rows, shown, strict=True)):
        xs = left + width * (np.arange(len(own)) + 0.5)
        if index == 0 or own != shown[index - 1]:
            _name_frames(sheet, own, xs, width)
        sheet.canvas.plot([MARGIN, sheet.width - MARGIN], [sheet.y] * 2, color=theme.FAINT, linewidth=0.6)
        sheet.y -= _GAP / 2
        if beside:
            label_height = _label_beside(sheet, row, left - MARGIN - 0.04, tallest)
        else:
            _label_above(sheet, row)
        for x, stretch in zip(xs, own, strict=True):
            centre = np.array([x, sheet.y - height / 2])
            _annotate(sheet, stage, index, stretch, centre, width)
            cells.append((index, centre))
        sheet.y -= max(height, min(label_height, tallest)) + _GAP / 2
    sheet.legend(*legend_of(stage.rows))
    sheet.footnote(_how_to_read(stage.rows, shown))
    sheet.footnote(words.caveats, theme.WARNING)
    return sheet, cells


def _name_frames(sheet: PageLayout, shown: Sequence[Stretch], xs: Points, width: float) -> None:
    numbers = [f"{each.start}–{each.stop - 1}" if each.frames > 1 else str(each.frame) for each in shown]
    worded = [f"frames {text}" if "–" in text else f"frame {text}" for text in numbers]
    fitting = (names for names in (worded, numbers) if max(map(text_width, names)) < width - 0.04)
    for x, name in zip(xs, next(fitting, [str(each.frame) for each in shown]), strict=True):
        sheet.text(x, sheet.y, name, ha="center", color=theme.MUTED)
    sheet.y -= LINE + 0.02


def _how_to_read(rows: Sequence[Row], shown: Sequence[Sequence[Stretch]]) -> str:
    if all(stretch.frames == 1 for own in shown for stretch in own):
        return ""
    if rows[0].paint.heat is not None:
        return "Each pose stands for its stretch of frames, and shows each joint’s mean score over them."
    return "Each pose stands for its stretch of frames. A larger mark lasts for more of them."


def _label_beside(sheet: PageLayout, row: Row, room: float, tallest: float) -> float:
    """Write as many of the row's words as fit in a column, the note last, and return their height."""
    used = 0.04
    words: list[tuple[str, dict[str, Any]]] = [
        (row.label, {"size": theme.FONT_SIZE, "bold": True}),
        (row.warning, {"color": theme.WARNING}),
        *((note, {"color": theme.MUTED}) for note in row.note.split(" · ")),
    ]
    words = [(text, look) for text, look in words if text]
    for index, (text, look) in enumerate(words):
        free = int((tallest - used) / LINE)
        if free > 0:
            fewest = min(free, 2) if index == 0 else 1  # a name matters more than a note
            lines = np.clip(free - len(words[index + 1 :]), fewest, 4)
            used += sheet.paragraph(MARGIN, sheet.y - used, text, room, lines=lines, **look) + 0.005
    return used


def _label_above(sheet: PageLayout, row: Row) -> None:
    room = sheet.width - 2 * MARGIN
    indent = text_width(row.label, theme.FONT_SIZE, bold=True) + 0.06
    top = sheet.y - 0.01
    sheet.y = top - sheet.paragraph(MARGIN, top, row.label, room, size=theme.FONT_SIZE, bold=True, lines=2)
    if indent + text_width(row.note) < room:
        sheet.paragraph(MARGIN + indent, top - 0.012, row.note, room - indent, color=theme.MUTED)
    else:
        sheet.y -= sheet.paragraph(MARGIN, sheet.y, row.note, room, color=theme.MUTED, lines=2)
    sheet.y -= sheet.paragraph(MARGIN, sheet.y, row.warning, room, color=theme.WARNING, lines=2)


def _annotate(
    sheet: PageLayout, stage: SkeletonArtist, row: int, stretch: Stretch, centre: Points, width: float
) -> None:
    if np.isnan(stage.points[row][stretch.span]).all() and text_width("missing") < width:
        sheet.text(centre[0], centre[1], "missing", ha="center", va="center", color=theme.MUTED, style="italic")
    if (edge := stage.rows[row].edge) is not None:
        sheet.canvas.plot(*stage.level_line(row, edge, centre, 0.88 * width).T, gid="edge", **EDGE_LINE)
