"""A layout for a file that names its own points, with bones derived if it gives none."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ragcn.core.clip_input import Positions
from ragcn.core.layouts import LAYOUTS
from ragcn.core.mapping import anatomical_keys
from ragcn.core.skeleton import Skeleton

DERIVED = "derived"  # starts the name of a layout whose bones were derived
Bone = tuple[int, int]

_SAMPLED_POSES = 200
_LIMBS = {
    "leg": re.compile("hip|asis|psis|thigh|leg|knee|shank|shin|ankle|heel|foot|toe"),
    "arm": re.compile("clavicle|collar|shoulder|acrom|bicep|arm|elbow|wrist|hand|finger|thumb|index|pinky"),
}
_TRUNK = re.compile(
    "head|temple|nose|eye|ear$|mouth|neck|spine|chest|thorax|sternum|torso|back|sacr|pelvis|hip|root|centre"
)
_GIRDLE = re.compile("hip|asis|psis|clavicle|collar|shoulder|acrom")
_PARTS = ("trunk", "left arm", "right arm", "left leg", "right leg")


def own_layout(joints: Sequence[str], poses: Positions, bones: Sequence[Bone], up: str) -> Skeleton:
    """The layout of these joints. Without `bones`, they are derived from the names and from (pose, joint, coord)."""
    keys = anatomical_keys(joints)
    name = f"{'own' if bones else DERIVED}{len(joints)}"
    plain = Skeleton(joints, bones or _derive_bones(keys, poses), name, up=up, planar=up == "-y")
    parts = _human_parts(keys, plain.hops)
    remoteness = np.minimum(plain.hops, len(joints)).sum(axis=1)
    center = min(parts.get("trunk", range(len(joints))), key=lambda joint: remoteness[joint])
    arms = [joint for part, members in parts.items() if part.endswith("arm") for joint in members]
    hands = sorted(joint for joint in arms if re.search("wrist|hand|finger|thumb|index|pinky", keys[joint]))
    return replace(plain, parts=parts, center=center, hands=hands)


def _derive_bones(keys: list[str], poses: Positions) -> list[Bone]:
    """A tree that links known joints as a built-in layout does, and the rest to the points that they stay nearest."""
    from scipy.sparse.csgraph import minimum_spanning_tree  # slow to import

    looseness = _looseness(poses[:: len(poses) // _SAMPLED_POSES + 1])
    model = max(LAYOUTS.values(), key=lambda known: len(set(keys).intersection(anatomical_keys(known.joints))))
    index = {key: at for at, key in enumerate(anatomical_keys(model.joints))}
    known = [at for at, key in enumerate(keys) if key in index]
    if len(known) < min(6, len(keys) / 2):
        known = []
    in_model = [index[keys[at]] for at in known]
    hops = len(model.joints) + _barriers(keys)
    hops[np.ix_(known, known)] = model.hops[np.ix_(in_model, in_model)]
    tree = minimum_spanning_tree(np.triu(hops + 1 + looseness, 1))
    bones = {(int(a), int(b)) for a, b in (*zip(*tree.nonzero(), strict=True), *np.argwhere(hops == 1))}
    # A tree has to choose between left and right where a body has both.
    mirror = {at: keys.index(twin) for at in known if (twin := _other_side(keys[at])) in keys}
    bones |= {(mirror[a], mirror[b]) for a, b in bones if a in mirror and b in mirror}
    return sorted({(min(bone), max(bone)) for bone in bones if bone[0] != bone[1]})


def _barriers(keys: list[str]) -> NDArray[np.float64]:
    """(joint, joint): how unlikely their names make a bone. A hand that hangs beside a hip is not attached to it."""
    parts = np.array([_part_of(key) or "" for key in keys])
    trunk, unknown = parts == "trunk", parts == ""
    inner = trunk | np.array([bool(_GIRDLE.search(key)) for key in keys])
    inner_pair, with_trunk = inner[:, None] & inner, trunk[:, None] | trunk
    likeliest_first = [parts[:, None] == parts, inner_pair & with_trunk, unknown[:, None] | unknown, inner_pair]
    return np.select(likeliest_first, [0.0, 1.0, 1.0, 2.0], default=3.0)


def _looseness(poses: Positions) -> NDArray[np.float64]:
    """(joint, joint), from 0 to 1: small for two points that are near one another and keep their distance."""
    rows = []
    for joint in range(poses.shape[1]):
        distances = np.ma.masked_invalid(np.linalg.norm(poses.astype(np.float64) - poses[:, [joint]], axis=-1))
        rows.append(distances.mean(axis=0) + 3 * distances.std(axis=0))
    looseness = np.ma.stack(rows)
    return np.ma.filled(looseness / (2 * looseness.max()), 0.9)


def _other_side(key: str) -> str:
    return key.replace("left", "right", 1) if key.startswith("left") else key.replace("right", "left", 1)


def _human_parts(keys: list[str], hops: NDArray[np.float64]) -> dict[str, list[int]]:
    """The trunk and four limbs, if the names show them all. A joint whose name says nothing joins its neighbour."""
    named = {at: part for at, key in enumerate(keys) if (part := _part_of(key))}
    if set(named.values()) != set(_PARTS):
        return {}
    part_of = [named[min(named, key=hops[at].item)] for at in range(len(keys))]
    return {part: [at for at, found in enumerate(part_of) if found == part] for part in _PARTS}


def _part_of(key: str) -> str | None:
    side = next((side for side in ("left", "right") if key.startswith(side)), None)
    limb = next((limb for limb, names in _LIMBS.items() if names.search(key)), None)
    if side and limb:
        return f"{side} {limb}"
    return "trunk" if _TRUNK.search(key) else None
