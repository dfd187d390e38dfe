"""`train`: checks a request, claims its folder and runs it."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from typing import Any

import pandas as pd
import torch
from tqdm.auto import tqdm

from ragcn.core.clip import Clip
from ragcn.core.config import Config
from ragcn.core.errors import RagcnError, check_choice
from ragcn.core.files import PathLike
from ragcn.data.dataset import Clips, Dataset
from ragcn.data.training_record import TrainingRecord
from ragcn.devices import hardware
from ragcn.models.checkpoint import load_model
from ragcn.nn.model import RAGCN
from ragcn.training.fingerprint import model_fingerprint
from ragcn.training.folder import RunFolder, read_history
from ragcn.training.schedule import Run
from ragcn.training.validation import check_unseen
from ragcn.training.version_1 import as_trained_on

_OUT_OF_MEMORY = ("out of memory", "can't allocate memory")  # the CPU and MPS raise plain RuntimeErrors


def train(
    clips: Dataset | Iterable[Clip],
    config: Config | None = None,
    *,
    out: PathLike | None = None,
    validation: Iterable[Clip] | None = None,
    baseline: RAGCN | PathLike | None = None,
    device: str = "auto",
    precision: str = "auto",
    progress: bool = True,
    on_epoch: Callable[[pd.DataFrame], object] | None = None,
    **settings: Any,
) -> RAGCN:
    """Train an RA-GCN on labelled clips.

    Args:
        clips: The training clips, or a data set, whose training split is used.
        config: The settings. Without it, `recipe` and `settings` describe them.
        out: A folder to keep the run in. The same call resumes it, or returns its model once it has finished.
        validation: Clips that are scored after each epoch. They never steer training.
        baseline: A model with fewer streams, or its path. Its streams are kept and only the others are trained.
            With `schedule="together"`, its first stream takes the place of pretraining.
        device: "auto", "cuda", "cuda:1", "mps" or "cpu".
        precision: "auto", "float32", "bfloat16" or "float16".
        progress: Whether to say how the data was split, and to show progress bars.
        on_epoch: Is called with the history so far after each epoch, as `viz.LiveCurves()` needs. A run that had
            already finished calls it once.
        **settings: `recipe` and any field of `Config`.

    Returns:
        The model after its last epoch.

    Examples:
        >>> import ragcn
        >>> clips = ragcn.load_dataset("demo").train[:24]
        >>> model = ragcn.train(clips, streams=2, width=4, frames=8, epochs=1, progress=False)
        >>> len(model.streams), len(model.classes)
        (2, 12)
    """
    config = Config.resolve(config, settings)
    clips = clips.train if isinstance(clips, Dataset) else Clips.of(clips)
    classes = _classes(clips)
    if baseline is not None and not isinstance(baseline, RAGCN):
        baseline = load_model(baseline, device)
    if validation is not None:
        check_unseen(validation := Clips.of(validation), clips, baseline)
        for label in dict.fromkeys(validation.labels):
            check_choice("class among the validation clips:", label, classes)
    with ExitStack() as stack:
        machine = stack.enter_context(hardware(device, precision))
        stack.enter_context(torch.random.fork_rng([machine.device] if machine.device.type == "cuda" else []))
        progress = progress and machine.rank == 0
        if progress and clips.split:
            tqdm.write(clips.split)
        folder = None if out is None else RunFolder(out, machine)
        if folder:
            config = stack.enter_context(folder.claim(config, clips, baseline))
            if folder.finished:
                if progress:
                    tqdm.write(f"{folder.path} has already finished; loading its model.")
                if on_epoch and machine.rank == 0 and (folder.path / "history.csv").exists():
                    on_epoch(read_history(folder.path))
                return load_model(folder.path, str(machine.device))
        if min(config.batch_size, len(clips)) < machine.processes:
            raise RagcnError(f"{machine.processes} processes need a batch_size, and a data set, of at least that size.")
        seen = as_trained_on(clips, config)
        run = Run(seen, classes, config, machine, folder, validation, progress, on_epoch)
        try:
            model = run.train(baseline)
        except (RuntimeError, MemoryError) as error:
            if not isinstance(error, MemoryError) and not any(text in str(error) for text in _OUT_OF_MEMORY):
                raise
            raise RagcnError(
                f"Out of memory on {machine.device}. Lower batch_size (now {config.batch_size}), width "
                f"({config.width}) or frames ({config.frames}), or spread the batch over GPUs with torchrun."
            ) from error
        model.trained_on = TrainingRecord.of(clips, baseline)
        # The digest keeps a model's figures from being credited to a shipped model, or to another run.
        model.name += f"-{model_fingerprint(model)[:4]}"
        if folder:
            folder.finish(model)
        return model


def _classes(clips: Clips) -> list[str]:
    if None in clips.labels:
        raise RagcnError(f"Clip {clips.names[clips.labels.index(None)]!r} has no label, so it cannot be trained on.")
    used = set(clips.labels)
    if len(used) < 2:
        raise RagcnError(f"Training needs clips of at least two classes, but got {len(used)}.")
    return [name for name in clips.classes if name in used]
