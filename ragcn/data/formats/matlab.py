"""One numeric array from a MATLAB 5 file.

`scipy.io.loadmat` is not used because one damaged byte, in the type of an array's values, makes it crash the process.
"""

import struct
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ragcn.core.errors import RagcnError
from ragcn.data.storage.sources import MAX_FILE_BYTES

_HEADER_BYTES = 128
_MATRIX, _COMPRESSED = 14, 15
_DTYPES = {1: "i1", 2: "u1", 3: "<i2", 4: "<u2", 5: "<i4", 6: "<u4", 7: "<f4", 9: "<f8"}


def read_variable(content: bytes, name: str) -> NDArray[Any]:
    if content[_HEADER_BYTES - 4 : _HEADER_BYTES] != b"\0\1IM":
        raise RagcnError("not a little-endian MATLAB 5 file.")
    try:
        for kind, data in _elements(content[_HEADER_BYTES:]):
            if kind == _COMPRESSED:
                inflater = zlib.decompressobj()
                kind, data = next(_elements(inflater.decompress(data, MAX_FILE_BYTES)))
                if not inflater.eof:
                    raise ValueError("its compressed data does not end")
            if kind != _MATRIX:
                continue
            fields = _elements(data)
            _flags, (_, shape), (_, found) = next(fields), next(fields), next(fields)
            if found == name.encode():
                kind, values = next(fields)
                return np.frombuffer(values, _DTYPES[kind]).reshape(np.frombuffer(shape, "<i4").tolist(), order="F")
    except (ValueError, KeyError, StopIteration, struct.error, zlib.error) as error:
        raise RagcnError(f"the file is cut short or damaged ({error!r}).") from error
    raise RagcnError(f"there is no variable `{name}`.")


def _elements(content: bytes) -> Iterator[tuple[int, bytes]]:
    """The type and data of each element. One of up to four bytes shares eight with its tag."""
    at = 0
    while at < len(content):
        kind, size = struct.unpack_from("<II", content, at)
        if kind >> 16:
            yield kind & 0xFFFF, content[at + 4 : at + 4 + (kind >> 16)]
            at += 8
        else:
            yield kind, content[at + 8 : at + 8 + size]
            at += 8 + size + (0 if kind == _COMPRESSED else -size % 8)
