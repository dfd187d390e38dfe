"""What is to be explained: one clip, the model's answer to it, and the logit of interest."""

import numbers
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd
import torch
from jaxtyping import Float
from torch import Tensor

from ragcn.attribution.explanation import Explanation, labelled
from ragcn.core.clip import Clip
from ragcn.core.config import Config
from ragcn.core.errors import RagcnError, check_choice
from ragcn.data.dataset import Clips
from ragcn.inference import logits, run_batches
from ragcn.models.wrapped import Model
from ragcn.nn.feature_map import FeatureMap
from ragcn.nn.model import RAGCN
from ragcn.nn.prepare import Prepared

BASELINES = ("still", "mean_pose", "zeros")

Cells = Float[Tensor, "frame body joint"]


@dataclass(frozen=True)
class Trace:
    """What an RA-GCN did with one clip."""

    model: RAGCN
    prepared: Prepared
    masks: Float[Tensor, "stream frame body joint"]
    feature_maps: list[FeatureMap]


@dataclass(frozen=True)
class Question:
    model: Model
    clip: Clip
    logits: Float[Tensor, "output class_"]  # on the CPU; output 0 is the fused one
    trace: Trace | None  # None for a custom model
    target: str
    against: str | None
    stream: int | None
    baseline: str
    seed: int

    @cached_property
    def direction(self) -> Float[Tensor, " class_"]:
        """The explained quantity is the logits' product with this."""
        direction = torch.zeros(len(self.model.classes))
        direction[self.model.classes.index(self.target)] = 1
        if self.against is not None:
            direction[self.model.classes.index(self.against)] -= 1
        return direction

    @property
    def logit(self) -> float:
        return float(self.logits[self.stream or 0] @ self.direction)

    def through_streams(self, model: RAGCN) -> tuple[Float[Tensor, "stream class_"], float]:
        """The output layer is linear: the explained logit is these weights on the streams' logits, plus this bias."""
        direction = self.direction.to(model.device)
        if self.stream is None and model.fusion is not None:
            weights = (direction @ model.fusion.weight.detach()).view(len(model.streams), -1)
            return weights, float(direction @ model.fusion.bias.detach())
        weights = direction.new_zeros(len(model.streams), len(direction))
        weights[(self.stream or 1) - 1] = direction
        return weights, 0.0

    def answer(self, method: str, score: Cells, **details: Any) -> Explanation:
        seen = None
        if self.trace is not None:
            # A frame that straddles a hidden step counts as hidden.
            seen = labelled(self.trace.prepared.to_own_frames(self.trace.masks > 0.5) > 0.9999, self.clip)
        outputs = ["fused", *(f"stream {n}" for n in range(1, len(self.logits)))]
        return Explanation(
            clip=self.clip,
            model=self.model.name,
            method=method,
            target=self.target,
            against=self.against,
            stream=self.stream,
            delta=Config.delta if self.trace is None else self.trace.model.config.delta,
            score=labelled(score, self.clip),
            seen=seen,
            probabilities=pd.DataFrame(self.logits.softmax(dim=1).numpy(), outputs, list(self.model.classes)),
            logit=self.logit,
            **details,
        )


def ask(
    model: Model,
    clips: Clip | Iterable[Clip],
    target: str | None = None,
    against: str | None = None,
    stream: int | None = None,
    baseline: str = "still",
    seed: int = 0,
) -> Iterator[tuple[int, Question]]:
    """A question for each clip, with the clip's place among those given. The order is that of the batches."""
    check_choice("baseline", baseline, BASELINES)
    check_count("seed", seed, 0, 2**32 - 1)
    for name in (target, against):
        if name is not None:
            check_choice("class", name, model.classes)
    if stream is not None:
        if not isinstance(model, RAGCN):
            raise RagcnError(f"Model {model.name!r} has no streams. Leave out `stream`.")
        check_choice("stream", stream, range(1, len(model.streams) + 1))
        stream = int(stream)
    clips = list(Clips.of(clips))
    for index, clip, scores, trace in _run(model, clips):
        chosen = model.classes[int(scores[0].argmax())] if target is None else target
        if chosen == against:
            raise RagcnError(
                f"{against!r} cannot be explained against itself. Without a target, the class that is explained is "
                f"the prediction for {clip.name!r}."
            )
        yield index, Question(model, clip, scores, trace, chosen, against, stream, baseline, seed)


def check_count(name: str, value: object, low: int = 1, high: int = 100_000) -> None:
    if not isinstance(value, numbers.Integral) or not low <= int(value) <= high:
        raise RagcnError(f"{name} must be a whole number from {low} to {high}, not {value!r}.")


def _run(model: Model, clips: list[Clip]) -> Iterator[tuple[int, Clip, Tensor, Trace | None]]:
    if not isinstance(model, RAGCN):
        for index, scores in enumerate(logits(model, clips)):
            yield index, clips[index], scores, None
        return
    for done in run_batches(model, clips):
        output = done.output
        outputs = torch.cat([output.logits[:, None], output.stream_logits], dim=1).cpu()
        for row, (index, prepared) in enumerate(zip(done.indices, done.prepared, strict=True)):
            bodies = prepared.present.shape[1]
            maps = [feature_map.of_clip(row) for feature_map in output.feature_maps]
            trace = Trace(model, prepared, output.masks[row, :, :, :bodies], maps)
            yield index, clips[index], outputs[row], trace
