"""What a joint is replaced by when its evidence is taken away."""

import numpy as np

from ragcn.core.clip import Clip, Positions
from ragcn.core.errors import RagcnError, check_choice
from ragcn.models.interface import Adapter, Run

BASELINES = ("still", "mean_pose", "zeros")

Baseline = str | Clip


def check_baseline(baseline: Baseline, adapter: Adapter) -> None:
    if not isinstance(baseline, Clip):
        check_choice("baseline", baseline, BASELINES)
    elif baseline.skeleton != adapter.model.skeleton:
        raise RagcnError(
            f"The baseline {baseline.name!r} has the layout {baseline.skeleton.name!r}, and the model takes "
            f"{adapter.model.skeleton.name!r}. Use baseline.to(model.skeleton)."
        )


def baseline_name(baseline: Baseline) -> str:
    return f"clip {baseline.name}" if isinstance(baseline, Clip) else baseline


def baseline_clip(baseline: Baseline, adapter: Adapter, run: Run) -> Clip:
    """The baseline as a clip with y up, and with the frames, bodies and missing joints of the explained one."""
    clip = run.clip
    if isinstance(baseline, Clip):
        pose = _fitted(baseline, adapter, run)
    elif baseline == "still":
        pose = run.opening_pose()
    elif baseline == "mean_pose":
        pose = adapter.mean_pose(clip)
    else:
        pose = adapter.locate(clip)[0]
    pose = np.where(np.isnan(pose), clip.upright, pose)  # a joint that the model leaves out stays where it is
    return clip.with_upright(np.where(clip.present[..., None], pose, np.nan).astype(np.float32))


def _fitted(other: Clip, adapter: Adapter, run: Run) -> Positions:
    """Another clip, stretched to this one's length. A body or a joint that it lacks is held still.

    If the model centres and scales its clips, the other clip is moved to this one's place and size.
    """
    clip = run.clip
    if other.positions.shape[-1] != clip.positions.shape[-1]:
        raise RagcnError(f"One of the baseline {other.name!r} and the clip {clip.name!r} is 2D, and the other 3D.")
    (origin, size), (other_origin, other_size) = adapter.locate(clip), adapter.locate(other)
    other = adapter.repaired(other)
    positions, present = origin + (other.upright - other_origin) * (size / other_size), other.present
    times = np.linspace(0, other.frames - 1, clip.frames)
    fitted = np.repeat(run.opening_pose()[None], clip.frames, axis=0)
    for body, joint in np.argwhere(present[:, : clip.bodies].any(axis=0)):
        frames = np.flatnonzero(present[:, body, joint])
        for coord, values in enumerate(positions[frames, body, joint].T):
            fitted[:, body, joint, coord] = np.interp(times, frames, values)
    return fitted
