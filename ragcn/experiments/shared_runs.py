"""Run folders named by their settings and data, so that the runs which sweeps have in common are trained once."""

import hashlib
from pathlib import Path
from typing import Any

from ragcn.core.config import Config
from ragcn.core.files import PathLike
from ragcn.data.dataset import Dataset
from ragcn.models.checkpoint import RUN_MODEL, load_model
from ragcn.nn.model import RAGCN
from ragcn.training.folder import fingerprints
from ragcn.training.run import train

# The first stream ignores these, so runs that differ only in them share it.
_OF_LATER_STREAMS = (
    "schedule",
    "pooling",
    "delta",
    "activation",
    "later_stream_weight",
    "second_stream_weight",
    "masks",
    "pretrain",
    "finetune_share",
    "finetune_rate_share",
    "masked_share",
    "training_masks",
    "mask_smoothing",
)


class SharedRuns:
    """`options` go to `train`."""

    def __init__(self, data: Dataset, out: PathLike, **options: Any) -> None:
        self.data, self.out, self.options = data, Path(out).expanduser(), options
        self.train_fingerprint, self.test_fingerprint = (
            _digest(fingerprints(side)) for side in (data.train, data.test)
        )

    def get(self, config: Config, always_finetune: bool = False) -> tuple[RAGCN, Path]:
        """The model and its folder, after training whichever of its streams no other run has."""
        if config.streams == 1 and not always_finetune:
            return self._train(config.replace(**{name: getattr(Config, name) for name in _OF_LATER_STREAMS}), None)
        if config.schedule == "together" and not config.pretrain:
            return self._train(config, None)
        earlier = config.streams - 1 if config.schedule == "in_turn" else 1
        return self._train(config, self.get(config.replace(streams=earlier))[0])

    def _train(self, config: Config, baseline: RAGCN | None) -> tuple[RAGCN, Path]:
        key = _digest((config, baseline is None, self.train_fingerprint))
        folder = self.out / f"{config.streams}s-seed{config.seed}-{key}"
        if (folder / RUN_MODEL).exists():
            return load_model(folder, self.options["device"]), folder
        return train(self.data, config, out=folder, baseline=baseline, **self.options), folder


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:12]
