"""Methods that delete joints and run the real model again."""

import math

import torch
from jaxtyping import Float
from torch import Tensor

from ragcn.attribution.explanation import Explanation
from ragcn.attribution.groups import MOST_GROUPS, Groups
from ragcn.attribution.metrics.deletion import AT_ONCE, Deletion
from ragcn.attribution.probe import seeded
from ragcn.attribution.question import MOST, Question
from ragcn.core.errors import check_range

_EXACT_PARTS = 5


def occlusion(
    question: Question, window: int | None = None, stride: int | None = None, by: str | None = None
) -> Explanation:
    """Delete one joint for `window` frames at a time. The default is a fifth of the clip, without overlap."""
    deletion, groups, frames = Deletion(question), Groups(question.clip, by), question.clip.frames
    window = math.ceil(frames / 5) if window is None else window
    check_range("window", window, MOST, low=1, whole=True)
    window = min(window, frames)
    stride = window if stride is None else stride
    check_range("stride", stride, window, low=1, whole=True)
    starts = range(0, frames - window + stride, stride)
    question.request.progress.expect((len(starts) + 1) * groups.count + _EXACT_PARTS)
    score, covered = torch.zeros(deletion.present.shape), torch.zeros(frames, 1, 1)
    for start in starts:
        span = slice(start, start + window)
        score[span] += groups.shared_out(_effects(deletion, groups, span), span)
        covered[span] += 1
    measured = _whole_clip_effects(deletion, groups)
    return question.answer("occlusion", score / covered, baseline=question.baseline_name, measured=measured)


def feature_ablation(question: Question, by: str | None = None) -> Explanation:
    """Delete one joint, or one part, for the whole clip."""
    deletion, groups = Deletion(question), Groups(question.clip, by)
    question.request.progress.expect(groups.count + _EXACT_PARTS)
    score, measured = groups.shared_out(_effects(deletion, groups)), _whole_clip_effects(deletion, groups)
    return question.answer("feature_ablation", score, baseline=question.baseline_name, measured=measured)


def _effects(deletion: Deletion, groups: Groups, span: slice = slice(None)) -> Float[Tensor, " group"]:
    """How far the logit falls when each group is deleted in these frames."""
    logits = []
    for numbers in torch.arange(groups.count).split(AT_ONCE):
        kept = deletion.whole.repeat(len(numbers), 1, 1, 1)
        kept[:, span] = (groups.numbers != numbers.view(-1, 1, 1, 1)).float()
        logits.append(deletion(kept))
    return deletion.question.logit - torch.cat(logits)


def _whole_clip_effects(deletion: Deletion, groups: Groups) -> dict[str, object]:
    """The effects of windows do not add up to that of a joint, nor those of joints to a part's. So measure both."""
    clip = deletion.question.clip
    measured: dict[str, object] = {"joint": groups.shared_out(_effects(deletion, groups)).sum(dim=0).numpy()}
    if len(clip.skeleton.parts) <= MOST_GROUPS:
        measured["part"] = _effects(deletion, Groups(clip, "part")).view(clip.bodies, -1).numpy()
    return measured


def shapley(question: Question, samples: int = 12) -> Explanation:
    """Shapley values of the body parts: exact for up to five, and from `samples` random orders for more."""
    from captum.attr import ShapleyValues, ShapleyValueSampling  # slow to import, and the other two do without

    check_range("samples", samples, MOST, low=1, whole=True)
    deletion = Deletion(question)
    groups = Groups(question.clip, "part" if len(question.clip.skeleton.parts) <= MOST_GROUPS else None)
    count = groups.count
    options = {"baselines": 0, "perturbations_per_eval": min(count, AT_ONCE)}
    question.request.progress.expect(2**count if count <= _EXACT_PARTS else samples * count)

    def play(parts: Float[Tensor, "n group"]) -> Tensor:
        return deletion(parts[:, None, groups.numbers] * deletion.whole)

    if count <= _EXACT_PARTS:
        play(torch.cartesian_prod(*[torch.tensor([0.0, 1.0])] * count).view(-1, count))  # every coalition, in one batch
        values = ShapleyValues(play).attribute(torch.ones(1, count), **options)
    else:
        with seeded(question):
            values = ShapleyValueSampling(play).attribute(torch.ones(1, count), n_samples=samples, **options)
    details = {"baseline": question.baseline_name, "baseline_logit": float(deletion(0 * deletion.whole))}
    return question.answer("shapley", groups.shared_out(values[0]), **details)
