"""`viz.explorer`, with the description of every setting."""

from collections.abc import Iterable
from typing import Any

from ragcn.core.clip import Clip
from viz.interactive.explorer.answers import Models
from viz.interactive.explorer.app import Explorer


def explorer(models: Models, clips: Clip | Iterable[Clip], **state: Any) -> Explorer:
    """Play clips with a model's evidence on their joints, ask why and what if, and save the view.

    Every setting is a keyword here, an attribute of the result, and a key of its `state`.

    | Setting | What it does |
    |---|---|
    | `clip` | The clip on show: a name, a position or a `Clip` |
    | `label`, `predicted`, `mistakes` | List only the clips of a class, those taken for a class, or the mistakes |
    | `model`, `beside` | The names of the model on show and of a second one |
    | `methods` | One or more names from `ragcn.attribution.METHODS`, Captum classes or functions of your own |
    | `target`, `against` | The class to explain, and a class to contrast it with |
    | `against_label` | Contrast with each clip's own label |
    | `delta` | The paper's view: run again with predicted masks at this threshold |
    | `hide`, `freeze` | Joints and parts to hide, or to hold still |
    | `transplant`, `donor` | Parts that take their movement from another clip, and that clip |
    | `mirror`, `reverse`, `pace` | Swap left and right, reverse time, or make the action this many times as fast |
    | `degrade`, `severity` | "frame", "block", "random", "jitter 0.1" or "jitter 0.05", and its level |
    | `mode`, `threshold` | "heat", "activated" or "seen", and the level below which a joint is grey |
    | `frame`, `playing`, `speed` | Playback |
    | `view`, `zoom`, `trails` | The camera ("front", "side", "top" or two angles), and fading trails |
    | `panel`, `enlarged` | The panel that the joint-by-time map shows, and whether it is the only one drawn |

    Args:
        models: A model, a shipped model's name or a path, or a list of those. Names and paths load on the best device.
        clips: One clip or many. Each is read when it is shown.
        **state: The settings to open with.

    Returns:
        A widget to show in a notebook. `viz.save` writes its view as a figure, a video or a web page.

    Examples:
        >>> import ragcn, viz
        >>> clips = ragcn.load_dataset("demo").test
        >>> explorer = viz.explorer("demo-3s", clips, label="wave", hide="right arm")
        >>> clean, hidden = explorer.explanations
        >>> clean.target == hidden.target
        True
    """
    return Explorer(models, clips, **state)
