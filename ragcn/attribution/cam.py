"""Class activation maps (Eq. 3), and the exact split of the fused logit that they give."""

import pandas as pd
import torch

from ragcn.attribution.explanation import Explanation, labelled
from ragcn.clip import Clip
from ragcn.errors import check_choice
from ragcn.inference import run_batches
from ragcn.nn.activation import class_scores
from ragcn.nn.model import RAGCN


@torch.no_grad()
def cam(model: RAGCN, clip: Clip, *, target: str | None = None, against: str | None = None) -> Explanation:
    (done,) = run_batches(model, [clip])
    output, prepared, count = done.output, done.prepared[0], len(model.streams)
    target = model.classes[int(output.logits.argmax())] if target is None else target
    direction = torch.zeros(len(model.classes), device=model.device)
    for name, sign in ((target, 1), (against, -1)):
        if name is not None:
            check_choice("class", name, model.classes)
            direction[model.classes.index(name)] += sign

    # The output layer is linear, so the fused target is a weighted sum of each stream's class scores.
    through = direction[None] if model.fusion is None else (direction @ model.fusion.weight).view(count, -1)
    bias = 0 if model.fusion is None else direction @ model.fusion.bias
    maps, terms = [], []
    for stream, feature_map, weights in zip(model.streams, output.feature_maps, through, strict=True):
        maps.append(class_scores(feature_map, (direction @ stream.classifier.weight)[None])[0])
        terms.append(class_scores(feature_map, (weights @ stream.classifier.weight)[None])[0])
        bias = bias + weights @ stream.classifier.bias
    fused = torch.stack(terms).sum(dim=0)

    # A padded model also pools cells outside the clip. They join the bias, and the rest shrinks to its share.
    pooled_bodies = float(model.streams[0].pooled_bodies(done.batch))
    cells = fused.repeat_interleave(model.config.frames // len(fused), dim=0) / (model.config.frames * pooled_bodies)
    cells[: prepared.extent, : clip.bodies] = 0
    share = prepared.extent * clip.bodies / (model.config.frames * pooled_bodies)
    scores = torch.cat([output.logits, output.stream_logits[0]]).softmax(dim=1).cpu().numpy()
    return Explanation(
        clip=clip,
        model=model.name,
        method="cam",
        target=target,
        against=against,
        delta=model.config.delta,
        score=labelled((prepared.to_own_frames(fused) * share).cpu().numpy(), clip),
        streams=labelled(prepared.to_own_frames(torch.stack(maps)).cpu().numpy(), clip),
        # A frame that straddles a hidden step counts as hidden.
        seen=labelled((prepared.to_own_frames(output.masks[0] > 0.5) > 0.9999).cpu().numpy(), clip),
        probabilities=pd.DataFrame(scores, ["fused", *(f"stream {n + 1}" for n in range(count))], list(model.classes)),
        logit=float(output.logits[0] @ direction),
        bias=float(bias + cells.sum(dim=(0, 1)).mean()),
    )
