"""An explanation boiled down to a few totals, which are comparable between clips of any length."""

import numpy as np
import pandas as pd

from ragcn.attribution.explanation import Explanation
from ragcn.core.motion import action_span
from ragcn.core.skeleton import Skeleton

PHASES = ("start", "early", "middle", "late", "end")
SUMMARIES = ("joint", "part", "phase", "part and phase")


def summarise(explanation: Explanation) -> dict[str, np.ndarray]:
    """The totals of each of `SUMMARIES`, over all bodies, in the order of `columns`."""
    clip, totals = explanation.clip, {over: explanation.totals(over).sum() for over in ("joint", "part")}
    start, stop = action_span(clip)
    # Phases are fifths of the action. A frame is shared between those that it straddles, and waiting joins the ends.
    edges = np.linspace(start, stop, len(PHASES) + 1)
    edges[[0, -1]] = 0, clip.frames
    shares = np.diff((edges[:, None] - np.arange(clip.frames)).clip(0, 1), axis=0)
    by_phase = shares @ explanation.score.to_numpy().sum(axis=1)
    cells = np.array([by_phase[:, list(joints)].sum(axis=1) for joints in clip.skeleton.parts.values()])
    return {
        "joint": totals["joint"][list(clip.skeleton.joints)].to_numpy(np.float32),
        "part": totals["part"][list(clip.skeleton.parts)].to_numpy(np.float32),
        "phase": cells.sum(axis=0).astype(np.float32),
        "part and phase": cells.ravel().astype(np.float32),
    }


def columns(skeleton: Skeleton, over: str) -> pd.Index:
    if over == "part and phase":
        return pd.MultiIndex.from_product([list(skeleton.parts), PHASES], names=["part", "phase"])
    return pd.Index({"joint": skeleton.joints, "part": list(skeleton.parts), "phase": PHASES}[over], name=over)
