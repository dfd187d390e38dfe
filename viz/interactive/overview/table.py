"""A list of clips, a page at a time, whose rows can be picked."""

import html
from collections.abc import Callable

import ipywidgets as widgets
import pandas as pd

from viz.interactive.explorer.parts import button, line, text

_PAGE = 100
_WIDEST = 30  # characters of a column
_STYLE = """<style>
.ragcn-clips select, .ragcn-clips-heading { font: 12px/18px var(--jp-code-font-family, monospace) !important; }
.ragcn-clips option { padding: 0 6px !important; }
.ragcn-clips-heading { padding-left: 7px; font-weight: 600 !important; white-space: nowrap; overflow: hidden; }
</style>"""


class ClipTable(widgets.VBox):
    """`on_pick` receives the index of the rows that the user picks."""

    def __init__(self, on_pick: Callable[[pd.Index], None]) -> None:
        self._on_pick, self._clips, self._start = on_pick, pd.DataFrame(), 0
        self._heading, self._count = widgets.HTML(), text("")
        self.rows = widgets.SelectMultiple(rows=8, layout={"width": "auto"}).add_class("ragcn-clips")
        self.rows.observe(self._picked, "index")
        self._earlier = button("earlier", "Previous", "The previous page", lambda: self._turn(-_PAGE))
        self._later = button("later", "Next", "The next page", lambda: self._turn(_PAGE))
        super().__init__([self._heading, self.rows, line("Rows", self._earlier, self._later, self._count)])

    def list(self, clips: pd.DataFrame) -> None:
        """Show these rows of `Study.clips`, from the first."""
        self._clips, self._start = clips, 0
        self._turn(0)

    def _turn(self, step: int) -> None:
        total = len(self._clips)
        if 0 <= self._start + step < total:  # a double click can outrun the disabled button
            self._start += step
        page = self._clips.iloc[self._start : self._start + _PAGE]
        texts = page.to_string(index=False, na_rep="", float_format="{:.2f}".format, max_colwidth=_WIDEST, col_space=11)
        heading, *rows = texts.replace(" ", "\N{NO-BREAK SPACE}").split("\n")
        self._heading.value = f'{_STYLE}<div class="ragcn-clips-heading mathjax_ignore">{html.escape(heading)}</div>'
        with self.rows.hold_sync():
            self.rows.index = ()
            self.rows.options = list(zip(rows, page.index, strict=True))
        self._earlier.disabled, self._later.disabled = self._start == 0, self._start + _PAGE >= total
        self._count.value = f"{self._start + 1:,} to {self._start + len(page):,} of {total:,}, mistakes first"

    def _picked(self, change: dict[str, tuple[int, ...]]) -> None:
        if change["new"]:
            self._on_pick(self._clips.index[[self._start + row for row in change["new"]]])
