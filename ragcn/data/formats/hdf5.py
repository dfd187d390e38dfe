"""The HDF5 files of SLEAP and DeepLabCut. They are read with h5py, because pandas would unpickle a file's metadata."""

import io
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ragcn.core.clip import Clip
from ragcn.core.clip_input import MAX_POINTS
from ragcn.core.errors import RagcnError
from ragcn.data.formats.contents import Contents
from ragcn.data.formats.data_frame import read_data_frame
from ragcn.data.formats.named_points import named_clip
from ragcn.data.formats.optional import reading_with
from ragcn.data.formats.people import arrange
from ragcn.data.formats.pickles import loads_plain
from ragcn.data.options import ReadOptions
from ragcn.data.storage.sources import File

_MAX_BYTES = 3 * 8 * MAX_POINTS  # of an array, once it is decompressed


def read(file: File, options: ReadOptions) -> Clip | Contents:
    content = file.read()
    with reading_with("h5py", "HDF5") as h5py, h5py.File(io.BytesIO(content)) as store:
        # Links could lead to other files on this computer.
        items = {key: store[key] for key in store if isinstance(store.get(key, getlink=True), h5py.HardLink)}
        if {"tracks", "node_names"} <= items.keys():
            return _sleap(items, options, file.stem)
        saved_by_pandas = [item for item in items.values() if "pandas_type" in item.attrs]
        if not saved_by_pandas:
            raise RagcnError(
                f"neither SLEAP's analysis file nor DeepLabCut's table: it holds {', '.join(items)[:100]}. "
                "Read its array with h5py and pass that to ragcn.Clip, or see ragcn.data.register_reader."
            )
        table = _pandas_table(saved_by_pandas[0])
    return read_data_frame(table, options, file.stem)


def _sleap(items: dict[str, Any], options: ReadOptions, name: str) -> Clip:
    nodes, tracks = _texts(items["node_names"]), _array(items["tracks"])
    if tracks.ndim != 4 or tracks.shape[1:3] != (2, len(nodes)):
        raise RagcnError(f"`tracks` has shape {tracks.shape}, where SLEAP has (tracks, 2, {len(nodes)}, frames).")
    scores = _array(items["point_scores"]) if "point_scores" in items else np.ones_like(tracks[:, 0])
    values = np.concatenate([tracks, scores[:, None]], axis=1).transpose(0, 3, 2, 1)  # (track, frame, node, channel)
    track_of, frame_of = np.nonzero(np.isfinite(values[..., 0]).any(axis=-1))
    if not len(frame_of):
        raise RagcnError("no frame has an animal.")
    notes: list[str] = []
    grid = arrange(values[track_of, frame_of], frame_of, values.shape[1], track_of.tolist(), notes)
    edges = _array(items["edge_inds"]).reshape(-1, 2).tolist() if "edge_inds" in items else []
    bones = [(int(start), int(end)) for start, end in edges]
    return named_clip(grid, nodes, bones, options, name, channels="xyc", up="-y", notes=notes)


def _pandas_table(group: Any) -> Any:
    """The DataFrame in either of pandas' two formats, if its columns have several levels and hold floats."""
    import pandas as pd

    if "table" in group:
        records = _array(group["table"])
        labels = loads_plain(bytes(group["table"].attrs["values_block_0_kind"]))
        levels = loads_plain(bytes(group.attrs["info"]))[1]["names"]
        index, values = records["index"], records["values_block_0"]
        columns = pd.MultiIndex.from_tuples(labels, names=levels)
    else:
        depth = range(int(group.attrs["block0_items_nlevels"]))
        stored = [group[f"block0_items_level{level}"] for level in depth]
        codes = [_array(group[f"block0_items_label{level}"]).tolist() for level in depth]
        levels = [bytes(level.attrs["name"]).decode(errors="replace") for level in stored]
        columns = pd.MultiIndex([_texts(level) for level in stored], codes, names=levels)
        values = _array(group["block0_values"])
        index = _array(group["axis1"]) if "axis1" in group else np.arange(len(values))
    frames = pd.Index(index, name="frame") if index.dtype.kind in "iu" else None
    return pd.DataFrame(values, frames, columns)


def _array(dataset: Any) -> NDArray[Any]:
    if dataset.external or dataset.is_virtual:
        raise RagcnError(f"{dataset.name} is stored in another file.")
    if dataset.nbytes > _MAX_BYTES:
        raise RagcnError(f"{dataset.name} has shape {dataset.shape}, which is past the limit of {MAX_POINTS:,} points.")
    return np.asarray(dataset[()])


def _texts(dataset: Any) -> list[str]:
    return [name.decode() if isinstance(name, bytes) else str(name) for name in _array(dataset).tolist()]
