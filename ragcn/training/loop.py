"""One stage of training: the optimiser, its schedule and the steps of an epoch."""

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
from ragcn.training.masks import TrainingMasks, masks_for

_WARM_UP = 0.15
_CLONE_NOISE = 0.1


def rate_factor(optimizer: str, progress: float) -> float:
    """SGD divides by 10 after each third (section IV-B). AdamW warms up, then follows a cosine to zero."""
    if optimizer == "sgd":
        return 0.1 ** int(3 * progress)
    return min(progress / _WARM_UP, 0.5 + 0.5 * math.cos(math.pi * max(progress - _WARM_UP, 0) / (1 - _WARM_UP)))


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
        self.rate = rate = config.learning_rate * (config.finetune_rate_share if finetune else 1)
        self.model = model.to(hardware.device)
        self.network = nn.parallel.DistributedDataParallel(model) if hardware.processes > 1 else model
        self.optimizer: torch.optim.Optimizer
        if config.optimizer == "sgd":
            self.optimizer = torch.optim.SGD(
                model.parameters(), rate, momentum=0.9, weight_decay=config.weight_decay, fused=True
            )
        else:
            self.optimizer = torch.optim.AdamW(model.parameters(), rate, weight_decay=config.weight_decay, fused=True)
        self.scaler = torch.amp.GradScaler(hardware.device.type, enabled=hardware.dtype == torch.float16)

    def state_dict(self) -> dict[str, Any]:
        return {part: getattr(self, part).state_dict() for part in ("model", "optimizer", "scaler")}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for part, values in state.items():
            if values:  # only float16 has a scaler, and a run may resume in another precision
                getattr(self, part).load_state_dict(values)

    def run_epoch(self, epoch: int, feed: Feed) -> dict[str, float]:
        """Train for one epoch, counted from 0. Returns the mean loss and accuracy on the augmented clips."""
        config, hardware = self.model.config, self.hardware
        seed = (config.seed, self.series, epoch)
        torch.manual_seed(int(np.random.SeedSequence([*seed, hardware.rank]).generate_state(1)[0]))
        totals = torch.zeros(2, device=hardware.device)
        hidden = None if self.masks is None else self.masks.draw()
        self.model.train()
        for number, step in enumerate(feed.epoch(seed)):
            progress = (epoch + (number + 0.5) / feed.steps) / self.epochs
            self.optimizer.param_groups[0]["lr"] = self.rate * rate_factor(config.optimizer, progress)
            masks = None if hidden is None else masks_for(step, hidden)
            with hardware.autocast():
                output = self.network(step.batch, masks=masks, labels=step.labels, masked=step.masked)
            value = loss(output, step.labels, config.label_smoothing)
            self.optimizer.zero_grad()
            self.scaler.scale(value).backward()
            self.scaler.step(self.optimizer)
            self.scaler.update()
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
