"""A run folder: what was asked for, how far it got, and the finished model."""

import json
import pickle
import platform
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd
import torch
import torch.distributed as dist
from filelock import FileLock

from ragcn.core.errors import RagcnError
from ragcn.core.files import PathLike, atomic_path, check_format_version, write_text
from ragcn.devices import Hardware
from ragcn.models.checkpoint import RUN_MODEL, save_model
from ragcn.nn.model import RAGCN

FORMAT_VERSION = 1


def read_history(run: PathLike) -> pd.DataFrame:
    """A row for each finished epoch of the run in this folder."""
    path = Path(run).expanduser() / "history.csv"
    if not path.exists():
        raise RagcnError(f"{run} is not a run folder with a finished epoch: it has no history.csv.")
    return pd.read_csv(path)


class RunFolder:
    """Every process reads it; only the first writes."""

    def __init__(self, path: PathLike, hardware: Hardware) -> None:
        self.path, self.hardware = Path(path).expanduser(), hardware
        self._record, self._state = self.path / "run.json", self.path / "state.pt"

    @property
    def finished(self) -> bool:
        return (self.path / RUN_MODEL).exists()

    @contextmanager
    def claim(self, request: dict[str, Any]) -> Iterator[None]:
        """Hold the folder for this request. A second job with the same request waits, then finds it finished."""
        if self.path.is_file():
            raise RagcnError(f"{self.path} is a file. Give a folder for the run.")
        self.path.mkdir(parents=True, exist_ok=True)
        first = self.hardware.rank == 0
        with FileLock(self.path / ".lock") if first else nullcontext():
            self._check(json.loads(json.dumps(request)))
            if first and not self._started:
                record = {"format_version": FORMAT_VERSION, **request, "environment": self._environment()}
                write_text(self._record, json.dumps(record, indent=2) + "\n")
            if self.hardware.processes > 1:
                dist.barrier()
            yield

    @property
    def _started(self) -> bool:
        return self.finished or self._state.exists()

    def _check(self, request: dict[str, Any]) -> None:
        if not self._record.exists():
            if self._started or (self.path / "history.csv").exists():
                raise RagcnError(f"{self.path} holds files that training would overwrite. Choose another folder.")
            return
        try:
            record = json.loads(self._record.read_text(encoding="utf-8"))
            found, old = record["format_version"], record["config"] | record["inputs"]
        except (ValueError, KeyError, TypeError) as error:
            raise RagcnError(f"{self._record} is not a ragcn run record, or is damaged: {error!r}") from error
        check_format_version(self._record, found, FORMAT_VERSION)
        new = request["config"] | request["inputs"]
        changes = [
            f"{name} is {old.get(name)!r}, not {value!r}" for name, value in new.items() if old.get(name) != value
        ]
        if changes and self._started:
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

    def load_progress(self) -> tuple[list[dict[str, Any]], dict[str, Any] | None]:
        """The history so far, and the state of the stage that its last epoch belongs to."""
        if not self._state.exists():
            return [], None
        try:
            saved = torch.load(self._state, map_location="cpu", weights_only=True)
        except (pickle.UnpicklingError, RuntimeError, EOFError, OSError) as error:
            raise RagcnError(f"{self._state} is damaged. Delete it to train from the start.") from error
        return saved["history"], saved["stage"]

    def save_progress(self, history: list[dict[str, Any]], stage: dict[str, Any]) -> None:
        if self.hardware.rank == 0:
            write_text(self.path / "history.csv", pd.DataFrame(history).to_csv(index=False))
            with atomic_path(self._state) as scratch:
                torch.save({"history": history, "stage": stage}, scratch)

    def finish(self, model: RAGCN) -> None:
        if self.hardware.rank == 0:
            save_model(model, self.path / RUN_MODEL)
            self._state.unlink(missing_ok=True)
