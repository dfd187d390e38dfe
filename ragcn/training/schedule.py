"""The stages of a run: which streams train when, and on what."""

import time
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import torch
from tqdm.auto import tqdm

from ragcn.core.config import Config
from ragcn.data.dataset import Clips
from ragcn.devices import Hardware
from ragcn.inference import logits
from ragcn.nn.model import RAGCN
from ragcn.nn.reference import ReferenceBody
from ragcn.training.baseline import check_baseline
from ragcn.training.batches import Feed
from ragcn.training.calibration import calibration_split, fit_scale, scale_logits
from ragcn.training.fingerprint import even_sample
from ragcn.training.folder import Progress, RunFolder
from ragcn.training.loop import Stage, start_from
from ragcn.training.masks import TrainingMasks

# Each stage draws its own random numbers. Stream n of 2 to 4 draws from series n.
_FIRST, _FINETUNE, _CALIBRATION = 0, 1, 5


@dataclass
class Run:
    """One call of `train`, which continues from what its folder holds."""

    clips: Clips
    classes: list[str]
    config: Config
    machine: Hardware
    folder: RunFolder | None
    validation: Clips | None
    show_progress: bool
    on_epoch: Callable[[pd.DataFrame], object] | None

    def __post_init__(self) -> None:
        self.labels = torch.tensor([self.classes.index(str(label)) for label in self.clips.labels])
        self.progress = self.folder.load_progress() if self.folder else Progress()

    def train(self, baseline: RAGCN | None) -> RAGCN:
        self.reference = ReferenceBody.fit(even_sample(self.clips)) if baseline is None else baseline.reference
        model = self._new_model(self.config).to(self.machine.device)
        if baseline is not None:
            check_baseline(baseline, model)
            baseline = self._unscaled(baseline)
        self.feed = Feed(self.clips, self.labels, model.prepare, self.machine)
        if self.config.calibrate:
            model.logit_scale = (baseline and baseline.logit_scale) or self._calibrate()
        if self.config.schedule == "in_turn":
            self._train_in_turn(model, baseline)
        else:
            self._train_together(model, baseline)
        for stream in model.streams:
            scale_logits(stream.classifier, model.logit_scale or 1)
        lengths = [(entry.facts or entry.load()).frames for entry in self.clips.entries]
        model.longest_clip, model.typical_clip = max(lengths), round(float(np.median(lengths)))
        model.fps = float(np.median([clip.fps for clip in even_sample(self.clips)]))
        return model.eval()

    def _train_in_turn(self, model: RAGCN, baseline: RAGCN | None) -> None:
        kept = [] if baseline is None else baseline.streams
        for index, stream in enumerate(model.streams):
            trained = kept[index] if index < len(kept) else self._next_stream(model, index + 1)
            stream.load_state_dict(trained.state_dict())

    def _next_stream(self, model: RAGCN, number: int) -> torch.nn.Module:
        """Stream `number` of the model, trained from fresh weights on what the earlier streams leave."""
        series = _FIRST if number == 1 else number
        fresh = self._new_model(self.config.replace(streams=number), series).streams[-1].to(model.device)
        alone, so_far = model.with_streams([fresh]), model.with_streams([*model.streams[: number - 1], fresh])
        masks = None
        if number > 1 and self.config.activation != "none":
            masks = TrainingMasks(model.first_streams(number - 1), self.clips, self.labels)
        stage = Stage(f"stream {number}", alone, series, self.machine, masks=masks)
        self._fit(stage, self.feed, scored=so_far)
        return fresh

    def _train_together(self, model: RAGCN, baseline: RAGCN | None) -> None:
        """Section IV-B: pretrain one stream, copy it into all, and fine-tune them."""
        config = self.config
        if baseline is None and (config.streams == 1 or not config.pretrain):
            return self._fit(Stage("train", model, _FIRST, self.machine), self.feed)
        if baseline is None:
            baseline = self._new_model(config.replace(streams=1))
            self._fit(Stage("pretrain", baseline, _FIRST, self.machine), self.feed)
        torch.manual_seed(config.seed)
        start_from(baseline, model)
        self._fit(Stage("finetune", model, _FINETUNE, self.machine, finetune=True), self.feed)

    def _calibrate(self) -> float | None:
        kept, held = calibration_split(self.clips, self.config.seed)
        if not held or len(kept) < self.machine.processes:
            return None
        twin = self._new_model(self.config.replace(streams=1), _CALIBRATION)
        feed = Feed(self.clips.take(kept), self.labels[kept], twin.prepare, self.machine)
        self._fit(Stage("calibration", twin, _CALIBRATION, self.machine), feed)
        return fit_scale(logits(twin, self.clips.take(held))[:, 0], self.labels[held])

    def _new_model(self, config: Config, series: int = _FIRST) -> RAGCN:
        torch.manual_seed(int(np.random.SeedSequence([config.seed, series]).generate_state(1)[0]))
        first = self.clips[0]
        name = f"{first.source}-{config.streams}s" if first.source else None
        return RAGCN(config, first.skeleton, self.classes, first.positions.shape[-1], self.reference, name)

    def _unscaled(self, baseline: RAGCN) -> RAGCN:
        """A copy of the baseline as it was before calibration."""
        copy = deepcopy(baseline)
        for stream in copy.streams:
            scale_logits(stream.classifier, 1 / (baseline.logit_scale or 1))
        return copy

    def _fit(self, stage: Stage, feed: Feed, scored: RAGCN | None = None) -> None:
        """Train the stage to its end. Validation clips are shown to `scored`, by default the stage's own model."""
        progress = self.progress
        done = sum(row["stage"] == stage.name for row in progress.history)
        if stage.name in progress.finished:
            stage.model.load_state_dict(progress.finished[stage.name])
        elif done and progress.stage:
            stage.load_state_dict(progress.stage)
        with tqdm(
            desc=stage.name, total=stage.epochs, initial=done, unit="epoch", disable=not self.show_progress
        ) as bar:
            for epoch in range(done, stage.epochs):
                started = time.perf_counter()
                scores = stage.run_epoch(epoch, feed) | self._validate(scored or stage.model)
                self._record(stage, epoch, scores | {"seconds": time.perf_counter() - started})
                bar.set_postfix(scores, refresh=False)
                bar.update()
        stage.model.eval().zero_grad()
        progress.finished[stage.name] = stage.model.state_dict()

    def _validate(self, model: RAGCN) -> dict[str, float]:
        if self.validation is None or self.machine.rank:
            return {}
        predicted = np.array(self.classes)[logits(model, self.validation)[:, 0].argmax(dim=1).tolist()]
        return {"validation_accuracy": float((predicted == self.validation.labels).mean())}

    def _record(self, stage: Stage, epoch: int, scores: dict[str, Any]) -> None:
        progress = self.progress
        progress.history.append({"stage": stage.name, "epoch": len(progress.history) + 1, **scores})
        progress.stage = stage.state_dict()
        if self.folder:
            self.folder.save_progress(progress)
        if self.on_epoch and self.machine.rank == 0:
            history = pd.DataFrame(progress.history)
            history.attrs["stage_finished"] = epoch + 1 == stage.epochs
            self.on_epoch(history)
