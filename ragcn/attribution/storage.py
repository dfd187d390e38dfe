"""An explanation's fields on disk: one safetensors file that holds the clip too."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from ragcn.attribution.axes import labelled
from ragcn.core.clip import Clip, as_version_1
from ragcn.core.errors import RagcnError
from ragcn.core.files import PathLike, atomic_path, check_format_version
from ragcn.core.skeleton import Skeleton
from ragcn.degrade import units_per_metre

FORMAT_VERSION = 2
_MAPS = ("score", "streams", "seen", "inputs")
_CLIP_FACTS = ("label", "name", "subject", "up", "facing", "fps", "source", "notes")
_MEASURED = "measured."

Fields = dict[str, Any]


def write(fields: Fields, path: PathLike) -> None:
    facts = dict(fields)
    clip, measured = facts.pop("clip"), facts.pop("measured")
    arrays = {name: facts.pop(name) for name in (*_MAPS, "probabilities", "shares")}
    header = {
        "format_version": FORMAT_VERSION,
        "facts": facts,
        "clip": {name: getattr(clip, name) for name in _CLIP_FACTS},
        "simulated": clip.simulated,
        "skeleton": clip.skeleton.to_dict(),
        "outputs": list(fields["probabilities"].index),
        "classes": list(fields["probabilities"].columns),
        "inputs": [] if fields["inputs"] is None else fields["inputs"]["input"].values.tolist(),
    }
    arrays |= {"positions": clip.positions, "truth": clip.truth} | {_MEASURED + by: measured[by] for by in measured}
    tensors = {name: np.ascontiguousarray(values) for name, values in arrays.items() if values is not None}
    with atomic_path(path) as scratch:
        scratch.write_bytes(save(tensors, {"ragcn.explanation": json.dumps(header, default=np.generic.item)}))


def read[Built](path: PathLike, build: Callable[..., Built]) -> Built:
    """`build` is called with the fields."""
    try:
        with safe_open(Path(path).expanduser(), framework="numpy") as file:
            header = json.loads((file.metadata() or {})["ragcn.explanation"])
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        version = header["format_version"]
    except (SafetensorError, OSError, ValueError, LookupError, TypeError) as error:
        raise RagcnError(f"{path} is not a saved explanation, or is damaged: {error!r}") from error
    check_format_version(path, version, FORMAT_VERSION)
    try:
        fields = _fields(header, arrays)
        return build(**_from_version_1(fields) if int(version) == 1 else fields)
    except (ValueError, LookupError, TypeError) as error:
        raise RagcnError(f"{path} is not a saved explanation, or is damaged: {error!r}") from error


def _fields(header: Fields, arrays: dict[str, np.ndarray]) -> Fields:
    facts = {name: ({"facing": None} | header["clip"])[name] for name in _CLIP_FACTS}
    clip = Clip.restore(positions=arrays["positions"], skeleton=Skeleton(**header["skeleton"]), **facts)
    clip.simulated, clip.truth, clip.notes = header["simulated"], arrays.get("truth"), tuple(clip.notes)
    fields: Fields = {name: tuple(fact) if isinstance(fact, list) else fact for name, fact in header["facts"].items()}
    for name in arrays.keys() & _MAPS:
        if arrays[name].shape[-3:] != clip.present.shape:
            raise ValueError("its maps do not fit its clip")
        fields[name] = labelled(arrays[name], clip, header["inputs"] if name == "inputs" else ())
    return fields | {
        "clip": clip,
        "probabilities": pd.DataFrame(arrays["probabilities"], header["outputs"], header["classes"]),
        "shares": pd.Series(arrays["shares"], header["outputs"][1:], name="share") if "shares" in arrays else None,
        "measured": {name.removeprefix(_MEASURED): arrays[name] for name in arrays if name.startswith(_MEASURED)},
    }


def _from_version_1(fields: Fields) -> Fields:
    """Version 1 gave CAM as terms of a mean, saliency in the clip's own unit, and a δ for every model."""
    clip, method, score = fields["clip"], fields["method"], fields["score"]
    changed: Fields = {"clip": as_version_1(clip), "delta": fields["delta"] if "seen" in fields else None}
    if method == "cam":
        changed |= {name: fields[name] * clip.present / score.size for name in ("score", "streams")}
        changed["bias"] = fields["bias"] + float((score * ~clip.present).mean())
    elif method == "saliency":
        changed |= {"score": score * (units_per_metre(clip) / 100), "unit": "logit per cm"}
    elif method == "random" or method != method.lower():  # Captum's classes go by their own names
        changed["unit"] = None
    return fields | changed
