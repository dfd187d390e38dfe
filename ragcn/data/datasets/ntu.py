"""NTU RGB+D 60 and 120 (Shahroudy, Liu, Ng and Wang, CVPR 2016; Liu et al., TPAMI 2020)."""

import re
import warnings
from collections.abc import Callable
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from ragcn.core.clip import Clip
from ragcn.core.errors import RagcnError
from ragcn.core.layouts import LAYOUTS
from ragcn.data.dataset import Dataset, split_dataset
from ragcn.data.datasets.clip_files import shortfall
from ragcn.data.entry import Note
from ragcn.data.formats import ntu_file
from ragcn.data.formats.tracking import follow_bodies
from ragcn.data.options import ReadOptions
from ragcn.data.storage.cache import Job, convert
from ragcn.data.storage.download import download
from ragcn.data.storage.sources import File, blaming, cache_folder, data_folder, list_files

CLASSES = tuple(Path(__file__).with_name("ntu_classes.txt").read_text(encoding="utf-8").splitlines())
SKELETON = LAYOUTS["ntu25"]
ARCHIVES = ("nturgbd_skeletons_s001_to_s017.zip", "nturgbd_skeletons_s018_to_s032.zip")
TRAINING_PERFORMERS = frozenset(
    {1, 2, 4, 5, 8, 9, 13, 14, 15, 16, 17, 18, 19, 25, 27, 28, 31, 34, 35, 38}
    | {45, 46, 47, 49, 50, 52, 53, 54, 55, 56, 57, 58, 59, 70, 74, 78, 80, 81, 82, 83, 84, 85, 86, 89}
    | {91, 92, 93, 94, 95, 97, 98, 100, 103}
)
MISSING_LIST = "NTU_RGBD120_samples_with_missing_skeletons.txt"
MISSING_LIST_URL = (
    "https://raw.githubusercontent.com/shahroudy/NTURGB-D/ac2ebc87e6e9777ea6bac67e65e53b325b903f74/Matlab/"
)
MISSING_LIST_SHA256 = "ab14fe64e89be63d2b08141713fcc31f6ebc7b01955009c3585d8d3367e0facc"

_NAME = re.compile(r"S(\d{3})C(\d{3})P(\d{3})R\d{3}A(\d{3})")
_LIST_NAME = re.compile(r"(missing|ignore)[^/]*\.txt$", re.IGNORECASE)


class Sample(NamedTuple):
    """The numbers in a name such as S001C002P003R002A013."""

    setup: int
    camera: int
    performer: int
    action: int

    @classmethod
    def named(cls, name: str) -> "Sample | None":
        """Return the numbers in a clip's name, or None if it is not named as NTU's are."""
        match = _NAME.match(name.upper())
        sample = match and cls._make(map(int, match.groups()))
        return sample if sample and 1 <= sample.action <= len(CLASSES) else None


class Benchmark(NamedTuple):
    """An official split: its numbers of classes and clips, and its rule as a function and in words."""

    classes: int
    clips: int
    is_test: Callable[[Sample], bool]
    split: str


def _is_test_performer(sample: Sample) -> bool:
    return sample.performer not in TRAINING_PERFORMERS


BENCHMARKS = {
    "ntu60-xsub": Benchmark(60, 56_880, _is_test_performer, "by subject: 20 of the 40 performers test"),
    "ntu60-xview": Benchmark(60, 56_880, lambda sample: sample.camera == 1, "by view: camera 1 tests"),
    "ntu120-xsub": Benchmark(120, 114_480, _is_test_performer, "by subject: 53 of the 106 performers test"),
    "ntu120-xset": Benchmark(120, 114_480, lambda sample: sample.setup % 2 == 1, "by setup: odd setups test"),
}


def load(name: str, root: Path, workers: int | None) -> Dataset:
    """Return a benchmark. `root` is an official zip, or a folder with the zips or their contents at any depth."""
    benchmark = BENCHMARKS[name]
    files = _with_archives(list_files(root))
    listed, notes = _missing_list(root, files)
    samples: dict[str, Sample] = {}
    jobs, options = [], ReadOptions()
    named = [(file.basename, file) for file in files if file.suffix == ".skeleton"]
    for clip, file in sorted(named, key=itemgetter(0)):
        if not (sample := Sample.named(clip)):
            notes.append(Note("left out", file.member, "not named like S001C001P001R001A001"))
        elif (clip := clip[:20].upper()) not in samples and sample.action <= benchmark.classes:
            samples[clip] = sample
            if clip in listed:
                notes.append(Note("left out", clip, "on the official list of clips with missing skeletons"))
            else:
                jobs.append(Job(clip, file.stamp, partial(read, file, options)))
    if not samples:
        raise RagcnError(f"{root} holds no .skeleton files of {name}, and no zip named like {ARCHIVES[0]} with any.")
    notes += shortfall(name, len(samples), benchmark.clips)
    entries, skipped = convert(jobs, name, SKELETON, root, workers)
    classes, split = CLASSES[: benchmark.classes], f"The official split {benchmark.split}."
    return split_dataset(
        name, SKELETON, entries, lambda entry: benchmark.is_test(samples[entry.name]), classes, notes + skipped, split
    )


def read(file: File, options: ReadOptions) -> Clip:
    """Return the clip in one `.skeleton` file."""
    with blaming(file):
        positions, repairs = follow_bodies(ntu_file.parse(file.read()))
        sample = Sample.named(file.stem)
        label, subject = (CLASSES[sample.action - 1], sample.performer) if sample else (None, None)
        return options.clip(positions, SKELETON, file.stem, label=label, subject=subject, channels="xyz", notes=repairs)


def is_archive(file: File) -> bool:
    """Return whether a file is named like one of the official zips."""
    return file.member.endswith(".zip") and not file.zipped and file.basename.lower().startswith("ntu")


def _with_archives(files: list[File]) -> list[File]:
    return files + [member for file in files if is_archive(file) for member in list_files(Path(str(file)))]


def _missing_list(root: Path, files: list[File]) -> tuple[set[str], list[Note]]:
    """The names on the official list: from any copy with the clips or in RAGCN_DATA, or else downloaded."""
    copies = [file for file in files if file.member.endswith(".txt") and _LIST_NAME.search(file.member)]
    for folder in filter(None, (root.parent, data_folder())):
        copies += map(File.at, folder.glob("*samples_with_missing_skeletons.txt"))
    if not copies:
        downloads = cache_folder() / "downloads" / "ntu"
        advice = (
            f"The clips on the official list stay in, so results will differ from published ones. Save "
            f"{MISSING_LIST_URL}{MISSING_LIST} in {root if root.is_dir() else root.parent}."
        )
        try:
            download(MISSING_LIST_URL, {MISSING_LIST: MISSING_LIST_SHA256}, downloads, advice)
        except RagcnError as error:
            warnings.warn(str(error), stacklevel=2)
            return set(), [Note("remark", MISSING_LIST, str(error))]
        copies = [File.at(downloads / MISSING_LIST)]
    names: set[str] = set()
    for copy in copies:
        with blaming(copy):
            names.update(match[0] for match in _NAME.finditer(copy.text()))
    return names, []
