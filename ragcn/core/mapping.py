"""Match the joints of two layouts by name."""

import re
from collections.abc import Sequence
from functools import lru_cache

_HIP_CENTRES = ["hip centre", "spine base", "pelvis", "mid hip"]
_SPINES = ["spine", "spine mid", "torso", "spine navel"]
_SHOULDER_CENTRES = ["shoulder centre", "spine shoulder", "thorax"]
_HIPS, _SHOULDERS = "left hip + right hip", "left shoulder + right shoulder"

# What stands in for a joint that the source lacks, best first. "a + b" is the midpoint.
_STAND_INS = {
    **dict.fromkeys(_HIP_CENTRES, (*_HIP_CENTRES, _HIPS)),
    **dict.fromkeys(_SPINES, (*_SPINES, f"{_HIPS} + {_SHOULDERS}")),
    **dict.fromkeys([*_SHOULDER_CENTRES, "spine chest"], (*_SHOULDER_CENTRES, "neck", _SHOULDERS)),
    **dict.fromkeys(["neck", "neck base"], ("neck", "neck base", *_SHOULDER_CENTRES, _SHOULDERS)),
    "head": ("left ear + right ear", "nose"),
    "nose": ("head",),
    **{
        f"{side} {joint}": tuple(f"{side} {other}" for other in others)
        for side in ("left", "right")
        for joint, others in {
            "wrist": ["hand"],
            "hand": ["index", "wrist"],
            "hand tip": ["index", "hand", "wrist"],
            "thumb": ["hand", "wrist"],
            "ankle": ["foot"],
            "foot": ["foot index", "big toe", "ankle"],
        }.items()
    },
}
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\da-zA-Z_]+")


def words(name: str) -> list[str]:
    """The lower-case words and numbers of a name in any style, such as `LWrist`, `left_wrist` or `joint3.X`."""
    return [word.lower() for word in _WORD.findall(name)]


@lru_cache(maxsize=4096)
def joint_key(name: str) -> str:
    """One spelling for `left wrist`, `LEFT_WRIST`, `WristLeft` and `LWrist`."""
    text = "".join({"l": "left", "r": "right"}.get(word, word) for word in words(name)).replace("center", "centre")
    side = next((side for side in ("left", "right") if side in text), "")
    return side + text.replace(side, "", 1)


@lru_cache(maxsize=64)
def match_joints(source: Sequence[str], target: Sequence[str]) -> tuple[tuple[int, ...], ...]:
    """For each target joint, the source joints whose mean it is: usually one, and none if nothing corresponds."""
    by_key = {joint_key(name): index for index, name in enumerate(source)}
    stand_ins = {joint_key(name): options for name, options in _STAND_INS.items()}

    def find(joint: str) -> tuple[int, ...]:
        if joint in source:
            return (source.index(joint),)
        candidates = [[joint], *(option.split(" + ") for option in stand_ins.get(joint_key(joint), ()))]
        for names in candidates:
            if all(joint_key(name) in by_key for name in names):
                return tuple(by_key[joint_key(name)] for name in names)
        return ()

    return tuple(map(find, target))
