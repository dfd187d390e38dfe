"""One stage of training: its state, and the steps of an epoch."""

import math
from typing import Any

import numpy as np
import torch
import torch.distributed as dist
from torch import nn

from ragcn.core.errors import RagcnError
from ragcn.devices import Hardware
from ragcn.nn.model import RAGCN, loss
from ragcn.training.batches import Feed
from ragcn.training.masks import TrainingMasks
from ragcn.training.optimizers import optimizers_for, rate_factor

_CLONE_NOISE = 0.1


@torch.no_grad()
def start_from(baseline: RAGCN, model: RAGCN) -> None:
    """Copy the pretrained stream into every stream. Without noise, unmasked copies would stay equal for ever."""
    for index, stream in enumerate(model.streams):
        stream.load_state_dict(baseline.streams[0].state_dict())
        for name, weight in stream.named_parameters():
            if index and name.endswith(("graph.weight", "temporal.weight")):
                weight.add_(torch.randn(weight.shape).to(weight.device) * weight.std() * _CLONE_NOISE)


class Stage:
    """Trains one model for some epochs.

    `series` keeps its random draws apart from other stages'. A later stream that trains alone is given `masks`.
    """

    def __init__(
        self,
        name: str,
        model: RAGCN,
        series: int,
        hardware: Hardware,
        *,
        finetune: bool = False,
        masks: TrainingMasks | None = None,
    ) -> None:
        config = model.config
        self.name, self.series, self.hardware, self.masks = name, series, hardware, masks
        self.epochs = config.finetune_epochs if finetune else config.epochs
        rate = config.learning_rate * (config.finetune_rate_share if finetune else 1)
        self.model = model.to(hardware.device)
        self.network = nn.parallel.DistributedDataParallel(model) if hardware.processes > 1 else model
        self.optimizers = optimizers_for(model, rate, hardware)
        self.peak_rates = {name: each.param_groups[0]["lr"] for name, each in self.optimizers.items()}
        self.scaler = torch.amp.GradScaler(hardware.device.type, enabled=hardware.dtype == torch.float16)
        self._parts: dict[str, Any] = {"model": self.model, "scaler": self.scaler, **self.optimizers}

    def state_dict(self) -> dict[str, Any]:
        return {name: part.state_dict() for name, part in self._parts.items()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for name, values in state.items():
            if values:  # only float16 has a scaler, and a run may resume in another precision
                self._parts[name].load_state_dict(values)

    def run_epoch(self, epoch: int, feed: Feed) -> dict[str, float]:
        """Train for one epoch, counted from 0. Returns the mean loss and accuracy on the augmented clips."""
        config, hardware = self.model.config, self.hardware
        seed = (config.seed, self.series, epoch)
        torch.manual_seed(int(np.random.SeedSequence([*seed, hardware.rank]).generate_state(1)[0]))
        totals = torch.zeros(2, device=hardware.device)
        if self.masks:
            self.masks.draw()
        self.model.train()
        for number, step in enumerate(feed.epoch(seed)):
            masks, targets = self.masks.of(step) if self.masks else (None, step.labels)
            with hardware.autocast():
                output = self.network(step.batch, masks=masks, labels=step.labels, masked=step.masked)
            value = loss(output, targets, config.label_smoothing)
            self._descend(value, progress=(epoch + (number + 0.5) / feed.steps) / self.epochs)
            correct = output.logits.argmax(dim=1) == step.labels
            totals += torch.stack([value.detach() * len(correct), correct.sum()])
        if hardware.processes > 1:
            dist.all_reduce(totals)
        mean_loss, accuracy = (totals / feed.clips).tolist()
        if not math.isfinite(mean_loss):
            raise RagcnError(
                f"The loss became {mean_loss} in {self.name} epoch {epoch + 1}. Lower learning_rate (now "
                f"{config.learning_rate:g}), set precision to float32, or look for huge coordinates in the data."
            )
        return {"loss": mean_loss, "accuracy": accuracy}

    def _descend(self, value: torch.Tensor, progress: float) -> None:
        for optimizer in self.optimizers.values():
            optimizer.zero_grad()
        self.scaler.scale(value).backward()
        for name, optimizer in self.optimizers.items():
            optimizer.param_groups[0]["lr"] = self.peak_rates[name] * rate_factor(self.model.config.optimizer, progress)
            self.scaler.step(optimizer)
        self.scaler.update()
