"""Reads the weights in a `torch.save` file without running its code.

PyTorch does that only for the zip files that it has written since 1.6. An older file is five pickles, of which the
fourth is the content and the fifth lists its storages. Each storage follows in that order, as a count and its values.
"""

import pickle
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from ragcn.core.errors import RagcnError
from ragcn.data.formats.pickles import load_leading

_ZIP = b"PK\x03\x04"
_STORAGES = {"Half": "<f2", "Float": "<f4", "Double": "<f8", "Byte": "u1", "Bool": "?", "Int": "<i4", "Long": "<i8"}
_COUNT = np.dtype("<i8")


class _View(NamedTuple):
    """Stands in for a tensor until its storage has been read."""

    storage: str
    offset: int
    shape: tuple[int, ...]
    stride: tuple[int, ...]

    def of(self, values: Tensor) -> Tensor:
        tensor = values.as_strided(self.shape, self.stride, self.offset)
        if tensor.numel() > len(values):
            raise ValueError("a tensor claims more values than the file holds")
        return tensor


class _StateDict(dict[str, Any]):
    def __setstate__(self, state: object) -> None:
        """The versions of the modules are not needed."""


def read_weights(path: Path, entry: str) -> dict[str, Tensor]:
    """The state dict under that entry of the saved dict, on the CPU."""
    with path.open("rb") as file:
        if file.read(len(_ZIP)) == _ZIP:
            return torch.load(path, map_location="cpu", weights_only=True)[entry]
    dtypes: dict[str, str] = {}

    def view(storage: tuple[Any, ...], offset: int, shape: Any, stride: Any, *_: object) -> _View:
        kind, key = storage[1:3]
        dtypes[key] = kind()  # a storage's class stands in as a function that gives its type
        return _View(key, offset, shape, stride)

    stand_ins: dict[str, Callable[..., object]] = {
        "torch._utils._rebuild_tensor_v2": view,
        "torch._utils._rebuild_parameter": lambda tensor, *_: tensor,
        "collections.OrderedDict": _StateDict,
        **{f"torch.{name}Storage": partial(str, code) for name, code in _STORAGES.items()},
    }
    try:
        (*_, saved, keys), rest = load_leading(path, 5, stand_ins)
    except RagcnError as error:
        raise pickle.UnpicklingError(str(error)) from error  # as for a zip file
    storages, at = {}, 0
    for key in keys:
        count = int(np.frombuffer(rest, _COUNT, 1, at)[0])
        values = np.frombuffer(rest, dtypes[key], count, at + _COUNT.itemsize)
        storages[key] = torch.from_numpy(values.copy())
        at += _COUNT.itemsize + values.nbytes
    return {name: each.of(storages[each.storage]) for name, each in saved[entry].items()}
