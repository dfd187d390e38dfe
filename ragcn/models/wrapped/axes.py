"""What the axes of another network's feature map stand for."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations

from jaxtyping import Float
from torch import Tensor

from ragcn.core.errors import RagcnError
from ragcn.models.wrapped.placement import stride_between

ORDER = ("clip", "channel", "frame", "body", "joint")
_UNIT = "1"

Ordered = Float[Tensor, "clip channel frame body joint"]


@dataclass(frozen=True)
class Axes:
    """The names on each axis. One axis can fold several together, of which the last runs fastest."""

    groups: tuple[tuple[str, ...], ...]

    @staticmethod
    def parse(text: str) -> "Axes":
        axes = Axes(tuple(tuple(group.split("*")) for group in str(text).split()))
        named = sorted(name for name in axes.names if name != _UNIT)
        complete = named in (sorted(ORDER), sorted(set(ORDER) - {"body"}))
        if not complete or any({"channel", "frame"} <= set(group) for group in axes.groups):
            raise RagcnError(
                f"axes={text!r} must name clip, channel, frame, joint and perhaps body, once each, as in "
                "'clip*body channel frame joint'. Write 1 for an axis of length one."
            )
        return axes

    @property
    def names(self) -> list[str]:
        return [name for group in self.groups for name in group]

    def position(self, name: str) -> int:
        return next(index for index, group in enumerate(self.groups) if name in group)

    def sizes(self, shape: Sequence[int], **known: int) -> dict[str, int] | None:
        """The length of every name in a tensor of this shape, given the `known` ones. None if it does not fit."""
        if len(shape) != len(self.groups) or ("body" not in self.names and known["body"] > 1):
            return None
        sizes = known | {_UNIT: 1}
        for group, length in zip(self.groups, shape, strict=True):
            rest = math.prod(sizes.get(name, 1) for name in group)
            sizes |= {name: length // rest for name in group if name not in sizes}
            if math.prod(sizes[name] for name in group) != length:
                return None
        return sizes

    def ordered(self, tensor: Tensor, sizes: dict[str, int]) -> Ordered:
        names = self._with_body()
        return tensor.reshape([sizes[name] for name in names]).permute([names.index(name) for name in ORDER])

    def restored(self, ordered: Ordered, shape: Sequence[int]) -> Tensor:
        return ordered.permute([ORDER.index(name) for name in self._with_body()]).reshape(shape)

    def _with_body(self) -> list[str]:
        names = [name for name in self.names if name != _UNIT]
        return names if "body" in names else [*names, "body"]

    def __str__(self) -> str:
        return " ".join("*".join(group) for group in self.groups)


def readings(shape: Sequence[int], clips: int, frames: int, bodies: int, joints: int) -> Iterator[Axes]:
    """Every way to name the axes that their lengths allow. The first axis holds the clips, and perhaps more.

    Those with channels before frames, and frames before joints, come first.
    """
    if shape[0] % clips:
        return
    lengths = [shape[0] // clips, *shape[1:]]
    places = [index for index, length in enumerate(lengths) if length > 1]
    names = ["channel", "frame", "joint", "body"][: 4 if bodies > 1 else 3]
    for order in permutations(places) if len(places) == len(names) else ():
        size = {name: lengths[place] for name, place in zip(names, order, strict=True)}
        if (size["joint"], size.get("body", 1)) != (joints, bodies) or not stride_between(frames, size["frame"]):
            continue
        name_at = dict(zip(order, names, strict=True))
        rest = tuple((name_at.get(index, _UNIT),) for index in range(1, len(lengths)))
        if 0 not in name_at:
            yield Axes((("clip",), *rest))
        else:
            yield Axes((("clip", name_at[0]), *rest))
            yield Axes(((name_at[0], "clip"), *rest))
