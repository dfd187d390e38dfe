"""A row's clip as the camera sees it."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ragcn.core.clip import Clip
from ragcn.core.mapping import anatomical_keys
from ragcn.core.skeleton import Skeleton
from viz.drawing.colouring import Row
from viz.drawing.keyframes import Stretch
from viz.drawing.scene import Points, ViewLike, scene

TRAIL_SECONDS = 0.5

_SAME_PLACE = 0.2  # of the spread of the joints; jitter moves them less, and another take more


class Shot:
    """One recording under one camera. Degraded copies of a clip share its shot, so that they line up.

    Args:
        clip: The fullest copy of the recording.
        view: "front", "side", "top", (azimuth, elevation), or None for a three-quarter view.
    """

    def __init__(self, clip: Clip, view: ViewLike) -> None:
        self.clip = clip
        self.scene = scene(clip)
        self.view = self.scene.camera(view)
        self.floor = self.view.project(self.scene.floor)[..., :2]
        self.head = np.array([key == "head" for key in anatomical_keys(clip.skeleton.joints)])

    def project(self, row: Row) -> Points:
        """Project a row's joints. One that was hidden from the model stays where it was.

        Args:
            row: A row that shows this recording.

        Returns:
            (frame, body, joint, 3): rightwards, upwards and towards the camera, in body heights.
        """
        upright = np.where(np.isnan(row.clip.upright), row.unhidden.upright, row.clip.upright)
        return self.view.project(self.scene.place(upright))

    @cached_property
    def trailing(self) -> list[int]:
        """The joints that leave trails."""
        return trailing_joints(self.clip.skeleton)


def shots_of(rows: Sequence[Row], view: ViewLike) -> list[Shot]:
    """Set up the cameras of a picture.

    Args:
        rows: Its rows.
        view: The camera, as for `Shot`.

    Returns:
        A shot for each row. Rows of one recording get the same one.
    """
    clips = fullest_copies([row.whole or row.clip for row in rows])
    shots = {clip: Shot(clip, view) for clip in dict.fromkeys(clips)}
    return [shots[clip] for clip in clips]


def fullest_copies(clips: Sequence[Clip]) -> list[Clip]:
    """Tell degraded copies of a clip from different clips.

    Args:
        clips: Clips, some of which may be copies of one recording.

    Returns:
        For each clip, the copy of its recording that has the most joints.
    """
    fullest_first = sorted(clips, key=lambda clip: -clip.present.sum())
    return [next(other for other in fullest_first if _same_recording(clip, other)) for clip in clips]


def trailing_joints(skeleton: Skeleton) -> list[int]:
    """Choose the joints that leave trails: the ends of the limbs, and the head.

    Args:
        skeleton: The layout.

    Returns:
        The numbers of the joints that have only one bone.
    """
    bones = np.bincount(np.array(skeleton.bones, np.intp).ravel(), minlength=len(skeleton.joints))
    return np.flatnonzero(bones == 1).tolist()


def pose_in(points: Points, stretch: Stretch, wanted: NDArray[np.bool_]) -> Points:
    """Take the pose at a key frame, without losing evidence on a joint that happens to be missing there.

    Args:
        points: (frame, body, joint, 3).
        stretch: The key frame and the frames that it stands for.
        wanted: (body, joint): the joints to take from the nearest frame of the stretch, if need be.

    Returns:
        (body, joint, 3).
    """
    pose = points[stretch.frame].copy()
    frames = np.arange(stretch.start, stretch.stop)
    for body, joint in np.argwhere(wanted & np.isnan(pose[..., 0])):
        known = frames[np.isfinite(points[stretch.span, body, joint, 0])]
        if len(known):
            pose[body, joint] = points[known[np.abs(known - stretch.frame).argmin()], body, joint]
    return pose


def _same_recording(clip: Clip, other: Clip) -> bool:
    if clip is other:
        return True
    if (clip.name, clip.positions.shape) != (other.name, other.positions.shape):
        return False
    # Clips made from arrays are all called "clip", so the name is not enough.
    both = clip.present & other.present
    if not both.any():
        return True
    own, others = clip.positions[both], other.positions[both]
    return bool(np.median(np.abs(own - others)) <= _SAME_PLACE * np.linalg.norm(own.std(axis=0)))
