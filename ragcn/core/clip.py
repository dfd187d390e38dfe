"""One recorded action."""

import copy
import math
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ragcn.core.clip_input import Positions as Positions
from ragcn.core.clip_input import to_positions
from ragcn.core.errors import RagcnError, check_choice
from ragcn.core.layouts import SkeletonLike, layout
from ragcn.core.mapping import match_joints
from ragcn.core.skeleton import UP_AXES, Skeleton

USUAL_FPS = 30.0
# Rotations, not reflections, so that left stays left: for each up axis, the signed source axis of x, y and z.
_TO_Y_UP = {"y": (1, 2, 3), "-y": (1, -2, -3), "z": (1, 3, -2), "-z": (1, -3, 2), "x": (-2, 1, 3), "-x": (2, -1, 3)}


class Clip:
    """Joint positions over time, as (frame, body, joint, coord). NaN is a missing joint.

    The input may lack the body axis. Exact zeros are missing too, except on the root joint of centred data, and a
    body that is never present is dropped. `channels` says what a joint's values are ("xy", "xyz", "xyc" or "xyzc",
    where c is confidence) when they do not speak for themselves; a confidence up to `min_confidence` is missing.

    `notes` lists what a reader repaired. `source` names the data set, and `simulated` says that no person was
    recorded. A simulated clip's `truth` is (frame, body, joint): 1 where the main cue of its class lies, 0.5 on a
    secondary cue, else 0.
    """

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
    ) -> None:
        self.skeleton = layout(skeleton)
        self.label = None if label is None else str(label)
        self.subject = None if subject is None else str(subject)
        self.name, self.fps, self.notes = name, fps, tuple(notes)
        self.source, self.simulated, self.truth = source, simulated, truth
        try:
            self.positions: Positions = to_positions(positions, self.skeleton, channels, min_confidence)
            self.up = self._checked_up(up)
            if not 0 < fps < math.inf:
                raise RagcnError(f"fps must be a positive number, not {fps}.")
            if truth is not None and truth.shape != self.positions.shape[:3]:
                raise RagcnError(f"truth has shape {truth.shape}, and the positions {self.positions.shape}.")
        except RagcnError as error:
            raise RagcnError(f"{name}: {error}") from error.__cause__
        if self.bodies > 1:
            self._drop_absent_bodies()

    def _checked_up(self, up: str | None) -> str:
        flat = self.positions.shape[-1] == 2
        if up is None:
            return "-y" if flat and "z" in self.skeleton.up else self.skeleton.up
        up = str(up).lower().removeprefix("+")
        check_choice("up axis", up, [axis for axis in UP_AXES if not (flat and "z" in axis)])
        return up

    def _drop_absent_bodies(self) -> None:
        ever = np.any(self.present, axis=(0, 2))
        if not ever.all():
            self.positions = np.ascontiguousarray(self.positions[:, ever])
            self.truth = None if self.truth is None else self.truth[:, ever]

    @classmethod
    def restore(cls, **attributes: Any) -> Self:
        """A clip from the attributes of one that was checked before, taken as they are."""
        clip = cls.__new__(cls)
        vars(clip).update(attributes, truth=None)
        return clip

    @property
    def frames(self) -> int:
        return self.positions.shape[0]

    @property
    def bodies(self) -> int:
        return self.positions.shape[1]

    @property
    def present(self) -> NDArray[np.bool_]:
        """(frame, body, joint): False where the joint is missing."""
        return ~np.isnan(self.positions[..., 0])

    @property
    def upright(self) -> Positions:
        """The positions turned so that y is up. Models and pictures use these."""
        if self.up == "y":
            return self.positions
        axes = np.array(_TO_Y_UP[self.up][: self.positions.shape[-1]])
        return self.positions[..., abs(axes) - 1] * np.sign(axes).astype(np.float32)

    def with_positions(self, positions: Positions) -> Self:
        """This clip with other positions of the same shape, taken as they are: zeros stay real."""
        changed = copy.copy(self)
        changed.positions = positions
        return changed

    def to(self, skeleton: SkeletonLike) -> Self:
        """This clip on another layout, matched by joint name.

        A joint that this layout lacks takes its nearest equivalent (the wrist for a hand, the middle of the hips for
        a pelvis), or is missing if there is none.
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
