"""How a skeleton's joints are coloured, and the labelled rows that explanations make."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, NDArray

from ragcn.attribution.explanation import Explanation
from ragcn.core.clip import Clip
from ragcn.core.errors import RagcnError, check_choice, check_range
from viz import theme

MODES = ("activated", "heat", "seen")
Explanations = Explanation | Sequence[Explanation]

_METHOD_NAMES = {
    "cam": "CAM",
    "grad_cam": "Grad-CAM",
    "deeplift": "DeepLift",
    "gradient_shap": "GradientSHAP",
    "integrated_gradients": "Integrated Gradients",
    "input_x_gradient": "Input × gradient",
}


@dataclass(frozen=True)
class Key:
    """A kind of joint, and its entry in the legend."""

    label: str
    color: str
    marker: str = "o"
    hollow: bool = False


HIDDEN = Key("hollow: hidden from the stream", theme.MUTED, hollow=True)
FOR = Key("evidence for", theme.hex_colors(theme.DIVERGING, 11)[-2])
AGAINST = Key("against", theme.hex_colors(theme.DIVERGING, 11)[1], "v")


@dataclass(frozen=True, eq=False)
class Paint:
    """A colouring. Its arrays are (frame, body, joint); with none, the skeleton is plain."""

    marks: NDArray[np.integer] | None = None  # 0 is grey, and n is keys[n - 1]
    keys: Sequence[Key] = ()
    unmarked: str = ""  # what grey means
    heat: NDArray[np.floating] | None = None  # from -1 to 1
    scale: str = ""  # what the heat means
    hidden: NDArray[np.bool_] | None = None  # drawn hollow


@dataclass(frozen=True, eq=False)
class Row:
    """A row of a skeleton grid, or a panel of a movie."""

    label: str
    clip: Clip
    paint: Paint = field(default_factory=Paint)
    note: str = ""
    edge: float | None = None  # the upright height of a dashed line


def heat(score: ArrayLike) -> Paint:
    """Signed scores on the diverging scale, which ends at the 99th percentile of their size.

    Gradient maps have a few huge cells, and a scale that reached them would leave all others grey.
    """
    values = np.nan_to_num(np.asarray(score, np.float64))
    limit = np.percentile(np.abs(values[values != 0]), 99) if values.any() else 1
    return Paint(heat=(values / limit).clip(-1, 1), keys=(FOR, AGAINST), scale="score ÷ the map’s 99th percentile")


def activated(explanation: Explanation, delta: float | None = None) -> Paint:
    """Activated joints (Eq. 4), each in the colour of the first stream that activates it."""
    active = explanation.activated(delta).to_numpy()
    if explanation.streams is None:
        name = "activated" if explanation.method != "cam" else "activated in the fused map"
        return _marked(active, _key(explanation.stream or "fused", name))
    keys = [_key(stream, f"first activated by stream {stream}") for stream in range(1, len(active) + 1)]
    return Paint(np.where(active.any(axis=0), active.argmax(axis=0) + 1, 0), keys, "not activated")


def listed(explanations: Explanations) -> list[Explanation]:
    found = list(explanations) if isinstance(explanations, Sequence) else [explanations]
    if not found or not all(isinstance(each, Explanation) for each in found):
        kinds = ", ".join(sorted({type(each).__name__ for each in found})) or "an empty list"
        raise RagcnError(f"Expected what ragcn.explain returns, or a list of those, not {kinds}.")
    return found


def rows_of(
    explanations: Explanations,
    mode: str,
    delta: float | None,
    labels: Sequence[str] | None = None,
    *,
    each_stream: bool = False,
    fused: bool = True,
) -> list[Row]:
    """A row for each explanation of a list, or for each stream of a single one."""
    check_choice("mode", mode, MODES)
    if delta is not None:
        check_range("threshold delta", delta, 1)
    found = listed(explanations)
    if labels is not None and (isinstance(labels, str) or len(labels) != len(found)):
        raise RagcnError(f"labels must be a list of {len(found)}, one for each explanation, not {labels!r}.")
    rows = []
    for label, each in zip(labels or _labels(found), found, strict=True):
        if mode == "seen" and each.seen is None:
            raise RagcnError(f"This {each.method} explanation has no masks to show. Use mode='activated' or 'heat'.")
        if not by_stream(explanations, mode, each_stream) or (each.streams is None and mode != "seen"):
            rows.append(_whole_row(label, each, mode, delta))
            continue
        own = _stream_rows(each, mode, delta)
        if fused and mode != "seen" and len(own) > 1 and each.stream is None:
            own.append(_whole_row("Fused", replace(each, streams=None), mode, delta))
        rows += [replace(row, label=f"{label}: {row.label.lower()}") for row in own] if labels or found[1:] else own
    return rows


def by_stream(explanations: Explanations, mode: str, each_stream: bool) -> bool:
    return each_stream or mode == "seen" or isinstance(explanations, Explanation)


def caption(found: Sequence[Explanation], mode: str, delta: float | None) -> tuple[str, str]:
    """A title, and a line that says what made the picture."""
    targets = {f"“{each.target}”" + (f" rather than “{each.against}”" if each.against else ""): 0 for each in found}
    title = ("Attribution" if mode == "heat" else "Activated joints") + f" for {', '.join(targets)}"
    facts = [clip_caption(found[0].clip), ", ".join(dict.fromkeys(each.model for each in found))]
    facts.append(", ".join(dict.fromkeys(method_name(each.method) for each in found)))
    ran_at = ", ".join(dict.fromkeys(f"{each.delta:g}" for each in found))
    if mode != "activated" or delta is None or f"{delta:g}" == ran_at:
        facts.append(f"δ = {ran_at}")
    else:
        facts.append(f"δ = {delta:g} (the model ran at {ran_at})")
    return "What each stream was allowed to see" if mode == "seen" else title, " · ".join(facts)


def provenance(found: Sequence[Explanation], mode: str, delta: float | None) -> dict[str, str]:
    """As `theme.provenance`. A picture thresholded at another δ also keeps the one that the model ran at."""
    facts = theme.provenance(*found, mode=mode)
    if mode == "activated" and delta is not None:
        facts |= {"delta": str(delta), "model_delta": facts["delta"]}
    return facts


def clip_caption(clip: Clip) -> str:
    return "simulated " * clip.simulated + f"clip {clip.name}" + (f" ({clip.source})" if clip.source else "")


def table_caption(attrs: Mapping[Any, Any]) -> str:
    """What made a result over many clips, from its `attrs`."""
    facts = [method_name(attrs["method"])] if "method" in attrs else []
    facts += [str(attrs[name]) for name in ("model", "data") if attrs.get(name)]
    return " · ".join(facts + ["simulated data"] * (str(attrs.get("simulated")) == "True"))


def by_part(shares: xr.DataArray) -> xr.DataArray:
    """An atlas as (stream, class, joint), with each body part's joints together."""
    if not isinstance(shares, xr.DataArray) or set(shares.dims) != {"stream", "class", "joint"} or not shares.size:
        raise RagcnError("Expected a (stream, class, joint) DataArray, as ragcn.attribution.atlas returns.")
    if "part" in shares.coords:
        parts = list(shares["part"].values)
        shares = shares.isel(joint=np.argsort([parts.index(part) for part in parts], kind="stable"))
    return shares.transpose("stream", "class", "joint")


def method_name(method: str) -> str:
    return _METHOD_NAMES.get(method, method[:1].upper() + method[1:].replace("_", " "))


def _key(stream: int | str, label: str) -> Key:
    return Key(label, theme.STREAMS[stream].color, theme.STREAMS[stream].marker)


def _marked(where: NDArray[np.bool_], key: Key) -> Paint:
    return Paint(where.astype(np.int8), [key], "not activated")


def _labels(found: Sequence[Explanation]) -> list[str]:
    """Name each explanation by what sets it apart."""
    aspects = [
        [each.model for each in found],
        [method_name(each.method) for each in found],
        [each.target + (f" vs {each.against}" if each.against else "") for each in found],
        [f"stream {each.stream}" if each.stream else "fused" for each in found],
        [f"δ = {each.delta:g}" for each in found],
    ]
    differing = [aspect for aspect in aspects if len(set(aspect)) > 1] or aspects[:1]
    return [", ".join(names) for names in zip(*differing, strict=True)]


def _verdict(explanation: Explanation, output: str) -> str:
    probabilities = explanation.probabilities.loc[output]
    return f"predicts {probabilities.idxmax()} ({probabilities.max():.0%})"


def _whole_row(label: str, explanation: Explanation, mode: str, delta: float | None) -> Row:
    paint = heat(explanation.score) if mode == "heat" else activated(explanation, delta)
    if explanation.stream is None or (mode == "activated" and explanation.streams is not None):
        return Row(label, explanation.clip, paint, _verdict(explanation, "fused"))
    name = f"stream {explanation.stream}"
    return Row(label, explanation.clip, paint, f"{name} {_verdict(explanation, name)}")


def _stream_rows(explanation: Explanation, mode: str, delta: float | None) -> list[Row]:
    clip, maps, seen = explanation.clip, explanation.streams, explanation.seen
    assert seen is not None
    active = explanation.activated(delta).to_numpy()
    rows = []
    for index, visible in enumerate(seen.to_numpy()):
        name = f"stream {index + 1}"
        if mode == "seen":
            paint = Paint(visible.astype(np.int8), [_key(index + 1, f"seen by {name}")])
        else:
            assert maps is not None
            paint = (
                heat(maps[index]) if mode == "heat" else _marked(active[index], _key(index + 1, f"activated by {name}"))
            )
        paint = replace(paint, hidden=~visible & clip.present)
        rows.append(Row(name.capitalize(), clip, paint, _verdict(explanation, name)))
    return rows
