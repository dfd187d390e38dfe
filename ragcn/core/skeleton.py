"""A joint layout: names, bones and body parts."""

import operator
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ragcn.core.axes import AXES
from ragcn.core.errors import RagcnError, check_choice

MAX_JOINTS = 600


@dataclass(frozen=True)
class Skeleton:
    """A joint layout: named joints and the bones between them.

    Wherever a joint is expected, it may be given by its name or by its index.

    Args:
        joints: The joints' names, in the order of a clip's joint axis.
        bones: Pairs of joints. An entry of more than two joints is a chain of bones.
        name: What the layout is called in messages.
        center: The joint that relative coordinates start from.
        parts: Named groups of joints, with each joint in exactly one. Human layouts use "trunk", "left arm",
            "right arm", "left leg" and "right leg". By default each joint is a part of its own.
        hands: The joints that the paper's "two hands" occlusion hides.
        up: The axis that points up in clips that do not say.
        planar: Whether the layout is that of an image pose estimator. A third value that is never negative is then a
            confidence rather than a depth.

    Examples:
        >>> import ragcn
        >>> ragcn.Skeleton(["hip", "knee", "foot"], [["hip", "knee", "foot"]]).bones
        ((0, 1), (1, 2))
    """

    joints: Sequence[str]
    bones: Sequence[tuple[int, int]]
    name: str = field(default="custom", compare=False)
    center: int = field(default=0, compare=False)
    parts: Mapping[str, Sequence[int]] = field(default_factory=dict, compare=False)
    hands: Sequence[int] = field(default=(), compare=False)
    up: str = field(default="y", compare=False)
    planar: bool = field(default=False, compare=False)

    def __post_init__(self) -> None:
        try:
            self._normalise()
        except (TypeError, AttributeError) as error:
            raise RagcnError(
                f"Skeleton {self.name!r} needs a list of joint names, a list of bones such as [0, 1] or "
                "['hip', 'knee'], and a list of joints for each part."
            ) from error
        placed = Counter(index for members in self.parts.values() for index in members)
        if astray := [joint for index, joint in enumerate(self.joints) if placed[index] != 1]:
            raise RagcnError(f"Skeleton {self.name!r}: each joint must be in exactly one part, unlike {astray}.")
        check_choice("up axis", self.up, AXES)

    def _normalise(self) -> None:
        """Turn lists into tuples, joint names into indices and chains into bones."""
        put = partial(object.__setattr__, self)
        if isinstance(self.joints, str):
            raise TypeError
        put("joints", tuple(map(str, self.joints)))
        if not 0 < len(self.joints) <= MAX_JOINTS or len(set(self.joints)) != len(self.joints):
            raise RagcnError(f"Skeleton {self.name!r} needs 1 to {MAX_JOINTS} joints with distinct names.")
        if any(isinstance(chain, str) or len(chain) < 2 for chain in self.bones):
            raise TypeError
        put("bones", tuple(bone for chain in self.bones for bone in pairwise(map(self._index, chain))))
        parts = self.parts or {joint: [index] for index, joint in enumerate(self.joints)}
        put("parts", {name: tuple(map(self._index, members)) for name, members in parts.items()})
        put("hands", tuple(map(self._index, self.hands)))
        put("center", self._index(self.center))

    def _index(self, joint: int | str) -> int:
        if isinstance(joint, str):
            check_choice("joint", joint, self.joints)
            return self.joints.index(joint)
        if not 0 <= joint < len(self.joints):
            last = len(self.joints) - 1
            raise RagcnError(f"Skeleton {self.name!r} names joint {joint}, but its joints are 0 to {last}.")
        return operator.index(joint)

    @cached_property
    def hops(self) -> NDArray[np.float64]:
        """Graph distance between every two joints; infinite where no bones link them."""
        from scipy.sparse.csgraph import shortest_path  # slow to import, and reading data never needs it

        linked = np.zeros((len(self.joints),) * 2)
        for a, b in self.bones:
            linked[a, b] = 1
        return shortest_path(linked, directed=False, unweighted=True)

    @cached_property
    def groups(self) -> dict[str, tuple[int, ...]]:
        """Every name that stands for some joints: the parts, the paper's "two hands" and "two legs", each joint."""
        groups = {name: tuple(members) for name, members in self.parts.items()}
        if self.hands:
            groups["two hands"] = tuple(self.hands)
        if {"left leg", "right leg"} <= groups.keys():
            groups["two legs"] = groups["left leg"] + groups["right leg"]
        return groups | {joint: (index,) for index, joint in enumerate(self.joints) if joint not in groups}

    def indices(self, names: str | Sequence[str]) -> list[int]:
        """The joints that some names stand for.

        Args:
            names: The name of a joint or a part, or several of them.

        Returns:
            The joints' indices, in order.
        """
        names = [names] if isinstance(names, str) else names
        for name in names:
            check_choice("joint or part", name, self.groups)
        return sorted({index for name in names for index in self.groups[name]})

    def to_dict(self) -> dict[str, Any]:
        """The layout as plain values.

        Returns:
            A dictionary from which `Skeleton(**values)` rebuilds the layout.
        """
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    def __repr__(self) -> str:
        return f"Skeleton({self.name!r}, {len(self.joints)} joints, {len(self.bones)} bones)"
