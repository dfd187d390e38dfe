"""`ragcn ablate`."""

import re
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import ragcn
from ragcn.cli import flags
from ragcn.cli.flags import Data, Given, with_flags
from ragcn.cli.reading import input_files
from ragcn.core.errors import RagcnError
from ragcn.core.files import check_output


@with_flags(
    settings={name: flag for name, flag in flags.SETTINGS.items() if name != "seed"},
    hardware=flags.HARDWARE,
    reading=flags.DATASET,
)
def ablate(
    sweep: Annotated[str, Argument(help="streams, delta, masking, components, graph, robustness or full-width.")],
    data: Data,
    *,
    out: Annotated[Path, Option("--out", "-o", help="The folder of runs, which all sweeps share.")] = Path(
        "runs/ablations"
    ),
    table: Annotated[Path | None, Option(help="Where to write the table. Default: OUT/SWEEP.csv.")] = None,
    seeds: Annotated[int, Option(min=1, help="How many seeds, counted from 0.")] = 5,
    shard: Annotated[str, Option(help="Do only this part, such as 2/4, and write no table.")] = "1/1",
    settings: Given,
    hardware: Given,
    reading: Given,
) -> None:
    """Run one of the paper's experiments. Finished runs are skipped."""
    if not (part := re.fullmatch(r"(\d+)/(\d+)", shard)):
        raise RagcnError(f"--shard takes a part and a count, such as 2/4, not {shard!r}.")
    config, dataset = flags.to_config(settings), ragcn.load_dataset(data, **reading)
    from ragcn.experiments.tables import check_table_path

    path = table or out / f"{sweep}.csv"
    check_output(path, input_files(data, reading), marks=() if table else (b"seed,",))
    check_table_path(path)
    print(dataset.split)
    result = ragcn.ablate(
        sweep, dataset, config, out=out, seeds=range(seeds), shard=(int(part[1]), int(part[2])), **hardware
    )
    if int(part[2]) > 1:
        print(f"Part {shard} is done. When all are, run the command without --shard to gather the table.")
        return
    ragcn.experiments.save_table(result, path)
    print(ragcn.experiments.overview(result).to_string(), f"Wrote {path}", sep="\n")
