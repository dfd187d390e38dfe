"""The paper's Fig. 6."""

from collections.abc import Sequence

from viz import theme
from viz.drawing.keyframes import Frames
from viz.drawing.panels import Explanations
from viz.drawing.picture import Picture
from viz.drawing.scene import ViewLike
from viz.plots.grid import picture_grid


def activated_joints(
    explanations: Explanations,
    *,
    delta: float | None = None,
    frames: Frames = None,
    columns: int = 2,
    view: ViewLike = None,
    mode: str = "activated",
    labels: Sequence[str] | None = None,
    each_stream: bool = False,
    shared_scale: bool = False,
    trails: bool = False,
) -> theme.PrintFigure:
    """Show which joints a model used, with key frames across the page and maps down it.

    Args:
        explanations: One explanation, which gets a row for its fused map and for each stream. Or a list, which gets
            a row each, and may mix models, methods and clips. CAMs of the 1s, 2s and 3s models make the paper's Fig. 6.
        delta: In "activated" mode, the share of a map's peak that a joint must pass; by default the model's own δ.
            In "heat" mode, the share of the colour scale below which a joint is grey.
        frames: How many key frames to pick (five by default), each of which stands for its stretch of time. Or a
            list of frames, counted from 0, each of which shows only its own scores.
        columns: The figure's width: 1 or 2 columns of a page.
        view: "front", "side", "top" or (azimuth, elevation) in degrees. By default, a three-quarter view.
        mode: "activated" (Eq. 4), "heat" (signed scores) or "seen" (what each stream was given, Eq. 5).
        labels: A name for each explanation of a list. By default, each is named by what sets it apart.
        each_stream: Whether to split a list's explanations into their streams too.
        shared_scale: In "heat" mode, whether all rows use one colour scale, so that they can be compared.
        trails: Whether hands, feet and head leave fading trails.

    Returns:
        The figure, which shows as a notebook cell's value. `viz.save` writes it.

    Examples:
        >>> import ragcn, viz
        >>> clip = ragcn.load_dataset("demo").test.first("throw")
        >>> cam = ragcn.explain(ragcn.load_model("demo-3s"), clip)
        >>> figure = viz.activated_joints(cam, frames=3, columns=1)
        >>> float(figure.get_figwidth())
        3.5
    """
    picture = Picture.of(
        explanations,
        mode=mode,
        threshold=delta,
        labels=labels,
        each_stream=each_stream,
        shared_scale=shared_scale,
        trails=trails,
    )
    return picture_grid(picture, frames=frames, columns=columns, view=view, title=picture.title + _layout(picture))


def _layout(picture: Picture) -> str:
    """The paper's rows are models, so a figure of one model's streams must say that it is not that."""
    runs = picture.runs
    if picture.mode != "seen" and any(len(run.panels) > 1 for run in runs):
        return ", stream by stream" if len(runs) > 1 else ", stream by stream within one model"
    if picture.mode != "seen" and len({run.explanation.model for run in runs}) == len(runs) > 1:
        return ", model by model"
    return ""
