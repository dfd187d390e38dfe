"""`ragcn explain`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import ragcn
import viz
from ragcn.cli import flags
from ragcn.cli.flags import MODEL_HELP, Given, with_flags
from ragcn.cli.reading import choose_clip, input_files
from ragcn.core.errors import RagcnError
from ragcn.core.files import check_output


@with_flags(reading=flags.DATASET)
def explain(
    source: Annotated[str, Argument(metavar="FILE", help="A clip's file, or a data set together with --clip.")],
    *,
    out: Annotated[list[Path], Option("--out", "-o", help="A .pdf, .svg, .png, .gif, .mp4 or .html file; repeatable.")],
    models: Annotated[
        list[str] | None, Option("--model", "-m", help=f"{MODEL_HELP} Repeat it for a row each. Default: utd-mhad-3s.")
    ] = None,
    mapped: Annotated[bool, Option("--map", help="Map the clip onto the model's layout by joint name.")] = False,
    clip: Annotated[
        str | None, Option(help="In a data set: a clip's name, or a class for its first test clip.")
    ] = None,
    method: Annotated[str, Option(help="cam, integrated_gradients, occlusion...")] = "cam",
    target: Annotated[str | None, Option(help="The class to explain. Default: the predicted one.")] = None,
    against: Annotated[str | None, Option(help="Explain why the target rather than this class.")] = None,
    delta: Annotated[float | None, Option(help="Run the model with predicted masks at this threshold.")] = None,
    frame: Annotated[list[int] | None, Option(help="A key frame of the figure; repeatable.")] = None,
    columns: Annotated[int | None, Option(help="The figure's width: 1 or 2 columns.")] = None,
    device: flags.Device = "auto",
    reading: Given,
) -> None:
    """Explain one clip, as a figure, a video or a page that plays."""
    from ragcn.core.layouts import LAYOUTS

    models = models or ["utd-mhad-3s"]
    for path in out:
        check_output(path, [*input_files(source, reading), *models])
    networks = [ragcn.load_model(name, device) for name in models]
    if networks[0].skeleton not in LAYOUTS.values() and ragcn.data.is_clip_file(source):
        reading.setdefault("skeleton", networks[0].skeleton)  # no reader could know the user's own layout
    chosen = choose_clip(source, clip, reading)
    found = []
    for network in networks:
        model = network.with_settings(delta=delta, masks=None if delta is None else "predicted")
        if chosen.skeleton != model.skeleton and not mapped:
            raise RagcnError(
                f"{source} has the layout {chosen.skeleton.name!r}, but model {model.name!r} takes "
                f"{model.skeleton.name!r}. Pick another with --model, or add --map to match the joints by name."
            )
        found.append(ragcn.explain(model, chosen.to(model.skeleton), method, target=target, against=against))
        print(found[-1])
    explanation = found if len(found) > 1 else found[0]
    look: Given = {name: value for name, value in (("frames", frame), ("columns", columns)) if value}
    for path in out:
        is_figure = look and path.suffix.lower() in (".pdf", ".svg", ".png")
        viz.save(viz.activated_joints(explanation, **look) if is_figure else explanation, path)
        print(f"Wrote {path}")
