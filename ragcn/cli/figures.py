"""`ragcn figures`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import viz
from ragcn.cli import flags
from ragcn.cli.flags import Device, Given, with_flags


@with_flags(reading={"root": flags.DATASET["root"]})
def figures(
    names: Annotated[list[str] | None, Argument(help="Only these figures. Default: all.")] = None,
    *,
    out: Annotated[Path, Option("--out", "-o", help="The folder to write to.")] = Path("figures"),
    device: Device = "auto",
    reading: Given,
) -> None:
    """Rebuild the gallery. It draws on UTD-MHAD, the shipped models and the stored tables."""
    for path in viz.gallery.build(out, names, device=device, **reading):
        print(f"Wrote {path}")
