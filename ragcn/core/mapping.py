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
            "foot": ["foot index", "big toe", "toe", "ankle"],
        }.items()
    },
}
# An animation rig names each joint after the bone that starts there.
_RIG = {
    **dict.fromkeys(["arm", "upperarm", "uparm", "shldr"], "shoulder"),
    **dict.fromkeys(["forearm", "lowerarm", "lowarm"], "elbow"),
    "hand": "wrist",
    **dict.fromkeys(["upleg", "upperleg", "thigh"], "hip"),
    **dict.fromkeys(["leg", "lowerleg", "lowleg", "shin", "calf"], "knee"),
    "foot": "ankle",
    **dict.fromkeys(["toebase", "toes"], "toe"),
}
# Vicon's Plug-in Gait markers, such as LSHO, that lie at a joint.
_MARKERS = {"sho": "shoulder", "elb": "elbow", "wra": "wrist", "fin": "hand", "asi": "hip", "kne": "knee"}
_MARKERS |= {"ank": "ankle", "hee": "heel"}
_SIDE_LETTER = re.compile(r"^[lr](?=shoulder|elbow|wrist|hand|hip|knee|ankle|heel|foot|bigtoe|smalltoe|toe|eye|ear$)")
_SIDES = {"l": "left", "r": "right"}
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\da-zA-Z_]+")


def words(name: str) -> list[str]:
    """The lower-case words and numbers of a name in any style, such as `LWrist`, `left_wrist` or `joint3.X`."""
    return [word.lower() for word in _WORD.findall(name)]


@lru_cache(maxsize=4096)
def joint_key(name: str) -> str:
    """One spelling for `left wrist`, `LEFT_WRIST`, `WristLeft` and `LWrist`."""
    text = "".join(_SIDES.get(word, word) for word in words(name)).replace("center", "centre")
    text = _SIDE_LETTER.sub(lambda letter: _SIDES[letter[0]], text)
    side = next((side for side in ("left", "right") if side in text), "")
    return side + text.replace(side, "", 1)


def anatomical_keys(names: Sequence[str]) -> list[str]:
    """The `joint_key` of the place on the body that each name means, in an animation rig or a marker set too."""
    keys = [joint_key(name) for name in names]
    meanings = {"hips": "pelvis", "c7": "neck"}
    if any(key.startswith("left") for key in keys):  # beside joints with sides, a plain hip is the middle one
        meanings["hip"] = "pelvis"
    for letter, side in _SIDES.items():
        meanings |= {letter + marker: side + joint for marker, joint in _MARKERS.items()}
        rigged = {joint for bone, joint in _RIG.items() if side + bone in keys}
        if "elbow" in rigged and f"{side}elbow" not in keys:
            meanings |= {side + bone: side + joint for bone, joint in _RIG.items()}
            if "shoulder" in rigged:  # the upper arm starts there, and the rig's "shoulder" is the collarbone
                meanings[f"{side}shoulder"] = f"{side}clavicle"
    return [meanings.get(key, key) for key in keys]


@lru_cache(maxsize=64)
def match_joints(source: Sequence[str], target: Sequence[str]) -> tuple[tuple[int, ...], ...]:
    """For each target joint, the source joints whose mean it is: usually one, and none if nothing corresponds."""
    by_key = {key: index for index, key in enumerate(anatomical_keys(source))}
    stand_ins = {joint_key(name): options for name, options in _STAND_INS.items()}

    def find(joint: str, key: str) -> tuple[int, ...]:
        if joint in source:
            return (source.index(joint),)
        candidates = [[key], *(list(map(joint_key, option.split(" + "))) for option in stand_ins.get(key, ()))]
        for keys in candidates:
            if all(each in by_key for each in keys):
                return tuple(by_key[each] for each in keys)
        return ()

    return tuple(map(find, target, anatomical_keys(target), strict=True))
