"""Validation clips come from training subjects, so that choosing settings never touches the test set."""

from collections.abc import Iterable

from ragcn.core.clip import Clip
from ragcn.core.errors import RagcnError
from ragcn.data.dataset import Clips
from ragcn.data.names import listed
from ragcn.data.subjects import Subjects, find_subjects
from ragcn.data.training_record import TrainingRecord, record_of
from ragcn.nn.model import RAGCN


def hold_out(clips: Iterable[Clip], subjects: Subjects) -> tuple[Clips, Clips]:
    """Set some training subjects aside, to choose settings on.

    Args:
        clips: The training clips.
        subjects: One subject or several. `3`, `"03"` and `"s03"` are the same person.

    Returns:
        The clips to train on, and the clips of these subjects. A copy of a held-out clip is not trained on.

    Examples:
        >>> import ragcn
        >>> fit, validation = ragcn.hold_out(ragcn.load_dataset("demo").train[:36], 3)
        >>> sorted(set(fit.subjects)), len(validation)
        (['1', '2'], 12)
    """
    clips = Clips.of(clips)
    if not any(clips.subjects):
        raise RagcnError("These clips name no subjects, so none can be held out.")
    held = find_subjects(subjects, clips.subjects)
    is_held = [subject in held for subject in clips.subjects]
    digests = clips.digests
    held_digests = {digest for digest, held_out in zip(digests, is_held, strict=True) if held_out}
    fit, validation = clips.take(digest not in held_digests for digest in digests), clips.take(is_held)
    fit.split = validation.split = f"{clips.split} Held out for validation: {listed(held)}.".lstrip()
    return fit, validation


def check_unseen(held: Clips, clips: Clips, baseline: RAGCN | None = None, role: str = "validation") -> None:
    """Refuse, before training starts, a score that would come from what the model has learnt by heart.

    Args:
        held: The clips that will be scored.
        clips: The training clips.
        baseline: The model that training starts from. It must not have seen these clips or a held-out subject.
        role: What the message calls the scored clips.
    """
    training = TrainingRecord.of(clips)
    if twins := training.seen_clips(held):
        raise RagcnError(
            f"{len(twins):,} {role} clips are also training clips, such as {twins[0]!r}. "
            "ragcn.hold_out sets a subject aside."
        )
    if baseline is None or (earlier := record_of(baseline)) is None:
        return
    advice = "Use a baseline that was trained with the same subjects held out, or give none."
    shared_anyway = training.seen_subjects(held)
    if subjects := [subject for subject in earlier.seen_subjects(held) if subject not in shared_anyway]:
        raise RagcnError(f"Baseline {baseline.name!r} was trained on {role} subject {listed(subjects)}. {advice}")
    if twins := earlier.seen_clips(held):
        raise RagcnError(
            f"Baseline {baseline.name!r} was trained on {len(twins):,} {role} clips, such as {twins[0]!r}. {advice}"
        )
