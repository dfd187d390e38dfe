"""The `.npy` arrays of ST-GCN and 2s-AGCN, (clip, channel, frame, joint, body), with their label pickles."""

import re
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ragcn.core.errors import RagcnError
from ragcn.core.layouts import LAYOUTS
from ragcn.data.dataset import Dataset
from ragcn.data.formats.npy import StoredArray
from ragcn.data.formats.pickles import load_plain
from ragcn.data.formats.preprocessed import (
    Part,
    Unpacked,
    assemble,
    choose_layout,
    is_ntu,
    whole_numbers,
    without_padding,
)
from ragcn.data.options import ReadOptions
from ragcn.data.storage.sources import blaming

FILE_NAME = re.compile(r"(?:^|/)(train|val|test)_data(_\w+)?\.npy$")


def load(path: Path, options: ReadOptions, classes: Sequence[str] | None) -> Dataset:
    """`path` is either data file. The other, and the label files, are beside it."""
    match = FILE_NAME.search(path.name)
    given, kind = (match[1], match[2] or "") if match else ("train", "")
    if kind not in ("", "_joint"):
        raise RagcnError(f"{path} holds derived features. Open {given}_data_joint.npy, which has the positions.")
    tested = given if given != "train" else "val" if path.with_name(f"val_data{kind}.npy").exists() else "test"
    parts = {}
    with ExitStack() as stack:
        for split, prefix in (("train", "train"), ("test", tested)):
            file = path.with_name(f"{prefix}_data{kind}.npy")
            if file != path and not file.exists():
                continue
            with blaming(file):
                array = StoredArray(stack.enter_context(file.open("rb")), file.stat().st_size)
                if len(array.shape) != 5:
                    raise RagcnError(f"shape {array.shape} is not (clip, channel, frame, joint, body).")
            names, labels = _read_labels(path.with_name(f"{prefix}_label.pkl"), array.shape[0])
            parts[split] = Part(file, names, labels, partial(_unpack, array, kind == "_joint"))
        documented = LAYOUTS["ntu25"] if is_ntu(parts) else None
        skeleton = choose_layout(path, array.shape[3], documented, options.skeleton)
        return assemble(path.parent.name, parts, skeleton, options, classes)


def _read_labels(path: Path, clips: int) -> tuple[list[str], list[int]]:
    content = load_plain(path)
    with blaming(path):
        if not (isinstance(content, list | tuple) and len(content) == 2):
            raise RagcnError("not an ST-GCN label file, which holds a list of names and a list of labels.")
        names = content[0] if isinstance(content[0], list | tuple) else np.asarray(content[0]).ravel().tolist()
        labels = whole_numbers(content[1], "labels")
        if not len(names) == len(labels) == clips:
            raise RagcnError(f"{len(names):,} names and {len(labels):,} labels do not fit {clips:,} clips.")
    return [re.sub(r"\.(skeleton|json)$", "", str(name)) for name in names], labels


def _unpack(array: StoredArray, maybe_2s_agcn: bool, index: int) -> Unpacked:
    values = without_padding(array.row(index).transpose(1, 3, 2, 0))
    found: dict[str, Any] = {}
    # 2s-AGCN loops each NTU clip to full length, subtracts joint 1 and turns the spine to lie along z.
    if maybe_2s_agcn and values.shape[2:] == (25, 3) and not values[:, 0, 1].any():
        period = _period(values)
        found = {"up": "z", "notes": ["looping undone"] if period < len(values) else []}
        values = values[:period]
    return values, found


def _period(values: NDArray[Any]) -> int:
    """The length of the run of frames that `values` repeats; all of them if it repeats none."""
    restarts = np.flatnonzero((values[1:] == values[0]).all(axis=(1, 2, 3))) + 1
    return next((int(start) for start in restarts if np.array_equal(values[start:], values[:-start])), len(values))
