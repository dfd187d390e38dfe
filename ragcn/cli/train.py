"""`ragcn train`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import ragcn
from ragcn.cli import flags
from ragcn.cli.flags import Data, Given, with_flags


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
