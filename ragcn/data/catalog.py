"""One call for every data set: by name, or by what a path holds."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from ragcn.core.errors import RagcnError, check_choice
from ragcn.core.files import PathLike
from ragcn.core.layouts import SkeletonLike
from ragcn.data import folder
from ragcn.data.dataset import Dataset
from ragcn.data.datasets import ntu, nw_ucla, sbu, utd_mhad
from ragcn.data.formats import ctrgcn, pyskl, stgcn
from ragcn.data.formats.readers import READERS
from ragcn.data.labels import is_label_table
from ragcn.data.options import ReadOptions
from ragcn.data.splits import with_test_subjects
from ragcn.data.storage.sources import File, data_folder, list_files

# For each name: its loader, the names of its folder or zip, and where to get it.
_PUBLISHED: dict[str, tuple[Callable[[str, Path, int | None], Dataset], tuple[str, ...], str]] = {
    "utd-mhad": (utd_mhad.load, ("utd-mhad", "Skeleton"), utd_mhad.PUBLISHER),
    **dict.fromkeys(
        ("nw-ucla", "nw-ucla-standard"),
        (nw_ucla.load, ("nw-ucla", "all_sqe"), "all_sqe.zip, which the README of CTR-GCN links"),
    ),
    **dict.fromkeys(("sbu", *sbu.FOLDS), (sbu.load, ("sbu",), "the SBU Kinect Interaction data set from its authors")),
    **{
        name: (
            ntu.load,
            (name.partition("-")[0], "ntu", "ntu120"),
            f"{' and '.join(ntu.ARCHIVES[: benchmark.classes // 60])} from the ROSE Lab of NTU Singapore",
        )
        for name, benchmark in ntu.BENCHMARKS.items()
    },
}
DATASETS = ("demo", *_PUBLISHED)
_TABLES = (".csv", ".tsv", ".txt")


def load_dataset(
    name: PathLike = "demo",
    root: PathLike | None = None,
    *,
    skeleton: SkeletonLike | None = None,
    test_subjects: Iterable[str | int] | None = None,
    labels: PathLike | None = None,
    subject_pattern: str | None = None,
    classes: Sequence[str] | None = None,
    split: str | None = None,
    up: str | None = None,
    channels: str | None = None,
    min_confidence: float = 0.0,
    fps: float | None = None,
    workers: int | None = None,
) -> Dataset:
    """Open a data set by name (see `DATASETS`), or from a folder, a zip, a table of labels or another project's file.

    Args:
        name: A name, or a path.
        root: The folder or zip of a named set (by default it is looked for in RAGCN_DATA), or the folder of the files
            that a table of labels lists.
        skeleton: The layout of files that do not name their joints. Clips on another layout are mapped onto it.
        test_subjects: Split so that these subjects test and all others train. An empty list keeps all for training.
        labels: A table with columns `file` and `label`, and perhaps `subject` and `split`.
        subject_pattern: A regular expression whose group finds the subject in a file's path.
        classes: The names of a container's labels 0, 1, 2 and so on.
        split: Which of a container's splits to use, such as "xsub" or "xview".
        up, channels, min_confidence, fps: As for `Clip`.
        workers: The number of processes that convert files; by default, up to 8 for a large set.
    """
    options = ReadOptions.checked(skeleton, up, channels, min_confidence, fps)
    given: dict[str, object] = {
        "root": root,
        "labels": labels,
        "subject_pattern": subject_pattern,
        "classes": classes,
        "split": split,
    }
    given |= {"up": up, "channels": channels, "min_confidence": min_confidence or None, "fps": fps}

    def refuse(what: str, *unused: str) -> None:
        for option in unused:
            if given[option] is not None:
                raise RagcnError(f"The option {option} does not apply to {what}.")

    path = Path(name).expanduser()
    if isinstance(name, str) and name.lower() in DATASETS:
        refuse(f"the data set {name}. For a folder of that name, write ./{name}", *given.keys() - {"root"})
        data = _load_named(name.lower(), root, workers)
    elif not path.exists():
        if isinstance(name, str) and name == path.name and not path.suffix:
            check_choice("data set or folder", name, DATASETS)
        raise RagcnError(f"{path} does not exist.")
    elif path.suffix.lower() in _TABLES and path.is_file():
        refuse("a table of labels", "labels", "classes", "split")
        clips = _existing(root or path.parent)
        data = folder.load(clips, list_files(clips), options, File.at(_existing(path)), subject_pattern, workers)
    elif is_clip_file(path):
        raise RagcnError(f"{path} is one clip, which read_clip opens.")
    else:
        refuse("a path", "root")
        path = _existing(path)
        files = list_files(path)
        if container := _find_container(path, files, split):
            refuse(container.name, "labels", "subject_pattern")
            data = _load_container(container, options, classes, split)
        elif not (labels or subject_pattern or options != ReadOptions(options.skeleton)) and (
            known := _recognise(files, split)
        ):
            refuse(known, "classes")
            data = _PUBLISHED[known][0](known, path, workers)
        else:
            refuse("a folder of clips", "classes", "split")
            table = (
                None if labels is None else File.at(_existing(path / labels if (path / labels).exists() else labels))
            )
            data = folder.load(path, files, options, table, subject_pattern, workers)
    if options.skeleton and options.skeleton != data.skeleton:
        data = data.to(options.skeleton)
    return data if test_subjects is None else with_test_subjects(data, test_subjects)


def is_clip_file(path: PathLike) -> bool:
    """Whether `path` is for `read_clip` rather than for `load_dataset`."""
    path = Path(path).expanduser()
    if not path.is_file() or path.suffix.lower() not in READERS or stgcn.FILE_NAME.search(path.name):
        return False
    return path.suffix.lower() not in _TABLES or not is_label_table(File.at(path))


def _existing(path: PathLike) -> Path:
    found = Path(path).expanduser()
    if not found.exists():
        raise RagcnError(f"{found} does not exist.")
    return found.resolve() if found.is_dir() else found.parent.resolve() / found.name


def _load_named(name: str, root: PathLike | None, workers: int | None) -> Dataset:
    if name == "demo":
        from ragcn.data.datasets.demo import load_demo

        return load_demo()
    load, stems, origin = _PUBLISHED[name]
    home = data_folder() if root is None else _existing(root)
    places = [home / f"{stem}{suffix}" for stem in stems for suffix in (".zip", "")] if home else []
    found = next((place for place in places if place.exists()), None)
    # NTU's two archives may lie side by side under any names, so its loader searches all of the folder.
    if home and ((root and not found) or (name in ntu.BENCHMARKS and (root or (home / ntu.ARCHIVES[0]).exists()))):
        found = home
    if not found and name == "utd-mhad":
        found = utd_mhad.fetch()
    if not found:
        raise RagcnError(
            f"{name} was not found{f' in {home}' if home else ''}. Get {origin}. Then pass its folder or zip as root, "
            f"or keep it as {stems[0]}/ or {stems[0]}.zip in the folder that RAGCN_DATA names."
        )
    return load(name, _existing(found), workers)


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
        return pyskl.load(path, options, classes, split)
    if suffix not in (".npy", ".npz"):
        raise RagcnError(f"{path}: not a data set. Give a folder, a zip, a CSV table of labels, a .pkl or a .npz file.")
    if split and split != path.parent.name:
        raise RagcnError(f"{path} holds one split, so the option split does not apply.")
    return (stgcn if suffix == ".npy" else ctrgcn).load(path, options, classes)


def _recognise(files: list[File], split: str | None) -> str | None:
    """The published data set that these files are, as its publisher names them."""
    if any(file.basename.lower() in folder.LABEL_TABLES for file in files):
        return None
    actions = [
        sample.action for file in files if file.suffix == ".skeleton" and (sample := ntu.Sample.named(file.stem))
    ]
    archives = [file.basename for file in files if ntu.is_archive(file)]
    folders = {file.member.rpartition("/")[0].lower() for file in files if file.suffix == ".skeleton"}
    if archives or (actions and (len(folders) == 1 or all("ntu" in name for name in folders))):
        large = split == "xset" or max(actions, default=0) > 60 or ntu.ARCHIVES[1] in archives
        name = f"ntu{120 if large and split != 'xview' else 60}-{split or 'xsub'}"
        check_choice("benchmark", name, ntu.BENCHMARKS)
        return name
    for name, pattern in (("utd-mhad", utd_mhad.FILE_NAME), ("nw-ucla", nw_ucla.FILE_NAME), ("sbu", sbu.FILE_NAME)):
        if any(pattern.search(file.member) for file in files):
            name += f"-{split}" if split else ""
            check_choice("data set", name, _PUBLISHED)
            return name
    return None
