"""Running a model on raw clips. Nothing here reads a label."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import singledispatch
from itertools import islice
from typing import Any, Protocol

import pandas as pd
import torch
from jaxtyping import Float
from torch import Tensor, nn

from ragcn.core.clip import Clip
from ragcn.core.errors import RagcnError
from ragcn.core.skeleton import Skeleton
from ragcn.data.dataset import Clips
from ragcn.nn.model import RAGCN, Output
from ragcn.nn.prepare import Batch, Prepared

_SORTED_AT_ONCE = 512
# Joints over all frames of a batch, and the spread of lengths in it. A CPU is fastest while they fit its cache.
_CPU_BATCH, _GPU_BATCH = (16_000, 1.1), (500_000, 2.0)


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


class Classifier(Protocol):
    """An RA-GCN, or any model that registers itself with `logits`."""

    name: str
    classes: tuple[str, ...]
    skeleton: Skeleton


@dataclass(frozen=True)
class Pass:
    """One batch through the model. `indices` are its clips' places among those given."""

    indices: list[int]
    prepared: list[Prepared]
    batch: Batch
    output: Output


def run_batches(model: RAGCN, clips: Iterable[Clip]) -> Iterator[Pass]:
    """Run the clips in batches of similar length, and so in another order, with bounded memory."""
    cells, slack = _CPU_BATCH if model.device.type == "cpu" else _GPU_BATCH
    frames = cells // len(model.skeleton.joints)
    pending = enumerate(map(model.prepare, clips))
    while chunk := dict(islice(pending, _SORTED_AT_ONCE)):
        for indices in _similar_groups(chunk, frames, slack):
            group = [chunk[index] for index in indices]
            batch = Batch.collate(group).to(model.device)
            with evaluating(model), torch.no_grad():
                output = model(batch)
            yield Pass(indices, group, batch, output)


def _similar_groups(clips: dict[int, Prepared], budget: int, slack: float) -> Iterator[list[int]]:
    """Each has about `budget` frames over all bodies, and no clip over `slack` times as long as its shortest."""
    group: list[int] = []
    frames = 0
    for index in sorted(clips, key=lambda index: clips[index].extent):
        if group and (frames >= budget or clips[index].extent > slack * clips[group[0]].extent):
            yield group
            group, frames = [], 0
        group.append(index)
        frames += clips[index].extent * clips[index].raw.shape[1]
    yield group


@singledispatch  # a wrapped model of the user's own registers here
def logits(model: Any, clips: Iterable[Clip]) -> Float[Tensor, "clip output class_"]:
    """On the CPU, in the clips' order. Output 0 is the fused decision and output s is stream s."""
    raise RagcnError(
        f"The first argument must be a model, not {type(model).__name__}. Open one with ragcn.load_model, "
        "or wrap your own network in ragcn.attribution.CustomModel."
    )


def check_model(model: object) -> None:
    logits(model, [])


@logits.register(RAGCN)
def _(model: RAGCN, clips: Iterable[Clip]) -> Float[Tensor, "clip output class_"]:
    indices, rows = [], [torch.empty(0, 1 + model.config.streams, len(model.classes))]
    for done in run_batches(model, clips):
        indices += done.indices
        rows.append(torch.cat([done.output.logits[:, None], done.output.stream_logits], dim=1).cpu())
    return torch.cat(rows)[torch.tensor(indices, dtype=torch.long).argsort()]


def predict(model: Classifier, clips: Clip | Iterable[Clip]) -> pd.DataFrame:
    """Class probabilities: a row for each clip, a column for each class."""
    check_model(model)
    clips = Clips.of(clips)
    probabilities = logits(model, clips)[:, 0].softmax(dim=1).numpy()
    return pd.DataFrame(probabilities, pd.Index(clips.names, name="clip"), pd.Index(model.classes, name="class"))
