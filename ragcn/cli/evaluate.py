"""`ragcn evaluate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import ragcn
import viz
from ragcn.cli import flags
from ragcn.cli.flags import MODEL_HELP, Data, Given, with_flags
from ragcn.core.errors import RagcnError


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
