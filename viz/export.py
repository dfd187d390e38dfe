"""One way to save everything that `viz` makes."""

import html
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

import pandas as pd
from matplotlib.figure import Figure
from pandas.io.formats.style import Styler

from ragcn.core.errors import RagcnError, check_type
from ragcn.core.files import PathLike, atomic_path
from viz import tables, theme

PRINT = (".pdf", ".svg", ".png")
VIDEO = (".gif", ".mp4")
PAGE = (".html",)
TABLE = (".tex", ".csv")
PRINT_DPI = 300

_Writer = Callable[[Any, Path], None]


@runtime_checkable
class Exporting(Protocol):
    """Something that shows as a figure, a movie or a page, such as an explorer. It writes no file itself."""

    def exported(self, suffix: str) -> Any:
        """Make what is saved under an extension.

        Args:
            suffix: One of `PRINT`, `VIDEO` or `PAGE`, in lower case.

        Returns:
            A print figure, a movie, or the text of a whole HTML page.
        """


def save(thing: Any, path: PathLike) -> Path:
    """Write a figure, movie, table, explanation or explorer in the format that the extension names.

    | Thing | Extensions |
    |---|---|
    | Print figure | .pdf .svg .png |
    | Movie | .gif .mp4 .html |
    | Plotly figure | .html |
    | DataFrame, styled or not | .tex .csv |
    | Explanation, a list of them, or an explorer | .pdf .svg .png .gif .mp4 .html |
    | Audit | .html |

    Missing folders are made. An existing file is replaced only once the new one is whole.

    Args:
        thing: What to save.
        path: Where to save it.

    Returns:
        The path of the file.
    """
    check_type("The second argument", path, str | os.PathLike, "a path")
    path = Path(path).expanduser()
    kind, suffixes, write = _writer(thing)
    if path.suffix.lower() not in suffixes:
        wanted = path.suffix or "a file with no extension"
        raise RagcnError(f"{path}: {kind} cannot be saved as {wanted}. Use one of: {', '.join(suffixes)}.")
    with atomic_path(path) as scratch:
        write(thing, scratch)
    return path


def _writer(thing: Any) -> tuple[str, Sequence[str], _Writer]:
    if hasattr(thing, "to_plotly_json"):
        return "a plotly figure", PAGE, _write_plotly
    if isinstance(thing, Figure):
        return "a print figure", PRINT, _write_figure
    if isinstance(thing, pd.DataFrame | pd.Series):
        return "a table", TABLE, _write_table
    if isinstance(thing, Styler):
        return "a table", TABLE, _write_styled
    if isinstance(thing, Exporting):
        return "an explorer", PRINT + VIDEO + PAGE, _write_exported

    # Imported here because they load torch, which figures and tables do not need.
    from ragcn.attribution.explanation import Explanation
    from viz.video import Movie

    if isinstance(thing, Movie):
        return "a movie", VIDEO + PAGE, _write_movie
    several = thing if isinstance(thing, list | tuple) else [thing]
    if several and all(isinstance(each, Explanation) for each in several):
        return "an explanation", PRINT + VIDEO + PAGE, _write_explanation

    from ragcn.analysis.audit import Audit  # loads scikit-learn
    from viz.plots.audit import AuditPage

    if isinstance(thing, Audit | AuditPage):
        return "an audit", PAGE, _write_audit
    raise RagcnError(
        f"viz.save cannot save this {type(thing).__name__}. It takes a matplotlib or plotly figure, a movie, "
        "a DataFrame, an explanation, a list of explanations, an explorer or an audit."
    )


def _write_exported(thing: Exporting, path: Path) -> None:
    made = thing.exported(path.suffix.lower())
    if isinstance(made, str):
        path.write_text(made, encoding="utf-8")
    else:
        _, _, write = _writer(made)
        write(made, path)


@theme.style()
def _write_figure(figure: Figure, path: Path) -> None:
    stamp = theme.stamp(theme.recorded(figure))
    metadata: dict[str, dict[str, str | None]] = {
        "pdf": {"Subject": stamp, "CreationDate": None},
        "svg": {"Description": stamp, "Date": None},
        "png": {"Description": stamp},
    }
    kind = path.suffix.lower()[1:]
    figure.savefig(path, format=kind, dpi=PRINT_DPI, metadata=metadata[kind])


def _write_table(table: pd.DataFrame | pd.Series, path: Path, printed: pd.DataFrame | None = None) -> None:
    known, frame = theme.recorded(table), pd.DataFrame(table)
    if path.suffix.lower() == ".tex":
        text = tables.to_latex(frame, theme.stamp(known), printed)
    else:
        text = tables.to_csv(frame, theme.stamp(known) if known else None)
    path.write_text(text, encoding="utf-8", newline="")


def _write_styled(styled: Styler, path: Path) -> None:
    table, printed = tables.unstyled(styled)
    _write_table(table, path, printed)


def _write_page(body: str, provenance: dict[str, str], path: Path) -> None:
    stamp = html.escape(theme.stamp(provenance))
    head = f'<meta charset="utf-8"><title>ragcn</title><meta name="provenance" content="{stamp}">'
    path.write_text(
        f'<!DOCTYPE html>\n<html lang="en"><head>{head}</head><body>{body}</body></html>\n', encoding="utf-8"
    )


def _write_plotly(figure: Any, path: Path) -> None:
    body = figure.to_html(
        config=theme.PLOTLY_CONFIG,
        full_html=False,
        include_plotlyjs=True,
        div_id="figure",
        auto_play=False,
        default_height="95vh",
    )
    _write_page(body, theme.recorded(figure), path)


def _write_audit(audit: Any, path: Path) -> None:
    from viz.plots.audit import AuditPage, audit_page

    page = audit if isinstance(audit, AuditPage) else audit_page(audit)
    _write_page(page.body, page.provenance, path)


def _write_movie(movie: Any, path: Path) -> None:
    if path.suffix.lower() in PAGE:
        _write_page(movie._repr_html_(), movie.provenance, path)
    else:
        write = movie.write_gif if path.suffix.lower() == ".gif" else movie.write_mp4
        write(path, theme.stamp(movie.provenance))


def _write_explanation(explanations: Any, path: Path) -> None:
    from viz.plots.activated import activated_joints
    from viz.video import movie

    if path.suffix.lower() in PRINT:
        _write_figure(activated_joints(explanations), path)
    elif path.suffix.lower() in VIDEO:
        _write_movie(movie(explanations), path)
    else:
        from viz.interactive.player.page import page_of

        path.write_text(page_of(explanations), encoding="utf-8")
