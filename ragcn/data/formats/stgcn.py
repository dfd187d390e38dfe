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
    MAX_CLIPS,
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
_ROUNDING_METRES = 1e-5


def load(path: Path, options: ReadOptions, classes: Sequence[str] | None) -> Dataset:
    """Beside a file such as train_data.npy are the other part and the labels. A lone array's clips have no labels."""
    match = FILE_NAME.search(path.name)
    if match and match[2] not in (None, "_joint"):
        raise RagcnError(f"{path} holds derived features. Open {match[1]}_data_joint.npy, which has the positions.")
    parts = {}
    with ExitStack() as stack:
        for split, file in (_file_for_each_part(path, match[1], match[2] or "") if match else {"test": path}).items():
            with blaming(file):
                array = StoredArray(stack.enter_context(file.open("rb")), file.stat().st_size)
                if len(array.shape) != 5 or array.shape[1] > 4:
                    raise RagcnError(f"shape {array.shape} is not (clip, channel, frame, joint, body).")
                if array.shape[0] > MAX_CLIPS:
                    raise RagcnError(f"{array.shape[0]:,} clips is past the limit of {MAX_CLIPS:,}.")
            label_file = file.with_name(re.sub(r"(_data)?(_joint)?$", "_label.pkl", file.stem, count=1))
            unlabelled = [f"{file.stem}_{index}" for index in range(array.shape[0])], [None] * array.shape[0]
            names, labels = _read_labels(label_file, array.shape[0]) if match or label_file.exists() else unlabelled
            parts[split] = Part(file, names, labels, partial(_unpack, array, file.stem.endswith("_joint")))
        documented = LAYOUTS["ntu25"] if is_ntu(parts) else None
        skeleton = choose_layout(path, array.shape[3], documented, options.skeleton)
        return assemble(path.parent.name if match else path.stem, parts, skeleton, options, classes)


def _file_for_each_part(path: Path, given: str, kind: str) -> dict[str, Path]:
    tested = given if given != "train" else "val" if path.with_name(f"val_data{kind}.npy").exists() else "test"
    files = {"train": path.with_name(f"train_data{kind}.npy"), "test": path.with_name(f"{tested}_data{kind}.npy")}
    return {split: file for split, file in files.items() if file.exists()}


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
    if maybe_2s_agcn and values.shape[2:] == (18, 3):  # unlike ST-GCN's converter of Kinetics, it negates y
        return values, {"up": "y"}
    # 2s-AGCN loops each NTU body to full length, subtracts joint 1 and turns the spine to lie along z.
    if maybe_2s_agcn and values.shape[2:] == (25, 3) and not values[:, 0, 1].any():
        once = _without_loops(values)
        return once, {"up": "z", "notes": ["looping undone"] if len(once) < len(values) else []}
    return values, {}


def _without_loops(values: NDArray[Any]) -> NDArray[Any]:
    """Each body for its own period, and missing after it."""
    # The first body's joint 1 was subtracted from both, so the second repeats only relative to its own.
    periods = [_period(body - body[:, 1:2]) for body in values.swapaxes(0, 1)]
    once = values[: max(periods)].copy()
    for body, period in enumerate(periods):
        if period > 1:  # a pose that never changes does not show how long it lasted
            once[period:, body] = 0
    return once


def _period(poses: NDArray[Any]) -> int:
    """The length of the run of frames that `poses` repeats; all of them if it repeats none."""
    restarts = np.flatnonzero(abs(poses[1:] - poses[0]).max(axis=(1, 2)) < _ROUNDING_METRES) + 1
    repeats = (int(start) for start in restarts if abs(poses[start:] - poses[:-start]).max() < _ROUNDING_METRES)
    return next(repeats, len(poses))
