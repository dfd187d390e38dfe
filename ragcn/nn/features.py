"""The three input features (section III-A)."""

import torch
import torch.nn.functional as F
from jaxtyping import Float
from torch import Tensor

from ragcn.core.config import Config
from ragcn.nn.prepare import Batch


def input_features(batch: Batch, center: int, config: Config) -> Float[Tensor, "clip frame body joint channel"]:
    """Raw, relative and displacement channels. One that touches a missing joint is zero (section IV-A)."""
    x = batch.positions
    relative = x - x[..., center, None, :]
    displacement = x[:, 1:] - x[:, :-1]
    if config.missing_aware:
        present = batch.present[..., None]
        relative = relative * (present & present[..., center, None, :])
        displacement = displacement * (present[:, 1:] & present[:, :-1])
    features = {"raw": x, "relative": relative, "displacement": F.pad(displacement, (0, 0, 0, 0, 0, 0, 0, 1))}
    channels = torch.cat([features[name] for name in config.features], dim=-1)
    if config.occlude_features:
        hidden = ~batch.present & (x != 0).any(dim=-1)  # padding and absent bodies have no position
        channels = channels * ~hidden[..., None]
    return channels
