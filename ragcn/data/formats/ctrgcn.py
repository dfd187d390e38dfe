"""The `.npz` files of CTR-GCN: NTU RGB+D as (clip, frame, 150), with one-hot labels and no names."""

import zipfile
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np

from ragcn.core.errors import RagcnError
from ragcn.data.dataset import Dataset
from ragcn.data.datasets import ntu
from ragcn.data.formats.npy import StoredArray
from ragcn.data.formats.preprocessed import MAX_CLIPS, Part, Unpacked, assemble, choose_layout, without_padding
from ragcn.data.options import ReadOptions
from ragcn.data.storage.sources import blaming

_MEMBERS = {"x_train.npy", "y_train.npy", "x_test.npy", "y_test.npy"}


def load(path: Path, options: ReadOptions, classes: Sequence[str] | None) -> Dataset:
    """The arrays are streamed a clip at a time, as one file can be 20 GB."""
    with blaming(path), ExitStack() as stack:
        archive = stack.enter_context(zipfile.ZipFile(path))
        if not _MEMBERS.issubset(archive.namelist()):
            raise RagcnError("not a CTR-GCN file, which has x_train, y_train, x_test and y_test.")

        def array(name: str) -> StoredArray:
            member = archive.getinfo(f"{name}.npy")
            return StoredArray(stack.enter_context(archive.open(member)), member.file_size)

        parts = {}
        for split in ("train", "test"):
            clips, labels = array(f"x_{split}"), array(f"y_{split}")
            if clips.shape[2:] != (150,) or len(labels.shape) != 2 or labels.shape[0] != clips.shape[0]:
                raise RagcnError(
                    f"shapes {clips.shape} and {labels.shape} are not (clip, frame, 150) and (clip, class)."
                )
            if clips.shape[0] > MAX_CLIPS:
                raise RagcnError(f"{clips.shape[0]:,} clips is past the limit of {MAX_CLIPS:,}.")
            one_hot = labels.whole()
            if (np.count_nonzero(one_hot, axis=1) != 1).any():
                raise RagcnError(f"y_{split} is not one-hot.")
            names = [f"{split}_{index}" for index in range(len(one_hot))]
            parts[split] = Part(path, names, (one_hot != 0).argmax(1).tolist(), partial(_unpack, clips))
        if classes is None and one_hot.shape[1] in (60, 120):
            classes = ntu.CLASSES[: one_hot.shape[1]]
        skeleton = choose_layout(path, 25, ntu.SKELETON, options.skeleton)
        return assemble(path.stem, parts, skeleton, options, classes)


def _unpack(clips: StoredArray, index: int) -> Unpacked:
    values = without_padding(clips.row(index)).reshape(-1, 2, 25, 3)
    if np.array_equal(values[:, 0], values[:, 1]):  # how the NTU 120 converter fills the second slot
        return values[:, :1], {"notes": ["copy of the first body dropped"]}
    return values, {}
