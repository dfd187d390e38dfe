"""People on a floor, and the sensor that records them."""

from collections.abc import Sequence

import numpy as np
from numpy.random import RandomState
from numpy.typing import NDArray

from ragcn.data.datasets.demo.actions import ACTIONS
from ragcn.data.datasets.demo.body import FORWARD, SIDES, SKELETON, UP, Array, Body, rotation
from ragcn.data.datasets.demo.motion import perform

FPS = 30
SENSOR_HEIGHT = 1.0

_BUILD_SPREAD = {"size": 0.09, "arms": 0.04, "legs": 0.05, "shoulders": 0.08, "hips": 0.1, "stance": 0.2}
_JITTER = np.full((len(SKELETON.joints), 1), 0.002)
_JITTER[SKELETON.indices([f"{side} {joint}" for side in SIDES for joint in ("wrist", "hand", "foot")])] = 0.0035
_JITTER[SKELETON.indices("two hands")] = 0.005


def seeded(name: str) -> RandomState:
    """A generator of its own for each name. NumPy keeps `RandomState`'s numbers the same in every release."""
    return RandomState(list(name.encode()))


def stage(label: str, cast: Sequence[int], random: RandomState) -> tuple[Array, NDArray[np.float32]]:
    """Exact (frame, body, joint, coord) positions on the floor, as (right, up, forward), and their truth."""
    action = ACTIONS[label]
    bodies, paces = zip(*map(_person, cast), strict=True)
    size = np.mean([body.size for body in bodies])
    duration = action.seconds * np.mean(paces) * random.uniform(0.88, 1.12)
    before, after = random.uniform(0.1, 0.4, 2)
    seconds = np.arange(round((before + duration + after) * FPS)) / FPS
    phase = np.clip((seconds - before) / duration, 0, 1)
    phase += random.uniform(-0.06, 0.06) * np.sin(np.pi * phase)  # some hurry the start, and some the end
    gap, touch_height = action.gap * size * random.uniform(0.95, 1.05), size * random.uniform(0.97, 1.03)
    positions, truths = [], []
    for subject, body, turn in zip(cast, bodies, (90, -90) if action.gap else (0,), strict=True):
        pose, truth = perform(action, phase, seconds, seeded(f"{label} by {subject}"), random)
        for side in SIDES:
            pose[f"{side} touch"] = pose[f"{side} touch"] * (1, touch_height, size, 1) + (0, 0, gap / 2, 0)
        positions.append((body.move(pose) - FORWARD * gap / 2) @ rotation(UP * turn).T)
        truths.append(truth)
    return np.stack(positions, 1), np.stack(truths, 1).astype(np.float32)


def record(positions: Array, random: RandomState) -> Array:
    """The scene in camera space, from a random viewpoint, with noise that is worst in depth and at the extremities."""
    turned = positions @ rotation(UP * random.uniform(-45, 45)).T
    place = random.uniform(-0.4, 0.4), -SENSOR_HEIGHT, random.uniform(2.6, 3.4)
    white = random.randn(len(positions) + 2, *positions.shape[1:])
    noise = (white[:-2] + white[1:-1] + white[2:]) / np.sqrt(3)  # a tracker's errors last a few frames
    return turned * (1, 1, -1) + place + noise * _JITTER * (1, 1, 1.5) * random.uniform(0.6, 1.4)


def _person(subject: int) -> tuple[Body, float]:
    """A subject's build, and how long they take over things."""
    random = seeded(f"subject {subject}")
    build = {name: 1 + random.uniform(-spread, spread) for name, spread in _BUILD_SPREAD.items()}
    return Body(**build), random.uniform(0.86, 1.12)
