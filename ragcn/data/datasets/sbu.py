"""SBU Kinect Interaction (Yun, Honorio, Chattopadhyay, Berg and Samaras, CVPR Workshops 2012): 282 two-person clips."""

import re
from functools import partial
from pathlib import Path

import numpy as np

from ragcn.core.clip import Clip
from ragcn.core.errors import RagcnError
from ragcn.core.layouts import LAYOUTS
from ragcn.data.dataset import Dataset, split_dataset
from ragcn.data.datasets.clip_files import find_clips, shortfall
from ragcn.data.formats.delimited import read_table
from ragcn.data.options import ReadOptions
from ragcn.data.storage.cache import Job, convert
from ragcn.data.storage.sources import File, blaming

CLASSES = ("approaching", "departing", "kicking", "pushing", "shaking hands", "hugging", "exchanging", "punching")
SKELETON = LAYOUTS["sbu15"]
FILE_NAME = re.compile(r"(?:^|/)((s\d\ds\d\d)/0([1-8])/\d+)/skeleton_pos\.txt$")
FOLDS = {
    "sbu-fold1": ("s01s02", "s03s04", "s05s02", "s06s04"),
    "sbu-fold2": ("s02s03", "s02s07", "s03s05", "s05s03"),
    "sbu-fold3": ("s01s03", "s01s07", "s07s01", "s07s03"),
    "sbu-fold4": ("s02s01", "s02s06", "s03s02", "s03s06"),
    "sbu-fold5": ("s04s02", "s04s03", "s04s06", "s06s02", "s06s03"),
}
# From the files' normalised values to metres with y up.
_SCALE, _SHIFT = np.array([-2.56, -1.92, 1.28]), np.array([1.28, 0.96, 0])


def load(name: str, root: Path, workers: int | None) -> Dataset:
    """Return one of the authors' five folds. Plain "sbu" is the first. A clip's subject is its pair of people."""
    found = find_clips(root, FILE_NAME, "s01s02/01/001/skeleton_pos.txt")
    jobs = [Job(match[1].replace("/", "_"), file.stamp, partial(read, file, ReadOptions())) for file, match in found]
    entries, notes = convert(jobs, name, SKELETON, root, workers)
    notes += shortfall(name, len(jobs), 282)
    pairs = FOLDS.get(name, FOLDS["sbu-fold1"])
    split = f"The authors' fold: the pairs {', '.join(pairs)} test. Their members also train, in other pairs."
    return split_dataset(name, SKELETON, entries, lambda entry: entry.subject in pairs, CLASSES, notes, split)


def read(file: File, options: ReadOptions) -> Clip:
    """Return the clip in one `skeleton_pos.txt` of SBU, in metres with y up."""
    with blaming(file):
        table = read_table(file)
        if table.width != 91:
            raise RagcnError(f"line {table.lines[0]}: {table.width} values, where SBU has a frame number and 90 more.")
        table.check_width(91, 91)
        stored = table.numbers(range(1, 91)).reshape(-1, 2, 15, 3)
        positions = np.where(stored.any(-1, keepdims=True), stored * _SCALE + _SHIFT, np.nan)
        match = FILE_NAME.search(Path(str(file)).absolute().as_posix())
        if not match:
            return options.clip(positions, SKELETON, file.stem, fps=15.0)
        name, label = match[1].replace("/", "_"), CLASSES[int(match[3]) - 1]
        return options.clip(positions, SKELETON, name, label=label, subject=match[2], fps=15.0)
