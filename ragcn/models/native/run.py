"""One clip's pass through an RA-GCN, and the ways back from the network's cells to the clip's own."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import cast

import torch
from jaxtyping import Bool, Float
from torch import Tensor, nn

from ragcn.core.clip import Clip, Positions
from ragcn.core.config import FRAMES_PER_STEP
from ragcn.core.errors import check_choice
from ragcn.models.interface import Cells, Joints, LayerName, LayerView, Run
from ragcn.models.native.batching import Pass, answer
from ragcn.nn.feature_map import FeatureMap
from ragcn.nn.features import input_features
from ragcn.nn.layer import Layer
from ragcn.nn.model import RAGCN

_INPUT_KINDS = {"raw": "position", "relative": "relative position", "displacement": "movement"}


class NativeRun(Run):
    """Gradient methods attribute to the input features. On raw positions they would cancel from frame to frame,
    because each position enters two displacements with opposite signs."""

    def __init__(self, model: RAGCN, done: Pass, row: int, logits: Tensor, masks: Tensor) -> None:
        self.model, self.logits, self._done, self._row = model, logits, done, row
        self.prepared = done.prepared[row]
        self.clip, self.repairs = self.prepared.clip, self.prepared.repairs
        self.masks: Float[Tensor, "stream frame body joint"] = masks[:, :, : self.prepared.present.shape[1]]

    def rerun(self, variants: Iterable[Clip]) -> Float[Tensor, "clip output class_"]:
        return answer(self.model, (self.model.prepare(each, like=self.prepared) for each in variants)).logits

    def inputs(self, joints: Joints) -> Float[Tensor, "n frame body joint channel"]:
        return input_features(self.prepared.batch(joints), self.model.skeleton.center, self.model.config)

    def credit(self, gradients: Tensor, changes: Tensor) -> dict[str, Cells]:
        kinds, present = self.model.config.features, self.prepared.present
        scores = (gradients * changes).sum(dim=0).unflatten(-1, (len(kinds), -1)).sum(dim=-1).movedim(-1, 0)
        # Only the authors' checkpoints score a missing joint. What moves in its features is the centre joint.
        absent = ~present.any(dim=0)
        astray = (scores * absent).sum(dim=-1)
        scores = scores * ~absent
        scores[..., self.model.skeleton.center] += astray
        own = self._spread(self._even_within_steps(scores), gaps=True)
        return dict(zip((_INPUT_KINDS[kind] for kind in kinds), own, strict=True))

    def _even_within_steps(self, scores: Float[Tensor, "n frame body joint"]) -> Float[Tensor, "n frame body joint"]:
        """The strided layers weigh a frame by its place in its step of four, which says nothing about the clip."""
        inside = (torch.arange(scores.shape[1]) < self.prepared.extent).view(-1, FRAMES_PER_STEP, 1, 1)
        sums = scores.unflatten(1, (-1, FRAMES_PER_STEP)).sum(dim=2, keepdim=True)
        return (sums * inside / inside.sum(dim=1, keepdim=True).clamp(min=1)).flatten(1, 2)

    @torch.no_grad()
    def cams(self, directions: Float[Tensor, "part class_"]) -> Float[Tensor, "part frame body joint"]:
        maps = []
        for stream, feature_map, direction in zip(self.model.streams, self._feature_maps, directions, strict=True):
            scores = feature_map.class_scores(direction.to(self.model.device)[None] @ stream.classifier.weight)[0]
            maps.append(scores / (feature_map.pooled.sum() * scores[:, 0].numel()))
        return self._spread(torch.stack(maps).cpu())

    @cached_property
    def _feature_maps(self) -> list[FeatureMap]:
        return [feature_map.of_clip(self._row) for feature_map in self._done.output.feature_maps]

    def seen(self) -> Bool[Tensor, "stream frame body joint"]:
        """A frame that straddles two steps counts as seen if either was, because it shares in the scores of both."""
        return (self.prepared.spread((self.masks > 0).float()) > 0) & torch.from_numpy(self.clip.present)

    def _spread(
        self, scores: Float[Tensor, "*any step body joint"], gaps: bool = False
    ) -> Float[Tensor, "*any own_frame own_body joint"]:
        """Onto the clip's own frames. The sum is kept, but for what lies on padding.

        With `gaps`, a missing joint's score goes to the frames that it was filled in from.
        """
        steps = scores.shape[-3] * self.prepared.extent / len(self.prepared.present)
        return self.prepared.spread(scores, gaps=gaps) * (
            steps * self.prepared.bodies / (self.clip.frames * self.clip.bodies)
        )

    def opening_pose(self) -> Positions:
        return self.prepared.opening_pose

    @contextmanager
    def watch(self, part: int, layer: LayerName) -> Iterator[LayerView]:
        layers = cast(Sequence[Layer], self.model.streams[part].layers)
        check_choice("layer", len(layers) if layer is None else layer, range(1, len(layers) + 1))
        layers = layers if layer is None else layers[: int(layer)]
        present, stride = self.prepared.present, math.prod(each.stride for each in layers)
        bodies = self.prepared.batch(self.prepared.raw[None]).rows
        shown = (self.masks[part] * present).unflatten(0, (-1, stride)).amax(dim=1)[:, bodies].flatten(1)

        def visible(values: Tensor) -> Tensor:
            return values * shown[: len(values)].to(values.device) if self.model.streams[part].pools_visible else values

        def place(scores: Tensor) -> Cells:
            # A padded model computes only the leading steps, and only for the bodies that exist.
            whole = torch.zeros(len(present) // stride, *present.shape[1:])
            whole[: len(scores), bodies] = scores.cpu().unflatten(1, (len(bodies), -1))
            return self._spread(whole)

        tap = nn.Identity()

        def divert(_layer: nn.Module, _inputs: object, rows: Tensor) -> Tensor:
            clips = tap(rows.unflatten(0, (-1, len(bodies))).permute(0, 2, 3, 1, 4).flatten(3))
            return clips.unflatten(3, (len(bodies), -1)).permute(0, 3, 1, 2, 4).flatten(0, 1)

        with layers[-1].register_forward_hook(divert):
            yield LayerView(tap, visible, place)
