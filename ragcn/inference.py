"""Running a model on raw clips. Nothing here reads a label."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import singledispatch
from itertools import islice
from typing import Any

import pandas as pd
import torch
from jaxtyping import Float
from torch import Tensor, nn

from ragcn.clip import Clip
from ragcn.data.dataset import Clips
from ragcn.nn.model import RAGCN, Output
from ragcn.nn.prepare import Batch, Prepared

_SORTED_AT_ONCE = 512
# Activations in the first layer of one batch. A CPU is fastest while they fit its cache.
_CPU_BATCH_VALUES, _GPU_BATCH_VALUES = 500_000, 30_000_000


@contextmanager
def evaluating(model: nn.Module) -> Iterator[None]:
    """Eval mode for the block, then the mode that the model had."""
    training = [module for module in model.modules() if module.training]
    for module in training:
        module.training = False
    try:
        yield
    finally:
        for module in training:
            module.training = True


@dataclass(frozen=True)
class Pass:
    """One batch through the model. `indices` are its clips' places among those given."""

    indices: list[int]
    prepared: list[Prepared]
    batch: Batch
    output: Output


def run_batches(model: RAGCN, clips: Iterable[Clip]) -> Iterator[Pass]:
    """Run the clips in batches of similar length, and so in another order, with bounded memory."""
    budget = _CPU_BATCH_VALUES if model.device.type == "cpu" else _GPU_BATCH_VALUES
    budget //= model.config.width * len(model.skeleton.joints)
    pending = enumerate(clips)
    while chunk := [(index, model.prepare(clip)) for index, clip in islice(pending, _SORTED_AT_ONCE)]:
        chunk.sort(key=lambda item: (item[1].raw.shape[1], item[1].extent))
        start = frames = 0
        for end, (_, prepared) in enumerate(chunk, start=1):
            frames += prepared.extent * prepared.raw.shape[1]
            if frames >= budget or end == len(chunk):
                indices, group = map(list, zip(*chunk[start:end], strict=True))
                batch = Batch.collate(group).to(model.device)
                with evaluating(model), torch.no_grad():
                    output = model(batch)
                yield Pass(indices, group, batch, output)
                start, frames = end, 0


@singledispatch  # a wrapped model of the user's own registers here
def logits(model: Any, clips: Iterable[Clip]) -> Float[Tensor, "clip output class_"]:
    """On the CPU, in the clips' order. Output 0 is the fused decision and output s is stream s."""
    indices, rows = [], [torch.empty(0, 1 + model.config.streams, len(model.classes))]
    for done in run_batches(model, clips):
        indices += done.indices
        rows.append(torch.cat([done.output.logits[:, None], done.output.stream_logits], dim=1).cpu())
    return torch.cat(rows)[torch.tensor(indices, dtype=torch.long).argsort()]


def predict(model: RAGCN, clips: Clip | Iterable[Clip]) -> pd.DataFrame:
    """Class probabilities: a row for each clip, a column for each class."""
    clips = Clips.of(clips)
    probabilities = logits(model, clips)[:, 0].softmax(dim=1).numpy()
    return pd.DataFrame(probabilities, pd.Index(clips.names, name="clip"), pd.Index(model.classes, name="class"))
