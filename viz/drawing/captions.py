"""The words round a picture: names of methods, and lines that say what made it."""

from collections.abc import Iterable, Mapping
from typing import Any

from ragcn.core.clip import Clip

_METHOD_NAMES = {
    "cam": "CAM",
    "grad_cam": "Grad-CAM",
    "deeplift": "DeepLift",
    "gradient_shap": "GradientSHAP",
    "integrated_gradients": "Integrated Gradients",
    "input_x_gradient": "Input × gradient",
}


def method_name(method: str) -> str:
    """Spell an attribution method as a paper would.

    Args:
        method: The name that `ragcn.explain` takes, such as "grad_cam".

    Returns:
        The printed name, such as "Grad-CAM".
    """
    return _METHOD_NAMES.get(method, method[:1].upper() + method[1:].replace("_", " "))


def clip_caption(*clips: Clip) -> str:
    """Name clips and their data set, and say which are simulated.

    Args:
        *clips: The clips in the picture. Repeats are named once.

    Returns:
        A phrase such as "simulated clip throw_3 (demo)".
    """
    names: dict[tuple[bool, str | None], dict[str, None]] = {}
    for clip in clips:
        names.setdefault((clip.simulated, clip.source), {})[clip.name] = None
    phrases = []
    for (simulated, source), own in names.items():
        kind = "clips" if len(own) > 1 else "clip"
        phrase = f"simulated {kind} {once_each(own)}" if simulated else f"{kind} {once_each(own)}"
        phrases.append(f"{phrase} ({source})" if source else phrase)
    return ", ".join(phrases)


def table_caption(attrs: Mapping[Any, Any]) -> str:
    """Say what made a result over many clips.

    Args:
        attrs: The `attrs` of the table or array.

    Returns:
        Its method, model and data set, and whether the data are simulated.
    """
    facts = [method_name(attrs["method"])] if "method" in attrs else []
    facts += [str(attrs[name]) for name in ("model", "data") if attrs.get(name)]
    if attrs.get("source") == "simulated":
        facts.append("simulated data")
    return " · ".join(facts)


def once_each(names: Iterable[str]) -> str:
    """List names without repeats.

    Args:
        names: The names, in order.

    Returns:
        The distinct names, joined by commas.
    """
    return ", ".join(dict.fromkeys(names))
