"""What each experiment varies."""

from dataclasses import dataclass, field
from typing import Any

from ragcn.core.config import FEATURES, PAPERS_MASKS, RECIPES, Config
from ragcn.core.errors import RagcnError


@dataclass(frozen=True)
class Variant:
    """One kind of model in a sweep. `columns` name it in the table, and `settings` change the base configuration."""

    columns: dict[str, Any]
    settings: dict[str, Any] = field(default_factory=dict)
    always_finetune: bool = False


_STREAMS = (1, 2, 3, 4)
# The paper's design under our optimiser. Half of the clips stay unmasked, which suits it better on small data.
_PAPERS_DESIGN = PAPERS_MASKS | {"masked_share": 0.5}
_COMPONENTS: dict[str, dict[str, Any]] = {
    "2s RA-GCN": {},
    "no activation module": {"activation": "none"},
    "no pretraining": {"pretrain": False},
    "softmax activation": {"activation": "softmax"},
    **{f"{feature} only": {"features": (feature,)} for feature in FEATURES},
    "2s, our output layer": {"later_stream_weight": 0.1},
    "1s": {"streams": 1},
}
_MASKINGS: dict[str, dict[str, Any]] = {
    "one stream": {"streams": 1},
    "the paper's masks": PAPERS_MASKS,
    "plain ensemble": {"activation": "none"},
    "masks that ignore CAM": {"training_masks": "shuffled"},
    "our masks": {},
}

SWEEPS: dict[str, list[Variant]] = {
    "streams": [Variant({"streams": count}, {"streams": count}) for count in _STREAMS],
    "delta": [Variant({"delta": delta}, {"streams": 2, "delta": delta}) for delta in (0.1, 0.3, 0.5, 0.7, 0.9)],
    "masking": [Variant({"variant": name}, {"streams": 3} | settings) for name, settings in _MASKINGS.items()],
    # Table II, and a control: one stream through both stages, as the 2s model goes.
    "components": [
        *(Variant({"variant": name}, _PAPERS_DESIGN | {"streams": 2} | own) for name, own in _COMPONENTS.items()),
        Variant({"variant": "1s, trained as long"}, _PAPERS_DESIGN | {"streams": 1}, always_finetune=True),
    ],
    # Table I
    "graph": [
        Variant({"max_distance": reach, "window": window}, {"streams": 1, "max_distance": reach, "window": window})
        for window in (5, 9)
        for reach in (1, 2, 3)
    ],
    # Tables V-X
    "robustness": [Variant({"streams": count}, {"streams": count}) for count in _STREAMS],
    # The paper's network (D = 2, 64 to 256 channels) under the base recipe.
    "full-width": [Variant({"streams": count}, {"streams": count, "width": 64, "max_distance": 2}) for count in (1, 3)],
}
_UNDER_EACH_RECIPE = ("masking", "robustness")
_PROTOCOL = ("fill_gaps", "repair", "train_degraded")  # what sets the paper's protocol apart


def variants(sweep: str, base: Config) -> list[Variant]:
    """The sweep's variants, with every setting that their labels imply, whatever `base` says of those."""
    varied = {name: getattr(Config, name) for variant in SWEEPS[sweep] for name in variant.settings}
    recipes = _recipes(sweep, base) if sweep in _UNDER_EACH_RECIPE else [Variant({})]
    return [
        Variant(recipe.columns | own.columns, varied | recipe.settings | own.settings, own.always_finetune)
        for recipe in recipes
        for own in SWEEPS[sweep]
    ]


def _recipes(sweep: str, base: Config) -> list[Variant]:
    """The default recipe is run beside the paper's protocol. Any other recipe is run alone, under its own name."""
    name = min(RECIPES, key=lambda name: len(base.differences(Config.from_recipe(name))))
    if changed := [each for each in base.differences(Config.from_recipe(name)) if each in _PROTOCOL]:
        raise RagcnError(
            f"The {sweep} sweep labels its rows by recipe, and {', '.join(changed)} would no longer be that of "
            f"{name!r}. Leave that setting out, or choose recipe='paper-protocol'."
        )
    protocol = Variant({"recipe": "paper-protocol"}, RECIPES["paper-protocol"])
    own = Variant({"recipe": name})
    return {"default": [own, protocol], "paper-protocol": [protocol]}.get(name, [own])
