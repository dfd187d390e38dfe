"""Does the model really depend on what a map points at? Measured on the real model."""

import numpy as np
import torch
from captum.metrics import infidelity as captum_infidelity
from scipy.integrate import trapezoid

from ragcn.attribution.methods.random_map import clip_generator
from ragcn.attribution.metrics.agreement import TOP_SHARE, Map, joint_count, joint_order
from ragcn.attribution.metrics.deletion import Deletion

SHARES = (0.0, 0.05, 0.1, TOP_SHARE, 0.3, 0.5, 0.75, 1.0)
_PERTURBATIONS = 24

Curves = dict[str, np.ndarray]


def curves(deletion: Deletion, score: Map) -> Curves:
    """The target's probability at each of `SHARES`, as the top joints are deleted, or put back into the baseline."""
    question = deletion.question
    order = joint_order(score, question.clip)
    top = torch.zeros(len(SHARES), score[0].size)
    for row, share in zip(top, SHARES, strict=True):
        row[order[: joint_count(share, len(order))]] = 1
    top = top.view(-1, 1, *score.shape[1:]) * deletion.whole
    logits = deletion.logits(torch.cat([1 - top, top]))
    probability = logits.softmax(dim=1)[:, question.adapter.model.classes.index(question.target)].numpy()
    return {"deletion": probability[: len(SHARES)], "insertion": probability[len(SHARES) :]}


def curve_metrics(found: Curves) -> dict[str, float]:
    """The areas under the curves, and the gaps in probability when the top k joints go (PGI) or all others (PGU)."""
    intact, k = found["deletion"][0], SHARES.index(TOP_SHARE)
    areas = {f"{name}_auc": float(trapezoid(values, SHARES)) for name, values in found.items()}
    return areas | {"pgi": float(abs(intact - found["deletion"][k])), "pgu": float(abs(intact - found["insertion"][k]))}


def infidelity(deletion: Deletion, score: Map) -> float:
    """Captum's infidelity at the map's best scale, over that of an empty map: 0 is perfect and 1 is useless.

    Each perturbation deletes a random quarter of the joints for a random half of the clip.
    """
    clip = deletion.question.clip
    generator, half = clip_generator(clip, deletion.question.request.seed, "infidelity"), -(-clip.frames // 2)
    removed = torch.zeros(_PERTURBATIONS, *score.shape)
    for each in removed:
        start = generator.integers(clip.frames - half + 1)
        each[start : start + half] = torch.from_numpy(generator.random(score.shape[1:]) < 0.25)
    removed *= deletion.present
    empty = float((deletion(1 - removed) - deletion.question.logit).square().mean())
    scaled = torch.from_numpy(score / (np.abs(score).max() or 1))[None]
    error = captum_infidelity(
        deletion,
        lambda _: (removed, 1 - removed),
        deletion.whole,
        scaled,
        n_perturb_samples=len(removed),
        normalize=True,
    )
    return float(error) / empty if empty else np.nan
