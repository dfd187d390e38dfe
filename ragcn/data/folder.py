"""A user's own folder or zip of clips, labelled by its folders, by tables of labels or by the files themselves."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from ragcn.core.errors import RagcnError
from ragcn.core.layouts import parse_layout
from ragcn.core.skeleton import Skeleton
from ragcn.data.entry import Note
from ragcn.data.formats.readers import Contents, can_read, gather_frames, read_contents, readers_stamp, suffixes
from ragcn.data.labels import Labelled, is_named_labels, read_labels
from ragcn.data.names import composed, natural_key
from ragcn.data.options import ReadOptions
from ragcn.data.placing import Found, Patterns, place
from ragcn.data.splits import Collected
from ragcn.data.storage.cache import Converted, Job, convert_each, screen
from ragcn.data.storage.sources import File, blaming

SKELETON_FILE = "skeleton.toml"
_OFTEN_NOTES = (".txt", ".json", ".mat", ".pkl")
_SAMPLED_FILES, _SAMPLED_BYTES = 9, 2**23


def collect(
    root: Path, files: Sequence[File], options: ReadOptions, table: File | None, patterns: Patterns, workers: int | None
) -> Collected:
    """Read a folder's clips and find each one's class, subject and split.

    Args:
        root: The folder or zip.
        files: All that it holds.
        options: How to read a file.
        table: A table of labels. By default every `labels.csv` among the files is used.
        patterns: What the user has said about the paths.
        workers: The number of processes that convert files.

    Returns:
        The clips, ready to be split, and a note on every other file.
    """
    name = composed(root.name if root.is_dir() else root.stem)
    rows, notes = list_clips(root, files, table)
    skeleton = options.skeleton or declared_skeleton(files, name) or _usual_skeleton(rows, options)
    options = replace(options, skeleton=skeleton)
    if registered := readers_stamp():
        workers = 1  # the user's own readers exist in this process only
    jobs = [_job(row, options, registered) for row in rows]
    contents = list(zip(rows, convert_each(jobs, name, skeleton, (root, options), workers), strict=True))

    entries, splits, remarks = place(name, [clip for pair in contents for clip in _found(name, *pair)], patterns)
    entries, notes = screen(name, entries, notes + remarks + _notes_on_files(contents))
    return Collected(name, skeleton, entries, [splits.get(entry.name) for entry in entries], notes)


def list_clips(root: Path, files: Sequence[File], table: File | None) -> tuple[list[Labelled], list[Note]]:
    """Choose the files to read as clips.

    Args:
        root: The folder or zip.
        files: All that it holds.
        table: A table of labels. By default every `labels.csv` among the files is used.

    Returns:
        The files, each with what a table says of it, and a note on every other file and on every unusable row.
    """
    tables = [table] if table else list(filter(is_named_labels, files))
    not_clips = {Path(str(file)) for file in tables}
    names = {file.basename for file in tables}
    others = [file for file in files if not (file.basename in names and Path(str(file)) in not_clips)]
    others = gather_frames([file for file in others if file.suffix not in (".md", ".toml")])
    # DeepLabCut saves each video's poses twice.
    twins = {file.member[: -len(".csv")] + ".h5" for file in others if file.suffix == ".csv"}
    readable = [file for file in others if can_read(file) and file.member not in twins]
    rows, notes = read_labels(tables, readable) if tables else (list(map(Labelled, _likely_clips(readable))), [])
    if not rows:
        cause = notes[0].reason if notes else f"It holds no files of clips ({', '.join(suffixes())})."
        raise RagcnError(f"{root}: no clip could be read. {cause}")
    used = {row.file.member for row in rows}
    why = "not in the table of labels" if tables else "not read as a clip"
    return rows, notes + [Note("left out", file.member, why) for file in others if file.member not in used]


def declared_skeleton(files: Sequence[File], name: str) -> Skeleton | None:
    """Read the layout that lies with the clips.

    Args:
        files: All that the folder or zip holds.
        name: The layout's name, unless the file gives one.

    Returns:
        The layout in the outermost `skeleton.toml`, or None if there is no such file.
    """
    declared = [file for file in files if file.basename.lower() == SKELETON_FILE]
    top = min((file.member.count("/") for file in declared), default=0)
    layouts: dict[File, Skeleton] = {}
    for file in declared:
        if file.member.count("/") == top:
            with blaming(file):
                layouts[file] = parse_layout(file.text(), name)
    first = next(iter(layouts), None)
    for file, skeleton in layouts.items():
        if first and skeleton != layouts[first]:
            raise RagcnError(f"{first} and {file} give different layouts. Say which to use with skeleton.")
    return layouts[first] if first else None


def _likely_clips(files: Sequence[File]) -> list[File]:
    """Beside tables and arrays, a .txt or .json file is more likely a note than a clip, unless such files abound."""
    counts = Counter(file.suffix for file in files)
    sure = sum(count for suffix, count in counts.items() if suffix not in _OFTEN_NOTES)
    likely = [file for file in files if file.suffix not in _OFTEN_NOTES or counts[file.suffix] > 3 * sure]
    return sorted(likely, key=lambda file: natural_key(composed(file.member)))


def _usual_skeleton(rows: list[Labelled], options: ReadOptions) -> Skeleton:
    """The layout that most of a sample of the files show."""
    found: Counter[Skeleton] = Counter()
    problems, read = [], 0
    for row in rows[:: max(len(rows) // _SAMPLED_FILES, 1)]:
        try:
            found.update(clip.skeleton for clip in _read(row, options).clips[:1])
            read += row.file.size
        except RagcnError as error:
            problems.append(str(error))
        if read > _SAMPLED_BYTES:
            break
    if not found:
        raise RagcnError(problems[0])
    return found.most_common(1)[0][0]


def _job(row: Labelled, options: ReadOptions, registered: str) -> Job:
    return Job(row.file.member, f"{row.file.stamp}:{bool(row.label)}:{registered}", partial(_read, row, options))


def _read(row: Labelled, options: ReadOptions) -> Contents:
    if row.label:  # the table has labelled the whole file, so a label on each frame must not cut it up
        options = replace(options, columns={"label": None, **(options.columns or {})})
    return read_contents(row.file, options)


def _found(name: str, row: Labelled, content: Converted) -> list[Found]:
    path, alone = composed(row.file.member), len(content.entries) == 1
    clips = [
        Found(entry, path, alone, row.label, row.subject, row.split or content.splits.get(entry.name))
        for entry in content.entries
    ]
    if row.file.zipped and path.startswith(f"{name}/") and path.count("/") == 1:
        for clip in clips:
            clip.explain(0)  # zipping a folder wraps its files in a folder of the same name
    return clips


def _notes_on_files(contents: list[tuple[Labelled, Converted]]) -> list[Note]:
    """A table that cannot be read and lies above all the clips, such as a summary, was never meant as one."""
    top = min((row.file.member.count("/") for row, content in contents if content.entries), default=0)
    notes = []
    for row, content in contents:
        is_stray = not row.label and row.file.member.count("/") < top
        notes += [Note("left out", row.file.member, "not read as a clip")] if is_stray else content.notes
    return notes
