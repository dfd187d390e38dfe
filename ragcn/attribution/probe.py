"""The model as gradient methods need it: a smooth function from one clip's joints to the explained logit."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from jaxtyping import Float
from torch import Tensor, nn

from ragcn.attribution.baselines import baseline_clip, origin
from ragcn.attribution.question import Question
from ragcn.core.clip import Clip
from ragcn.inference import evaluating
from ragcn.models.wrapped import CustomModel, Joints
from ragcn.nn.features import input_features

# First-layer activations in one batch. The backward pass keeps about 150 times as many: 0.25 GB and 2.4 GB.
_CPU_BATCH_VALUES, _GPU_BATCH_VALUES = 400_000, 4_000_000


class Probe(nn.Module):
    """Takes joints relative to the network's origin. Masks, size and missing joints stay those of the clip.

    With the masks fixed, the logit is a sum over streams and bodies. Given a `stream` or a `body`, counted from 0, a
    probe is that term, up to a constant.
    """

    def __init__(self, question: Question, stream: int | None = None, body: int | None = None) -> None:
        super().__init__()
        self.question, self.body, model = question, body, question.model
        self.origin = torch.from_numpy(origin(question)).to(model.device)
        self.joints = self._centred(question.clip)
        if isinstance(model, CustomModel):
            self.network, self.batch_size = model, model.batch_size
            return
        assert question.trace is not None
        self.through, self.bias = question.through_streams(model)
        chosen = range(len(model.streams)) if question.stream is None else [question.stream - 1]
        self.indices = list(chosen) if stream is None else [stream]
        self.streams = nn.ModuleList(model.streams[index] for index in self.indices)
        values = model.config.width * question.trace.prepared.extent * question.clip.present[0].size
        self.batch_size = max(1, (_CPU_BATCH_VALUES if model.device.type == "cpu" else _GPU_BATCH_VALUES) // values)

    def baseline(self) -> Joints:
        return self._centred(baseline_clip(self.question))

    def terms(self, each_body: bool = False) -> list["Probe"]:
        """Probes whose gradients add up to this one's, each needing only its share of the memory."""
        if self.question.trace is None:
            return [self]
        bodies: list[Any] = np.flatnonzero(self.question.clip.present.any(axis=(0, 2))).tolist() if each_body else []
        return [Probe(self.question, stream, body) for stream in self.indices for body in bodies or [None]]

    def forward(self, joints: Joints) -> Float[Tensor, " n"]:
        question, trace = self.question, self.question.trace
        if trace is None:
            present = torch.from_numpy(question.clip.present).to(joints.device)
            return self.network(joints * present[..., None]) @ question.direction.to(joints.device)
        batch = trace.prepared.batch(joints + self.origin).to(joints.device)
        if self.body is not None:
            batch = replace(batch, rows=batch.rows[batch.rows % batch.present.shape[2] == self.body])
        features = input_features(batch, trace.model.skeleton.center, trace.model.config)
        logit = joints.new_full((len(joints),), self.bias)
        for index, stream in zip(self.indices, self.streams, strict=True):
            logit = logit + stream(features, batch, trace.masks[index, None])[0] @ self.through[index]
        return logit

    @torch.no_grad()
    def logits(self, joints: Joints) -> Float[Tensor, " n"]:
        return torch.cat([self(batch) for batch in joints.split(self.batch_size)])

    def _centred(self, clip: Clip) -> Joints:
        return (torch.from_numpy(clip.upright).to(self.origin.device) - self.origin).nan_to_num()[None]


@contextmanager
def probing(question: Question) -> Iterator[Probe]:
    """A probe in eval mode that takes no gradients of parameters. The model is left as it was found."""
    learning = [parameter for parameter in question.model.parameters() if parameter.requires_grad]
    for parameter in learning:
        parameter.requires_grad_(False)
    try:
        with evaluating(question.model), torch.enable_grad(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Setting .*hooks|Input Tensor .* did not already require")
            yield Probe(question)
    finally:
        for parameter in learning:
            parameter.requires_grad_(True)


@contextmanager
def seeded(question: Question) -> Iterator[None]:
    """Captum draws from the global generators. Seed them for the block, then put them back."""
    state, device = np.random.get_state(), question.model.device
    with torch.random.fork_rng([] if device.type == "cpu" else None, device_type=device.type):
        (torch.default_generator if device.type == "cpu" else torch).manual_seed(question.seed)
        np.random.seed(question.seed)
        try:
            yield
        finally:
            np.random.set_state(state)
