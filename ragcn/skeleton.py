"""A joint layout: names, bones and body parts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.csgraph import shortest_path

from ragcn.errors import RagcnError, check_choice

MAX_JOINTS = 600
UP_AXES = ("y", "-y", "z", "-z", "x", "-x")


@dataclass(frozen=True)
class Skeleton:
    """Named joints and the bones between them.

    `parts` puts each joint in exactly one named group. Human layouts use "trunk", "left arm", "right arm",
    "left leg" and "right leg"; without `parts`, each joint is its own. `hands` are the joints that the paper's
    "two hands" occlusion hides. `center` is the origin of relative coordinates. `up` is the default for clips.
    """

    joints: Sequence[str]
    bones: Sequence[tuple[int, int]]
    name: str = field(default="custom", compare=False)
    center: int = field(default=0, compare=False)
    parts: Mapping[str, Sequence[int]] = field(default_factory=dict, compare=False)
    hands: Sequence[int] = field(default=(), compare=False)
    up: str = field(default="y", compare=False)

    def __post_init__(self) -> None:
        parts = self.parts or {joint: [index] for index, joint in enumerate(self.joints)}
        object.__setattr__(self, "joints", tuple(self.joints))
        object.__setattr__(self, "bones", tuple((int(a), int(b)) for a, b in self.bones))
        object.__setattr__(self, "parts", {name: tuple(members) for name, members in parts.items()})
        object.__setattr__(self, "hands", tuple(self.hands))
        count = len(self.joints)
        if not 0 < count <= MAX_JOINTS or len(set(self.joints)) != count:
            raise RagcnError(f"Skeleton {self.name!r} needs 1 to {MAX_JOINTS} joints with distinct names.")
        for index in (self.center, *self.hands, *(end for bone in self.bones for end in bone)):
            if not 0 <= index < count:
                raise RagcnError(f"Skeleton {self.name!r} names joint {index}, but its joints are 0 to {count - 1}.")
        if sorted(index for members in self.parts.values() for index in members) != list(range(count)):
            raise RagcnError(f"Skeleton {self.name!r}: each joint must be in exactly one part.")
        check_choice("up axis", self.up, UP_AXES)

    @cached_property
    def hops(self) -> NDArray[np.float64]:
        """Graph distance between every two joints; infinite where no bones link them."""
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
        """The joints that these joint or part names stand for."""
        names = [names] if isinstance(names, str) else names
        for name in names:
            check_choice("joint or part", name, self.groups)
        return sorted({index for name in names for index in self.groups[name]})

    def to_dict(self) -> dict[str, Any]:
        """Plain values, such that `Skeleton(**values)` rebuilds the layout."""
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    def __repr__(self) -> str:
        return f"Skeleton({self.name!r}, {len(self.joints)} joints, {len(self.bones)} bones)"
