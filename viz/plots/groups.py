"""A study's evidence by group: the means as a heat map, and two groups set against each other."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import Normalize

from ragcn.analysis.selection import Selection
from ragcn.analysis.study import Study
from ragcn.core.errors import RagcnError, check_type
from viz import theme
from viz.drawing.captions import table_caption
from viz.drawing.colouring import HEAT
from viz.drawing.labelled_rows import ROW, cells, rows_axes
from viz.drawing.page_layout import LINE, MARGIN, PageLayout
from viz.drawing.portrait import draw_totals

_LISTED_JOINTS = 8
_BODY_HEIGHT = 1.45
_TICK_OVERHANG = 0.12  # inches by which a label at the end of an axis passes it
_RING = {"marker": "o", "markerfacecolor": "white", "markeredgecolor": theme.MUTED, "markersize": 4}


@theme.style()
def mean_evidence(means: pd.DataFrame, *, columns: int = 2) -> theme.PrintFigure:
    """Draw a study's mean evidence, with groups down and joints, parts or phases across.

    Args:
        means: What `Study.mean` returns.
        columns: The width, in columns of a page: 1 or 2.

    Returns:
        The figure.
    """
    if not isinstance(means, pd.DataFrame) or "question" not in means.attrs:
        raise RagcnError("Expected what a study's mean(by=...) returns.")
    by = " and ".join(str(name) for name in means.index.names if name)
    title = f"Evidence for {means.attrs['question']}" + (f", by {by}" if by else "")
    sheet = PageLayout(columns, title, table_caption(means.attrs))
    limit = float(np.nanmax(np.abs(means.to_numpy()))) or 1.0
    cells(sheet, means, theme.DIVERGING, Normalize(-limit, limit))
    sheet.legend([], (_scale_name(means.attrs), theme.DIVERGING, Normalize(-limit, limit)))
    _warn_of_sums(sheet, means.attrs)
    return theme.record(sheet.finish(), **theme.recorded(means))


@theme.style()
def contrast(
    study: Study,
    these: Selection,
    those: Selection | None = None,
    *,
    labels: tuple[str, str] | None = None,
    columns: int = 2,
) -> theme.PrintFigure:
    """Draw two groups' mean evidence and its difference on a skeleton, with intervals and by phase of the action.

    Args:
        study: What `ragcn.study` returns.
        these: The first group, as for `Study.contrast`.
        those: The second group. The default is all the rest.
        labels: What to call the two groups.
        columns: The width, in columns of a page: 1 or 2.

    Returns:
        The figure.

    Examples:
        >>> import ragcn, viz
        >>> study = ragcn.study(ragcn.load_model("demo-1s"), ragcn.load_dataset("demo").test[:48])
        >>> figure = viz.contrast(study, "label == 'kick'", "label == 'wave'", labels=("kicks", "waves"))
    """
    check_type("The first argument", study, Study, "what ragcn.study returns")
    joints, phases = (study.contrast(these, those, over) for over in ("joint", "phase"))
    facts = joints.attrs
    names = labels or (facts["these"], facts["those"])
    sheet = PageLayout(columns, f"Evidence for {facts['question']}", table_caption(facts))
    room = sheet.width - 2 * MARGIN
    bodies, charts = (room, room) if columns == 1 else (0.56 * room, 0.42 * room)
    top, limit = sheet.y, float(joints[["these", "those", "difference"]].abs().to_numpy().max()) or 1.0
    _skeletons(sheet, study, joints, names, limit, bodies)
    rings = [("interval includes zero", _RING)] if (joints["verdict"] == "unclear").any() else []
    sheet.legend(rings, (_scale_name(facts), HEAT, Normalize(-limit, limit)))
    bottom = sheet.y
    sheet.y = bottom - 0.08 if columns == 1 else top
    left = sheet.width - MARGIN - charts
    _intervals(sheet, joints.loc[joints["difference"].abs().nlargest(_LISTED_JOINTS).index], left, charts, "joint")
    _intervals(sheet, phases, left, charts, "phase of the action")
    sheet.y = min(sheet.y, bottom)
    sheet.footnote(facts["note"], theme.WARNING if joints["low"].isna().all() else theme.MUTED)
    _warn_of_sums(sheet, facts)
    return theme.record(sheet.finish(), **theme.recorded(joints))


def _skeletons(
    sheet: PageLayout, study: Study, joints: pd.DataFrame, names: tuple[str, str], limit: float, room: float
) -> None:
    width, facts = room / 3, joints.attrs
    sizes = zip(facts["clips"], facts["subjects"], strict=True)
    notes = [
        _counted(clips, "clip") + (f" · {_counted(people, 'subject')}" if people else "") for clips, people in sizes
    ]
    panels = {"these": (names[0], notes[0]), "those": (names[1], notes[1])}
    panels["difference"] = ("Difference", "first minus second")
    lefts = MARGIN + width * np.arange(3)
    headings = zip(lefts, panels.values(), strict=True)
    sheet.y -= max(sheet.heading(left + width / 2, width - 0.08, *words) for left, words in headings)
    height = _BODY_HEIGHT * width
    for left, column in zip(lefts, panels, strict=True):
        hollow = (joints["verdict"] == "unclear").to_numpy() if column == "difference" else None
        axes = sheet.axes(left, sheet.y, width, height)
        draw_totals(axes, study.pose, joints[column].to_numpy(), limit, hollow=hollow, paths=False)
    sheet.y -= height


def _intervals(sheet: PageLayout, table: pd.DataFrame, left: float, width: float, what: str) -> None:
    sheet.text(left + width, sheet.y, f"Difference by {what}", theme.FONT_SIZE, weight="bold", ha="right")
    sheet.y -= LINE + 0.03
    axes = rows_axes(sheet, table.index, left, width - _TICK_OVERHANG, label_width=0.95, pitch=0.9 * ROW)
    places = np.arange(len(table))
    faces = np.where(table["verdict"].isin(["higher", "lower"]), theme.INK, "white")
    axes.axvline(0, color=theme.GREY, linewidth=0.7)
    axes.hlines(places, table["low"], table["high"], color=theme.INK, linewidth=0.9, gid="intervals")
    axes.scatter(table["difference"], places, 13, faces, edgecolors=theme.INK, linewidths=0.8, zorder=3)
    axes.locator_params("x", nbins=5)
    sheet.y -= LINE + 0.12


def _warn_of_sums(sheet: PageLayout, facts: Mapping[Any, Any]) -> None:
    if facts["missed_sum"]:
        clips = _counted(facts["missed_sum"], "clip")
        sheet.footnote(f"The scores of {clips} in the study miss their sum by over 5%.", theme.WARNING)


def _scale_name(facts: Mapping[Any, Any]) -> str:
    return "mean score" + (f" ({facts['unit']})" if facts.get("unit") else "")


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"
