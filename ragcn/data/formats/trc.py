"""TRC marker trajectories, as OpenSim, Motion Analysis and Pose2Sim write them."""

from ragcn.core.clip import Clip
from ragcn.core.errors import RagcnError
from ragcn.data.formats.delimited import Table, column_named, is_number, read_table
from ragcn.data.formats.named_points import captured_clip
from ragcn.data.options import Caution, ReadOptions
from ragcn.data.storage.sources import File

_LEADING = 2  # the frame number and the time


def read(file: File, options: ReadOptions) -> Clip:
    table = read_table(file)
    header = next((row for row, cells in enumerate(table.rows[:10]) if column_named(cells[:1], ["frame"]) == 0), None)
    if header is None:
        raise RagcnError("line 1: not a TRC file, which has a row that starts with Frame# and names the markers.")
    columns = {at: cell.strip() for at, cell in enumerate(table.rows[header]) if at >= _LEADING and cell.strip()}
    spaced = all((at - _LEADING) % 3 == 0 for at in columns)  # otherwise the names follow one another
    starts = list(columns) if spaced else [_LEADING + 3 * marker for marker in range(len(columns))]
    if not starts:
        raise RagcnError(f"{table.place(header)}: no marker is named.")
    rows = _padded(table.below(header), starts[-1] + 3)
    positions = rows.numbers([start + axis for start in starts for axis in range(3)]).reshape(-1, len(starts), 3)
    notes = []
    if (announced := _stated(table, header, "numframes")) and announced > len(positions) + 1:
        notes.append(Caution(f"the file announces {announced:g} frames and has {len(positions)}"))
    rate = {"fps": fps} if (fps := _stated(table, header, "datarate")) else {}
    return captured_clip(positions, list(columns.values()), (), options, file.stem, "y", notes=notes, **rate)


def _stated(table: Table, header: int, key: str) -> float | None:
    """A number in the rows above the markers' names, where a row of keys stands above a row of values."""
    for row in range(header - 1):
        if (column := column_named(table.rows[row], [key])) is not None and column < len(table.rows[row + 1]):
            return table.take([row + 1]).numbers([column]).item()
    return None


def _padded(rows: Table, width: int) -> Table:
    """The rows of data. Writers leave off the blank cells of a row's last markers."""
    if not all(map(is_number, rows.rows[0])):  # X1, Y1, Z1 and so on
        rows = rows.below(0)
    for row, cells in enumerate(rows.rows):
        filled = max(at for at, cell in enumerate(cells) if cell.strip()) + 1
        if filled < width and (filled - _LEADING) % 3:
            raise RagcnError(f"{rows.place(row)}: the row ends part-way through a marker.")
    return Table.of([cells + [""] * (width - len(cells)) for cells in rows.rows], rows.lines)
