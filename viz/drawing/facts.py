"""What a reader must be told about the explanations in a picture."""

from collections.abc import Sequence

from ragcn.attribution.explanation import Explanation
from ragcn.core.errors import RagcnError
from viz.drawing.captions import clip_caption, method_name, once_each
from viz.drawing.lettering import two_digits

_METHODS_NAMED = 4  # the rows name them too
_RUNS = {
    "none": "the run that made the decision, with no masks",
    "predicted": "the paper’s view: each stream sees only what the earlier ones left",
    "stored": "each stream sees the masks stored with the model",
}


def question(found: Sequence[Explanation]) -> str:
    """Name the classes that are explained.

    Args:
        found: The explanations.

    Returns:
        A phrase such as “throw” rather than “catch”.
    """
    asked = (f"“{each.target}” rather than “{each.against}”" if each.against else f"“{each.target}”" for each in found)
    return "; ".join(dict.fromkeys(asked))


def method_of(explanation: Explanation) -> str:
    """Name the method that made a map.

    Args:
        explanation: The explanation.

    Returns:
        The method as a paper would spell it, with its layer if one was chosen.
    """
    name = method_name(explanation.method)
    return name if explanation.layer is None else f"{name} at layer {explanation.layer}"


def sources(found: Sequence[Explanation]) -> list[str]:
    """Say what made the maps.

    Args:
        found: The explanations.

    Returns:
        The clips, models, methods and baselines.
    """
    methods = {method_of(each): None for each in found}
    facts = [
        clip_caption(*(each.clip for each in found)),
        once_each(each.model for each in found),
        once_each(methods) if len(methods) <= _METHODS_NAMED else f"{len(methods)} methods",
    ]
    baselines = once_each(each.baseline for each in found if each.baseline)
    return [*facts, f"baseline: {baselines}"] if baselines else facts


def thresholds(found: Sequence[Explanation], mode: str, threshold: float | None) -> list[str]:
    """Say how the maps were thresholded. δ is named only for models that have one.

    Args:
        found: The explanations.
        mode: The picture's mode.
        threshold: The picture's threshold.

    Returns:
        The facts, if there are any.
    """
    if mode == "heat":
        return [f"grey below {threshold:g} of the scale"] if threshold else []
    ran_at = once_each(f"{each.delta:g}" for each in found if each.delta is not None)
    masked_at = once_each(f"{each.delta:g}" for each in found if each.masks == "predicted" and _masked(each))
    if mode == "seen":
        return [f"δ = {masked_at}"] if masked_at else []
    shown = once_each(f"{each.threshold if threshold is None else threshold:g}" for each in found)
    if any(each.delta is None for each in found):
        return [f"activated above {shown} of the map’s peak"]
    return [f"δ = {shown} (the model ran at {ran_at})" if masked_at and shown != ran_at else f"δ = {shown}"]


def masking(found: Sequence[Explanation]) -> list[str]:
    """Say whether the streams ran as they do to decide, or masked as in the paper.

    Args:
        found: The explanations.

    Returns:
        The facts. There are none for models with one stream.
    """
    streamed = [each for each in found if each.seen is not None and len(each.seen) > 1]
    # A file from before `masks` was recorded shows them in what its streams saw.
    kinds = {each: each.masks or ("predicted" if _masked(each) else "none") for each in streamed}
    facts = []
    for kind in dict.fromkeys(kinds.values()):
        own = [each for each in streamed if kinds[each] == kind]
        whose = f"{once_each(each.model for each in own)}: " if len(own) < len(streamed) else ""
        facts.append(whose + _RUNS[kind])
    if any(kinds[each] == "predicted" and _masked(each) and not _masks_follow_target(each) for each in streamed):
        facts.append("the masks follow what the streams predict, not the class shown")
    return facts


def caveats(found: Sequence[Explanation]) -> list[str]:
    """Collect what should make a reader wary: maps that miss their sum, and clips that the model repaired.

    Args:
        found: The explanations.

    Returns:
        Sentences, each once. Where there are several clips, each sentence names its own.
    """
    several = len({each.clip.name for each in found}) > 1
    sentences = (f"{each.clip.name}: {text}" if several else text for each in found for text in each.caveats)
    return list(dict.fromkeys(sentences))


def shared_unit(found: Sequence[Explanation]) -> str | None:
    """Find the unit of a colour scale that maps will share, and refuse maps that cannot.

    Args:
        found: The explanations.

    Returns:
        The unit, or None if it is unknown but all the maps come from one method.
    """
    units = {each.unit or f"of {each.method}" for each in found}
    if len(units) > 1:
        listed = once_each(f"{each.method} ({each.unit or 'no unit'})" for each in found)
        raise RagcnError(f"Maps in different units cannot share a colour scale: {listed}.")
    return found[0].unit


def with_unit(text: str, unit: str | None) -> str:
    """Label a scale.

    Args:
        text: What it measures.
        unit: Its unit, if that is known.

    Returns:
        A label such as "score (logit)".
    """
    return f"{text} ({unit})" if unit else text


def scale_note(limit: float, unit: str | None) -> str:
    """Say where a map's own colour scale ends.

    Args:
        limit: The score at its end.
        unit: The scores' unit, if that is known.

    Returns:
        A note such as "scale ±0.4 logit".
    """
    return f"scale ±{two_digits(limit)} {unit or ''}".strip()


def _masked(explanation: Explanation) -> bool:
    return explanation.seen is not None and bool((~explanation.seen.data & explanation.clip.present).any())


def _masks_follow_target(explanation: Explanation) -> bool:
    first = explanation.probabilities.loc["stream 1"].idxmax()
    return explanation.against is None and explanation.target == explanation.predicted == first
