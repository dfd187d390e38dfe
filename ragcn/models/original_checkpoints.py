"""Imports the checkpoints that RA-GCN's authors published for NTU RGB+D."""

import pickle
import re
from pathlib import Path

import torch
from torch import Tensor

from ragcn.core.config import Config
from ragcn.core.errors import RagcnError
from ragcn.data.datasets.ntu import CLASSES
from ragcn.models.torch_files import read_weights
from ragcn.nn.model import RAGCN

_LAYER_NAMES = {"tcn.0": "graph_norm", "tcn.3": "temporal", "tcn.4": "temporal_norm", "gcn.conv": "graph"}
_STREAM_NAMES = {"st_gcn_networks": "layers", "data_bn": "input_norm", "fcn": "classifier"}


def import_checkpoint(path: Path) -> RAGCN:
    """Open one of the authors' `.pth.tar` files. `ragcn.load_model` calls this.

    Their network is ours with fixed masks, two body slots, padding taken as positions, and the streams summed. As in
    their code, a hidden joint's features are zeroed after all features have been computed.

    Each slot has its own input statistics, so the order of two bodies matters. The authors take the first two bodies of
    each frame in file order, whereas ragcn's NTU reader drops ghosts and puts the more active person first.

    Args:
        path: The file. Only tensors and plain values are read from it.

    Returns:
        The model, on the CPU.
    """
    try:
        saved = read_weights(path, "model")
        return _convert({key.removeprefix("module."): value for key, value in saved.items()}, path.name.split(".")[0])
    except pickle.UnpicklingError as error:
        raise RagcnError(
            f"{path} is damaged or holds more than tensors and plain values, so it was not loaded."
        ) from error
    except (OSError, EOFError, LookupError, TypeError, AttributeError, ValueError, RuntimeError) as error:
        raise RagcnError(f"{path} is not one of the RA-GCN authors' checkpoints, or is damaged: {error!r}") from error


def _convert(saved: dict[str, Tensor], name: str) -> RAGCN:
    masks = [saved[key] for key in sorted(saved) if key.startswith("mask_stream.")]
    prefixes = [f"stgcn_stream.{index}." for index in range(len(masks))] or [""]
    streams = [{key.removeprefix(at): value for key, value in saved.items() if key.startswith(at)} for at in prefixes]
    first = streams[0]
    width, _, window, _ = first["st_gcn_networks.0.tcn.3.weight"].shape
    config = Config.from_recipe(
        "paper",
        streams=len(streams),
        width=width,
        window=window,
        max_distance=len(first["A"]) - 1,
        features=("raw", "displacement", "relative"),
        masks="stored" if masks else "none",
        missing_aware=False,
        occlude_features=True,
        body_slots=2,
    )
    classes = len(first["fcn.bias"])
    model = RAGCN(config, "ntu25", CLASSES[:classes], name=name)
    for stream, tensors in zip(model.streams, streams, strict=True):
        stream.load_state_dict(_convert_stream(tensors))
    with torch.no_grad():
        if model.fusion is not None:
            model.fusion.weight.copy_(torch.eye(classes).repeat(1, len(streams)))
        if masks:
            model.stored_masks.copy_(torch.stack(masks).view(len(masks), config.frames, -1, 2).transpose(2, 3))
    return model


def _convert_stream(theirs: dict[str, Tensor]) -> dict[str, Tensor]:
    adjacency = theirs["A"]
    ours = {}
    for key, value in theirs.items():
        if edges := re.fullmatch(r"edge_importance\.(\d+)", key):
            ours[f"layers.{edges[1]}.graph.importance"] = value
            ours[f"layers.{edges[1]}.graph.adjacency"] = adjacency
        elif key != "A":
            for old, new in (_STREAM_NAMES | _LAYER_NAMES).items():
                key = key.replace(old, new)
            if key.endswith("graph.weight"):
                value = value.view(len(adjacency), -1, value.shape[1]).transpose(0, 1)
            elif key.endswith("graph.bias"):
                value = value.view(len(adjacency), -1)
            elif key == "classifier.weight":
                value = value.flatten(1)
            ours[key] = value
    return ours
