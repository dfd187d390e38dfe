"""`ragcn evaluate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import ragcn
import viz
from ragcn.cli import flags
from ragcn.cli.flags import MODEL_HELP, Data, Device, Given, with_flags
from ragcn.cli.reading import input_files
from ragcn.core.errors import RagcnError
from ragcn.core.files import check_output

_STAMP = (b"format_version", b"ragcn")  # the provenance in every file that viz.save writes
# What tells an earlier result from a user's file of the same name. Early releases gave clips.csv no stamp.
_OUTPUTS = {
    "per-class.csv": _STAMP,
    "confusion.csv": _STAMP,
    "confusion.pdf": _STAMP,
    "clips.csv": (b"clip,label,predicted,probability,correct",),
    "robustness.csv": _STAMP,
}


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
    allow_trained: Annotated[
        bool, Option("--allow-trained", help="Score clips that the model was trained on, rather than refuse.")
    ] = False,
    device: Device = "auto",
    reading: Given,
) -> None:
    """Score a model on a data set's test split. Gives accuracy, by class too, and the confusion matrix."""
    if out:
        _check_folder(out.expanduser(), [Path(model), *input_files(data, reading)], robustness)
    network = ragcn.load_model(model, device).with_settings(masks=masks)
    clips = ragcn.load_dataset(data, **reading).test
    result = ragcn.evaluate(network, clips, allow_trained=allow_trained)
    tables = {"per-class": result.per_class, "confusion": result.confusion, "clips": result.clips}
    print(result, result.report(), sep="\n\n")
    if robustness:
        tables["robustness"] = ragcn.robustness(network, clips, allow_trained=allow_trained)
        print("", tables["robustness"].to_string(index=False, formatters={"accuracy": "{:.1%}".format}), sep="\n")
    if out:
        for name, table in tables.items():
            viz.save(table, out / f"{name}.csv")
        viz.save(viz.confusion_matrix(result.confusion), out / "confusion.pdf")
        print(f"\nWrote the tables and the confusion matrix to {out}")


def _check_folder(out: Path, inputs: list[Path], robustness: bool) -> None:
    if out.is_file():
        raise RagcnError(f"{out} is a file. Give a folder for the results.")
    if not robustness and (earlier := out / "robustness.csv").exists():
        raise RagcnError(f"{earlier} would pass for a result of this run. Add --robustness, or choose another folder.")
    for name, marks in _OUTPUTS.items():
        check_output(out / name, inputs, marks)
