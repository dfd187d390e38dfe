"""The JSON of OpenPose, AlphaPose and MediaPipe."""

import json
import re
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ragcn.core.clip import Clip
from ragcn.core.errors import RagcnError
from ragcn.core.layouts import LAYOUTS
from ragcn.core.skeleton import Skeleton
from ragcn.data.formats.people import arrange
from ragcn.data.formats.timing import Indices, frame_indices
from ragcn.data.options import ReadOptions
from ragcn.data.storage.sources import File

# By the number of keypoints. COCO-WholeBody's 133 and Halpe's 136 start with the body, and go on to the face and hands.
_LAYOUTS = {17: "coco17", 18: "openpose18", 21: "hand21", 25: "body25", 26: "halpe26", 33: "mediapipe33"}
_LAYOUTS |= {133: "coco17", 136: "halpe26"}
_OPENPOSE_KEYS = {"pose_keypoints_3d": 4, "pose_keypoints_2d": 3, "pose_keypoints": 3}  # with the values a joint
_MEDIAPIPE_KEYS = ("pose_landmarks", "landmarks", "landmark", "pose")
_LAST_NUMBER = re.compile(r"(\d{1,15})\D*$")


class Person(NamedTuple):
    """One person in one frame."""

    values: Any  # (joint, channel), with a confidence last
    track: Hashable = None


def is_frame(file: File) -> bool:
    content = file.read()
    return b'"people"' in content or (b'"visibility"' in content and content.count(b'"x"') <= 600)


def is_alphapose(file: File) -> bool:
    content = file.read()
    return content.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"[") and b'"image_id"' in content


def read_frame(file: File, options: ReadOptions) -> Clip:
    """One frame's file on its own."""
    return clip_of([people_in(file)], np.zeros(1, np.intp), options, file.stem, [])


def read_alphapose(file: File, options: ReadOptions) -> Clip:
    """A list with an entry for each person in each image."""
    images: dict[str, list[Person]] = {}
    for at, entry in enumerate(_load(file)):
        if not (isinstance(entry, dict) and {"image_id", "keypoints"} <= entry.keys()):
            raise RagcnError(f"entry {at} lacks `image_id` or `keypoints`.")
        person = Person(_numbers(entry["keypoints"], 3), repr(entry.get("idx")))
        images.setdefault(str(entry["image_id"]), []).append(person)
    numbers = [int(match[1]) for image in images if (match := _LAST_NUMBER.search(image))]
    notes: list[str] = []
    frame_of = frame_indices(numbers if len(set(numbers)) == len(images) else range(len(images)), notes)
    return clip_of(list(images.values()), frame_of, options, file.stem, notes)


def people_in(file: File) -> list[Person]:
    """The people in OpenPose's file of one frame, or the one in a list of MediaPipe's landmarks."""
    content = _load(file)
    if isinstance(content, dict) and _is_list_of_dicts(content.get("people")):
        return [person for entry in content["people"] if (person := _openpose_person(entry))]
    if isinstance(content, dict):
        content = next((content[key] or [] for key in _MEDIAPIPE_KEYS if key in content), None)
    if not (_is_list_of_dicts(content) and all({"x", "y"} <= point.keys() for point in content)):
        raise RagcnError("not one frame: it has neither OpenPose's `people` nor a list of landmarks with `x` and `y`.")
    if not content:
        return []
    axes = "xyz" if "z" in content[0] else "xy"
    values = [[*map(point.get, axes), point.get("visibility", 1)] for point in content]
    return [Person(_numbers(values, len(axes) + 1))]


def clip_of(
    frames: Sequence[Sequence[Person]], frame_of: Indices, options: ReadOptions, name: str, notes: list[str]
) -> Clip:
    """A clip from the people in each image, and the frame that each image is."""
    people = [person for frame in frames for person in frame]
    shapes = sorted({person.values.shape for person in people})
    if len(shapes) != 1:
        raise RagcnError(
            f"people have both {shapes[0]} and {shapes[1]} values." if shapes else "no frame has a person."
        )
    count, channels = shapes[0]
    skeleton = _layout(count, options.skeleton)
    if count > len(skeleton.joints):
        notes.append("keypoints beyond the body ignored")
    poses = np.stack([person.values[: len(skeleton.joints)] for person in people])
    frame_of_person = np.repeat(frame_of, [len(frame) for frame in frames])
    grid = arrange(poses, frame_of_person, int(frame_of.max()) + 1, [person.track for person in people], notes)
    return options.clip(grid, skeleton, name, channels="xyc" if channels == 3 else "xyzc", up="-y", notes=notes)


def _layout(count: int, declared: Skeleton | None) -> Skeleton:
    """The estimator's order wins over a built-in layout that merely has as many joints, such as ntu25."""
    fits = declared is not None and len(declared.joints) == count
    if declared and fits and (count not in _LAYOUTS or declared not in LAYOUTS.values()):
        return declared
    if count not in _LAYOUTS:
        raise RagcnError(f"{count} keypoints fit no built-in layout. Set skeleton to a .toml file that lists them.")
    return LAYOUTS[_LAYOUTS[count]]


def _openpose_person(entry: dict[str, Any]) -> Person | None:
    key = next((key for key in _OPENPOSE_KEYS if entry.get(key)), None)
    return Person(_numbers(entry[key], _OPENPOSE_KEYS[key]), repr(entry.get("person_id"))) if key else None


def _is_list_of_dicts(content: Any) -> bool:
    return isinstance(content, list) and all(isinstance(entry, dict) for entry in content)


def _numbers(values: Any, channels: int) -> Any:
    try:
        with np.errstate(over="ignore"):
            return np.array(values, np.float32).reshape(-1, channels)
    except (TypeError, ValueError, OverflowError) as error:
        raise RagcnError(f"keypoints must be {channels} numbers for each joint ({str(error)[:80]}).") from error


def _load(file: File) -> Any:
    text = file.text()
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise RagcnError(f"line {error.lineno}: cut short, or not JSON ({error.msg}).") from error
    except (RecursionError, ValueError) as error:
        raise RagcnError(f"not JSON that can be read ({str(error)[:80]}).") from error
