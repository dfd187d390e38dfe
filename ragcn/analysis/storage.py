"""A study on disk: one safetensors file of totals and embeddings, with its table as JSON."""

import io
import json
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from ragcn.analysis import evidence
from ragcn.analysis.embedding import embed
from ragcn.analysis.outlines import as_pose
from ragcn.analysis.study import Study, split
from ragcn.core.clip import Clip
from ragcn.core.errors import RagcnError
from ragcn.core.files import PathLike, atomic_path, check_format_version
from ragcn.core.skeleton import Skeleton
from ragcn.data.dataset import Dataset
from ragcn.inference import check_model
from ragcn.models.kinds import Model

FORMAT_VERSION = 1
_KEY = "ragcn.study"


def write(study: Study, path: PathLike) -> None:
    arrays = {**study.evidence, "embeddings": study.embeddings, "pose": study.pose.positions}
    header = {
        "format_version": FORMAT_VERSION,
        "facts": study.facts,
        "classes": study.classes,
        "names": list(study.embeddings.index),
        "skeleton": study.pose.skeleton.to_dict(),
        "clips": _for_json(study.clips).to_json(orient="table", double_precision=15),
    }
    with atomic_path(path) as scratch:
        tensors = {name: np.ascontiguousarray(values) for name, values in arrays.items()}
        scratch.write_bytes(save(tensors, {_KEY: json.dumps(header)}))


def read(path: PathLike, model: Model | None, clips: Dataset | Iterable[Clip] | None) -> Study:
    try:
        with safe_open(Path(path).expanduser(), framework="numpy") as file:
            header = json.loads((file.metadata() or {})[_KEY])
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        check_format_version(path, header["format_version"], FORMAT_VERSION)
        skeleton = Skeleton(**header["skeleton"])
        study = Study(
            pd.read_json(io.StringIO(header["clips"]), orient="table", precise_float=True),
            {over: pd.DataFrame(arrays[over], columns=evidence.columns(skeleton, over)) for over in evidence.SUMMARIES},
            pd.DataFrame(arrays["embeddings"], pd.Index(header["names"], name="clip")).rename_axis(columns="feature"),
            tuple(header["classes"]),
            header["facts"],
            as_pose(arrays["pose"], skeleton),
        )
    except RagcnError:
        raise
    except (SafetensorError, OSError, ValueError, LookupError, TypeError) as error:
        raise RagcnError(f"{path} is not a saved study, or is damaged: {error!r}") from error
    if clips is not None:
        study.studied, study.train = split(clips)
        if study.studied.names != header["names"]:
            raise RagcnError(f"These are not the {len(header['names']):,} clips that {path} studied, in their order.")
    if model is not None:
        _check_same_model(model, study, path)
        study.model = model
    return study


def _for_json(table: pd.DataFrame) -> pd.DataFrame:
    """JSON has no intervals, which are what `pd.cut` makes of a column. They are stored as their text."""
    table = table.copy()
    for name, column in table.select_dtypes("category").items():
        if isinstance(column.cat.categories, pd.IntervalIndex):
            table[name] = column.cat.rename_categories(str)
    return table


def _check_same_model(model: Model, study: Study, path: PathLike) -> None:
    check_model(model)
    same = model.name == study.facts["model"]
    if same and study.studied is not None:  # a name can outlive its weights
        now, then = embed(model, study.studied[0]).to_numpy()[0], study.embeddings.to_numpy()[0]
        same = now.shape == then.shape and bool(np.linalg.norm(now - then) <= 0.02 * np.linalg.norm(then))
    if not same:
        raise RagcnError(f"{path} is a study of {study.facts['model']!r}, and {model.name!r} is not that same model.")
