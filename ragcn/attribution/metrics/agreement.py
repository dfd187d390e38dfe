"""How alike two maps of one clip are."""

from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

from ragcn.attribution.methods.random_map import clip_generator
from ragcn.core.clip import Clip

Map = NDArray[np.float32]  # (frame, body, joint)
Record = dict[str, Any]

TOP_SHARE = 0.2  # "top k" is this share of the joints


def rank_correlation(first: Map, second: Map, clip: Clip) -> float:
    """Spearman's, over the cells that are present. NaN if either map is flat."""
    ranks = rankdata([first[clip.present], second[clip.present]], axis=1)
    return float(np.corrcoef(ranks[0], ranks[1])[0, 1]) if np.ptp(ranks, axis=1).all() else np.nan


def joint_order(score: Map, clip: Clip) -> NDArray[np.intp]:
    """The clip's joints, as indices into (body, joint), from the highest total score down.

    Ties fall in an order drawn for the clip, so that the layout's own order earns nothing.
    """
    joints = clip_generator(clip, 0, "ties").permutation(np.flatnonzero(clip.present.any(axis=0)))
    totals = np.where(clip.present, score, 0).sum(axis=0).ravel()
    return joints[np.argsort(-totals[joints], kind="stable")]


def joint_count(share: float, joints: int) -> int:
    return max(round(share * joints), share > 0)


def top_k_overlap(first: Map, second: Map, clip: Clip) -> float:
    orders = joint_order(first, clip), joint_order(second, clip)
    k = joint_count(TOP_SHARE, len(orders[0]))
    return len(np.intersect1d(orders[0][:k], orders[1][:k])) / k


def agreement(maps: Mapping[str, Map], clip: Clip) -> Iterator[Record]:
    for first, second in combinations(maps, 2):
        for measure in (rank_correlation, top_k_overlap):
            value = measure(maps[first], maps[second], clip)
            yield {"first": first, "second": second, "metric": measure.__name__, "value": value}
