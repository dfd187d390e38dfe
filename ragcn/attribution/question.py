"""What is to be explained: one clip, the model's answer to it, and the logit of interest."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

import pandas as pd
import torch
from jaxtyping import Float
from torch import Tensor

from ragcn.attribution.axes import labelled
from ragcn.attribution.baselines import Baseline, baseline_clip, baseline_name, check_baseline
from ragcn.attribution.explanation import Explanation
from ragcn.attribution.progress import Progress
from ragcn.core.clip import Clip
from ragcn.core.errors import RagcnError, check_choice, check_range
from ragcn.inference import check_finite
from ragcn.models.clip_length import is_too_long
from ragcn.models.interface import Adapter, Cells, Run

MOST = 100_000  # the limit of every option that counts steps or samples


@dataclass(frozen=True)
class Request:
    """What the user asked, which is the same for every clip."""

    adapter: Adapter
    target: str | None = None
    against: str | None = None
    stream: int | None = None
    baseline: Baseline = "still"
    seed: int = 0
    progress: Progress = field(default_factory=Progress)

    def __post_init__(self) -> None:
        check_baseline(self.baseline, self.adapter)
        check_range("seed", self.seed, 2**32 - 1, whole=True)
        for name in (self.target, self.against):
            if name is not None:
                check_choice("class", name, self.adapter.model.classes)
        if self.stream is not None:
            if not self.adapter.streams:
                raise RagcnError(f"Model {self.adapter.model.name!r} has no streams. Leave out `stream`.")
            check_choice("stream", self.stream, range(1, self.adapter.streams + 1))
            object.__setattr__(self, "stream", int(self.stream))

    def batches(self, clips: Iterable[Clip], for_cam: bool = False) -> Iterator[dict[int, "Question"]]:
        """Questions that can share a pass through the model, each under its clip's place among those given."""
        for runs in self.adapter.runs(clips, for_cam):
            yield {index: Question(self, run) for index, run in runs.items()}

    def about(self, clip: Clip, for_cam: bool = False) -> "Question":
        return next(self.batches([clip], for_cam))[0]

    @cached_property
    def fusion(self) -> tuple[Tensor, Tensor]:
        return self.adapter.fusion()


class Question:
    """A request, put about one clip."""

    def __init__(self, request: Request, run: Run) -> None:
        self.request, self.run, self.clip, self.adapter = request, run, run.clip, request.adapter
        classes = self.adapter.model.classes
        check_finite(self.adapter.model, run.clip.name, run.logits)
        self.target: str = classes[int(run.logits[0].argmax())] if request.target is None else request.target
        if self.target == request.against:
            raise RagcnError(
                f"{self.target!r} cannot be explained against itself. Without a target, the class that is explained "
                f"is the prediction for {run.clip.name!r}."
            )
        # The explained quantity is the logits' product with this.
        self.direction: Float[Tensor, " class_"] = torch.zeros(len(classes))
        self.direction[classes.index(self.target)] = 1
        if request.against is not None:
            self.direction[classes.index(request.against)] = -1
        self.output = request.stream or 0
        self.logit = float(run.logits[self.output] @ self.direction)

    @cached_property
    def through_parts(self) -> tuple[Float[Tensor, "part class_"], float]:
        """The explained logit is these weights on the logits of the model's parts, plus this bias."""
        weights, bias = self.request.fusion
        if self.request.stream is None:
            return torch.tensordot(self.direction, weights, dims=1), float(self.direction @ bias)
        own = torch.zeros(weights.shape[1:])
        own[self.request.stream - 1] = self.direction
        return own, 0.0

    @property
    def parts(self) -> range:
        """The parts of the model that the explained logit depends on."""
        stream = self.request.stream
        return range(max(1, self.adapter.streams)) if stream is None else range(stream - 1, stream)

    @cached_property
    def baseline(self) -> Clip:
        return baseline_clip(self.request.baseline, self.adapter, self.run)

    @property
    def baseline_name(self) -> str:
        return baseline_name(self.request.baseline)

    def on_clip(self, scores: Float[Tensor, "*any frame body joint"]) -> Float[Tensor, "*any frame body joint"]:
        """The scores on the CPU, with zeros for missing joints."""
        return scores.detach().float().cpu().where(torch.from_numpy(self.clip.present), 0)

    def answer(self, method: str, score: Cells, **details: Any) -> Explanation:
        adapter, logits, seen = self.adapter, self.run.logits, self.run.seen()
        outputs, streams, classes = _labels(len(logits), adapter.model.classes)
        return Explanation(
            clip=self.clip,
            model=adapter.model.name,
            method=method,
            target=self.target,
            against=self.request.against,
            stream=self.request.stream,
            delta=adapter.delta,
            masks=adapter.masks,
            members=adapter.members,
            score=labelled(self.on_clip(score), self.clip),
            seen=None if seen is None else labelled(seen, self.clip),
            probabilities=pd.DataFrame(logits.softmax(dim=1).numpy(), outputs.copy(), classes.copy()),
            shares=pd.Series(self._shares().numpy(), streams.copy(), name="share") if adapter.streams else None,
            repairs=self.run.repairs,
            too_long=is_too_long(adapter.model, self.clip),
            logit=self.logit,
            **details,
        )

    def _shares(self) -> Float[Tensor, " stream"]:
        # Raising every class alike changes no decision, so the target is measured against the average class.
        lead = self.direction - self.direction.mean()
        terms = (torch.tensordot(lead, self.request.fusion[0], dims=1) * self.run.logits[1:]).sum(dim=1)
        return terms / terms.abs().sum().clamp(min=torch.finfo(terms.dtype).tiny)


@lru_cache(maxsize=16)
def _labels(outputs: int, classes: tuple[str, ...]) -> "tuple[pd.Index[str], pd.Index[str], pd.Index[str]]":
    names = pd.Index(["fused", *(f"stream {number}" for number in range(1, outputs))])
    return names, names[1:], pd.Index(classes)
