"""Running a model on raw clips. Nothing here reads a label."""

import warnings
from collections.abc import Iterable

import pandas as pd
from jaxtyping import Float
from torch import Tensor

from ragcn.core.clip import Clip
from ragcn.core.errors import RagcnError
from ragcn.data.dataset import Clips
from ragcn.models.clip_length import check_length
from ragcn.models.kinds import Model, adapt


def logits(model: Model, clips: Iterable[Clip]) -> Float[Tensor, "clip output class_"]:
    """Run a model on clips.

    Args:
        model: An RA-GCN or a wrapped network.
        clips: Raw clips in the model's layout.

    Returns:
        The logits on the CPU, in the clips' order. Output 0 is the decision, and output s is stream s.
    """
    return adapt(model).logits(clips)


def check_model(model: object) -> None:
    """Refuse anything that is not a model, and say how to get one.

    Args:
        model: What the caller was given.
    """
    adapt(model)


def check_finite(model: Model, name: str, scores: Tensor) -> None:
    """Refuse logits that hold NaN or infinity, since no class or score could follow from them.

    Args:
        model: The model that gave them.
        name: The clip's name.
        scores: The logits.
    """
    if not scores.isfinite().all():
        raise RagcnError(
            f"Model {model.name!r} gave NaN or infinite logits for clip {name!r}. Its weights may be damaged, or it "
            "may divide by a length that is zero, as it is for a missing joint."
        )


def predict(model: Model, clips: Clip | Iterable[Clip]) -> pd.DataFrame:
    """Classify raw clips.

    Args:
        model: An RA-GCN or a wrapped network.
        clips: One clip or many, in the model's layout.

    Returns:
        Probabilities, with a row for each clip and a column for each class. If the model repaired any clips, there is
        one warning, and `attrs["repairs"]` says what was done to each.

    Raises:
        RagcnError: If a clip, without its opening and closing waits, is over 2.5 times as long as any that the model
            trained on. `ragcn.scan` reads such recordings.

    Examples:
        >>> import ragcn
        >>> clips = ragcn.load_dataset("demo").test[:2]
        >>> ragcn.predict(ragcn.load_model("demo-1s"), clips).sum(axis=1).round(3).tolist()
        [1.0, 1.0]
    """
    adapter, clips = adapt(model), Clips.of(clips)
    scores, repaired = adapter.answers(check_length(model, clip) for clip in clips)
    names = clips.names
    for place in (~scores.flatten(1).isfinite().all(dim=1)).nonzero()[:, 0].tolist():
        check_finite(model, names[place], scores[place])
    probabilities = scores[:, 0].softmax(dim=1).numpy()
    table = pd.DataFrame(probabilities, pd.Index(names, name="clip"), pd.Index(model.classes, name="class"))
    if repaired:
        table.attrs["repairs"] = {names[place]: repaired[place] for place in sorted(repaired)}
        first = min(repaired)
        warnings.warn(
            f"{len(repaired):,} of {len(clips):,} clips were repaired, and attrs['repairs'] says how. "
            f"The first is {names[first]!r}: {' '.join(repaired[first])}",
            stacklevel=2,
        )
    return table
