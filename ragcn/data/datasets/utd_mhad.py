"""UTD-MHAD (Chen, Jafari and Kehtarnavaz, ICIP 2015): 861 Kinect v1 clips of 27 actions by 8 subjects."""

import re
from functools import partial
from pathlib import Path

import numpy as np

from ragcn.core.clip import Clip
from ragcn.core.errors import RagcnError
from ragcn.core.layouts import LAYOUTS
from ragcn.data.dataset import Dataset, split_dataset
from ragcn.data.datasets.clip_files import find_clips, shortfall
from ragcn.data.formats.matlab import read_variable
from ragcn.data.options import ReadOptions
from ragcn.data.storage.cache import Job, convert
from ragcn.data.storage.download import download
from ragcn.data.storage.sources import File, blaming, cache_folder

CLASSES = (
    *("swipe left", "swipe right", "wave", "clap", "throw", "arm cross", "basketball shoot", "draw x"),
    *("draw circle clockwise", "draw circle counter-clockwise", "draw triangle", "bowling", "boxing"),
    *("baseball swing", "tennis swing", "arm curl", "tennis serve", "push", "knock", "catch", "pick up and throw"),
    *("jog", "walk", "sit to stand", "stand to sit", "lunge", "squat"),
)
SKELETON = LAYOUTS["utd20"]
FILE_NAME = re.compile(r"(?:^|/)(a([1-9]|1\d|2[0-7])_s(\d)_t\d)_skeleton\.mat$", re.IGNORECASE)
PUBLISHER = "https://personal.utdallas.edu/~kehtar/UTD-MAD/Skeleton.zip"
# The publisher's files, byte for byte, at an address that cannot change.
MIRROR = (
    "https://raw.githubusercontent.com/woo-chia-wei/kinect-sequence-classification/"
    "65e9b13950d7971c8d1e49e960f6796bd0dc9257/data/Skeleton/"
)
REGISTRY = Path(__file__).with_name("utd_mhad.sha256")


def load(name: str, root: Path, workers: int | None) -> Dataset:
    """Return the data set in `root`, a folder or a zip."""
    found = sorted(find_clips(root, FILE_NAME, "a1_s1_t1_skeleton.mat"), key=lambda pair: int(pair[1][2]))
    jobs = [Job(match[1], file.stamp, partial(read, file, ReadOptions())) for file, match in found]
    entries, notes = convert(jobs, name, SKELETON, root, workers)
    notes += shortfall(name, len(jobs), 861)
    split = "The authors' split by subject: odd subjects train and even ones test."
    return split_dataset(name, SKELETON, entries, lambda entry: int(entry.subject or 0) % 2 == 0, CLASSES, notes, split)


def fetch() -> Path:
    """The folder of downloaded clips."""
    folder = cache_folder() / "downloads" / "utd-mhad"
    checksums = dict(map(str.split, REGISTRY.read_text(encoding="utf-8").splitlines()))
    advice = (
        f"Try again, or download {PUBLISHER}, save it as utd-mhad.zip in a folder of your choice and set the "
        "environment variable RAGCN_DATA to that folder (or pass the zip as root). The `demo` data set needs no files."
    )
    download(MIRROR, checksums, folder, advice)
    return folder


def read(file: File, options: ReadOptions) -> Clip:
    """Return the clip in one MAT file of UTD-MHAD."""
    with blaming(file):
        stored = read_variable(file.read(), "d_skel")
        if stored.shape[:2] != (20, 3) or stored.ndim > 3:
            raise RagcnError(f"`d_skel` has shape {stored.shape}, where UTD-MHAD has (20, 3, frames).")
        positions = np.atleast_3d(stored).transpose(2, 0, 1)
        if match := FILE_NAME.search(file.member):
            return options.clip(positions, SKELETON, match[1], label=CLASSES[int(match[2]) - 1], subject=match[3])
        return options.clip(positions, SKELETON, file.stem)
