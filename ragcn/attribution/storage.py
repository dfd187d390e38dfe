"""An explanation on disk: one safetensors file that holds its clip too."""

import json
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from ragcn.attribution.explanation import Explanation, labelled
from ragcn.core.clip import Clip
from ragcn.core.errors import RagcnError
from ragcn.core.files import PathLike, atomic_path, check_format_version
from ragcn.core.skeleton import Skeleton

FORMAT_VERSION = 1
_MAPS = ("score", "streams", "seen")
_FACTS = [field.name for field in fields(Explanation) if field.name not in (*_MAPS, "clip", "probabilities")]
_CLIP_FACTS = ("label", "name", "subject", "up", "fps", "source", "notes")


def write(explanation: Explanation, path: PathLike) -> None:
    clip = explanation.clip
    arrays = {name: getattr(explanation, name) for name in (*_MAPS, "probabilities")}
    arrays |= {"positions": clip.positions, "truth": clip.truth}
    header = {
        "format_version": FORMAT_VERSION,
        "facts": {name: getattr(explanation, name) for name in _FACTS},
        "clip": {name: getattr(clip, name) for name in _CLIP_FACTS},
        "simulated": clip.simulated,
        "skeleton": clip.skeleton.to_dict(),
        "outputs": list(explanation.probabilities.index),
        "classes": list(explanation.probabilities.columns),
    }
    tensors = {name: np.ascontiguousarray(values) for name, values in arrays.items() if values is not None}
    with atomic_path(path) as scratch:
        scratch.write_bytes(save(tensors, {"ragcn.explanation": json.dumps(header, default=np.generic.item)}))


def read(path: PathLike) -> Explanation:
    try:
        with safe_open(Path(path).expanduser(), framework="numpy") as file:
            header = json.loads((file.metadata() or {})["ragcn.explanation"])
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        check_format_version(path, header["format_version"], FORMAT_VERSION)
        facts = {name: header["clip"][name] for name in _CLIP_FACTS}
        clip = Clip.restore(positions=arrays["positions"], skeleton=Skeleton(**header["skeleton"]), **facts)
        clip.simulated, clip.truth, clip.notes = header["simulated"], arrays.get("truth"), tuple(clip.notes)
        maps: dict[str, Any] = {name: labelled(arrays[name], clip) for name in _MAPS if name in arrays}
        if any(values.shape[-3:] != clip.present.shape for values in maps.values()):
            raise ValueError("its maps do not fit its clip")
        probabilities = pd.DataFrame(arrays["probabilities"], header["outputs"], header["classes"])
        return Explanation(clip=clip, probabilities=probabilities, **maps, **header["facts"])
    except RagcnError:
        raise
    except (SafetensorError, OSError, ValueError, LookupError, TypeError) as error:
        raise RagcnError(f"{path} is not a saved explanation, or is damaged: {error!r}") from error
