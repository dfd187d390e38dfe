"""Pickles of plain containers and numeric arrays, read without running anything that they name."""

import io
import mmap
import pickle
import pickletools
import re
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from ragcn.core.errors import RagcnError
from ragcn.data.storage.sources import blaming


class _Dtype:
    """Stands in for `numpy.dtype`, whose own state could declare that raw bytes are pointers to objects."""

    def __init__(self, code: str, *_: object) -> None:
        if not re.fullmatch(r"[biufUS]\d+", code):
            raise RagcnError(f"the pickle holds an array of type {code!r}, and only numbers and text are read.")
        self.dtype = np.dtype(code)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.dtype = self.dtype.newbyteorder(state[1])


class _Array:
    """Stands in for `numpy.ndarray`; `np.asarray` gives its values."""

    def __init__(self, *_: object) -> None:
        self.values: NDArray[Any] = np.empty(0)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        shape, dtype, fortran, content = state[-4:]
        self.values = _from_buffer(content, dtype, shape, "F" if fortran else "C")

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return self.values if dtype is None else self.values.astype(dtype)


def _from_buffer(content: bytes | str, dtype: _Dtype, shape: tuple[int, ...], order: Any) -> NDArray[Any]:
    raw = content.encode("latin1") if isinstance(content, str) else content  # Python 2 wrote bytes as str
    return np.frombuffer(raw, dtype.dtype).reshape(shape, order=order)


def _buffered_array(content: bytes, dtype: _Dtype, shape: tuple[int, ...], order: str, axes: Any = None) -> _Array:
    array = _Array()
    array.values = _from_buffer(content, dtype, shape, "C" if axes else order).transpose(axes or range(len(shape)))
    return array


type _StandIns = dict[str, Callable[..., object]]

_ALLOWED: _StandIns = {
    "numpy.dtype": _Dtype,
    "numpy.ndarray": _Array,
    "numpy.core.multiarray._reconstruct": _Array,
    "numpy.core.multiarray.scalar": lambda dtype, content: _from_buffer(content, dtype, (), "C").item(),
    "numpy.core.numeric._frombuffer": _buffered_array,
    "_codecs.encode": lambda text, _: text.encode("latin1"),
    "collections.OrderedDict": dict,
    "builtins.set": set,
    "builtins.bytes": lambda: b"",
}


class _PlainUnpickler(pickle.Unpickler):
    def __init__(self, stream: IO[bytes], allowed: _StandIns) -> None:
        super().__init__(stream, encoding="latin1")
        self.allowed = allowed

    def persistent_load(self, pid: Any) -> Any:
        return pid

    def find_class(self, module: str, name: str) -> Callable[..., object]:
        key = f"{module}.{name}".replace("numpy._core", "numpy.core").replace("__builtin__", "builtins")
        if key not in self.allowed:
            raise RagcnError(f"the pickle asks for {key[:80]}. Only plain containers and arrays are read.")
        return lambda *arguments: self.allowed[key](*arguments)  # a new function, as a pickle can set its attributes


def load_plain(path: Path) -> Any:
    """The pickle's content. Arrays come back as objects that `np.asarray` opens."""
    return load_leading(path, 1, {})[0][0]


def load_leading(path: Path, count: int, stand_ins: _StandIns) -> tuple[list[Any], bytes]:
    """The first pickles of a file, and the bytes after them. `stand_ins` replace further classes and functions."""
    with blaming(path), path.open("rb") as file:
        if not path.stat().st_size:
            raise RagcnError("the file is empty.")
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            return [_unpickle(content, file, _ALLOWED | stand_ins) for _ in range(count)], content.read()


def loads_plain(content: bytes) -> Any:
    """Like `load_plain`, for a pickle in memory."""
    return _unpickle(content, io.BytesIO(content), _ALLOWED)


def _unpickle(content: Any, stream: IO[bytes], allowed: _StandIns) -> Any:
    try:
        _check_sizes(content)
        return _PlainUnpickler(stream, allowed).load()
    except RagcnError:
        raise
    except Exception as error:  # a damaged pickle can raise nearly anything
        raise RagcnError(f"cut short, or not a pickle ({str(error)[:80]}).") from error


def _check_sizes(content: Any) -> None:
    """The unpickler allocates whatever a length or an index claims, so walk the file once without it."""
    for operation, argument, _ in pickletools.genops(content):
        if operation.name in ("PUT", "LONG_BINPUT", "FRAME") and int(argument or 0) > len(content) + 256:
            raise ValueError("it claims a size that is past its end")
