"""The paper's occlusions and jitter (sections IV-F and IV-G), applied to raw joints."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ragcn.core.clip import Clip, Positions
from ragcn.core.errors import check_choice, check_range
from ragcn.core.skeleton import Skeleton

PARTS = ("left arm", "right arm", "two hands", "two legs", "trunk")
_PERSON_METRES = 1.7
_JITTER_SHARES = (0.02, 0.04, 0.06, 0.08, 0.1)


def occlude_frames(clip: Clip, share: float, seed: int | np.random.Generator = 0) -> Clip:
    """Hide a random run of frames (Table V).

    Args:
        clip: The clip, which is left as it is.
        share: The run's length, as a share of the clip's first 100 frames. 0.3 is the paper's 30 frames.
        seed: Decides the draws, together with the clip's positions.

    Returns:
        A new clip, with NaN for the hidden joints.
    """
    check_range("share of frames", share, 1)
    return _hide(clip, draw_frames(clip.frames, share, _generator(clip, seed)))


def draw_frames(frames: int, share: float, generator: np.random.Generator) -> slice:
    """Draw the run that `occlude_frames` hides.

    Args:
        frames: The clip's length.
        share: As for `occlude_frames`.
        generator: The source of the draw.

    Returns:
        The frames of the run.
    """
    span = min(frames, 100)
    length = round(share * span)
    start = int(generator.integers(span - length + 1))
    return slice(start, start + length)


def occlude_part(clip: Clip, names: str | Sequence[str]) -> Clip:
    """Hide some parts or joints in every frame, on every body (Table VI).

    Args:
        clip: The clip, which is left as it is.
        names: Parts such as "right arm" or "two legs", or joints such as "head".

    Returns:
        A new clip, with NaN for the hidden joints.

    Examples:
        >>> import ragcn
        >>> clip = ragcn.load_dataset("demo").test.first("wave")
        >>> int(occlude_part(clip, "right arm").present[0].sum())
        19
    """
    return _hide(clip, np.s_[:, :, clip.skeleton.indices(names)])


def occlude_block(clip: Clip, level: float) -> Clip:
    """Hide all that lies below a horizontal line, as a desk would (Table VII).

    Args:
        clip: The clip, which is left as it is.
        level: 1 to 5 hide the lowest (level + 2) / 8 of the body's height, and 0 hides nothing.

    Returns:
        A new clip, with NaN for the hidden joints.
    """
    return _hide(clip, clip.upright[..., 1] < block_height(clip, level))


def block_height(clip: Clip, level: float) -> float:
    """Find the line that `occlude_block` hides everything below.

    Args:
        clip: The clip before occlusion.
        level: As for `occlude_block`.

    Returns:
        Its upright y, in the clip's units. It is minus infinity at level 0.
    """
    check_range("block level", level, 6)
    heights = clip.upright[..., 1][clip.present.any(axis=(1, 2))]
    if not level or not heights.size:
        return -np.inf
    low, high = np.median(np.nanmin(heights, axis=(1, 2))), np.median(np.nanmax(heights, axis=(1, 2)))
    return float(low + (high - low) * (level + 2) / 8)


def occlude_random(clip: Clip, probability: float, seed: int | np.random.Generator = 0) -> Clip:
    """Hide joints at random (Table VIII).

    Args:
        clip: The clip, which is left as it is.
        probability: That of hiding each joint in each frame.
        seed: Decides the draws, together with the clip's positions.

    Returns:
        A new clip, with NaN for the hidden joints.
    """
    hidden = _draw_joints(clip, probability, _generator(clip, seed))
    return _hide(clip, hidden.repeat(clip.positions.shape[-1]).reshape(clip.positions.shape))


def jitter(clip: Clip, probability: float, sigma: float = 0.1, seed: int | np.random.Generator = 0) -> Clip:
    """Move joints at random, by Gaussian noise (Tables IX and X).

    Args:
        clip: The clip, which is left as it is.
        probability: That of moving each joint in each frame.
        sigma: The noise's standard deviation on each axis, in metres. See `units_per_metre`.
        seed: Decides the draws, together with the clip's positions.

    Returns:
        A new clip.
    """
    check_range("sigma", sigma, 10)
    generator = _generator(clip, seed)
    moved = np.flatnonzero(_draw_joints(clip, probability, generator))
    positions = clip.positions.copy()
    cells = positions.reshape(-1, positions.shape[-1])
    noise = generator.standard_normal(cells.shape, dtype=np.float32)
    cells[moved] = cells.take(moved, axis=0) + noise.take(moved, axis=0) * np.float32(sigma * units_per_metre(clip))
    jittered = clip.with_positions(positions)
    jittered.unoccluded = clip.unoccluded
    return jittered


def units_per_metre(clip: Clip) -> float:
    """Estimate how long a metre is in a clip's units.

    Args:
        clip: Any clip.

    Returns:
        1 for a 3D clip whose body measures 0.5 to 3 units. For any other, the body's longest side counts as 1.7 m.
    """
    return metre_in(clip.positions)


def metre_in(positions: Positions) -> float:
    """`units_per_metre`, from a clip's positions alone.

    Args:
        positions: (frame, body, joint, coord), with NaN for missing joints.

    Returns:
        The length of a metre.
    """
    by_joint = np.ascontiguousarray(positions.T)  # its long rows are far quicker to reduce
    sizes = (np.fmax.reduce(by_joint, axis=1) - np.fmin.reduce(by_joint, axis=1)).max(axis=0)
    sizes = np.sort(sizes[sizes > 0])
    size = float(sizes[(len(sizes) - 1) // 2] + sizes[len(sizes) // 2]) / 2 if sizes.size else _PERSON_METRES
    return 1.0 if len(by_joint) == 3 and 0.5 <= size <= 3 else size / _PERSON_METRES


# For each kind: its table in the paper, and that table's levels.
KINDS: dict[str, tuple[str, Sequence[Any]]] = {
    "frame": ("V", (0.1, 0.2, 0.3, 0.4, 0.5)),
    "part": ("VI", PARTS),
    "block": ("VII", (1, 2, 3, 4, 5)),
    "random": ("VIII", (0.2, 0.3, 0.4, 0.5, 0.6)),
    "jitter 0.1": ("IX", _JITTER_SHARES),
    "jitter 0.05": ("X", _JITTER_SHARES),
}


@dataclass(frozen=True)
class Condition:
    """A degradation by name. Call it on a clip, or pass it to `ragcn.evaluate`.

    Args:
        kind: "frame", "part", "block", "random", "jitter 0.1" or "jitter 0.05". A jitter's number is its sigma.
        level: A share of frames, the name of a part, a block level, or a probability.

    Examples:
        >>> import ragcn
        >>> clip = ragcn.load_dataset("demo").test.first("wave")
        >>> bool(Condition("random", 0.3)(clip).present.all())
        False
    """

    kind: str
    level: Any

    def __post_init__(self) -> None:
        check_choice("degradation", self.kind, KINDS)

    def __call__(self, clip: Clip, seed: int = 0) -> Clip:
        """Degrade a clip.

        Args:
            clip: The clip, which is left as it is.
            seed: Decides the draws, together with the clip's positions.

        Returns:
            A new clip.
        """
        match self.kind.split():
            case ["frame"]:
                return occlude_frames(clip, self.level, seed)
            case ["part"]:
                return occlude_part(clip, self.level)
            case ["block"]:
                return occlude_block(clip, self.level)
            case ["random"]:
                return occlude_random(clip, self.level, seed)
            case words:
                return jitter(clip, self.level, float(words[1]), seed)


def parts_of(skeleton: Skeleton) -> list[str]:
    """List the parts that the part occlusions hide.

    Args:
        skeleton: A layout.

    Returns:
        The names of the paper's five parts where the layout has them, or else of its own parts.
    """
    return [part for part in PARTS if part in skeleton.groups] or list(skeleton.parts)


def suite(skeleton: Skeleton) -> list[Condition]:
    """List every condition of Tables V to X.

    Args:
        skeleton: The layout of the clips, which decides the parts.

    Returns:
        The conditions, in the order of the tables.
    """
    levels = {kind: levels for kind, (_, levels) in KINDS.items()} | {"part": parts_of(skeleton)}
    return [Condition(kind, level) for kind in KINDS for level in levels[kind]]


NINE_CONDITIONS = (
    *(Condition("part", part) for part in PARTS),
    Condition("frame", 0.3),
    Condition("random", 0.3),
    Condition("random", 0.6),
    Condition("jitter 0.1", 0.1),
)


def _generator(clip: Clip, seed: int | np.random.Generator) -> np.random.Generator:
    """Draws differ from clip to clip, and depend neither on a clip's label nor on its place in a data set."""
    if isinstance(seed, np.random.Generator):
        return seed
    return np.random.default_rng([seed, zlib.crc32(clip.positions.tobytes())])


def _draw_joints(clip: Clip, probability: float, generator: np.random.Generator) -> np.ndarray:
    check_range("probability", probability, 1)
    return generator.random(clip.positions.shape[:3]) < probability


def _hide(clip: Clip, where: Any) -> Clip:
    positions = clip.positions.copy()
    positions[where] = np.nan
    hidden = clip.with_positions(positions)
    hidden.unoccluded = clip.positions if clip.unoccluded is None else clip.unoccluded
    return hidden
