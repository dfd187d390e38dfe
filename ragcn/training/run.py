"""`train`: pretrain one stream, then fine-tune all (section IV-B)."""

import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from typing import Any

import pandas as pd
import torch
from tqdm.auto import tqdm

from ragcn.core.clip import Clip
from ragcn.core.config import Config
from ragcn.core.errors import RagcnError
from ragcn.core.files import PathLike
from ragcn.data.dataset import Clips, Dataset
from ragcn.devices import Hardware, hardware
from ragcn.evaluation import evaluate
from ragcn.models.checkpoint import load_model
from ragcn.nn.model import RAGCN
from ragcn.nn.reference import ReferenceBody
from ragcn.training.fingerprint import data_fingerprint, even_sample, model_fingerprint
from ragcn.training.folder import RunFolder
from ragcn.training.loop import Stage, start_from
from ragcn.training.validation import check_unseen

_OUT_OF_MEMORY = ("out of memory", "can't allocate memory")  # the CPU and MPS raise plain RuntimeErrors
_SHAPES_A_STREAM = ("width", "max_distance", "window", "features", "body_slots", "resample", "normalize")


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
    """Train a model on labelled clips, or on a data set's training split.

    `settings` are `recipe` and the fields of `Config`. With `out`, the run is kept in that folder: the same call
    resumes it, or returns its model once it has finished. `validation` clips are scored after each epoch and never
    steer training. A one-stream `baseline` replaces pretraining. `on_epoch` receives the history so far.
    """
    config = Config.resolve(config, settings)
    clips = clips.train if isinstance(clips, Dataset) else Clips.of(clips)
    classes = _classes(clips)
    if validation is not None:
        check_unseen(validation := Clips.of(validation), clips)
    if baseline is not None and not isinstance(baseline, RAGCN):
        baseline = load_model(baseline)
    with ExitStack() as stack:
        machine = stack.enter_context(hardware(device, precision))
        stack.enter_context(torch.random.fork_rng([machine.device] if machine.device.type == "cuda" else []))
        folder = None if out is None else RunFolder(out, machine)
        if folder:
            inputs = {
                "clips": len(clips),
                "data": data_fingerprint(clips),
                "baseline": baseline and model_fingerprint(baseline),
            }
            stack.enter_context(folder.claim({"config": config.to_dict(), "inputs": inputs}))
            if folder.finished:
                if progress:
                    tqdm.write(f"{folder.path} has already finished; loading its model.")
                return load_model(folder.path, str(machine.device))
        run = _Run(clips, classes, config, machine, folder, progress and machine.rank == 0)
        run.validation, run.on_epoch = validation, on_epoch
        try:
            model = run.train(baseline)
        except (RuntimeError, MemoryError) as error:
            if not isinstance(error, MemoryError) and not any(text in str(error) for text in _OUT_OF_MEMORY):
                raise
            raise RagcnError(
                f"Out of memory on {machine.device}. Lower batch_size (now {config.batch_size}), width "
                f"({config.width}) or frames ({config.frames}), or spread the batch over GPUs with torchrun."
            ) from error
        # The digest keeps a model's figures from being credited to a shipped model, or to another run.
        model.name += f"-{model_fingerprint(model)[:4]}"
        if folder:
            folder.finish(model)
        return model


class _Run:
    validation: Clips | None = None
    on_epoch: Callable[[pd.DataFrame], object] | None = None

    def __init__(
        self,
        clips: Clips,
        classes: list[str],
        config: Config,
        machine: Hardware,
        folder: RunFolder | None,
        progress: bool,
    ) -> None:
        if min(config.batch_size, len(clips)) < machine.processes:
            raise RagcnError(f"{machine.processes} processes need a batch_size, and a data set, of at least that size.")
        self.clips, self.classes, self.config = clips, classes, config
        self.machine, self.folder, self.progress = machine, folder, progress
        self.labels = torch.tensor([classes.index(str(label)) for label in clips.labels])
        self.history, self.saved_stage = folder.load_progress() if folder else ([], None)

    def train(self, baseline: RAGCN | None) -> RAGCN:
        config = self.config
        reference = ReferenceBody.fit(even_sample(self.clips)) if baseline is None else baseline.reference
        model = self._new_model(config, reference)
        if baseline is None and (config.streams == 1 or not config.pretrain):
            return self._fit("train", model, config.epochs, config.learning_rate)
        if baseline is None:
            baseline = self._new_model(config.replace(streams=1), reference)
            self._fit("pretrain", baseline, config.epochs, config.learning_rate)
        _check_baseline(baseline, model)
        torch.manual_seed(config.seed)
        start_from(baseline, model)
        return self._fit("finetune", model, config.finetune_epochs, config.learning_rate * config.finetune_rate_share)

    def _new_model(self, config: Config, reference: ReferenceBody) -> RAGCN:
        torch.manual_seed(config.seed)
        first = self.clips[0]
        name = f"{first.source}-{config.streams}s" if first.source else None
        return RAGCN(config, first.skeleton, self.classes, first.positions.shape[-1], reference, name)

    def _fit(self, name: str, model: RAGCN, epochs: int, rate: float) -> RAGCN:
        stage = Stage(name, model, epochs, rate, self.machine)
        done = sum(row["stage"] == name for row in self.history)
        if self.saved_stage and self.history[-1]["stage"] == name:
            stage.load_state_dict(self.saved_stage)
        with tqdm(desc=name, total=epochs, initial=done, unit="epoch", disable=not self.progress) as bar:
            for epoch in range(done, epochs):
                started = time.perf_counter()
                scores = stage.run_epoch(epoch, self.clips, self.labels)
                if self.validation is not None and self.machine.rank == 0:
                    scores["validation_accuracy"] = evaluate(model, self.validation).accuracy
                seconds = time.perf_counter() - started
                self.history.append({"stage": name, "epoch": len(self.history) + 1, **scores, "seconds": seconds})
                if self.folder:
                    self.folder.save_progress(self.history, stage.state_dict())
                bar.set_postfix(scores, refresh=False)
                bar.update()
                if self.on_epoch and self.machine.rank == 0:
                    history = pd.DataFrame(self.history)
                    history.attrs["stage_finished"] = epoch + 1 == epochs
                    self.on_epoch(history)
        self.saved_stage = self.saved_stage if self.history[-1]["stage"] != name else None
        model.zero_grad()
        return model.eval()


def _classes(clips: Clips) -> list[str]:
    if None in clips.labels:
        raise RagcnError(f"Clip {clips.names[clips.labels.index(None)]!r} has no label, so it cannot be trained on.")
    used = set(clips.labels)
    if len(used) < 2:
        raise RagcnError(f"Training needs clips of at least two classes, but got {len(used)}.")
    return [name for name in clips.classes if name in used]


def _check_baseline(baseline: RAGCN, model: RAGCN) -> None:
    found, wanted = (vars(each) | each.config.to_dict() for each in (baseline, model))
    for name in ("classes", "skeleton", "coords", *_SHAPES_A_STREAM):
        if found[name] != wanted[name]:
            raise RagcnError(
                f"Baseline {baseline.name!r} does not fit: its {name} is {found[name]}, not {wanted[name]}."
            )
