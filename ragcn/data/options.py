"""What the user can say about files that do not say it themselves."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike

from ragcn.core.axes import checked_axis
from ragcn.core.clip import Clip, fit_image_depth
from ragcn.core.clip_input import CHANNELS
from ragcn.core.errors import RagcnError, check_choice, check_type
from ragcn.core.layouts import SkeletonLike, layout
from ragcn.core.skeleton import Skeleton

# What `columns` can say that a table's column holds.
COLUMN_MEANINGS = (
    *("clip", "label", "subject", "split", "frame", "time", "body"),
    *("joint", "x", "y", "z", "confidence", "positions"),
)


class Caution(str):
    """A clip's note that the user should check. `read_clip` warns of it, and a data set's report lists it."""


@dataclass(frozen=True)
class ReadOptions:
    """The options of `read_clip` or `load_dataset`, as a reader gets them. None means that one was not given.

    Args:
        skeleton: The layout that the user asked for.
        up: The axis that points up.
        channels: What a joint's values are, such as "xyc".
        min_confidence: A joint whose confidence is at most this is missing.
        fps: Frames a second.
        columns: What a table's columns hold.
        facing: The axis that people face along.
    """

    skeleton: Skeleton | None = None
    up: str | None = None
    channels: str | None = None
    min_confidence: float = 0.0
    fps: float | None = None
    columns: Mapping[str, Any] | None = None
    facing: str | None = None

    @classmethod
    def checked(
        cls,
        skeleton: SkeletonLike | None,
        up: str | None,
        channels: str | None,
        min_confidence: float,
        fps: float | None,
        columns: Mapping[str, Any] | None = None,
        facing: str | None = None,
    ) -> "ReadOptions":
        """Build the options, and refuse a mistyped one once rather than once for each file.

        Args:
            skeleton: A layout, the name of a built-in one, or a `.toml` file.
            up: The axis that points up.
            channels: What a joint's values are.
            min_confidence: A joint whose confidence is at most this is missing.
            fps: Frames a second.
            columns: What a table's columns hold.
            facing: The axis that people face along.

        Returns:
            The options, in their plain spellings.
        """
        up = None if up is None else checked_axis("up axis", up)
        facing = None if facing is None else checked_axis("facing axis", facing)
        if channels is not None:
            check_choice("channels", channels, CHANNELS)
        if columns is not None:
            check_type("columns", columns, Mapping, "a dictionary such as {'label': 'move'}")
            for meaning in columns:
                check_choice("key of columns", meaning, COLUMN_MEANINGS)
            # An index or an array is shortened in its repr, which names the cache.
            columns = {key: value.tolist() if hasattr(value, "tolist") else value for key, value in columns.items()}
        return cls(None if skeleton is None else layout(skeleton), up, channels, min_confidence, fps, columns, facing)

    def clip(self, positions: ArrayLike, skeleton: SkeletonLike, name: str, **found: Any) -> Clip:
        """Make a clip from what a reader found in a file. What the user declared overrules it.

        Args:
            positions: An array of (frame, joint, coord) or (frame, body, joint, coord).
            skeleton: The layout of `positions`.
            name: The clip's name.
            **found: Other arguments of `Clip` that the file states, such as `fps`, `up` or `label`.

        Returns:
            The clip, mapped onto the user's layout if they asked for another.
        """
        if self.up and self.up != found.get("up"):
            found.pop("facing", None)  # it was worked out for another up axis
        declared = {"up": self.up, "channels": self.channels, "fps": self.fps, "facing": self.facing}
        found |= {key: value for key, value in declared.items() if value is not None}
        try:
            clip = Clip(positions, skeleton, name=name, min_confidence=self.min_confidence, **found)
        except RagcnError as error:
            raise RagcnError(str(error).removeprefix(f"{name}: ")) from error  # the caller names the whole path
        if found.get("channels") == "xyz" and self.channels is None:  # a column named z need not be to scale
            fit_image_depth(clip)
        return clip if self.skeleton is None or self.skeleton is skeleton else clip.to(self.skeleton)
