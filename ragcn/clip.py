"""One recorded action."""

import copy
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ragcn.errors import RagcnError, check_choice
from ragcn.layouts import layout
from ragcn.skeleton import UP_AXES, Skeleton

Positions = NDArray[np.float32]  # (frame, body, joint, coord)

# Rotations, not reflections, so that left stays left: for each up axis, the signed source axis of x, y and z.
_TO_Y_UP = {"y": (1, 2, 3), "-y": (1, -2, -3), "z": (1, 3, -2), "-z": (1, -3, 2), "x": (-2, 1, 3), "-x": (2, -1, 3)}


class Clip:
    """Joint positions over time, as (frame, body, joint, coord). NaN is a missing joint.

    `source` names the data set, and `simulated` says that no person was recorded. A simulated clip's `truth` is
    (frame, body, joint): 1 where the main cue of its class lies, 0.5 on a secondary cue, else 0.
    """

    def __init__(
        self,
        positions: ArrayLike,
        skeleton: Skeleton | str,
        label: str | None = None,
        *,
        name: str = "clip",
        subject: str | None = None,
        up: str | None = None,
        fps: float = 30.0,
        source: str | None = None,
        simulated: bool = False,
        truth: NDArray[np.float32] | None = None,
    ) -> None:
        self.skeleton = layout(skeleton)
        self.label = None if label is None else str(label)
        self.name, self.subject, self.fps = name, subject, fps
        self.source, self.simulated, self.truth = source, simulated, truth
        self.up = up or self.skeleton.up
        check_choice("up axis", self.up, UP_AXES)
        values = np.array(positions, dtype=np.float32, order="C")
        if values.ndim == 3:
            values = values[:, None]
        if values.ndim != 4 or values.shape[2] != len(self.skeleton.joints) or values.shape[3] not in (2, 3):
            raise RagcnError(f"{name}: positions have shape {values.shape}, which does not fit {self.skeleton}.")
        values[~np.isfinite(values).all(-1) | (values == 0).all(-1)] = np.nan
        self.positions: Positions = values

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

    def __repr__(self) -> str:
        kind = "simulated " if self.simulated else ""
        return f"<{kind}Clip {self.name!r}: {self.label!r}, {self.frames} frames, {self.bodies} x {self.skeleton.name}>"
