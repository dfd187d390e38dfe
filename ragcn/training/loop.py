"""One stage of training: pretraining the baseline, or fine-tuning all streams."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
import torch.distributed as dist
from torch import Tensor, nn
from torch.utils.data import DataLoader

from ragcn.core.clip import Clip
from ragcn.core.errors import RagcnError
from ragcn.devices import Hardware
from ragcn.nn.model import RAGCN, loss
from ragcn.training.batches import EpochBatches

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
    def __init__(self, name: str, model: RAGCN, epochs: int, rate: float, hardware: Hardware) -> None:
        self.name, self.epochs, self.rate, self.hardware = name, epochs, rate, hardware
        self.model = model.to(hardware.device)
        self.network = nn.parallel.DistributedDataParallel(model) if hardware.processes > 1 else model
        config = model.config
        self.optimizer: torch.optim.Optimizer
        if config.optimizer == "sgd":
            self.optimizer = torch.optim.SGD(model.parameters(), rate, momentum=0.9, weight_decay=config.weight_decay)
        else:
            self.optimizer = torch.optim.AdamW(model.parameters(), rate, weight_decay=config.weight_decay, fused=True)
        self.scaler = torch.amp.GradScaler(hardware.device.type, enabled=hardware.dtype == torch.float16)

    def state_dict(self) -> dict[str, Any]:
        return {part: getattr(self, part).state_dict() for part in ("model", "optimizer", "scaler")}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for part, values in state.items():
            getattr(self, part).load_state_dict(values)

    def run_epoch(self, epoch: int, clips: Sequence[Clip], labels: Tensor) -> dict[str, float]:
        """Train for one epoch, counted from 0. Returns the mean loss and accuracy on the augmented clips."""
        config, hardware = self.model.config, self.hardware
        seed = (config.seed, int(self.name == "finetune"), epoch)
        torch.manual_seed(int(np.random.SeedSequence([*seed, hardware.rank]).generate_state(1)[0]))
        batches = EpochBatches(clips, labels, config, self.model.prepare, seed, hardware.rank, hardware.processes)
        totals = torch.zeros(2, device=hardware.device)
        self.model.train()
        for step, (batch, targets, masked) in enumerate(DataLoader(batches, None, num_workers=hardware.loader_workers)):
            progress = (epoch + (step + 0.5) / len(batches)) / self.epochs
            self.optimizer.param_groups[0]["lr"] = self.rate * rate_factor(config.optimizer, progress)
            targets = targets.to(hardware.device)
            with hardware.autocast():
                output = self.network(batch.to(hardware.device), labels=targets, masked=masked.to(hardware.device))
            value = loss(output, targets, config.label_smoothing)
            self.optimizer.zero_grad()
            self.scaler.scale(value).backward()
            self.scaler.step(self.optimizer)
            self.scaler.update()
            totals += torch.stack([value.detach() * len(targets), (output.logits.argmax(dim=1) == targets).sum()])
        if hardware.processes > 1:
            dist.all_reduce(totals)
        mean_loss, accuracy = (totals / len(clips)).tolist()
        if not math.isfinite(mean_loss):
            raise RagcnError(
                f"The loss became {mean_loss} in {self.name} epoch {epoch + 1}. Lower learning_rate (now "
                f"{config.learning_rate:g}), set precision to float32, or look for huge coordinates in the data."
            )
        return {"loss": mean_loss, "accuracy": accuracy}
