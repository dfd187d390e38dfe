"""A body that turns pose channels into joint positions.

Vectors are (right, up, forward) from the floor under the pelvis. Channels are in degrees, and in metres for a
person 1.75 m tall:

    pelvis       right, up, forward
    trunk, head  bend forward, turn right, lean right
    SIDE hand    the palm's out, up and forward from the shoulder; how far the elbow swings out
    SIDE foot    the toes' out, up and forward from where they stood; how far the heel lifts
    SIDE touch   how far (0 to 1) the palm is drawn to a meeting point; its height and forward; the fingers' tilt up
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ragcn.core.layouts import layout

Array = NDArray[np.float64]
Pose = Mapping[str, Array]  # channel -> (frame, value)

SKELETON = layout("ntu25")
SIDES = {"left": -1, "right": 1}
RIGHT, UP, FORWARD = np.eye(3)
TOE_HEIGHT = 0.02

_LIMB_CHANNELS = {"hand": ("arm", (0.05, -0.61, 0.06, 15)), "touch": ("arm", (0,) * 4), "foot": ("leg", (0,) * 4)}
REST_POSE = {
    **{channel: np.zeros(3) for channel in ("pelvis", "trunk", "head")},
    **{f"{side} {end}": np.array(rest, float) for side in SIDES for end, (_, rest) in _LIMB_CHANNELS.items()},
}
# The joints whose posture each channel sets, leaving out those that it only carries along.
DRIVEN_JOINTS = {
    "pelvis": SKELETON.indices(["spine base", "left hip", "right hip", "left knee", "right knee"]),
    "trunk": SKELETON.indices("trunk"),
    "head": SKELETON.indices(["neck", "head"]),
    **{
        f"{side} {end}": SKELETON.indices(f"{side} {limb}")
        for side in SIDES
        for end, (limb, _) in _LIMB_CHANNELS.items()
    },
}


@dataclass(frozen=True)
class Body:
    """Overall `size`, and proportions, each as a ratio to the average."""

    size: float
    arms: float
    legs: float
    shoulders: float
    hips: float
    stance: float

    def move(self, pose: Pose) -> Array:
        """(frame, joint, coord) in metres. Touch points are not scaled, so people of two sizes can share one."""
        joints = self._legs(pose)
        lower, upper = rotation(pose["trunk"] * (0.8, 0.6, 0.6)), rotation(pose["trunk"] * (1.1, 1, 1.2))
        joints["spine mid"] = joints["spine base"] + lower @ (0, 0.28, -0.01)
        joints["spine shoulder"] = joints["spine mid"] + upper @ (0, 0.22, 0)
        joints["neck"] = joints["spine shoulder"] + upper @ (0, 0.07, 0.01)
        joints["head"] = joints["neck"] + rotation(pose["trunk"] * (0.9, 0.4, 0.6) + pose["head"]) @ (0, 0.14, 0.025)
        for side, sign in SIDES.items():
            _, rise, reach, _ = (pose[f"{side} hand"] - REST_POSE[f"{side} hand"]).T
            collar = unit(np.stack([np.full_like(rise, sign), 0.22 * rise - 0.24, 0.25 * reach], -1))
            joints[f"{side} shoulder"] = joints["spine shoulder"] + 0.18 * self.shoulders * _apply(upper, collar)
            joints |= self._arm(pose, side, joints[f"{side} shoulder"])
        return self.size * np.stack([joints[name] for name in SKELETON.joints], 1)

    def _legs(self, pose: Pose) -> dict[str, Array]:
        """The feet go where they are told, and the pelvis sinks as far as it must to reach those on the floor."""
        thigh, shin = 0.43 * self.legs, 0.41 * self.legs
        facing = rotation(pose["trunk"] * (0, 0.35, 0))
        pelvis = pose["pelvis"] + UP * (0.09 + 0.992 * (thigh + shin))
        sockets = {side: facing @ (sign * 0.085 * self.hips, -0.01, 0) for side, sign in SIDES.items()}
        ankles, insteps = {}, {}
        for side, sign in SIDES.items():
            foot = pose[f"{side} foot"]
            insteps[side] = rotation(foot[:, 3:] * (1, 0, 0) + (0, sign * 10, 0)) @ (0, -0.06, 0.13)
            ankles[side] = (foot[:, :3] + (0.14 * self.stance, TOE_HEIGHT, 0.1)) * (sign, 1, 1) - insteps[side]
            across, height, along = (pelvis + sockets[side] - ankles[side]).T
            highest = np.sqrt(np.maximum((0.996 * (thigh + shin)) ** 2 - across**2 - along**2, 0))
            grounded = np.clip(1 - foot[:, 1] / 0.15, 0, 1)
            pelvis[:, 1] -= grounded * np.maximum(height - highest, 0)
        joints = {"spine base": pelvis}
        for side, sign in SIDES.items():
            hip = pelvis + sockets[side]
            knee, ankle = _bend(hip, ankles[side], thigh, shin, -UP, unit(FORWARD + 0.2 * sign * RIGHT))
            leg = {"hip": hip, "knee": knee, "ankle": ankle, "foot": ankle + insteps[side]}
            joints |= {f"{side} {name}": position for name, position in leg.items()}
        return joints

    def _arm(self, pose: Pose, side: str, shoulder: Array) -> dict[str, Array]:
        sign, hand, touch = SIDES[side], pose[f"{side} hand"], pose[f"{side} touch"]
        upper_arm, forearm, palm = 0.29 * self.arms, 0.26 * self.arms, 0.075 * self.arms
        # Hands turn with the trunk but do not bend with it: an idle arm keeps hanging down.
        facing = rotation(pose["trunk"] * (0, 1, 0))
        drawn = touch[:, :1]
        free = shoulder + self.arms * _apply(facing, hand[:, :3] * (sign, 1, 1))
        meeting = (touch[:, :3] * (0, 1, 1) + 0.015 * sign * RIGHT) / self.size
        target = free + drawn * (meeting - free)
        target[:, 1] = np.maximum(target[:, 1], 0.13)  # the fingertips stop at the floor
        ahead, point = facing @ FORWARD, _apply(facing, rotation(hand[:, 3:] * (0, 0, -sign)) @ -UP)
        # A straight wrist gives the fingers' direction. A touch turns them, and the arm is solved again to suit.
        elbow, target = _bend(shoulder, target, upper_arm, forearm + palm, ahead, point)
        fingers = unit((1 - drawn) * unit(target - elbow) + drawn * (rotation(touch[:, 3:] * (-1, 0, 0)) @ FORWARD))
        elbow, wrist = _bend(shoulder, target - palm * fingers, upper_arm, forearm, ahead, point)
        thumb = _square_to(_square_to(shoulder - elbow, unit(wrist - elbow)), fingers)
        return {
            f"{side} elbow": elbow,
            f"{side} wrist": wrist,
            f"{side} hand": wrist + palm * fingers,
            f"{side} hand tip": wrist + 2 * palm * fingers,
            f"{side} thumb": wrist + palm * (1.1 * fingers + 0.6 * thumb),
        }


def rotation(degrees: Array) -> Array:
    """Matrices for (..., 3) angles: lean right, then bend forward, then turn right."""
    radians = np.moveaxis(np.radians(degrees), -1, 0)
    (sb, st, sl), (cb, ct, cl) = np.sin(radians), np.cos(radians)
    rows = [
        [ct * cl - st * sb * sl, ct * sl + st * sb * cl, st * cb],
        [-cb * sl, cb * cl, -sb],
        [-st * cl - ct * sb * sl, ct * sb * cl - st * sl, ct * cb],
    ]
    return np.moveaxis(np.array(rows), (0, 1), (-2, -1))


def unit(vectors: Array) -> Array:
    """Return the vectors scaled to length 1."""
    return vectors / np.sqrt(_dot(vectors, vectors))


def _bend(root: Array, target: Array, first: float, second: float, axis: Array, point: Array) -> tuple[Array, Array]:
    """Two-bone inverse kinematics: the hinge, and the end as near `target` as the limb reaches.

    The hinge faces `point` when the limb lies along `axis`, and is carried along by the shortest swing from there,
    so it never flips.
    """
    along = unit(target - root)
    span = np.clip(_dot(target - root, along), 0.3 * (first + second), 0.997 * (first + second))
    outward = point - _dot(point, along) / (1 + _dot(axis, along)) * (axis + along)
    near = (span**2 + first**2 - second**2) / (2 * span)
    return root + near * along + np.sqrt(first**2 - near**2) * outward, root + span * along


def _square_to(vectors: Array, direction: Array) -> Array:
    return unit(vectors - _dot(vectors, direction) * direction)


def _dot(a: Array, b: Array) -> Array:
    return (a * b).sum(-1, keepdims=True)


def _apply(matrices: Array, vectors: Array) -> Array:
    return (matrices @ vectors[..., None])[..., 0]
