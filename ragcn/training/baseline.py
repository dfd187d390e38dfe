"""A model that a run starts from must fit the one that it trains."""

from ragcn.core.errors import RagcnError
from ragcn.nn.model import RAGCN

_SHAPES_A_STREAM = ("width", "max_distance", "window", "features", "body_slots", "resample", "normalize")


def check_baseline(baseline: RAGCN, model: RAGCN) -> None:
    if model.config.schedule == "in_turn" and len(baseline.streams) >= len(model.streams):
        raise RagcnError(
            f"Baseline {baseline.name!r} already has {len(baseline.streams)} stream(s), which are kept as they are, so "
            "nothing would train. Ask for more streams, or set schedule='together' to fine-tune it."
        )
    if model.config.schedule == "in_turn" and baseline.config.schedule == "together" and len(baseline.streams) > 1:
        raise RagcnError(
            f"The streams of baseline {baseline.name!r} were trained together with its output layer, which growing it "
            "would discard. Start from a one-stream model, or set schedule='together' to fine-tune it."
        )
    found, wanted = (vars(each) | each.config.to_dict() for each in (baseline, model))
    for name in ("classes", "skeleton", "coords", *_SHAPES_A_STREAM):
        if found[name] != wanted[name]:
            raise RagcnError(
                f"Baseline {baseline.name!r} does not fit: its {name} is {found[name]}, not {wanted[name]}."
            )
