"""Made-up `.skeleton` files, as NTU RGB+D's terms do not let real ones be shared."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

FIRST_ID = 72057594037931101  # past 2**53, like real ones
Frame = Sequence[tuple[int, NDArray[np.float32]]]  # (tracking id, 25 x 3) for each body


def person(frames: int, x: float = 0.0, seed: int = 0, sway: float = 0.05) -> NDArray[np.float32]:
    """(frame, 25, 3): an upright cloud of joints, 3 m from the sensor."""
    rng = np.random.default_rng(seed)
    pose = np.stack([rng.uniform(-0.2, 0.2, 25) + x, np.linspace(-0.9, 0.8, 25), rng.uniform(2.9, 3.1, 25)], axis=-1)
    return (pose + rng.normal(0, sway, (frames, 25, 3))).astype(np.float32)


def frames_of(*people: NDArray[np.float32]) -> list[Frame]:
    return [[(FIRST_ID + index, pose) for index, pose in enumerate(poses)] for poses in zip(*people, strict=True)]


def skeleton_text(frames: Sequence[Frame], digits: int = 7) -> str:
    """Lines as long as the real ones, with their CRLF ends and capital exponents."""
    lines = [str(len(frames))]
    for bodies in frames:
        lines.append(str(len(bodies)))
        for body, pose in bodies:
            lines += [f"{body} 0 1 1 1 1 0 0.02764709 0.05745083 2", "25"]
            lines += [
                f"{x:.{digits}G} {y:.{digits}G} {z:.{digits}G} 277.4191 191.8218 1036.233 519.1677 "
                "-0.2059419 0.05349901 0.9692109 -0.1239193 2"
                for x, y, z in pose.tolist()
            ]
    return "\r\n".join([*lines, ""])
