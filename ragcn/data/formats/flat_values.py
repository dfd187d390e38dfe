"""Rows that hold each joint's values in turn, with nothing to name them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ragcn.core.errors import RagcnError
from ragcn.core.layouts import LAYOUTS
from ragcn.core.skeleton import Skeleton

_POSE, _HANDS = 33 * 4, 2 * 21 * 3
# MediaPipe's pose alone, then with the hands, then with a face of either size too.
MEDIAPIPE_WIDTHS = (_POSE, _POSE + _HANDS, _POSE + 468 * 3 + _HANDS, _POSE + 478 * 3 + _HANDS)


def unflatten(
    values: NDArray[Any], declared: Skeleton | None, channels: str | None, notes: list[str], advice: str
) -> tuple[NDArray[Any], Skeleton]:
    """(frame, joint, channel) from (frame, value), and the layout. `advice` ends the error about a wrong width."""
    width = values.shape[1]
    skeleton = declared or (LAYOUTS["mediapipe33"] if width in MEDIAPIPE_WIDTHS else None)
    if skeleton is None:
        raise RagcnError(f"nothing names the joints of these {width} values a frame. Set skeleton to their layout.")
    if skeleton == LAYOUTS["mediapipe33"] and width in MEDIAPIPE_WIDTHS[1:]:
        notes.append("MediaPipe Holistic's face and hands ignored")
        values, width = values[:, :_POSE], _POSE
    joints = len(skeleton.joints)
    if width not in (2 * joints, 3 * joints, 4 * joints):
        raise RagcnError(
            f"{width} values a frame do not make the {joints} joints of {skeleton.name}, which need {2 * joints}, "
            f"{3 * joints} or {4 * joints}. {advice}"
        )
    shaped = values.reshape(len(values), joints, -1)
    if shaped.shape[-1] == 4 and channels is None and not _is_depth_then_confidence(shaped):
        raise RagcnError(
            f"{width} values a frame could be one person with x, y, z and a confidence, or two people in 2D. "
            "Set channels='xyzc' for the first. For the second, name the columns like p1_nose_x."
        )
    return shaped, skeleton


def _is_depth_then_confidence(values: NDArray[Any]) -> bool:
    depth, confidence = values[..., 2], values[..., 3]
    return bool(np.any(depth < 0) and not np.any((confidence < 0) | (confidence > 1)))
