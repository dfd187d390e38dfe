"""Users' own data sets: a folder for each class, or a table of labels."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from ragcn.core.clip import Clip
from ragcn.core.errors import RagcnError
from ragcn.core.layouts import layout
from ragcn.core.skeleton import Skeleton
from ragcn.data.dataset import Dataset, split_dataset
from ragcn.data.entry import Note
from ragcn.data.formats.readers import READERS, read_file
from ragcn.data.labels import SPLITS, Labelled, read_labels
from ragcn.data.options import ReadOptions
from ragcn.data.splits import natural_key, with_default_split
from ragcn.data.storage.cache import Job, convert
from ragcn.data.storage.sources import File

_NUMBER = r"[-_ ]?0*(\d+)"
# From the surest sign of a subject to the weakest: NTU's names, a word, and a letter that could also mean "session".
_SUBJECT_SIGNS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"S\d{3}C\d{3}P0*(\d+)R\d{3}",
        rf"(?<![a-z])(?:subject|subj|sub|person|performer|participant|actor|user){_NUMBER}",
        rf"(?<![a-z])[sp]{_NUMBER}",
    )
]
_SURELY_CLIPS = (".csv", ".tsv", ".npy", ".skeleton")
LABEL_TABLES = ("labels.csv", "labels.tsv")
_SAMPLED = 9


def load(
    root: Path,
    files: Sequence[File],
    options: ReadOptions,
    labels: File | None,
    subject_pattern: str | None,
    workers: int | None,
) -> Dataset:
    name = root.name if root.is_dir() else root.stem
    labels = labels or next((file for file in files if file.basename.lower() in LABEL_TABLES), None)
    others = [file for file in files if str(file) != str(labels) and file.suffix not in (".md", ".toml")]
    if labels:
        listed = read_labels(labels, [file for file in others if file.suffix in READERS])
    else:
        listed = _from_folders(_clip_files(root, others))
    if subject_pattern:
        listed = _with_subjects(listed, subject_pattern)
    used = {row.file for row in listed}
    why = "not in the table of labels" if labels else "not a clip in a class's folder"
    notes = [Note("left out", file.member, why) for file in others if file not in used]

    skeleton = options.skeleton or _find_skeleton(root, listed, options)
    options = replace(options, skeleton=skeleton)
    names = _clip_names(listed)
    jobs = [_job(clip, row, options) for clip, row in zip(names, listed, strict=True)]
    entries, skipped = convert(jobs, name, skeleton, (root, options), workers)

    splits = {clip: row.split for clip, row in zip(names, listed, strict=True)}
    tested = "test" if "test" in splits.values() else "val"
    classes = sorted({entry.label for entry in entries if entry.label is not None}, key=natural_key)
    data = split_dataset(name, skeleton, entries, lambda entry: splits[entry.name] == tested, classes, notes + skipped)
    if any(splits.values()):
        return data
    # A wrong guess would put one person in both splits.
    without = {entry.name for entry in entries if entry.subject is None and entry.label is not None}
    for clip, row in zip(names, listed, strict=True):
        if clip in without and len(subjects := _subjects_in(row.name)) > 1:
            raise RagcnError(
                f"{row.file}: its subject could be {' or '.join(subjects)}. "
                r"Say which with subject_pattern, such as 'p(\d+)'."
            )
    return with_default_split(data)


def _clip_files(root: Path, files: Sequence[File]) -> list[File]:
    """Beside tables and arrays, a .txt or .json file is more likely a note than a clip."""
    for suffixes in (_SURELY_CLIPS, READERS):
        if found := [file for file in files if file.suffix in suffixes]:
            return sorted(found, key=lambda file: natural_key(file.member))
    raise RagcnError(f"{root} holds no files of clips ({', '.join(READERS)}).")


def _from_folders(files: list[File]) -> list[Labelled]:
    """A clip's class is its first folder that is neither a split, nor a subject, nor a wrapper around all classes."""
    paths = [file.member.split("/")[:-1] for file in files]
    splits = [next((SPLITS[part.lower()] for part in path if part.lower() in SPLITS), None) for path in paths]
    paths = [[part for part in path if part.lower() not in SPLITS and not _is_subject(part)] for path in paths]
    while len({path[0] for path in paths if path}) == 1 and any(len(path) > 1 for path in paths):
        paths = [path[1:] for path in paths]
    spelling: dict[str, str] = {}
    rows = [
        Labelled(file.member, file, spelling.setdefault(path[0].casefold(), path[0]) if path else None, None, split)
        for file, path, split in zip(files, paths, splits, strict=True)
    ]
    return [row for row in rows if row.label] or rows


def _with_subjects(rows: list[Labelled], pattern: str) -> list[Labelled]:
    try:
        matches = [re.search(pattern, row.name) for row in rows]
    except re.error as error:
        raise RagcnError(f"subject_pattern {pattern!r} is not a regular expression: {error}.") from error
    if not any(matches):
        raise RagcnError(f"subject_pattern {pattern!r} matches no file's path, such as {rows[0].name!r}.")
    return [
        row._replace(subject=row.subject or match[min(match.re.groups, 1)]) if match else row
        for row, match in zip(rows, matches, strict=True)
    ]


def _find_skeleton(root: Path, rows: list[Labelled], options: ReadOptions) -> Skeleton:
    """The folder's skeleton.toml, or the layout that most of a sample of its files show."""
    if (root / "skeleton.toml").is_file():
        return layout(root / "skeleton.toml")
    files = [row.file for row in rows if row.file]
    found: Counter[Skeleton] = Counter()
    problems = []
    for file in files[:: max(len(files) // _SAMPLED, 1)]:
        try:
            found[read_file(file, options).skeleton] += 1
        except RagcnError as error:
            problems.append(str(error))
    if not found:
        raise RagcnError(problems[0] if problems else rows[0].problem)
    return found.most_common(1)[0][0]


def _clip_names(rows: list[Labelled]) -> list[str]:
    """File names without suffixes if those are distinct, and otherwise as much of the path as it takes."""
    stems = [row.file.stem if row.file else row.problem for row in rows]
    paths = [row.name.rpartition(".")[0] if row.file else row.problem for row in rows]
    whole = [row.name if row.file else row.problem for row in rows]
    return next((names for names in (stems, paths) if len(set(names)) == len(rows)), whole)


def _job(name: str, row: Labelled, options: ReadOptions) -> Job:
    stamp = f"{row.name}:{row.file.stamp}" if row.file else ""
    return Job(name, stamp, partial(_read, row, options), row.label, row.subject)


def _read(row: Labelled, options: ReadOptions) -> Clip:
    if row.file is None:
        raise RagcnError(row.problem)
    clip = read_file(row.file, options)
    if clip.subject is None and len(subjects := _subjects_in(row.name)) == 1:
        clip.subject = subjects[0]
    return clip


def _is_subject(folder: str) -> bool:
    return any(sign.fullmatch(folder) for sign in _SUBJECT_SIGNS)


def _subjects_in(path: str) -> list[str]:
    return next((sorted(set(found)) for sign in _SUBJECT_SIGNS if (found := sign.findall(path))), [])
