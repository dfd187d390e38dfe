"""Scales a model's logits so that its probabilities match its accuracy on people that it has not seen.

A model gets nearly all of its own training clips right, so they say nothing about that. One more stream is trained
without some of the training subjects, and the scale that suits it on them is given to the model's streams.
"""

import numpy as np
import torch
import torch.nn.functional as F
from jaxtyping import Float, Int
from scipy.optimize import minimize_scalar
from torch import Tensor

from ragcn.data.dataset import Clips

_HELD_OUT_EVERY = 4
_SCALE_LIMITS = (0.25, 4.0)


def calibration_split(clips: Clips, seed: int) -> tuple[list[int], list[int]]:
    """The indices of the clips to train on, and of those to fit the scale to.

    A quarter of the subjects is held out, or a quarter of each class if that would leave some class without clips.
    """
    generator, labels = np.random.default_rng(seed), np.array(clips.labels)
    subjects = np.array([str(subject) for subject in clips.subjects])
    held = np.isin(subjects, generator.permutation(np.unique(subjects))[::_HELD_OUT_EVERY])
    if set(labels[~held]) != set(labels):
        held[:] = False
        for label in np.unique(labels):
            held[generator.permutation(np.flatnonzero(labels == label))[1::_HELD_OUT_EVERY]] = True
    return np.flatnonzero(~held).tolist(), np.flatnonzero(held).tolist()


def fit_scale(logits: Float[Tensor, "clip class_"], labels: Int[Tensor, " clip"]) -> float:
    """The factor on the logits that makes the labels most likely (temperature scaling)."""
    # As in Platt scaling, a few clips that are all right must not make the model certain.
    doubt = 1 / (len(labels) + 2)

    def loss(scale: float) -> float:
        return float(F.cross_entropy(logits.double() * scale, labels, label_smoothing=doubt))

    return float(minimize_scalar(loss, bounds=_SCALE_LIMITS, method="bounded").x)


@torch.no_grad()
def scale_logits(classifier: torch.nn.Linear, scale: float) -> None:
    classifier.weight.mul_(scale)
    classifier.bias.mul_(scale)
