"""A run folder: what was asked for, how far it got, and the finished model."""

import json
import pickle
import platform
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd
import torch
import torch.distributed as dist
from filelock import FileLock

from ragcn.core.config import Config, stored_settings
from ragcn.core.errors import RagcnError
from ragcn.core.files import PathLike, atomic_path, check_format_version, write_text
from ragcn.data.dataset import Clips
from ragcn.devices import Hardware
from ragcn.models.checkpoint import RUN_MODEL, load_model, save_model
from ragcn.nn.model import RAGCN
from ragcn.training.fingerprint import data_fingerprint, model_fingerprint, recordings_fingerprint, skeleton_fingerprint
from ragcn.training.version_1 import as_trained_on, with_stored_defaults

FORMAT_VERSION = 2


@dataclass
class Progress:
    """How far a run has got."""

    history: list[dict[str, Any]] = field(default_factory=list)
    stage: dict[str, Any] | None = None  # weights and optimiser of the stage that the last epoch belongs to
    finished: dict[str, Any] = field(default_factory=dict)  # weights of the earlier stages, by name


def read_history(run: PathLike) -> pd.DataFrame:
    """Read how a run's training went.

    Args:
        run: The run's folder.

    Returns:
        A row for each finished epoch, with its stage, loss, accuracy and seconds.
    """
    path = Path(run).expanduser() / "history.csv"
    if not path.exists():
        raise RagcnError(f"{run} is not a run folder with a finished epoch: it has no history.csv.")
    return pd.read_csv(path)


def fingerprints(clips: Clips) -> dict[str, Any]:
    """What tells these clips from any others, as a run records it."""
    return {
        "clips": len(clips),
        "data": data_fingerprint(clips),
        "recordings": recordings_fingerprint(clips),
        "skeleton": skeleton_fingerprint(clips[0].skeleton),
    }


class RunFolder:
    """Every process reads it; only the first writes."""

    def __init__(self, path: PathLike, hardware: Hardware) -> None:
        self.path, self.hardware = Path(path).expanduser(), hardware
        self._record, self._state = self.path / "run.json", self.path / "state.pt"

    @property
    def finished(self) -> bool:
        return (self.path / RUN_MODEL).exists()

    @contextmanager
    def claim(self, config: Config, clips: Clips, baseline: RAGCN | None) -> Iterator[Config]:
        """Hold the folder, and yield the settings to train under. A second job waits, then finds the run finished."""
        if self.path.is_file():
            raise RagcnError(f"{self.path} is a file. Give a folder for the run.")
        self.path.mkdir(parents=True, exist_ok=True)
        first = self.hardware.rank == 0
        with FileLock(self.path / ".lock") if first else nullcontext():
            stored = self._read_record()
            if stored and stored["format_version"] == 1:
                config = with_stored_defaults(config, stored["config"])
            inputs = fingerprints(as_trained_on(clips, config))
            inputs["baseline"] = baseline and model_fingerprint(baseline)
            if stored:
                self._check_same(stored["config"] | stored["inputs"], config.to_dict() | inputs)
            if first and not self._started:
                record = {
                    "format_version": FORMAT_VERSION,
                    "config": config.to_dict(),
                    "inputs": inputs,
                    "environment": self._environment(),
                }
                write_text(self._record, json.dumps(record, indent=2) + "\n")
            if self.hardware.processes > 1:
                dist.barrier()
            yield config

    @property
    def _started(self) -> bool:
        return self.finished or self._state.exists()

    def _read_record(self) -> dict[str, Any] | None:
        """The record of the run that has started here, if one has."""
        if not self._record.exists():
            if self._started or (self.path / "history.csv").exists():
                raise RagcnError(f"{self.path} holds files that training would overwrite. Choose another folder.")
            return None
        try:
            record = json.loads(self._record.read_text(encoding="utf-8"))
            found = record["format_version"]
            record["config"], record["inputs"] = stored_settings(record["config"]), dict(record["inputs"])
        except (ValueError, KeyError, TypeError) as error:
            raise RagcnError(f"{self._record} is not a ragcn run record, or is damaged: {error!r}") from error
        check_format_version(self._record, found, FORMAT_VERSION)
        if found == 1 and self.finished:
            record["inputs"]["skeleton"] = skeleton_fingerprint(load_model(self.path, "cpu").skeleton)
        return record if self._started else None

    def _check_same(self, old: dict[str, Any], new: dict[str, Any]) -> None:
        new = json.loads(json.dumps(new))
        changes = [
            f"{name} is {old[name]!r}, not {new[name]!r}" for name in new if name in old and old[name] != new[name]
        ]
        if changes:
            raise RagcnError(
                f"{self.path} holds another run: its {'; '.join(changes)}. Choose another folder, or delete it."
            )

    def _environment(self) -> dict[str, Any]:
        return {
            "python": platform.python_version(),
            **{package: version(package) for package in ("ragcn", "torch", "numpy")},
            "device": str(self.hardware.device),
            "precision": str(self.hardware.dtype).removeprefix("torch."),
            "processes": self.hardware.processes,
            "threads": torch.get_num_threads(),
        }

    def load_progress(self) -> Progress:
        if not self._state.exists():
            return Progress()
        try:
            saved = torch.load(self._state, map_location="cpu", weights_only=True)
        except (pickle.UnpicklingError, RuntimeError, EOFError, OSError) as error:
            raise RagcnError(f"{self._state} is damaged. Delete it to train from the start.") from error
        return Progress(**saved)

    def save_progress(self, progress: Progress) -> None:
        if self.hardware.rank == 0:
            write_text(self.path / "history.csv", pd.DataFrame(progress.history).to_csv(index=False))
            with atomic_path(self._state) as scratch:
                torch.save(vars(progress), scratch)

    def finish(self, model: RAGCN) -> None:
        if self.hardware.rank == 0:
            save_model(model, self.path / RUN_MODEL)
            self._state.unlink(missing_ok=True)
