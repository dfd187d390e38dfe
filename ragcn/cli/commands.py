"""The subcommands. `ragcn` and `viz` load their names on first use, so `--help` waits for no large library."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import ragcn
import viz
from ragcn.cli import flags
from ragcn.cli.flags import with_flags
from ragcn.cli.lab import open_lab
from ragcn.errors import RagcnError, check_choice

app = typer.Typer(
    help="Train RA-GCN skeleton action models and see why they decide as they do.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,  # its tables cut long flags short
    pretty_exceptions_enable=False,
)

Given = dict[str, Any]
Data = Annotated[str, Argument(help="A data set's name (demo, utd-mhad, ntu60-xsub...), or a folder or file of clips.")]
MODEL_HELP = "A shipped model (demo-3s, utd-mhad-3s...), a run folder or a checkpoint."


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def lab(context: typer.Context) -> None:
    """Open the quickstart in JupyterLab. Missing notebooks are copied to ./notebooks, and other flags go to Jupyter."""
    open_lab(Path.cwd(), context.args)


@app.command()
@with_flags(settings=flags.SETTINGS, hardware=flags.HARDWARE, reading=flags.DATASET)
def train(
    data: Data,
    *,
    out: Annotated[Path, Option("--out", "-o", help="The run folder. The same command resumes it.")],
    hold_out: Annotated[list[str] | None, Option(help="A training subject to validate on instead; repeatable.")] = None,
    baseline: Annotated[
        str | None, Option(help="A one-stream model to fine-tune from, in place of pretraining.")
    ] = None,
    settings: Given,
    hardware: Given,
    reading: Given,
) -> None:
    """Train a model on a data set's training split."""
    config = flags.to_config(settings)
    clips, validation = ragcn.load_dataset(data, **reading).train, None
    if hold_out:
        clips, validation = ragcn.hold_out(clips, hold_out)
    print(ragcn.train(clips, config, out=out, validation=validation, baseline=baseline, **hardware))


@app.command()
@with_flags(reading=flags.DATASET)
def evaluate(
    model: Annotated[str, Argument(help=MODEL_HELP)],
    data: Data,
    *,
    robustness: Annotated[
        bool, Option("--robustness", help="Also run every occlusion and jitter of Tables V-X.")
    ] = False,
    masks: Annotated[str | None, Option(help="Masks at inference: predicted or none. Default: the model's.")] = None,
    out: Annotated[Path | None, Option("--out", "-o", help="A folder for the tables and the confusion matrix.")] = None,
    device: Annotated[str, Option(help=flags.HARDWARE["device"][1])] = "auto",
    reading: Given,
) -> None:
    """Score a model on a data set's test split. Gives accuracy, by class too, and the confusion matrix."""
    if out and not robustness and (earlier := out / "robustness.csv").exists():
        raise RagcnError(f"{earlier} would pass for a result of this run. Add --robustness, or choose another folder.")
    network = ragcn.load_model(model, device).with_settings(masks=masks)
    clips = ragcn.load_dataset(data, **reading).test
    result = ragcn.evaluate(network, clips)
    tables = {"per-class": result.per_class, "confusion": result.confusion, "clips": result.clips}
    print(result, result.report(), sep="\n\n")
    if robustness:
        tables["robustness"] = ragcn.robustness(network, clips)
        print("", tables["robustness"].to_string(index=False, formatters={"accuracy": "{:.1%}".format}), sep="\n")
    if out:
        for name, table in tables.items():
            viz.save(table, out / f"{name}.csv")
        viz.save(viz.confusion_matrix(result.confusion), out / "confusion.pdf")


@app.command()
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
    reading: Given,
) -> None:
    """Explain one clip, as a figure, a video or a page that plays."""
    from ragcn.layouts import LAYOUTS

    networks = [ragcn.load_model(name) for name in models or ["utd-mhad-3s"]]
    if networks[0].skeleton not in LAYOUTS.values() and ragcn.data.is_clip_file(source):
        reading.setdefault("skeleton", networks[0].skeleton)  # no reader could know the user's own layout
    chosen = _choose_clip(source, clip, reading)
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


@app.command()
@with_flags(
    settings={name: flag for name, flag in flags.SETTINGS.items() if name != "seed"},
    hardware=flags.HARDWARE,
    reading=flags.DATASET,
)
def ablate(
    sweep: Annotated[str, Argument(help="streams, delta, components, graph, robustness or full-width.")],
    data: Data,
    *,
    out: Annotated[Path, Option("--out", "-o", help="The folder of runs, which all sweeps share.")] = Path(
        "runs/ablations"
    ),
    table: Annotated[Path | None, Option(help="Where to write the table. Default: OUT/SWEEP.csv.")] = None,
    seeds: Annotated[int, Option(min=1, help="How many seeds, counted from 0.")] = 3,
    shard: Annotated[str, Option(help="Do only this part, such as 2/4, and write no table.")] = "1/1",
    settings: Given,
    hardware: Given,
    reading: Given,
) -> None:
    """Run one of the paper's experiments. Finished runs are skipped."""
    if not (part := re.fullmatch(r"(\d+)/(\d+)", shard)):
        raise RagcnError(f"--shard takes a part and a count, such as 2/4, not {shard!r}.")
    config, dataset = flags.to_config(settings), ragcn.load_dataset(data, **reading)
    result = ragcn.ablate(
        sweep, dataset, config, out=out, seeds=range(seeds), shard=(int(part[1]), int(part[2])), **hardware
    )
    if int(part[2]) > 1:
        print(f"Part {shard} is done. When all are, run the command without --shard to gather the table.")
        return
    ragcn.experiments.save_table(result, table := table or out / f"{sweep}.csv")
    print(ragcn.experiments.overview(result).to_string(), f"Wrote {table}", sep="\n")


@app.command()
@with_flags(reading={"root": flags.DATASET["root"]})
def figures(
    names: Annotated[list[str] | None, Argument(help="Only these figures. Default: all.")] = None,
    *,
    out: Annotated[Path, Option("--out", "-o", help="The folder to write to.")] = Path("figures"),
    reading: Given,
) -> None:
    """Rebuild the gallery. It draws on UTD-MHAD, the shipped models and the stored tables."""
    for path in viz.gallery.build(out, names, **reading):
        print(f"Wrote {path}")


@app.command()
@with_flags(reading=flags.DATASET)
def info(data: Data, *, reading: Given) -> None:
    """Describe a data set or a clip. Lists classes, lengths, missing joints, repairs, and train-test overlap."""
    print(ragcn.data.describe(_read(data, reading)))


def _read(source: str, reading: Given) -> "ragcn.Clip | ragcn.Dataset":
    if not ragcn.data.is_clip_file(source):
        return ragcn.load_dataset(source, **reading)
    for name in reading:
        check_choice("option for a single clip:", name, flags.CLIP)
    return ragcn.read_clip(source, **reading)


def _choose_clip(source: str, name: str | None, reading: Given) -> "ragcn.Clip":
    found = _read(source, reading)
    if isinstance(found, ragcn.Clip):
        return found
    clips = found.test + found.train
    if name is None:
        raise RagcnError(f"{source} holds {len(clips)} clips. Pick one with --clip, by its name or its class.")
    return clips[name] if name in clips.names else clips.first(name)
