"""Validation clips come from training subjects, so that choosing settings never touches the test set."""

from collections.abc import Iterable

from ragcn.core.clip import Clip
from ragcn.core.errors import RagcnError, check_choice
from ragcn.data.dataset import Clips
from ragcn.data.report import shared_clips


def hold_out(clips: Iterable[Clip], subjects: Iterable[str | int] | str | int) -> tuple[Clips, Clips]:
    """The clips of all other subjects, and the clips of these."""
    clips = Clips.of(clips)
    known = sorted({subject for subject in clips.subjects if subject is not None})
    if not known:
        raise RagcnError("These clips name no subjects, so none can be held out.")
    named = subjects if isinstance(subjects, Iterable) and not isinstance(subjects, str) else [subjects]
    held = [str(subject) for subject in named]
    for subject in held:
        check_choice("training subject", subject, known)
    is_held = [subject in held for subject in clips.subjects]
    return clips.take(not each for each in is_held), clips.take(is_held)


def check_unseen(validation: Clips, clips: Clips) -> None:
    """Refuse validation clips that are also trained on. Only clips that share a name are read."""
    names = set(validation.names) & set(clips.names)
    if twins := shared_clips(*([each for each in side.entries if each.name in names] for side in (clips, validation))):
        raise RagcnError(
            f"{len(twins):,} validation clips are also training clips, such as {twins[0][0]!r}. "
            "ragcn.hold_out sets a subject aside."
        )
