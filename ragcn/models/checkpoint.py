"""Saving and loading models."""

import json
import os
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from ragcn.core.config import Config, stored_settings
from ragcn.core.errors import RagcnError, check_type
from ragcn.core.files import PathLike, atomic_path, check_format_version
from ragcn.core.skeleton import Skeleton
from ragcn.data.training_record import TrainingRecord
from ragcn.devices import choose_device
from ragcn.models.original_checkpoints import import_checkpoint
from ragcn.nn.model import RAGCN
from ragcn.nn.reference import ReferenceBody

FORMAT_VERSION = 2
SHIPPED = Path(__file__).parent / "weights"
RUN_MODEL = "model.safetensors"
_LEARNT_IN_TRAINING = ("logit_scale", "longest_clip", "typical_clip", "fps")  # version 1 has none of them


def shipped_models() -> list[str]:
    """The names of the models that come with ragcn. Each file holds a data set's 1s to 4s models."""
    return [f"{path.stem}-{streams}s" for path in sorted(SHIPPED.glob("*.safetensors")) for streams in (1, 2, 3, 4)]


def save_model(model: RAGCN, path: PathLike) -> None:
    """Write a model to one safetensors file, with all that is needed to use it.

    Args:
        model: The model.
        path: The file to write.
    """
    check_type("The first argument", model, RAGCN, "a model")
    tensors = {name: tensor.cpu().contiguous() for name, tensor in model.state_dict().items()}
    tensors["reference.pose"] = torch.tensor(model.reference.pose)
    tensors["reference.bone_lengths"] = torch.tensor(model.reference.bone_lengths)
    header = {
        "format_version": FORMAT_VERSION,
        "name": model.name,
        "config": model.config.to_dict(),
        "skeleton": model.skeleton.to_dict(),
        "classes": model.classes,
        "reference_size": model.reference.size,
        "trained_on": model.trained_on and model.trained_on.to_dict(),
        **{name: getattr(model, name) for name in _LEARNT_IN_TRAINING},
    }
    with atomic_path(path) as scratch:
        scratch.write_bytes(save(tensors, {"ragcn": json.dumps(header)}))


def load_model(source: PathLike, device: str = "auto") -> RAGCN:
    """Open a model. No file can run code.

    Args:
        source: The name of a shipped model such as "utd-mhad-3s", a run folder, a file from `save_model`, or one of
            the `.pth.tar` files that RA-GCN's authors published.
        device: "auto" takes a GPU if there is one. The others are "cuda", "cuda:1", "mps" and "cpu".

    Returns:
        The model, ready for `predict` and `explain`.

    Examples:
        >>> import ragcn
        >>> len(ragcn.load_model("demo-3s").streams)
        3
    """
    check_type("source", source, str | os.PathLike, "a shipped model's name or a path")
    with torch.random.fork_rng(devices=[]):  # building a network draws initial weights
        model = _read_shipped(str(source)) if source in shipped_models() else _read_any(source)
    return model.to(choose_device(device)).eval()


def _read_shipped(name: str) -> RAGCN:
    dataset, _, streams = name.removesuffix("s").rpartition("-")
    model = _read(SHIPPED / f"{dataset}.safetensors").first_streams(int(streams))
    model.name = name
    return model


def _read_any(source: PathLike) -> RAGCN:
    path = Path(source).expanduser()
    if path.is_dir():
        if not (path / RUN_MODEL).exists():
            raise RagcnError(f"{path} has no {RUN_MODEL}. If its run was interrupted, train again to finish it.")
        path /= RUN_MODEL
    if not path.exists():
        raise RagcnError(f"{source} is not a file, a run folder or a shipped model ({', '.join(shipped_models())}).")
    with path.open("rb") as file:
        is_safetensors = file.read(9).endswith(b"{")  # whatever the user named it
    is_authors = path.suffix.lower() in (".tar", ".pth", ".pt") and not is_safetensors
    return import_checkpoint(path) if is_authors else _read(path)


def _read(path: Path) -> RAGCN:
    try:
        with safe_open(path, framework="pt") as file:
            if "ragcn" not in (metadata := file.metadata() or {}):
                raise RagcnError(f"{path} is not a ragcn model. If it is an explanation, use ragcn.Explanation.load.")
            header = json.loads(metadata["ragcn"])
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
        check_format_version(path, header["format_version"], FORMAT_VERSION)
        pose, bone_lengths = tensors.pop("reference.pose").numpy(), tensors.pop("reference.bone_lengths").numpy()
        reference = ReferenceBody(pose, bone_lengths, header["reference_size"])
        config = Config(**stored_settings(header["config"]))
        skeleton = Skeleton(**header["skeleton"])
        built = config.replace(masks="stored") if "stored_masks" in tensors else config
        model = RAGCN(built, skeleton, header["classes"], pose.shape[1], reference, header["name"])
        model.load_state_dict(tensors)
        model.trained_on = TrainingRecord.from_dict(header.get("trained_on"))
        for name in _LEARNT_IN_TRAINING:
            setattr(model, name, header.get(name))
    except (SafetensorError, OSError, KeyError, TypeError, RuntimeError, json.JSONDecodeError) as error:
        raise RagcnError(f"{path} is not a ragcn model, or is damaged: {error!r}") from error
    return model.with_settings(masks=config.masks)
