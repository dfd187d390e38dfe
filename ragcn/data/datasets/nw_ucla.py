"""Northwestern-UCLA (Wang, Nie, Xia, Wu and Zhu, CVPR 2014): 1,484 Kinect v1 clips of 10 actions from 3 views."""

import json
import re
from dataclasses import replace
from functools import partial
from pathlib import Path

from ragcn.core.clip import Clip
from ragcn.core.errors import RagcnError
from ragcn.core.layouts import LAYOUTS
from ragcn.data.dataset import Dataset, split_dataset
from ragcn.data.datasets.clip_files import find_clips, shortfall
from ragcn.data.entry import Note
from ragcn.data.options import ReadOptions
from ragcn.data.report import shared_clips
from ragcn.data.storage.cache import Job, convert
from ragcn.data.storage.sources import File, blaming

CLASSES = (
    *("pick up with one hand", "pick up with two hands", "drop trash", "walk around", "sit down", "stand up"),
    *("donning", "doffing", "throw", "carry"),
)
SKELETON = LAYOUTS["kinect20"]
FILE_NAME = re.compile(r"(?:^|/)(a\d\d_s(\d\d)_e\d\d_v0[123])\.json$", re.IGNORECASE)


def load(name: str, root: Path, workers: int | None) -> Dataset:
    """Return the data set in `root`. Copies of test clips stay in training only in "nw-ucla-standard"."""
    found = find_clips(root, FILE_NAME, "a01_s01_e00_v01.json")
    jobs = [Job(match[1], file.stamp, partial(read, file, ReadOptions())) for file, match in found]
    entries, notes = convert(jobs, name, SKELETON, root, workers)
    notes += shortfall(name, len(jobs), 1484)
    split = "The usual split by view: views 1 and 2 train and view 3 tests. The same people are on both sides."
    data = split_dataset(name, SKELETON, entries, lambda entry: entry.name.endswith("3"), CLASSES, notes, split)
    if name == "nw-ucla-standard":
        return data
    twins = dict(shared_clips(data.train.entries, data.test.entries))
    notes += [Note("left out", twin, "a copy of a test clip") for twin in twins]
    kept = data.train.take(index for index, clip in enumerate(data.train.names) if clip not in twins)
    return replace(data, train=kept, notes=tuple(notes))


def read(file: File, options: ReadOptions) -> Clip:
    """Return the clip in one JSON file of NW-UCLA."""
    with blaming(file):
        try:
            content = json.loads(file.text(), parse_int=float)
        except json.JSONDecodeError as error:
            raise RagcnError(f"line {error.lineno}: cut short, or not JSON ({error.msg}).") from error
        if not isinstance(content, dict) or "skeletons" not in content or content.get("label") not in range(1, 11):
            raise RagcnError("not an NW-UCLA file, which has `skeletons` and a `label` from 1 to 10.")
        match = FILE_NAME.search(file.member)
        label, subject = CLASSES[int(content["label"]) - 1], match and int(match[2])
        return options.clip(content["skeletons"], SKELETON, file.stem, label=label, subject=subject)
