"""The pickles of PYSKL and MMAction2."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ragcn.core.clip import Clip
from ragcn.core.errors import RagcnError, check_choice
from ragcn.core.layouts import LAYOUTS
from ragcn.core.skeleton import Skeleton
from ragcn.data.dataset import Dataset
from ragcn.data.formats.pickles import load_plain, loads_plain
from ragcn.data.formats.preprocessed import Part, Unpacked, assemble, choose_layout, is_ntu, whole_numbers
from ragcn.data.options import ReadOptions
from ragcn.data.storage.sources import File, blaming

Annotation = dict[str, Any]
_NO_LABEL = -1
_PART = re.compile(r"(?<![a-z])(train|val|test)(?![a-z])")


def load(path: Path, options: ReadOptions, classes: Sequence[str] | None, split: str | None) -> Dataset:
    content = load_plain(path)
    if isinstance(content, dict) and isinstance(content.get("split"), dict) and "annotations" in content:
        with blaming(path):
            annotations = _checked(content["annotations"])
            split, lists = _choose_split(content["split"], split)
            groups = {
                part: (path, [one for one in annotations if one["frame_dir"] in ids]) for part, ids in lists.items()
            }
        name = "-".join(filter(None, (path.stem, split)))
    else:
        groups = {}
        for part, file in _file_for_each_part(path).items():
            with blaming(file):
                groups[part] = file, _checked(content if file == path else load_plain(file))
        name = _PART.sub("", path.stem).strip("_-") or path.parent.name
    parts = {part: _part(file, annotations) for part, (file, annotations) in groups.items()}
    shapes = (_shape(annotation) for _, annotations in groups.values() for annotation in annotations)
    if not (shape := next((shape for shape in shapes if len(shape) == 4), None)):
        raise RagcnError(f"{path}: no clip has a `keypoint` array of (body, frame, joint, coord).")
    return assemble(name, parts, _layout(path, shape, parts, options), options, classes)


def read(file: File, options: ReadOptions) -> Clip:
    """A file of one annotation, as MMAction2's pose extraction writes for each video."""
    content = loads_plain(file.read())
    if not (isinstance(content, dict) and "keypoint" in content):
        raise RagcnError("not one MMAction2 annotation, which has `keypoint`. load_dataset opens a file of several.")
    path, annotations = Path(str(file)), _checked(content)
    part = _part(path, annotations)
    values, found = part.unpack(0)
    skeleton = _layout(path, _shape(content), {"": part}, options)
    return options.clip(values, skeleton, file.stem, label=part.labels[0], **found)


def _layout(path: Path, shape: tuple[int, ...], parts: dict[str, Part], options: ReadOptions) -> Skeleton:
    documented = LAYOUTS["coco17"] if shape[3] == 2 else LAYOUTS["ntu25"] if is_ntu(parts) else None
    return choose_layout(path, shape[2], documented, options.skeleton)


def _checked(annotations: Any) -> list[Annotation]:
    if isinstance(annotations, dict) and "keypoint" in annotations:
        annotations = [annotations]
    if not isinstance(annotations, list) or not all(isinstance(one, dict) for one in annotations):
        raise RagcnError("not a PYSKL or MMAction2 file: there is no list of annotations.")
    for index, annotation in enumerate(annotations):
        if not isinstance(annotation.get("frame_dir"), str) or "label" not in annotation:
            raise RagcnError(f"annotation {index} lacks `frame_dir` or `label`.")
    if annotations and "raw_file" in annotations[0] and "keypoint" not in annotations[0]:
        raise RagcnError("this is only an index: its keypoints are in the files that `raw_file` names.")
    return annotations


def _choose_split(lists: dict[Any, Any], split: str | None) -> tuple[str, dict[str, set[str]]]:
    """A split such as "xsub" or "1" (by default the first), and the names in its two parts."""
    splits: dict[str, dict[str, set[str]]] = {}
    for key, names in lists.items():
        if match := _PART.search(str(key)):
            listed = names if isinstance(names, list | tuple | set) else np.asarray(names).ravel().tolist()
            splits.setdefault(_PART.sub("", str(key)).strip("_-"), {})[match[1]] = set(map(str, listed))
    if not splits:
        raise RagcnError("`split` has no lists named like xsub_train and xsub_val.")
    split = split or ("xsub" if "xsub" in splits else next(iter(splits)))
    check_choice("split", split, splits)
    parts = splits[split]
    return split, {"train": parts.get("train", set()), "test": parts.get("test", parts.get("val", set()))}


def _file_for_each_part(path: Path) -> dict[str, Path]:
    """Older MMAction2 keeps each part in a file of its own, such as ntu60_xsub_train.pkl and ntu60_xsub_val.pkl."""
    if not (match := _PART.search(path.name)):
        return {"train": path}
    siblings = {part: path.with_name(_PART.sub(part, path.name, count=1)) for part in ("train", "val", "test")}
    found = {"train" if part == "train" else "test": file for part, file in siblings.items() if file.exists()}
    return found | {"train" if match[1] == "train" else "test": path}


def _part(path: Path, annotations: list[Annotation]) -> Part:
    with blaming(path):
        labels = whole_numbers([one["label"] for one in annotations], "labels")
    known = [None if label == _NO_LABEL else label for label in labels]
    return Part(path, [one["frame_dir"] for one in annotations], known, partial(_unpack, annotations))


def _shape(annotation: Annotation, key: str = "keypoint") -> tuple[int, ...]:
    """Empty for all but arrays: nested lists could repeat one another into any size."""
    return np.asarray(annotation[key]).shape if hasattr(annotation.get(key), "__array__") else ()


def _unpack(annotations: list[Annotation], index: int) -> Unpacked:
    annotation = annotations[index]
    shape = _shape(annotation)
    if len(shape) != 4:
        raise RagcnError("`keypoint` is not an array of (body, frame, joint, coord).")
    values, found = np.asarray(annotation["keypoint"]), {}
    if "keypoint_score" in annotation:
        if _shape(annotation, "keypoint_score") != shape[:3]:
            raise RagcnError(f"`keypoint_score` does not fit `keypoint`, whose shape is {shape}.")
        values = np.concatenate([values, np.asarray(annotation["keypoint_score"])[..., None]], axis=-1)
        found["channels"] = "xyc" if shape[3] == 2 else "xyzc"
    if shape[3] == 2:
        found["up"] = "-y"
    return values.swapaxes(0, 1), found
