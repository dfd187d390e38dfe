"""One recorded action."""

import copy
import hashlib
import math
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ragcn.core import image_depth
from ragcn.core.axes import checked_axis, checked_facing, turn_upright
from ragcn.core.clip_input import Positions as Positions
from ragcn.core.clip_input import to_positions
from ragcn.core.errors import RagcnError
from ragcn.core.layouts import SkeletonLike, layout
from ragcn.core.mapping import match_joints
from ragcn.core.skeleton import Skeleton

USUAL_FPS = 30.0


class Clip:
    """The positions of the joints of one or more bodies over time.

    NaN, infinity and exact zeros mark a missing joint, except on the root joint of centred data. A body that is never
    present is dropped.

    Args:
        positions: An array of (frame, joint, coord) or (frame, body, joint, coord). It is copied.
        skeleton: The joint layout: a `Skeleton`, a built-in name such as "coco17", or the path of a `.toml` file.
        label: The clip's class, if it is known.
        name: What the clip is called in figures and messages.
        subject: Who was recorded.
        up: The axis that points up, such as "z" or "-y". The default is the layout's.
        fps: Frames a second.
        source: The name of the clip's data set.
        simulated: Whether the clip was generated rather than recorded.
        truth: For a simulated clip, an array of (frame, body, joint) that is 1 on the main cue of its class, 0.5 on a
            secondary cue and 0 elsewhere.
        channels: What a joint's values are: "xy", "xyz", "xyc" or "xyzc", where c is confidence. By default this is
            worked out from the values. "xyz" also says that z is to scale, which that of MediaPipe's image
            landmarks is not.
        min_confidence: A joint whose confidence is at most this is missing.
        notes: What a reader repaired or left out.
        facing: In 3D, the axis that a person looks along when they face the camera or the front of the scene. The
            default is "-z", or "y" if z is up.

    Attributes:
        positions: A float32 array of (frame, body, joint, coord) in the recording's own axes, with NaN for a missing
            joint. The other arguments, apart from `channels` and `min_confidence`, are attributes too.

    Examples:
        >>> import ragcn
        >>> recorded = ragcn.load_dataset("demo").test.first("throw").positions
        >>> clip = ragcn.Clip(recorded, "ntu25", label="throw")
        >>> clip.to("coco17").positions.shape[1:]
        (1, 17, 3)
    """

    facing: str | None = None
    origin: str | None = None  # the digest of the recording that this clip was made from
    unoccluded: Positions | None = None  # set by `ragcn.degrade`: the positions before it hid any

    def __init__(
        self,
        positions: ArrayLike,
        skeleton: SkeletonLike,
        label: str | None = None,
        *,
        name: str = "clip",
        subject: str | None = None,
        up: str | None = None,
        fps: float = USUAL_FPS,
        source: str | None = None,
        simulated: bool = False,
        truth: NDArray[np.float32] | None = None,
        channels: str | None = None,
        min_confidence: float = 0.0,
        notes: Iterable[str] = (),
        facing: str | None = None,
    ) -> None:
        self.skeleton = layout(skeleton)
        self.label = None if label is None else str(label)
        self.subject = None if subject is None else str(subject)
        self.name, self.fps, self.notes = name, fps, tuple(notes)
        self.source, self.simulated, self.truth = source, simulated, truth
        try:
            self.positions: Positions = to_positions(positions, self.skeleton, channels, min_confidence)
            self.up = self._checked_up(up)
            if facing is not None:
                self.facing = checked_facing(facing, self.up, self.positions.shape[-1])
            if not 0 < fps < math.inf:
                raise RagcnError(f"fps must be a positive number, not {fps}.")
            if truth is not None and truth.shape != self.positions.shape[:3]:
                raise RagcnError(f"truth has shape {truth.shape}, and the positions {self.positions.shape}.")
        except RagcnError as error:
            raise RagcnError(f"{name}: {error}") from error.__cause__
        if self.bodies > 1:
            self._drop_absent_bodies()
        if channels != "xyz":
            fit_image_depth(self)

    def _checked_up(self, up: str | None) -> str:
        coords = self.positions.shape[-1]
        if up is None:
            return "-y" if coords == 2 and "z" in self.skeleton.up else self.skeleton.up
        return checked_axis("up axis", up, coords)

    def _drop_absent_bodies(self) -> None:
        ever = np.any(self.present, axis=(0, 2))
        if not ever.all():
            self.positions = np.ascontiguousarray(self.positions[:, ever])
            self.truth = None if self.truth is None else self.truth[:, ever]

    @classmethod
    def restore(cls, **attributes: Any) -> Self:
        """A clip from the attributes of one that was checked before, taken as they are.

        Args:
            **attributes: The attributes of a `Clip`.

        Returns:
            The clip, with no `truth`.
        """
        clip = cls.__new__(cls)
        vars(clip).update(attributes, truth=None)
        return clip

    @property
    def frames(self) -> int:
        """The number of frames."""
        return self.positions.shape[0]

    @property
    def bodies(self) -> int:
        """The number of bodies."""
        return self.positions.shape[1]

    @property
    def present(self) -> NDArray[np.bool_]:
        """An array of (frame, body, joint) that is False where the joint is missing."""
        return ~np.isnan(self.positions[..., 0])

    @property
    def digest(self) -> str:
        """A name for the recording, which is equal for equal positions and is kept by a degraded or mapped copy."""
        return self.origin or hashlib.sha256(np.ascontiguousarray(self.positions).data).hexdigest()[:20]

    @property
    def upright(self) -> Positions:
        """The positions turned so that y is up and the camera is towards -z. Models and pictures use these."""
        return turn_upright(self.positions, self.up, self.facing)

    def with_positions(self, positions: Positions) -> Self:
        """A copy of this clip with other positions, which are not checked: zeros stay real.

        Args:
            positions: An array of (frame, body, joint, coord) in this clip's own axes.

        Returns:
            The new clip. It shares `positions` rather than copying it.
        """
        changed = copy.copy(self)
        changed.positions, changed.unoccluded = positions, None
        changed.origin = self.digest
        return changed

    def with_upright(self, positions: Positions) -> Self:
        """Like `with_positions`, for positions that were computed from `upright`.

        Args:
            positions: An array of (frame, body, joint, coord) in upright axes.

        Returns:
            The new clip, whose own axes are the upright ones.
        """
        changed = self.with_positions(positions)
        changed.up, changed.facing = "y", None
        return changed

    def to(self, skeleton: SkeletonLike) -> Self:
        """This clip on another layout, with the joints matched by name.

        A joint that this clip's layout lacks takes its nearest equivalent, such as the wrist for a hand or the middle
        of the hips for a pelvis. It is missing if there is none.

        Args:
            skeleton: The other layout, such as `model.skeleton`.

        Returns:
            A new clip, in the same axes and units.
        """
        target = layout(skeleton)
        sources = joint_sources(self.skeleton, target)
        mapped = self.with_positions(gather_joints(self.positions, sources, np.nan))
        mapped.skeleton = target
        mapped.truth = None if self.truth is None else gather_joints(self.truth, sources, 0)
        if not mapped.present.any():
            raise RagcnError(f"{self.name}: none of the joints that {target.name} needs is present.")
        mapped._drop_absent_bodies()
        return mapped

    def __repr__(self) -> str:
        kind = "simulated " if self.simulated else ""
        return f"<{kind}Clip {self.name!r}: {self.label!r}, {self.frames} frames, {self.bodies} x {self.skeleton.name}>"


def fit_image_depth(clip: Clip) -> None:
    """Scale a new clip's z in place if it is MediaPipe's image depth and too large, and add a note."""
    scale = image_depth.depth_scale(clip.positions, clip.skeleton, clip.up)
    if scale < 1:
        clip.positions[..., 2] *= scale
        clip.notes += (image_depth.NOTE,)


def as_version_1(clip: Clip) -> Clip:
    """The clip as models and explanations of format version 1 saw it: a 3D clip with y down was turned round."""
    if clip.up != "-y" or clip.facing or clip.positions.shape[-1] == 2:
        return clip
    turned = copy.copy(clip)
    turned.facing = "z"
    return turned


def joint_sources(source: Skeleton, target: Skeleton) -> tuple[tuple[int, ...], ...]:
    """For each joint of `target`, the joints of `source` whose mean it is."""
    sources = match_joints(source.joints, target.joints)
    if not any(sources):
        raise RagcnError(
            f"Layouts {source.name} and {target.name} have no joint names in common, so neither maps onto the other. "
            f"{target.name} has: {', '.join(target.joints)}."
        )
    return sources


def gather_joints(values: NDArray[np.float32], sources: tuple[tuple[int, ...], ...], fill: float) -> Positions:
    """Rebuild the joint axis (the third) from `sources`, with `fill` where a joint has none."""
    gathered = values.take([joints[0] if joints else 0 for joints in sources], axis=2)
    for index, joints in enumerate(sources):
        if len(joints) != 1:
            gathered[:, :, index] = values[:, :, list(joints)].mean(axis=2) if joints else fill
    return gathered
