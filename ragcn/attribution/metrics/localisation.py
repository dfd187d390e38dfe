"""Does a map point at the cues that the simulator planted?"""

from ragcn.attribution.metrics.agreement import Map
from ragcn.core.clip import Clip


def localisation(score: Map, clip: Clip) -> dict[str, float]:
    """The share of the positive score that lies on the class's cues, and whether the peak does."""
    assert clip.truth is not None
    positive, cue = score[clip.present].clip(min=0), clip.truth[clip.present] > 0
    if not positive.any():
        return {"share_on_cue": 0.0, "peak_on_cue": 0.0}
    return {
        "share_on_cue": float(positive[cue].sum() / positive.sum()),
        "peak_on_cue": float(cue[positive == positive.max()].mean()),
    }
