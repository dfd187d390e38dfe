"""The changes to a clip that the explorer can try: edits, then a degradation, then hidden joints."""

from collections.abc import Sequence
from dataclasses import dataclass

from ragcn import edit
from ragcn.core.clip import Clip
from ragcn.core.skeleton import Skeleton
from ragcn.degrade import Condition, occlude_part

# For each degradation: what it is called, and the end of its slider. Parts are hidden by name instead.
DEGRADATIONS = {
    "frame": ("frame occlusion", 1.0),
    "block": ("block occlusion", 6.0),
    "random": ("random occlusion", 1.0),
    "jitter 0.1": ("jitter, σ = 0.1 m", 1.0),
    "jitter 0.05": ("jitter, σ = 0.05 m", 1.0),
}
PACES = (0.25, 4.0)


@dataclass(frozen=True)
class WhatIf:
    """Called with a clip, gives the changed clip. It is false if it changes nothing, and prints as a row's title."""

    freeze: tuple[str, ...] = ()
    transplant: tuple[str, ...] = ()
    donor: Clip | None = None
    mirror: bool = False
    reverse: bool = False
    pace: float = 1.0
    degrade: str | None = None
    severity: float | None = None
    hide: tuple[str, ...] = ()

    def edited(self, clip: Clip) -> Clip:
        """Apply the edits alone.

        Args:
            clip: The clip as it was recorded.

        Returns:
            The clip before anything is degraded or hidden.
        """
        if self.donor is not None:
            clip = edit.transplant(clip, self.transplant, self.donor)
        if self.freeze:
            clip = edit.freeze(clip, self.freeze)
        if self.mirror:
            clip = edit.mirror(clip)
        if self.reverse:
            clip = edit.reverse(clip)
        if self.pace != 1:
            clip = edit.change_speed(clip, self.pace)
        return clip

    def __call__(self, clip: Clip) -> Clip:
        clip = self.edited(clip)
        # Degrading comes before hiding, so that its random draws stay put as joints are hidden and restored.
        if self.degrade:
            clip = Condition(self.degrade, self.severity)(clip)
        return occlude_part(clip, self.hide) if self.hide else clip

    def __bool__(self) -> bool:
        return self != WhatIf()

    def __str__(self) -> str:
        phrases = [
            self.donor and f"{', '.join(self.transplant)} from {self.donor.name}",
            self.freeze and f"{', '.join(self.freeze)} frozen",
            self.mirror and "mirrored",
            self.reverse and "reversed",
            self.pace != 1 and f"at {self.pace:g}× speed",
            self.hide and f"{', '.join(self.hide)} hidden",
            self.degrade and f"{DEGRADATIONS[self.degrade][0]} at {self.severity:g}",
        ]
        return "; ".join(str(phrase) for phrase in phrases if phrase)


def toggled(skeleton: Skeleton, hidden: Sequence[str], name: str) -> list[str]:
    """Hide a joint or part, or restore it if all of it is hidden. No other joint changes.

    Args:
        skeleton: The clip's layout.
        hidden: The joints and parts that are hidden now.
        name: The joint or part that was clicked.

    Returns:
        The names to hide next.
    """
    members = {group: set(joints) for group, joints in skeleton.groups.items()}
    clicked = members[name]
    if not clicked <= set(skeleton.indices(hidden)):
        return [*(each for each in hidden if not members[each] <= clicked), name]
    kept = [each for each in hidden if members[each].isdisjoint(clicked)]
    unnamed = set(skeleton.indices(hidden)) - clicked - set(skeleton.indices(kept))
    for group in sorted(members, key=lambda group: -len(members[group])):
        if members[group] and members[group] <= unnamed:
            kept.append(group)
            unnamed -= members[group]
    return kept
