"""One call for every data set: by name, or by what a path holds."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ragcn.core.errors import RagcnError, check_choice, check_type
from ragcn.core.files import PathLike
from ragcn.core.layouts import SkeletonLike
from ragcn.data import folder, table
from ragcn.data.dataset import Dataset
from ragcn.data.datasets.named import DATASETS, load_named, load_published, recognise
from ragcn.data.formats import ctrgcn, pyskl, stgcn
from ragcn.data.formats.readers import can_read, holds_one_clip
from ragcn.data.labels import TABLE_SUFFIXES, is_label_table, is_named_labels, read_labels
from ragcn.data.options import ReadOptions
from ragcn.data.placing import Patterns
from ragcn.data.splits import Collected, divide, with_test_subjects
from ragcn.data.storage.sources import File, existing, list_files
from ragcn.data.subjects import Subjects

if TYPE_CHECKING:
    from pandas import DataFrame

_CONTAINERS = (".pkl", ".pickle", ".npz", ".npy")


def load_dataset(
    name: "PathLike | DataFrame" = "demo",
    root: PathLike | None = None,
    *,
    skeleton: SkeletonLike | None = None,
    test_subjects: Subjects | None = None,
    labels: PathLike | None = None,
    label_pattern: str | None = None,
    subject_pattern: str | None = None,
    columns: Mapping[str, Any] | None = None,
    classes: Sequence[str] | None = None,
    split: str | None = None,
    up: str | None = None,
    facing: str | None = None,
    channels: str | None = None,
    min_confidence: float = 0.0,
    fps: float | None = None,
    workers: int | None = None,
) -> Dataset:
    """Open a data set, and split it into training and test clips.

    Args:
        name: One of `DATASETS`; or a folder or zip of clips, a table of labels, one table that holds many clips, or
            another project's `.pkl`, `.npy` or `.npz` file; or a pandas DataFrame.
        root: The folder or zip of a named set (by default it is looked for in RAGCN_DATA), or the folder of the files
            that a table of labels lists.
        skeleton: The layout of files that do not name their joints. Clips on another layout are mapped onto it.
        test_subjects: Split so that these subjects test and all others train. An empty list keeps all for training.
        labels: A table with the columns `file` and `label`, and perhaps `subject` and `split`.
        label_pattern: A regular expression whose group finds the class in a file's path or a clip's id.
        subject_pattern: A regular expression whose group finds the subject in a file's path or a clip's id.
        columns: What a table's columns mean, such as `{"clip": "video", "label": "move"}`.
        classes: The names of the labels 0, 1, 2 and so on in another project's file.
        split: Which of the splits in another project's file to use, such as "xsub" or "xview".
        up: The axis that points up, if it is not the layout's.
        facing: The axis that people face along.
        channels: What a joint's values are: "xy", "xyz", "xyc" or "xyzc", where c is confidence.
        min_confidence: A joint at or below this confidence is missing.
        fps: Frames a second, in place of what the files say.
        workers: The number of processes that convert files. By default a large set has up to 8.

    Returns:
        The data set. Its `split` says how it was divided, and its `notes` list every file that was not used.

    Examples:
        >>> data = load_dataset("demo", test_subjects=[14, 15])
        >>> len(data.train), len(data.test), data.split
        (468, 72, 'Split by subject. Test subjects: 14, 15.')
    """
    options = ReadOptions.checked(skeleton, up, channels, min_confidence, fps, columns, facing)
    asked = _Request(root, labels, label_pattern, subject_pattern, classes, split, options, workers)
    found = _open(name, asked)
    if isinstance(found, Collected):
        data = divide(found, test_subjects)
    else:
        data = found if test_subjects is None else with_test_subjects(found, test_subjects)
    return data.to(options.skeleton) if options.skeleton and options.skeleton != data.skeleton else data


def is_clip_file(path: PathLike) -> bool:
    """Tell a clip from a data set.

    Args:
        path: A file or a folder.

    Returns:
        True if `read_clip` is the call that opens it, and False if `load_dataset` is.
    """
    path = Path(path).expanduser()
    return path.exists() and not _is_label_table(path) and holds_one_clip(path)


def source_files(name: PathLike, root: PathLike | None = None, labels: PathLike | None = None) -> Iterator[Path]:
    """List the files that opening a clip or a data set would read, so that no output replaces one of them.

    Args:
        name: As for `load_dataset`, or a clip's file.
        root: As for `load_dataset`.
        labels: As for `load_dataset`.

    Yields:
        The file or table itself, and the clips and tables of labels in a folder.
    """
    path = Path(name).expanduser()
    if _is_named(name) or not path.exists():
        return
    yield path
    if _is_label_table(path):
        path, labels = existing(root or path.parent), existing(path)
    if path.is_dir():
        path, files = path.resolve(), list_files(path.resolve())
        given = _table_in(path, labels)
        tables = [given] if given else list(filter(is_named_labels, files))
        clips = [row.file for row in folder.list_clips(path, files, given)[0]] if tables else filter(can_read, files)
        yield from (Path(str(file)) for file in (*tables, *clips))
    elif labels:
        yield Path(labels)


@dataclass(frozen=True)
class _Request:
    """The arguments of `load_dataset` that only some kinds of data set take."""

    root: PathLike | None
    labels: PathLike | None
    label_pattern: str | None
    subject_pattern: str | None
    classes: Sequence[str] | None
    split: str | None
    options: ReadOptions
    workers: int | None

    @property
    def patterns(self) -> Patterns:
        return Patterns(self.label_pattern, self.subject_pattern)

    @property
    def reading(self) -> list[str]:
        """The options that were given on how to read a file."""
        return [name for name, value in vars(self.options).items() if value and name != "skeleton"]

    def only(self, what: str, *allowed: str) -> None:
        """Refuse an option that would be ignored."""
        given = [name for name, value in vars(self).items() if value is not None and name not in ("options", "workers")]
        for option in given + ([] if "options" in allowed else self.reading):
            if option not in allowed:
                raise RagcnError(f"The option {option} does not apply to {what}.")


def _open(name: "PathLike | DataFrame", asked: _Request) -> Dataset | Collected:
    patterns = ("options", "label_pattern", "subject_pattern")
    if not isinstance(name, str | os.PathLike):
        from pandas import DataFrame

        check_type("The data", name, DataFrame, "a data set's name, a path or a DataFrame")
        asked.only("a DataFrame", *patterns)
        return table.collect(name, asked.options, asked.patterns)
    if _is_named(name):
        asked.only(f"the data set {name}. For a folder of that name, write ./{name}", "root")
        return load_named(str(name).lower(), asked.root, asked.workers)
    path = Path(name).expanduser()
    if not path.exists() and isinstance(name, str) and name == path.name and not path.suffix:
        check_choice("data set or folder", name, DATASETS)
    path = existing(path)
    suffix = path.suffix.lower()
    if not asked.options.columns and _is_label_table(path):
        asked.only("a table of labels", "root", *patterns)
        clips = existing(asked.root or path.parent)
        return folder.collect(clips, list_files(clips), asked.options, File.at(path), asked.patterns, asked.workers)
    if path.is_file() and suffix not in (".zip", *_CONTAINERS):
        return _open_table(path, asked, patterns)
    if path.is_file() and holds_one_clip(path):
        raise RagcnError(f"{path} is one clip, which read_clip opens.")
    files = list_files(path)
    if container := _find_container(path, files, asked.split):
        asked.only(container.name, "options", "classes", "split")
        return _load_container(container, asked.options, asked.classes, asked.split)
    is_plain = not (asked.labels or asked.label_pattern or asked.subject_pattern or asked.reading)
    if is_plain and not any(map(is_named_labels, files)) and (known := recognise(files, asked.split)):
        asked.only(known, "split")
        return load_published(known, path, asked.workers)
    asked.only("a folder of clips", "labels", *patterns)
    return folder.collect(path, files, asked.options, _table_in(path, asked.labels), asked.patterns, asked.workers)


def _open_table(path: Path, asked: _Request, allowed: Sequence[str]) -> Collected:
    file = File.at(path)
    if not can_read(file):
        raise RagcnError(
            f"{path}: not a data set. Give a folder, a zip, a table (save a spreadsheet as CSV), a .pkl or a .npz file."
        )
    if is_named_labels(file) or asked.root:
        read_labels([file], [])  # says what a table of labels lacks
    asked.only("a table of clips", *allowed)
    return table.collect(path, asked.options, asked.patterns)


def _is_named(name: object) -> bool:
    return isinstance(name, str) and name.lower() in DATASETS


def _is_label_table(path: Path) -> bool:
    return path.suffix.lower() in TABLE_SUFFIXES and path.is_file() and is_label_table(File.at(path))


def _table_in(root: Path, labels: PathLike | None) -> File | None:
    return None if labels is None else File.at(existing(root / labels if (root / labels).exists() else labels))


def _find_container(path: Path, files: list[File], split: str | None) -> Path | None:
    """The file itself if it is no zip, or the ST-GCN array in a folder."""
    if path.is_file() and path.suffix.lower() != ".zip":
        return path
    arrays: dict[str, Path] = {}
    for file in files:
        match = file.suffix == ".npy" and not file.zipped and stgcn.FILE_NAME.search(file.member)
        if match and match[2] in (None, "_joint"):
            arrays.setdefault(Path(str(file)).parent.name, Path(str(file)))
    if not arrays:
        return None
    split = split or ("xsub" if "xsub" in arrays else next(iter(arrays)))
    check_choice("split", split, arrays)
    return arrays[split]


def _load_container(path: Path, options: ReadOptions, classes: Sequence[str] | None, split: str | None) -> Dataset:
    suffix = path.suffix.lower()
    if suffix in (".pkl", ".pickle"):
        data = pyskl.load(path, options, classes, split)
    elif split and split != path.parent.name:
        raise RagcnError(f"{path} holds one split, so the option split does not apply.")
    else:
        data = (stgcn if suffix == ".npy" else ctrgcn).load(path, options, classes)
    data.train.split = data.test.split = f"Split as {path.name} gives it{f' ({split})' if split else ''}."
    return data
