"""The result of explaining one clip."""

import html
from collections.abc import Mapping
from dataclasses import dataclass, field, fields

import numpy as np
import pandas as pd
import torch
import xarray as xr
from numpy.typing import NDArray

from ragcn.attribution import storage
from ragcn.attribution.top import Top
from ragcn.core.clip import Clip
from ragcn.core.config import Config
from ragcn.core.errors import RagcnError, check_choice, check_range
from ragcn.core.files import PathLike
from ragcn.nn.activation import activation_map

GROUPINGS = ("joint", "part")
MISSED_SUM = 0.05


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """Signed scores on a clip's own frames and joints, together with what they explain.

    A positive score counts for the target, and a negative one against it. Scores are always finite.

    Attributes:
        clip: The clip that was explained.
        model: The model's name.
        method: The attribution method's name.
        target: The class whose logit is explained.
        score: (frame, body, joint). A missing joint scores 0.
        probabilities: A column for each class, and the rows "fused", "stream 1", "stream 2" and so on.
        delta: The model's threshold δ, or None if it has none.
        against: The class whose logit is subtracted, to ask "why the target rather than this?"
        stream: The stream whose logit is explained, counted from 1. None is the model's decision.
        streams: For CAM, (stream, frame, body, joint): each stream's map for its own logit (Eq. 3).
        seen: (stream, frame, body, joint): whether the stream saw any of that frame's stretch of time (Eq. 5).
        logit: The value that is explained.
        bias: For CAM, the part of the logit that lies on no joint of the clip: `score.sum() + bias == logit`.
        baseline: What the clip is compared with, for methods that use a baseline.
        baseline_logit: For methods that aim for `score.sum() == logit - baseline_logit`.
        convergence_error: How far the sum is from that difference, as a share of the difference.
        unit: "logit", or "logit per cm" for saliency. None if the scores have no known unit.
        masks: How the streams were masked: "none", "predicted" or "stored". None if the model has no masks.
        shares: Each stream's signed share of the target's lead over `against`, or else over the average class. The
            absolute values add up to 1. None if the model has no streams.
        members: The names of an ensemble's members, which are its streams.
        inputs: For gradient methods, (input, frame, body, joint): the score split by kind of input.
        measured: For methods that delete joints: the effect of deleting each "joint" and each "part" for the whole
            clip, as (body, joint) and (body, part). Such effects do not add up, so `totals` reads these.
        repairs: Sentences that say what the model repaired in the clip before it looked at it.
        layer: The layer that a layer method was asked for. None is the last feature map.
        too_long: Whether the clip is so much longer than the training clips that `predict` would refuse it.
    """

    clip: Clip
    model: str
    method: str
    target: str
    score: xr.DataArray
    probabilities: pd.DataFrame
    delta: float | None
    against: str | None = None
    stream: int | None = None
    streams: xr.DataArray | None = None
    seen: xr.DataArray | None = None
    logit: float | None = None
    bias: float | None = None
    baseline: str | None = None
    baseline_logit: float | None = None
    convergence_error: float | None = None
    unit: str | None = "logit"
    masks: str | None = None
    shares: "pd.Series[float] | None" = None
    members: tuple[str, ...] = ()
    inputs: xr.DataArray | None = None
    measured: Mapping[str, NDArray[np.float32]] = field(default_factory=dict)
    repairs: tuple[str, ...] = ()
    layer: int | str | None = None
    too_long: bool = False

    def __post_init__(self) -> None:
        maps = [each.data for each in (self.score, self.streams) if each is not None]
        if not all(np.isfinite(values).all() for values in (*maps, *self.measured.values())):
            raise RagcnError(
                f"{self.method} gave NaN or infinite scores for clip {self.clip.name!r} on model {self.model!r}. "
                "The usual cause is a square root, a division or an angle of a length that is zero, such as a root "
                "joint's bone or padding. Take lengths with torch.linalg.vector_norm, and add a small number before "
                "you divide."
            )

    @property
    def predicted(self) -> str:
        """The class that the model chose."""
        return str(self.probabilities.loc["fused"].idxmax())

    @property
    def threshold(self) -> float:
        """The threshold that `activated` uses by default: the model's δ, or 0.3 if it has none."""
        return Config.delta if self.delta is None else self.delta

    @property
    def missed_sum(self) -> bool:
        """Whether the scores miss the change in the logit, which they should add up to, by more than 5%."""
        return (self.convergence_error or 0) > MISSED_SUM

    @property
    def caveats(self) -> tuple[str, ...]:
        """Sentences that belong on every picture of this map."""
        caveats = []
        if self.too_long:
            caveats.append("The clip is far longer than any training clip, so the prediction is a guess.")
        if self.missed_sum:
            caveats.append(f"The {self.method} scores miss their sum by {self.convergence_error:.0%}.")
        return (*caveats, *self._disagreement(), *self.repairs)

    def _disagreement(self) -> list[str]:
        """Deleting one joint tears a limb apart, which can have the opposite effect to deleting the limb."""
        if "part" not in self.measured:
            return []
        whole = self.totals("part").sum()
        part = str(whole.abs().idxmax())
        drawn = float(self.score.to_numpy()[:, :, list(self.clip.skeleton.parts[part])].sum())
        if drawn * whole[part] >= 0:
            return []
        return [f"{self.method} gives the {part} {whole[part]:+.2f} as a whole, but {drawn:+.2f} piece by piece."]

    def activated(self, delta: float | None = None) -> xr.DataArray:
        """Mark the cells that score above a share of their map's peak (Eq. 4).

        Args:
            delta: That share, from 0 to 1. The default is `threshold`.

        Returns:
            Booleans shaped like `streams`, or like `score` if there are no streams.
        """
        delta = self.threshold if delta is None else delta
        check_range("threshold delta", delta, 1)
        maps = self.score if self.streams is None else self.streams
        values = torch.from_numpy(maps.to_numpy()).reshape(-1, *self.score.shape)
        active = activation_map(values, torch.from_numpy(self.clip.present), delta)
        return maps.copy(data=active.reshape(maps.shape).numpy())

    def totals(self, by: str = "joint") -> pd.DataFrame:
        """Each joint's or part's score over the whole clip.

        Args:
            by: "joint" or "part".

        Returns:
            A row for each body, and a column for each joint or part, in the skeleton's order.
        """
        check_choice("grouping", by, GROUPINGS)
        skeleton = self.clip.skeleton
        values = self._joint_totals()
        if by == "part":
            summed = np.stack([values[:, list(members)].sum(axis=1) for members in skeleton.parts.values()], axis=1)
            values = self.measured.get("part", summed)
        names = pd.Index(skeleton.parts if by == "part" else skeleton.joints, name=by)
        return pd.DataFrame(values, pd.RangeIndex(self.clip.bodies, name="body"), names)

    def _joint_totals(self) -> NDArray[np.float32]:
        return self.measured.get("joint", (self.score.to_numpy() * self.clip.present).sum(axis=0))

    def ranking(self, by: str = "joint", body: int | None = None) -> "pd.Series[float]":
        """Rank joints, parts or kinds of input by their total score.

        Args:
            by: "joint", "part", or "input" for a gradient method's kinds of input.
            body: One body, counted from 0. By default all bodies are added together.

        Returns:
            The totals in `unit`, highest first.

        Examples:
            >>> import ragcn
            >>> found = ragcn.explain(ragcn.load_model("demo-1s"), ragcn.load_dataset("demo").test[0], "deeplift")
            >>> sorted(found.ranking("input").index)
            ['movement', 'position', 'relative position']
        """
        check_choice("grouping", by, (*GROUPINGS, "input"))
        if by != "input":
            table = self.totals(by)
        elif self.inputs is not None:
            table = pd.DataFrame(self.inputs.sum(["frame", "joint"]).T.to_pandas())
        else:
            raise RagcnError(f"{self.method} is not split by kind of input. Use deeplift or integrated_gradients.")
        if body is not None:
            check_choice("body", body, range(self.clip.bodies))
            table = table.iloc[[body]]
        return table.sum().sort_values(ascending=False, kind="stable").rename("score")

    def top(self) -> Top:
        """Find the joint with the highest total.

        Returns:
            That joint and its body, or all that tie. As text it reads "top joint: right hand" or "top part: trunk".
        """
        return Top.of(self._joint_totals(), np.any(self.clip.present, axis=0), self.clip.skeleton)

    def save(self, path: PathLike) -> None:
        """Write one safetensors file, with the clip inside. It opens without the model.

        Args:
            path: The file to write.
        """
        storage.write({each.name: getattr(self, each.name) for each in fields(self)}, path)

    @staticmethod
    def load(path: PathLike) -> "Explanation":
        """Open a file that `save` wrote, in this release or an earlier one.

        Args:
            path: The file.

        Returns:
            The explanation.
        """
        return storage.read(path, Explanation)

    def _facts(self) -> dict[str, str]:
        top = self.top()
        facts = {
            "method": self.method + ("" if self.layer is None else f" at layer {self.layer}"),
            "target": self.target + (f" rather than {self.against}" if self.against else ""),
            "model": self.model + (f", stream {self.stream}" if self.stream else ""),
            "clip": self.clip.name + (" (simulated)" if self.clip.simulated else ""),
            "predicted": f"{self.predicted} ({self.probabilities.loc['fused'].to_numpy().max():.0%})",
            "baseline": self.baseline,
            "convergence error": None if self.convergence_error is None else f"{self.convergence_error:.2%}",
            f"top {top.kind}": top.name or "none counts in favour",
            "note": " ".join(self.caveats) or None,
        }
        return {name: text for name, text in facts.items() if text is not None}

    def __repr__(self) -> str:
        return "<Explanation " + "; ".join(f"{name}: {text}" for name, text in self._facts().items()) + ">"

    def _repr_html_(self) -> str:
        rows = (f"<tr><th>{name}</th><td>{html.escape(text)}</td></tr>" for name, text in self._facts().items())
        return f'<table class="tex2jax_ignore mathjax_ignore">{"".join(rows)}</table>'
