"""Class activation maps (Eq. 3), and the exact split of the logit that they give."""

import torch

from ragcn.attribution.explanation import Explanation, labelled
from ragcn.attribution.question import Question


@torch.no_grad()
def cam(question: Question) -> Explanation:
    trace, clip = question.trace, question.clip
    assert trace is not None
    model, prepared = trace.model, trace.prepared
    direction = question.direction.to(model.device)
    through, bias = question.through_streams(model)
    maps, terms = [], []
    for stream, feature_map, weights in zip(model.streams, trace.feature_maps, through, strict=True):
        maps.append(feature_map.class_scores((direction @ stream.classifier.weight)[None])[0])
        terms.append(feature_map.class_scores((weights @ stream.classifier.weight)[None])[0])
        bias += float(weights @ stream.classifier.bias)
    fused = torch.stack(terms).sum(dim=0)

    # A padded model also pools cells outside the clip. They join the bias, and the rest shrinks to its share.
    pooled = model.config.frames * int(trace.feature_maps[0].pooled.sum())
    outside = fused.repeat_interleave(model.config.frames // len(fused), dim=0) / pooled
    outside[: prepared.extent, : clip.bodies] = 0
    return question.answer(
        "cam",
        prepared.to_own_frames(fused) * (prepared.extent * clip.bodies / pooled),
        streams=labelled(prepared.to_own_frames(torch.stack(maps)), clip),
        bias=bias + float(outside.sum(dim=(0, 1)).mean()),
    )
