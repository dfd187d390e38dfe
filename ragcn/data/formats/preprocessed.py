"""What the readers of other projects' preprocessed files share."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ragcn.core.clip import Clip
from ragcn.core.errors import RagcnError
from ragcn.core.layouts import layout_of_size
from ragcn.core.skeleton import Skeleton
from ragcn.data.dataset import Clips, Dataset
from ragcn.data.datasets import ntu
from ragcn.data.entry import Entry, Note
from ragcn.data.options import ReadOptions
from ragcn.data.storage.cache import Job, convert
from ragcn.data.storage.sources import File, blaming

MAX_CLIPS = 2_000_000

Unpacked = tuple[NDArray[Any], dict[str, Any]]  # (frame, body, joint, channel), and keywords for `Clip`


class Part(NamedTuple):
    """One split of a container. `unpack` takes a clip's index."""

    path: Path
    names: Sequence[str]
    labels: Sequence[int | None]
    unpack: Callable[[int], Unpacked]


def is_ntu(parts: Mapping[str, Part]) -> bool:
    return all(ntu.Sample.named(name) for part in parts.values() for name in part.names)


def choose_layout(path: Path, joints: int, documented: Skeleton | None, declared: Skeleton | None) -> Skeleton:
    """The declared layout if it fits, else the one that the format prescribes, else the only one of its size."""
    for skeleton in (declared, documented):
        if skeleton and len(skeleton.joints) == joints:
            return skeleton
    with blaming(path):
        return layout_of_size(joints)


def assemble(
    name: str, parts: Mapping[str, Part], skeleton: Skeleton, options: ReadOptions, classes: Sequence[str] | None
) -> Dataset:
    """Convert the "train" and "test" parts, whose clips are on `skeleton`, into a data set."""
    names = _class_names(name, parts, classes)
    target = options.skeleton or skeleton
    splits: dict[str, list[Entry]] = {"train": [], "test": []}
    notes: list[Note] = []
    for split, part in parts.items():
        stamp = File.at(part.path).stamp
        distinct = len(set(part.names)) == len(part.names)
        jobs = [
            Job(
                clip if distinct else f"{clip}_{index}",
                f"{stamp}:{index}",
                partial(_read, part, index, skeleton, options),
                None if label is None else names[label],
                str(sample.performer) if (sample := ntu.Sample.named(clip)) else None,
            )
            for index, (clip, label) in enumerate(zip(part.names, part.labels, strict=True))
        ]
        if jobs:
            # One process: the arrays are already numbers, and copying them to others would cost more than it saves.
            splits[split], skipped = convert(jobs, name, target, (part.path, name, split, options), workers=1)
            notes += skipped
    if not any(splits.values()):
        raise RagcnError(f"{name}: there are no clips.")
    ordered = list(names.values())
    return Dataset(name, target, Clips(splits["train"], ordered), Clips(splits["test"], ordered), tuple(notes))


def whole_numbers(values: Any, what: str) -> list[int]:
    try:
        array = np.asarray([np.asarray(value).item() for value in values] if isinstance(values, list) else values)
        if array.ndim == 1 and (array == array.astype(int)).all():
            return array.astype(int).tolist()
    except TypeError, ValueError, OverflowError:
        pass
    raise RagcnError(f"{what} must be whole numbers, one for each clip.")


def without_padding(values: NDArray[Any]) -> NDArray[Any]:
    """(frame, ...) without the frames of zeros at its end."""
    filled = np.flatnonzero(values.any(axis=tuple(range(1, values.ndim))))
    return values[: filled[-1] + 1 if len(filled) else 1]


def _class_names(name: str, parts: Mapping[str, Part], classes: Sequence[str] | None) -> dict[int, str]:
    labels = sorted({label for part in parts.values() for label in part.labels if label is not None})
    if classes is None and labels and is_ntu(parts):
        pairs = [pair for part in parts.values() for pair in zip(part.names, part.labels, strict=True)]
        if all(int(clip[17:20]) - 1 == label for clip, label in pairs):
            classes = ntu.CLASSES[: 60 if labels[-1] < 60 else 120]
    if classes is None:
        return {label: str(label) for label in labels}
    if labels and not 0 <= labels[0] <= labels[-1] < len(classes):
        raise RagcnError(f"{name}: labels run from {labels[0]} to {labels[-1]}, but {len(classes)} classes are named.")
    return dict(enumerate(map(str, classes)))


def _read(part: Part, index: int, skeleton: Skeleton, options: ReadOptions) -> Clip:
    with blaming(f"{part.path}, clip {part.names[index]}"):
        values, found = part.unpack(index)
        return options.clip(values, skeleton, part.names[index], **found)
