"""NumPy's `.npy` format, with the header checked before anything is allocated."""

import io
import math
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy_format
from numpy.typing import NDArray

from ragcn.core.clip import Clip
from ragcn.core.errors import RagcnError
from ragcn.core.layouts import layout_of_size
from ragcn.data.formats.flat_values import unflatten
from ragcn.data.options import ReadOptions
from ragcn.data.storage.sources import MAX_FILE_BYTES, ZIP_ERRORS, File


class StoredArray:
    """An array in a stream of `size` bytes, read whole or a row at a time."""

    def __init__(self, stream: IO[bytes], size: int) -> None:
        try:
            old = npy_format.read_magic(stream) == (1, 0)
            read_header = npy_format.read_array_header_1_0 if old else npy_format.read_array_header_2_0
            self.shape, self.fortran, self.dtype = read_header(stream)
        except Exception as error:  # the header is a Python literal, and a damaged one fails in many ways
            raise RagcnError(f"not a .npy array ({str(error)[:80]}).") from error
        if self.dtype.kind not in "fiub":
            raise RagcnError(f"the array holds {self.dtype.name} values, not numbers. Pickled objects are never read.")
        self._stream, self._start = stream, stream.tell()
        needed = math.prod(self.shape) * self.dtype.itemsize
        if min(self.shape, default=0) <= 0:
            raise RagcnError(f"the array is empty: its shape is {self.shape}.")
        if needed > size - self._start:
            raise RagcnError(f"the file is cut short: shape {self.shape} needs {needed:,} bytes, and it has {size:,}.")

    def whole(self) -> NDArray[Any]:
        return self._read(0, self.shape)

    def row(self, index: int) -> NDArray[Any]:
        if self.fortran:
            raise RagcnError("the array is in Fortran order. Save np.ascontiguousarray of it.")
        return self._read(index, self.shape[1:])

    def _read(self, index: int, shape: tuple[int, ...]) -> NDArray[Any]:
        size = math.prod(shape) * self.dtype.itemsize
        if size > MAX_FILE_BYTES:
            raise RagcnError(f"shape {shape} is past the limit of {MAX_FILE_BYTES // 2**20} MiB.")
        try:
            self._stream.seek(self._start + index * size)
            return np.frombuffer(self._stream.read(size), self.dtype).reshape(shape, order="F" if self.fortran else "C")
        except (ValueError, *ZIP_ERRORS) as error:
            raise RagcnError(f"the array is damaged ({error}).") from error


def load(file: File) -> NDArray[Any]:
    content = file.read()
    return StoredArray(io.BytesIO(content), len(content)).whole()


def read(file: File, options: ReadOptions) -> Clip:
    return clip_of(load(file), options, file.stem, [])


def clip_of(values: NDArray[Any], options: ReadOptions, name: str, notes: list[str]) -> Clip:
    """A clip from (frame, joint, coord), (frame, body, joint, coord) or (frame, each joint's values in turn)."""
    skeleton = options.skeleton
    if values.ndim == 5:
        raise RagcnError(f"shape {values.shape} has an axis of clips, as ST-GCN's arrays do. load_dataset opens it.")
    if values.ndim == 2 and values.shape[1] > 4:
        values, skeleton = unflatten(values, skeleton, options.channels, notes, "Pass the joints' part to ragcn.Clip.")
    if values.ndim < 3:
        raise RagcnError(f"shape {values.shape} is at most one frame. If each frame has a file, open their folder.")
    # Far more bodies than frames means another order of axes, such as ST-GCN's or PYSKL's.
    if values.ndim > 4 or values.shape[-1] > 4 or (values.ndim == 4 and values.shape[1] > max(len(values), 6)):
        raise RagcnError(
            f"shape {values.shape} is neither (frame, joint, coord) nor (frame, body, joint, coord). "
            "Load it with numpy, put its axes in that order, and pass each clip's array to ragcn.Clip."
        )
    return options.clip(values, skeleton or layout_of_size(values.shape[-2]), name, notes=notes)


def holds_several(path: Path) -> bool:
    with path.open("rb") as stream:
        return len(StoredArray(stream, path.stat().st_size).shape) == 5
