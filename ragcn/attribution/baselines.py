"""What a joint is replaced by when its evidence is taken away."""

import numpy as np

from ragcn.attribution.question import Question
from ragcn.core.clip import Clip, Positions
from ragcn.core.errors import RagcnError


def origin(question: Question) -> Positions:
    """The upright point that the network sees as zero."""
    if question.trace is None:
        return np.zeros(question.clip.positions.shape[-1], np.float32)
    return question.trace.prepared.origin.numpy()


def baseline_clip(question: Question) -> Clip:
    """The baseline as a clip with y up and the same missing joints."""
    clip = question.clip
    if question.baseline == "still":
        pose = np.take_along_axis(clip.upright, clip.present.argmax(axis=0)[None, ..., None], axis=0)
    elif question.baseline == "mean_pose":
        pose = _mean_pose(question)
    else:
        pose = origin(question)
    baseline = clip.with_positions(np.where(clip.present[..., None], pose, np.float32(np.nan)))
    baseline.up = "y"
    return baseline


def _mean_pose(question: Question) -> Positions:
    """The training set's mean pose, at each body's own place and size."""
    if question.trace is None or not question.trace.model.reference.pose.any():
        raise RagcnError(f"Model {question.model.name!r} knows no mean pose. Use baseline='still' or 'zeros'.")
    clip, reference = question.clip, question.trace.model.reference
    places = [reference.locate(clip.upright[:, [body]], clip.skeleton) for body in range(clip.bodies)]
    return np.stack([centre + size * reference.pose for centre, size in places])
