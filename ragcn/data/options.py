"""What the user can say about files that do not say it themselves."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike

from ragcn.clip import Clip
from ragcn.errors import RagcnError
from ragcn.skeleton import Skeleton


@dataclass(frozen=True)
class ReadOptions:
    skeleton: Skeleton | None = None
    up: str | None = None
    channels: str | None = None
    min_confidence: float = 0.0
    fps: float | None = None

    def clip(self, positions: ArrayLike, skeleton: Skeleton, name: str, **found: Any) -> Clip:
        """A clip from what a reader `found`, overruled by what the user declared."""
        declared = {"up": self.up, "channels": self.channels, "fps": self.fps}
        found |= {key: value for key, value in declared.items() if value is not None}
        try:
            clip = Clip(positions, skeleton, name=name, min_confidence=self.min_confidence, **found)
        except RagcnError as error:
            raise RagcnError(str(error).removeprefix(f"{name}: ")) from error  # the caller names the whole path
        return clip if self.skeleton is None or self.skeleton is skeleton else clip.to(self.skeleton)
