"""What the user can say about files that do not say it themselves."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike

from ragcn.core.clip import Clip
from ragcn.core.clip_input import CHANNELS
from ragcn.core.errors import RagcnError, check_choice
from ragcn.core.layouts import SkeletonLike, layout
from ragcn.core.skeleton import UP_AXES, Skeleton


@dataclass(frozen=True)
class ReadOptions:
    skeleton: Skeleton | None = None
    up: str | None = None
    channels: str | None = None
    min_confidence: float = 0.0
    fps: float | None = None

    @classmethod
    def checked(
        cls,
        skeleton: SkeletonLike | None,
        up: str | None,
        channels: str | None,
        min_confidence: float,
        fps: float | None,
    ) -> "ReadOptions":
        """Refuse a mistyped option once, rather than once for each file."""
        if up is not None:
            up = up.lower().removeprefix("+")
            check_choice("up axis", up, UP_AXES)
        if channels is not None:
            check_choice("channels", channels, CHANNELS)
        return cls(None if skeleton is None else layout(skeleton), up, channels, min_confidence, fps)

    def clip(self, positions: ArrayLike, skeleton: Skeleton, name: str, **found: Any) -> Clip:
        """A clip from what a reader `found`, overruled by what the user declared."""
        declared = {"up": self.up, "channels": self.channels, "fps": self.fps}
        found |= {key: value for key, value in declared.items() if value is not None}
        try:
            clip = Clip(positions, skeleton, name=name, min_confidence=self.min_confidence, **found)
        except RagcnError as error:
            raise RagcnError(str(error).removeprefix(f"{name}: ")) from error  # the caller names the whole path
        return clip if self.skeleton is None or self.skeleton is skeleton else clip.to(self.skeleton)
