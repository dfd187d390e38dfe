"""The actions, as key poses. The channels and their units are those of `body`."""

from collections.abc import Mapping
from dataclasses import dataclass, field

Key = tuple[float, ...] | None
Keys = dict[float, Key]  # time from 0 to 1 -> value; every track starts and ends at rest
REST = None


@dataclass(frozen=True)
class Action:
    """The tracks of `main` and `secondary` both move the body and mark the truth.

    `gap` is the distance in metres between two people, who face each other and do the same.
    """

    seconds: float
    main: Mapping[str, Keys]
    secondary: Mapping[str, Keys] = field(default_factory=dict)
    gap: float = 0

    @property
    def people(self) -> int:
        """The number of people who take part."""
        return 2 if self.gap else 1


def _hold(start: float, end: float, value: Key) -> Keys:
    return {start: value, end: value}


def _alternate(start: float, end: float, count: int, *values: Key) -> Keys:
    return {start + (end - start) * index / (count - 1): values[index % len(values)] for index in range(count)}


def _step(start: float, back: float, length: float) -> Keys:
    """A step forward and, at `back`, a step home. The foot travels only while it is off the floor."""
    passing = (0, 0.06, length / 2, 12)
    planted = _hold(start + 0.24, back, (0, 0, length, 0))
    return {start: REST, start + 0.12: passing, **planted, back + 0.11: passing, back + 0.22: REST}


def _both(end: str, keys: Keys) -> dict[str, Keys]:
    return {f"left {end}": keys, f"right {end}": keys}


def _raise_hand(start: float, end: float, keys: Keys) -> Keys:
    """`keys`, reached and left by way of a bent elbow in front of the body."""
    return {start: (0.04, -0.27, 0.33, 18), **keys, end: (0.04, -0.29, 0.31, 18)}


_GUARD = (-0.04, -0.02, 0.26, 15)

ACTIONS = {
    "throw": Action(
        1.9,
        main={
            "right hand": {
                0.14: (0.12, -0.22, 0.3, 25),
                0.28: (0.24, 0.18, 0.1, 35),
                0.4: (0.24, 0.27, -0.1, 30),
                0.49: (0.17, 0.42, 0.2, 45),
                0.56: (0.08, 0.16, 0.6, 40),
                0.68: (-0.1, -0.36, 0.47, 30),
            }
        },
        secondary={
            "left foot": _step(0.16, 0.74, 0.32),
            "pelvis": {0.16: (0.04, 0, -0.02), 0.4: (0, -0.02, 0.1), 0.6: (-0.03, -0.04, 0.19), 0.8: (0.03, 0, 0.06)},
            "trunk": {0.38: (-6, 32, 4), 0.62: (17, -22, -5), 0.74: (13, -16, -3)},
        },
    ),
    "wave": Action(
        2.2,
        main={
            "right hand": _raise_hand(
                0.12, 0.88, _alternate(0.26, 0.74, 6, (0.11, 0.25, 0.2, 28), (0.37, 0.2, 0.17, 0))
            )
        },
    ),
    "clap": Action(
        2.0,
        main={
            **_both("hand", _hold(0.2, 0.8, (0.05, -0.2, 0.35, 25))),
            **_both("touch", {0.14: REST, **_alternate(0.28, 0.74, 7, (1, 1.22, 0.36, 35), (0.15, 1.22, 0.36, 35))}),
        },
    ),
    "punch": Action(
        1.7,
        main={
            "right hand": _raise_hand(
                0.13,
                0.86,
                {0.26: _GUARD, 0.38: (0.03, 0, 0.22, 20), **_hold(0.5, 0.54, (0.08, 0.03, 0.64, 50)), 0.72: _GUARD},
            )
        },
        secondary={
            "left hand": _raise_hand(0.14, 0.86, _hold(0.28, 0.72, _GUARD)),
            "trunk": {0.36: (3, 14, 0), 0.53: (9, -24, -2), 0.76: (3, 0, 0)},
        },
    ),
    # Drinking and phoning differ by a few centimetres and a tilt of the head, little more than people differ.
    "drink": Action(
        2.3,
        main={
            "right hand": _raise_hand(0.16, 0.84, {0.34: (-0.125, 0.115, 0.215, 14), 0.64: (-0.125, 0.135, 0.21, 22)})
        },
        secondary={"head": {0.28: REST, **_hold(0.48, 0.62, (-16, 0, 0)), 0.78: REST}},
    ),
    "phone call": Action(
        2.3,
        main={"right hand": _raise_hand(0.16, 0.84, _hold(0.34, 0.66, (-0.05, 0.15, 0.15, 20)))},
        secondary={"head": {0.22: REST, **_hold(0.4, 0.66, (2, 0, 11)), 0.82: REST}},
    ),
    "kick": Action(
        1.7,
        main={
            "right foot": {
                0.1: REST,
                0.17: (0, 0.02, 0, 20),
                0.3: (0, 0.1, -0.24, 55),
                0.42: (-0.02, 0.18, 0.22, 25),
                0.53: (-0.03, 0.62, 0.76, -40),
                0.7: (-0.01, 0.18, 0.24, 10),
                0.84: (0, 0.02, 0, 5),
                0.9: REST,
            }
        },
        secondary={
            "pelvis": _hold(0.22, 0.8, (-0.08, -0.015, 0)),
            "trunk": {0.28: (6, 0, -2), 0.53: (-12, 8, -4)},
            "left hand": {0.28: (0.14, -0.57, -0.04, 15), 0.54: (0.16, -0.38, 0.33, 25)},
        },
    ),
    "jump": Action(
        1.5,
        main={
            "pelvis": {0.3: (0, -0.2, -0.07), 0.43: (0, 0.03, 0), 0.55: (0, 0.26, 0), 0.67: (0, 0.03, 0)}
            | {0.77: (0, -0.14, -0.05)},
            **_both("foot", {0.36: REST, 0.44: (0, 0, 0, 25), 0.55: (0, 0.2, 0, 35), 0.66: (0, 0, 0, 22), 0.72: REST}),
        },
        secondary={
            **_both("hand", {0.28: (0.08, -0.54, -0.24, 10), 0.4: (0.08, -0.53, 0.2, 15), 0.55: (0.1, -0.12, 0.5, 20)}),
            "trunk": {0.3: (28, 0, 0), 0.52: (0, 0, 0), 0.66: (3, 0, 0), 0.78: (16, 0, 0)},
        },
    ),
    "squat": Action(
        2.1,
        main={"pelvis": _hold(0.44, 0.56, (0, -0.36, -0.17))},
        secondary={
            "trunk": _hold(0.44, 0.56, (32, 0, 0)),
            **_both("hand", _raise_hand(0.22, 0.8, _hold(0.42, 0.6, (0, -0.1, 0.61, 20)))),
        },
    ),
    "pick up": Action(
        2.2,
        main={
            "trunk": _hold(0.42, 0.52, (66, -10, 3)),
            "right hand": {**_hold(0.4, 0.52, (0.07, -0.62, 0.14, 15)), 0.82: (0.05, -0.42, 0.28, 18)},
        },
        secondary={"pelvis": _hold(0.42, 0.52, (0, -0.32, -0.18))},
    ),
    "handshake": Action(
        2.3,
        main={
            "right hand": _hold(0.26, 0.76, (-0.04, -0.38, 0.34, 20)),
            "right touch": {0.1: REST, **_alternate(0.32, 0.7, 6, (1, 1.1, 0, 5), (1, 1.01, 0, -5)), 0.9: REST},
        },
        secondary={"trunk": _hold(0.34, 0.68, (9, -10, 0))},
        gap=0.88,
    ),
    "high five": Action(
        1.7,
        main={
            "right hand": _raise_hand(0.16, 0.82, {0.36: (0.08, 0.26, 0.16, 25), 0.62: (0, 0.16, 0.3, 22)}),
            "right touch": {0.36: REST, **_hold(0.49, 0.54, (1, 1.63, -0.01, 85)), 0.7: REST},
        },
        secondary={
            "left foot": _step(0.1, 0.72, 0.2),
            "pelvis": {0.12: (0.03, 0, 0), **_hold(0.44, 0.6, (0, -0.01, 0.11)), 0.8: (0.03, 0, 0.03)},
        },
        gap=0.98,
    ),
}

# What a hand with no part in the action may do meanwhile. These never count as truth.
FIDGETS: list[Keys] = [
    _hold(0.35, 0.65, (0.04, -0.52, 0.2, 20)),
    _hold(0.35, 0.65, (0.03, -0.45, 0.04, 60)),
    {0.3: (0.07, -0.59, 0.13, 15), 0.7: (0.08, -0.6, -0.05, 15)},
    _alternate(0.3, 0.7, 4, (0.02, -0.56, 0.1, 25), (0.02, -0.51, 0.11, 30)),
]
