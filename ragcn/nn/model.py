"""The multi-stream network (Fig. 2) and its loss (Eq. 7)."""

import copy
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self, cast

import torch
import torch.nn.functional as F
from jaxtyping import Bool, Float, Int
from torch import Tensor, nn

from ragcn.core.config import Config
from ragcn.core.errors import RagcnError, check_range
from ragcn.core.layouts import layout
from ragcn.core.skeleton import Skeleton
from ragcn.nn.activation import activation_map, by_step, exchange, next_mask, softmax_map
from ragcn.nn.feature_map import FeatureMap
from ragcn.nn.features import input_features
from ragcn.nn.graph import normalized_adjacency
from ragcn.nn.prepare import Batch, Intake
from ragcn.nn.reference import ReferenceBody
from ragcn.nn.stream import Stream

if TYPE_CHECKING:
    from ragcn.data.training_record import TrainingRecord

# Calibration fits one stream. A mean of independent streams is right more often than one, and yet less sure. On
# held-out subjects of UTD-MHAD, three streams needed logits 1.1 to 1.3 times as large, which is 3 to this power.
_ENSEMBLE_GAIN = 0.15

Labels = Int[Tensor, " clip"] | Float[Tensor, "clip class_"]  # classes, or a probability for each


@dataclass(frozen=True)
class Output:
    logits: Float[Tensor, "clip class_"]
    stream_logits: Float[Tensor, "clip stream class_"]
    masks: Float[Tensor, "clip stream frame body joint"]  # what each stream saw (Eq. 5)
    feature_maps: list[FeatureMap]


class RAGCN(nn.Module):
    """A network of one to four streams, with all that is needed to use it on raw clips.

    `ragcn.train` and `ragcn.load_model` return one. Building one yourself gives untrained weights.

    Args:
        config: The settings.
        skeleton: The joint layout, or its name.
        classes: The class names.
        coords: 3 for 3D clips, or 2 for 2D ones.
        reference: The typical body of the training set, against which clips are centred and scaled.
        name: What figures call the model.
    """

    stored_masks: Tensor
    trained_on: "TrainingRecord | None" = None
    logit_scale: float | None = None  # what calibration has multiplied each stream's classifier by
    longest_clip: int | None = None  # frames of the longest training clip
    typical_clip: int | None = None  # and of the median one
    fps: float | None = None  # the usual frame rate of the training clips

    def __init__(
        self,
        config: Config,
        skeleton: Skeleton | str,
        classes: Sequence[str],
        coords: int = 3,
        reference: ReferenceBody | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__()
        self.config, self.skeleton, self.classes, self.coords = config, layout(skeleton), tuple(classes), coords
        self.reference = reference or ReferenceBody.neutral(self.skeleton, coords)
        self.name = name or f"{config.streams}s"
        adjacency = normalized_adjacency(self.skeleton, config.max_distance)
        streams = [
            Stream(config, adjacency, coords * len(config.features), len(classes), first=index == 0)
            for index in range(config.streams)
        ]
        self.streams = cast(Sequence[Stream], nn.ModuleList(streams))
        self.fusion = _output_layer(config, len(classes))
        if config.masks == "stored":
            shape = (config.streams, config.frames, max(config.body_slots, 1), len(self.skeleton.joints))
            self.register_buffer("stored_masks", torch.ones(shape))

    @property
    def device(self) -> torch.device:
        return self.streams[0].classifier.weight.device

    def with_settings(self, *, delta: float | None = None, masks: str | None = None) -> Self:
        """Run the same weights another way. This model is unchanged.

        Args:
            delta: The threshold above which a cell is activated, as a share of the map's peak.
            masks: "none" shows every stream all joints. "predicted" is the paper's view, in which each stream gets
                only what the earlier ones left. "stored" is for the authors' checkpoints.

        Returns:
            A model that shares its weights with this one.
        """
        if masks == "stored" and not hasattr(self, "stored_masks"):
            raise RagcnError(f"Model {self.name!r} has no stored masks. Use masks='predicted' or masks='none'.")
        variant = copy.copy(self)
        variant.config = self.config.replace(
            delta=self.config.delta if delta is None else delta, masks=masks or self.config.masks
        )
        return variant

    def first_streams(self, count: int) -> Self:
        """The model that the first streams make on their own.

        A stream that was trained in turn depends only on earlier ones, so a 4s model holds the 1s, 2s and 3s models.

        Args:
            count: How many streams to keep.

        Returns:
            A model that shares its weights with this one.
        """
        check_range("count", count, len(self.streams), low=1, whole=True)
        if self.config.schedule != "in_turn":
            raise RagcnError(f"The streams of model {self.name!r} were trained together, so they cannot be split.")
        return self.with_streams(self.streams[:count])

    def with_streams(self, streams: Sequence[Stream]) -> Self:
        """Combine any streams that fit this model's settings.

        Args:
            streams: The streams, which are shared and not copied.

        Returns:
            A model whose output layer is their weighted mean.
        """
        variant = copy.copy(self)
        variant._modules = {}
        variant.config = self.config.replace(streams=len(streams))
        variant.name = re.sub(rf"\b{len(self.streams)}s\b", f"{len(streams)}s", self.name)
        variant.streams = cast(Sequence[Stream], nn.ModuleList(streams))
        variant.fusion = _output_layer(variant.config, len(self.classes), self.device)
        return variant

    @property
    def prepare(self) -> Intake:
        """`model.prepare(clip)` fixes how a clip is repaired, centred, scaled and resampled for this model."""
        return Intake(self.name, self.config, self.skeleton, self.coords, self.reference)

    def forward(
        self,
        batch: Batch,
        *,
        masks: Float[Tensor, "#clip stream frame body joint"] | None = None,
        labels: Int[Tensor, " clip"] | None = None,
        masked: Bool[Tensor, " clip"] | None = None,
    ) -> Output:
        """Run the streams in turn, each on what the earlier ones left (Eq. 6).

        `masks` holds the masks fixed. In training, `labels` drive them, for the clips that `masked` picks.
        """
        x = input_features(batch, self.skeleton.center, self.config)
        if masks is None and labels is None and self.config.masks == "stored":
            masks = self.stored_masks[None]
        adaptive = (
            masks is None
            and self.config.activation != "none"
            and (labels is not None or self.config.masks == "predicted")
        )
        mask = torch.ones_like(x[..., 0])
        scores: list[Tensor] = []
        seen, feature_maps = [], []
        for index, stream in enumerate(self.streams):
            if masks is not None:
                mask = masks[:, index].expand_as(mask)
            logits, feature_map = stream(x, batch, mask)
            scores.append(logits)
            seen.append(mask)
            feature_maps.append(feature_map)
            if adaptive and index + 1 < len(self.streams):
                so_far = torch.stack([each * w for each, w in zip(scores, self.config.stream_weights, strict=False)])
                classes = so_far.sum(dim=0).argmax(dim=1) if labels is None else labels
                activated = self._activate(stream, feature_map, classes, batch)
                if masked is not None:
                    activated = exchange(activated, self.config.training_masks) * masked[:, None, None, None]
                mask = next_mask(mask, activated)
        stream_logits = torch.stack(scores, dim=1)
        fused = scores[0] if self.fusion is None else self.fusion(stream_logits.flatten(1)).to(x.dtype)
        return Output(fused, stream_logits, torch.stack(seen, dim=1), feature_maps)

    def left_over(self, batch: Batch, labels: Int[Tensor, " clip"]) -> Float[Tensor, "clip frame body joint"]:
        """Find the mask that one more stream would get in training (Eq. 5).

        Args:
            batch: The prepared clips.
            labels: The class whose activated cells are hidden, for each clip.

        Returns:
            1 for each cell that no stream activates, and 0 for the others.
        """
        output = self(batch, labels=labels)
        return next_mask(output.masks[:, -1], self._activate(self.streams[-1], output.feature_maps[-1], labels, batch))

    @torch.no_grad()
    def _activate(self, stream: Stream, feature_map: FeatureMap, classes: Tensor, batch: Batch) -> Tensor:
        score = feature_map.class_scores(stream.classifier.weight[classes])
        present = by_step(batch.present)
        if self.config.activation == "softmax":
            return softmax_map(score, present)
        return activation_map(score, present, self.config.delta)

    def __repr__(self) -> str:
        config, weights = self.config, sum(parameter.numel() for parameter in self.parameters())
        return (
            f"<RAGCN {self.name!r}: {config.streams} stream(s), width {config.width}, {weights:,} parameters, "
            f"delta = {config.delta:g}, {config.masks} masks, {len(self.classes)} classes on {self.skeleton.name}>"
        )


@torch.no_grad()
def _output_layer(config: Config, classes: int, device: torch.device | None = None) -> nn.Linear | None:
    """Fig. 2's last layer, set to the weighted mean of the streams. One stream needs none."""
    if config.streams == 1:
        return None
    layer = nn.utils.skip_init(nn.Linear, classes * config.streams, classes, device=device or "cpu")
    gain = config.streams**_ENSEMBLE_GAIN if config.calibrate and config.schedule == "in_turn" else 1
    layer.weight.copy_(torch.cat([torch.eye(classes) * gain * weight for weight in config.stream_weights], dim=1))
    layer.bias.zero_()
    return layer


def loss(output: Output, labels: Labels, label_smoothing: float = 0.0) -> Float[Tensor, ""]:
    """Cross-entropy of the fused output plus that of every stream (Eq. 7). A lone stream is counted once."""
    streams = output.stream_logits.unbind(dim=1)
    supervised = (output.logits, *streams) if len(streams) > 1 else streams
    return torch.stack([F.cross_entropy(each, labels, label_smoothing=label_smoothing) for each in supervised]).sum()
