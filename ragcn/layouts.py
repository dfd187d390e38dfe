"""The built-in joint layouts."""

from ragcn.errors import check_choice
from ragcn.skeleton import Skeleton

_LIMBS = [
    f"{side} {joint}"
    for limb in (("shoulder", "elbow", "wrist", "hand"), ("hip", "knee", "ankle", "foot"))
    for side in ("left", "right")
    for joint in limb
]
_LIMB_BONES = [(joint, joint + 1) for start in (4, 8, 12, 16) for joint in range(start, start + 3)]
_LEGS = {"left leg": range(12, 16), "right leg": range(16, 20)}

_BUILT_IN = [
    Skeleton(
        name="ntu25",
        joints=[
            "spine base",
            "spine mid",
            "neck",
            "head",
            *_LIMBS,
            "spine shoulder",
            "left hand tip",
            "left thumb",
            "right hand tip",
            "right thumb",
        ],
        bones=[
            (0, 1),
            (1, 20),
            (20, 2),
            (2, 3),
            (20, 4),
            (20, 8),
            (0, 12),
            (0, 16),
            *_LIMB_BONES,
            (7, 22),
            (22, 21),
            (11, 24),
            (24, 23),
        ],
        center=1,
        parts={
            "trunk": [3, 2, 20, 1, 0],
            "left arm": [4, 5, 6, 7, 21, 22],
            "right arm": [8, 9, 10, 11, 23, 24],
            **_LEGS,
        },
        hands=[21, 22, 23, 24],
    ),
    Skeleton(
        name="utd20",
        joints=["head", "shoulder centre", "spine", "hip centre", *_LIMBS],
        bones=[(0, 1), (1, 2), (2, 3), (1, 4), (1, 8), (3, 12), (3, 16), *_LIMB_BONES],
        center=2,
        parts={"trunk": range(4), "left arm": range(4, 8), "right arm": range(8, 12), **_LEGS},
        hands=[6, 7, 10, 11],
    ),
]
LAYOUTS = {skeleton.name: skeleton for skeleton in _BUILT_IN}


def layout(skeleton: Skeleton | str) -> Skeleton:
    """The layout itself, or the built-in one of that name."""
    if isinstance(skeleton, Skeleton):
        return skeleton
    check_choice("skeleton", skeleton, LAYOUTS)
    return LAYOUTS[skeleton]
