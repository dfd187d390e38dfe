"""Validation clips come from training subjects, so that choosing settings never touches the test set."""

from collections.abc import Iterable

from ragcn.clip import Clip
from ragcn.data.dataset import Clips
from ragcn.errors import RagcnError, check_choice


def hold_out(clips: Iterable[Clip], subjects: Iterable[str | int]) -> tuple[Clips, Clips]:
    """The clips of all other subjects, and the clips of these."""
    clips = Clips.of(clips)
    known = sorted({subject for subject in clips.subjects if subject is not None})
    if not known:
        raise RagcnError("These clips name no subjects, so none can be held out.")
    held = [subjects] if isinstance(subjects, str) else [str(subject) for subject in subjects]
    for subject in held:
        check_choice("training subject", subject, known)
    is_held = [subject in held for subject in clips.subjects]
    kept, validation = (
        clips.take(index for index, each in enumerate(is_held) if each == side) for side in (False, True)
    )
    return kept, validation
