"""What each of the paper's experiments varies."""

from dataclasses import dataclass, field
from typing import Any

from ragcn.core.config import FEATURES, RECIPES


@dataclass(frozen=True)
class Variant:
    """`columns` name it in the table, and `settings` change the base configuration."""

    columns: dict[str, Any]
    settings: dict[str, Any] = field(default_factory=dict)
    always_finetune: bool = False


_STREAMS = (1, 2, 3, 4)
# Tables I and II test the paper's design. With later streams weighted low, what they see would hardly show.
_PAPERS_2S = {"streams": 2, "later_stream_weight": 1.0}
_COMPONENTS: dict[str, dict[str, Any]] = {
    "2s RA-GCN": {},
    "no activation module": {"activation": "none"},
    "no pretraining": {"pretrain": False},
    "softmax activation": {"activation": "softmax"},
    **{f"{feature} only": {"features": (feature,)} for feature in FEATURES},
}

SWEEPS: dict[str, list[Variant]] = {
    "streams": [Variant({"streams": count}, {"streams": count}) for count in _STREAMS],
    "delta": [Variant({"delta": delta}, _PAPERS_2S | {"delta": delta}) for delta in (0.1, 0.3, 0.5, 0.7, 0.9)],
    # Table II, and a control: one stream through both stages, as the 2s model goes.
    "components": [
        *(Variant({"variant": name}, _PAPERS_2S | settings) for name, settings in _COMPONENTS.items()),
        Variant({"variant": "2s, our output layer"}, {"streams": 2}),
        Variant({"variant": "1s"}, {"streams": 1}),
        Variant({"variant": "1s, trained as long"}, {"streams": 1}, always_finetune=True),
    ],
    # Table I
    "graph": [
        Variant(
            {"max_distance": distance, "window": window}, {"streams": 1, "max_distance": distance, "window": window}
        )
        for window in (5, 9)
        for distance in (1, 2, 3)
    ],
    # Tables V-X
    "robustness": [
        Variant({"recipe": recipe, "streams": count}, RECIPES[recipe] | {"streams": count})
        for recipe in ("default", "paper-protocol")
        for count in _STREAMS
    ],
    # The paper's network (D = 2, 64 to 256 channels) under the base recipe.
    "full-width": [Variant({"streams": count}, {"streams": count, "width": 64, "max_distance": 2}) for count in (1, 3)],
}
