"""Clips as the model sees them: a vector each, their nearest neighbours, and a flat map."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from jaxtyping import Float
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE
from sklearn.neighbors import KNeighborsRegressor
from sklearn.preprocessing import normalize
from tqdm.auto import tqdm

from ragcn.core.clip import Clip
from ragcn.data.dataset import Clips
from ragcn.models.kinds import Model, adapt

Vectors = Float[np.ndarray, "clip feature"]

_LANDMARKS = 1000
_FEWEST_FOR_TSNE = 30
_ANCHORS = 3


def embed(model: Model, clips: Clip | Iterable[Clip], *, progress: bool = True) -> pd.DataFrame:
    """Describe each clip by the vector that the model's last layer reads.

    Args:
        model: Any model. An RA-GCN's streams, or an ensemble's members, are put side by side.
        clips: One clip or many.
        progress: Whether to show a progress bar for a long job.

    Returns:
        A row for each clip, under its name, and a column for each feature.

    Examples:
        >>> import ragcn
        >>> len(ragcn.embed(ragcn.load_model("demo-1s"), ragcn.load_dataset("demo").test[:5]))
        5
    """
    adapter, clips = adapt(model), Clips.of(clips)
    vectors = adapter.embeddings(tqdm(clips, "embed", unit="clip", delay=1, disable=not progress))
    return pd.DataFrame(vectors.numpy(), pd.Index(clips.names, name="clip")).rename_axis(columns="feature")


def similarities(vector: Float[np.ndarray, " feature"], among: Vectors) -> Float[np.ndarray, " clip"]:
    """Cosines about the mean of `among`. Features that follow a ReLU are never negative, so plain ones are all high."""
    middle = among.mean(axis=0)
    return normalize(among - middle) @ normalize((vector - middle)[None])[0]


def flatten(vectors: Vectors) -> Float[np.ndarray, "clip 2"]:
    """t-SNE of up to a thousand clips, with each of the others placed among its nearest."""
    vectors = normalize(vectors - vectors.mean(axis=0))
    if len(np.unique(vectors, axis=0)) < _FEWEST_FOR_TSNE or vectors.shape[1] <= 2:
        padded = np.pad(vectors, [(0, 2), (0, 2)])  # so that there are always two components
        return PCA(2).fit(padded + np.eye(*padded.shape) * 1e-6).transform(padded)[: len(vectors)]
    landmarks = np.random.default_rng(0).permutation(len(vectors))[:_LANDMARKS]
    places = TSNE(perplexity=min(30, len(landmarks) / 4), max_iter=500, random_state=0).fit_transform(
        vectors[landmarks]
    )
    return KNeighborsRegressor(_ANCHORS, weights="distance").fit(vectors[landmarks], places).predict(vectors)
