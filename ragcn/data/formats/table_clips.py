"""The clips in a table of poses, which is wide (a row for each frame) or long (a row for each joint)."""

import warnings
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from ragcn.core.clip import Clip
from ragcn.core.clip_input import Positions, check_size
from ragcn.core.errors import RagcnError
from ragcn.data.formats.contents import Contents
from ragcn.data.formats.csv_header import Header
from ragcn.data.formats.delimited import Rows, is_number
from ragcn.data.formats.joint_names import Match, match_own
from ragcn.data.formats.named_points import seen_poses
from ragcn.data.formats.stance import find_up
from ragcn.data.formats.stills import look_like_stills
from ragcn.data.formats.table_cuts import Keys, Levels, cut, explain_cut
from ragcn.data.formats.table_values import Values, read_values
from ragcn.data.formats.timing import Indices, frame_indices, frame_rate
from ragcn.data.options import Caution, ReadOptions

STILLS = (
    "the rows are stills rather than frames: a row does not continue the movement of the one before. Each is taken as "
    "a clip of one frame, so a model can learn only postures from them, and stills from one video may fall in both "
    "splits. If they are frames after all, put them in order and add a column named frame."
)
_LAYOUT_CLIPS = 50  # that a layout of the table's own is derived from


def read_rows(rows: Rows, header: Header, options: ReadOptions, name: str, where: str) -> Contents:
    """The table's clips. `where` is the place to blame for what is wrong with the columns."""
    keys = Keys.of(rows, header)
    pieces = cut(keys)
    try:
        values = read_values(rows, header, keys.joints, options)
        stated = _stated(rows, header)
    except RagcnError as error:
        raise RagcnError(str(error) if str(error).startswith(("line ", "row ")) else f"{where}: {error}") from None
    match = values.match or _own_match(rows, header, keys, values, pieces, options.up or stated.get("up"))
    cautions = _unexplained(rows, header)

    def clip_of(piece: Indices, name: str) -> Clip:
        notes = [*match.notes, *cautions]
        grid, frame_of = _grid(rows, header, keys, values, piece, notes)
        found: dict[str, Any] = {role: keys.facts[role].at(piece[0]) or None for role in ("label", "subject")}
        if keys.times is not None and (fps := frame_rate(keys.times[piece], frame_of)):
            found["fps"] = fps
        positions = match.place(grid, values.channels, options.min_confidence)
        return options.clip(positions, match.skeleton, name, channels=values.channels, notes=notes, **found | stated)

    clips: list[Clip] = []
    splits: dict[str, str] = {}
    skipped: dict[str, str] = {}
    for piece, clip_name in zip(pieces, _names(keys, pieces, name), strict=True):
        try:
            clips.append(clip_of(piece, clip_name))
        except RagcnError as error:
            if len(pieces) == 1 or len(skipped) == len(pieces) - 1:
                raise
            skipped[clip_name] = f"{clip_name}, from {rows.place(piece[0])}: {error}"
        if split := keys.facts["split"].at(piece[0]):
            splits[clip_name] = split
    in_sequence = keys.stamps is not None or bool(keys.ids)
    if len(pieces) == 1:
        if not in_sequence and look_like_stills(clips):
            clips[0].notes += (Caution("the rows look like separate stills rather than the frames of a movement"),)
        return Contents(clips, splits)
    why, undo = explain_cut(rows, header, keys, pieces)
    remark = f"the table holds {len(pieces):,} clips, {why} (pass {undo} if it is one)."
    contents = Contents(clips, splits, [remark], skipped)
    usual_frames = np.median([clip.frames for clip in clips])
    if usual_frames < 2 or (not in_sequence and ((usual_frames < 3 and len(clips) > 8) or look_like_stills(clips))):
        return _as_stills(contents, name)
    return contents


def count_clips(rows: Rows, header: Header) -> int:
    return len(cut(Keys.of(rows, header)))


def _grid(
    rows: Rows, header: Header, keys: Keys, values: Values, piece: Indices, notes: list[str]
) -> tuple[Positions, Indices]:
    """One clip's (frame, body, point, channel), and the frame of each of its rows."""
    tracks, track_of = np.unique(keys.bodies.of_row[piece], return_inverse=True)
    slot_of = track_of * len(keys.joints.values) + keys.joints.of_row[piece]
    frame_of = _frame_of(rows, header, keys, piece, slot_of, notes)
    side_by_side = int(values.body_of.max()) + 1
    shape = int(frame_of.max()) + 1, len(tracks) * side_by_side, len(values.joints)
    check_size(*shape)
    _refuse_repeats(rows, piece, frame_of * (slot_of.max() + 1) + slot_of)
    grid = np.full((*shape, values.numbers.shape[-1]), np.nan, np.float32)
    joint_of = values.joint_of[piece] if header.is_long else values.joint_of
    grid[frame_of[:, None], track_of[:, None] * side_by_side + values.body_of, joint_of] = values.numbers[piece]
    return grid, frame_of


def _frame_of(rows: Rows, header: Header, keys: Keys, piece: Indices, slot_of: Indices, notes: list[str]) -> Indices:
    """Each row's frame, from its frame number, its time, or how many rows of its body and joint came before."""
    if keys.frames is None or ("frame" not in header.roles and not slot_of.any()):
        order = np.argsort(slot_of, kind="stable")
        earlier = np.arange(len(piece)) - np.searchsorted(slot_of[order], slot_of[order])
        return earlier[np.argsort(order)]
    stamps = keys.frames[piece]
    if not (keys.numbered and "frame" in header.roles):
        return np.unique(stamps, return_inverse=True)[1]
    try:
        return frame_indices(stamps, notes)
    except RagcnError as error:
        raise RagcnError(f"{rows.place(piece[stamps.argmax()])}: {error}") from None


def _refuse_repeats(rows: Rows, piece: Indices, cells: Indices) -> None:
    _, first, inverse = np.unique(cells, return_index=True, return_inverse=True)
    if len(first) < len(cells):
        again = int(np.argmax(first[inverse] != np.arange(len(cells))))
        raise RagcnError(
            f"{rows.place(piece[again])}: the same frame as {rows.place(piece[first[inverse[again]]])}. If a column "
            "tells people or clips apart, name it, as in columns={'body': 'who'} or columns={'clip': 'video'}. "
            "To take the rows in order, pass columns={'frame': None}."
        )


def _own_match(rows: Rows, header: Header, keys: Keys, values: Values, pieces: list[Indices], up: str | None) -> Match:
    grids = [_grid(rows, header, keys, values, piece, [])[0] for piece in pieces[:: len(pieces) // _LAYOUT_CLIPS + 1]]
    poses = seen_poses(np.concatenate([grid.reshape(-1, 1, *grid.shape[2:]) for grid in grids]), values.channels)
    if up is None:
        up = find_up(poses, values.joints, "y", ("-y", "z")) if "z" in values.channels else "-y"
    return match_own(values.joints, poses, (), up)


def _stated(rows: Rows, header: Header) -> dict[str, Any]:
    """The arguments of `Clip` that columns give for the whole table."""

    def distinct(role: str) -> list[str]:
        return [value.lower() for value in Levels.of(rows, header.roles.get(role)).values if value]

    stated: dict[str, Any] = {"simulated": distinct("simulated") == ["true"]}
    for role in ("up", "facing"):
        if len(axes := distinct(role)) > 1:
            raise RagcnError(f"the {role} axis is both {axes[0][:40]!r} and {axes[1][:40]!r}.")
        if axes:
            stated[role] = axes[0].replace("minus ", "-")
    if len(distinct("fps")) == 1:
        stated["fps"] = float(np.fmax.reduce(rows.numbers([header.roles["fps"]]), axis=None))
    return stated


def _unexplained(rows: Rows, header: Header) -> list[Caution]:
    """A caution if a column of words changes now and then, as a label does, and its meaning is not known."""
    if "label" in header.roles or "label" in header.declared or not header.points:
        return []
    spare = sorted(set(range(len(header.names))) - header.known)
    if len(spare) > 6:  # such as a tracking state for each joint
        return []
    for column in spare:
        values, of_row = Levels.of(rows, column)
        texts = [value for value in values if not is_number(value)]
        if len(texts) > 1 and np.count_nonzero(np.diff(of_row)) < rows.count / 3:
            say = f"columns={{'label': {header.names[column].strip()[:40]!r}}}"
            return [Caution(f"{header.describe(column)} changes and was ignored; if it is the label, pass {say}")]
    return []


def _names(keys: Keys, pieces: list[Indices], table_name: str) -> list[str]:
    """The clips' ids where those are distinct, and otherwise with the subject, the label and a count."""
    if len(pieces) == 1:
        return [table_name]

    def joined(columns: Sequence[Levels]) -> list[str]:
        varying = [column for column in columns if column.of_row.any()]
        return ["_".join(filter(None, (column.at(piece[0]) for column in varying))) or table_name for piece in pieces]

    ids = list(keys.ids.values())
    if len(set(names := joined(ids))) == len(pieces):
        return names
    seen: Counter[str] = Counter()
    names = []
    for stem in joined([keys.facts["subject"], *ids, keys.facts["label"]]):
        seen[stem] += 1
        names.append(f"{stem}_{seen[stem]}")
    return names


def _as_stills(contents: Contents, table_name: str) -> Contents:
    warnings.warn(f"{table_name}: {STILLS}", stacklevel=2)
    stills, splits = [], {}
    for clip in contents.clips:
        for frame in np.flatnonzero(clip.present.any(axis=(1, 2))):
            still = clip.with_positions(clip.positions[frame : frame + 1, clip.present[frame].any(axis=-1)])
            still.origin = None  # each is a recording of its own
            still.name = clip.name if clip.frames == 1 else f"{clip.name}_{frame + 1}"
            stills.append(still)
            if clip.name in contents.splits:
                splits[still.name] = contents.splits[clip.name]
    return Contents(stills, splits, [*contents.remarks, STILLS], contents.skipped)
