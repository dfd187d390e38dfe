"""How long the clips are that a model can read, judged from those that it trained on."""

from typing import Any

from ragcn.core.clip import Clip
from ragcn.core.errors import RagcnError

_TOO_LONG = 2.5  # times the longest training clip
_USUAL_SECONDS = 2.0  # of an action, for a model with no record of its training clips


def usual_frames(model: Any, fps: float) -> int:
    """The length of the model's median training clip at this frame rate, or two seconds if that is unknown."""
    known = getattr(model, "typical_clip", None) is not None
    return max(2, round(fps * (model.typical_clip / model.fps if known else _USUAL_SECONDS)))


def is_too_long(model: Any, clip: Clip) -> bool:
    """Whether the clip is so long that the model could only guess. Waits that the model cuts do not count."""
    if getattr(model, "longest_clip", None) is None:
        return False
    # Both in frames and in seconds, since a file that states no frame rate is given the usual one.
    most = _TOO_LONG * model.longest_clip * max(1, clip.fps / model.fps)
    return bool(clip.frames > most and len(model.prepare(clip).kept) > most)


def check_length(model: Any, clip: Clip) -> Clip:
    """Pass a clip on, unless it is too long."""
    if is_too_long(model, clip):
        longest = model.longest_clip / model.fps
        raise RagcnError(
            f"Clip {clip.name!r} lasts {clip.frames / clip.fps:.1f} s ({clip.frames:,} frames at {clip.fps:g} a "
            f"second), and the longest that model {model.name!r} trained on lasts {longest:.1f} s, so one answer for "
            "all of it would be a guess. Use ragcn.scan(model, clip) for the classes over time, or ragcn.edit.cut for "
            "one stretch. If the frame rate is wrong, read the clip again with fps=."
        )
    return clip
