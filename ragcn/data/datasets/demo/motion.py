"""One person's performance of an action: key poses become pose channels, and the truth that goes with them."""

import numpy as np
from numpy.random import RandomState

from ragcn.data.datasets.demo.actions import FIDGETS, REST, Action, Keys
from ragcn.data.datasets.demo.body import DRIVEN_JOINTS, REST_POSE, SIDES, SKELETON, Array

# Standard deviations, by the last word of a channel's name. Feet have none: they must stay planted.
_POSTURE = {"trunk": (2.5, 3, 1), "head": (5, 5, 3), "hand": (0.012, 0.006, 0.025, 5)}
_SWAY = {
    "pelvis": (0.008, 0.001, 0.007),
    "trunk": (0.7, 1.5, 0.6),
    "head": (2, 4, 1.5),
    "hand": (0.006, 0.003, 0.012, 2),
}
_AIM = (0.022, 0.03, 0.024, 7)
_AWAY_FROM_REST = 0.1  # of a track's largest excursion


def perform(
    action: Action, phase: Array, seconds: Array, style: RandomState, random: RandomState
) -> tuple[dict[str, Array], Array]:
    """Each channel as (frame, value), and the truth as (frame, joint).

    `phase` runs from 0 to 1 during the action. `style` draws what a person keeps from take to take.
    """

    def vary(spread: float | tuple[float, ...]) -> Array:
        count = np.size(spread)
        return np.multiply(spread, np.clip(0.75 * style.randn(count) + 0.65 * random.randn(count), -2, 2))

    rest = {channel: value + vary(_POSTURE.get(_kind(channel), 0)) for channel, value in REST_POSE.items()}
    pose = {channel: np.tile(value, (len(phase), 1)) for channel, value in rest.items()}
    truth = np.zeros((len(phase), len(SKELETON.joints)))
    for level, tracks, vigour in ((0.5, action.secondary, 0.9 + vary(0.22)), (1, action.main, 1 + vary(0.1))):
        for channel, keys in tracks.items():
            times, values, moved = _key_poses(keys, rest[channel])
            if _kind(channel) == "hand":  # a gesture grows about its own centre, and is aimed a little off
                centre = values[moved].mean(0)
                values[moved] = centre + vigour * (values[moved] - centre) + vary(_AIM)
            elif _kind(channel) == "touch":  # the meeting point stays put; only the pull towards it fades
                values[~moved, 1:] = values[moved, 1:].mean(0)
            else:
                values[moved] = rest[channel] + vigour * values[moved]
            pose[channel] = _ease(times, values, phase)
            excursion = np.linalg.norm((pose[channel] - values[0])[:, :3], axis=1)
            active = np.flatnonzero(excursion > _AWAY_FROM_REST * excursion.max())
            truth[active[0] : active[-1] + 1, DRIVEN_JOINTS[channel]] = level
    for channel in (f"{side} hand" for side in SIDES):
        if channel not in {**action.main, **action.secondary} and random.rand() < 0.4:
            times, values, _ = _key_poses(FIDGETS[random.randint(len(FIDGETS))], rest[channel])
            pose[channel] = _ease(times, values, (seconds - random.uniform(-0.7, 1.2)) / random.uniform(1.2, 2.2))
    for channel, values in pose.items():
        if _kind(channel) in _SWAY:
            values += _sway(seconds, _SWAY[_kind(channel)], random)
    return pose, truth


def _kind(channel: str) -> str:
    return channel.split()[-1]


def _key_poses(keys: Keys, rest: Array) -> tuple[Array, Array, np.ndarray]:
    """A track's times and values from rest to rest, and which keys are away from it."""
    keys = {0: REST, **keys, 1: REST}
    values = np.array([rest if value is REST else value for value in keys.values()])
    return np.array(list(keys), float), values, np.array([value is not REST for value in keys.values()])


def _ease(times: Array, values: Array, at: Array) -> Array:
    """A monotone cubic through the keys: smooth, still at both ends and during a hold, and never overshooting."""
    spans = np.diff(times)[:, None]
    rates = np.diff(values, axis=0) / spans
    agree = rates[:-1] * rates[1:]
    slopes = np.zeros_like(values)
    np.divide(2 * agree, rates[:-1] + rates[1:], out=slopes[1:-1], where=agree > 0)
    key = np.clip(np.searchsorted(times, at) - 1, 0, len(spans) - 1)
    t = np.clip((at - times[key])[:, None] / spans[key], 0, 1)
    curve = rates[key] * t * (3 - 2 * t) + slopes[key] * (1 - t) ** 2 - slopes[key + 1] * t * (1 - t)
    return values[key] + spans[key] * t * curve


def _sway(seconds: Array, spread: tuple[float, ...], random: RandomState) -> Array:
    """Two slow sine waves on each value."""
    hertz, offset = random.uniform(0.12, 0.6, (2, len(spread))), random.rand(2, len(spread))
    return np.sin(2 * np.pi * (seconds[:, None, None] * hertz + offset)).sum(1) * spread
