"""`ragcn audit`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import ragcn
import viz
from ragcn.cli import flags
from ragcn.cli.flags import MODEL_HELP, Data, Given, with_flags
from ragcn.cli.reading import input_files
from ragcn.core.errors import RagcnError
from ragcn.core.files import check_output

_PAGE = Path("audit.html")


@with_flags(reading=flags.DATASET)
def audit(
    model: Annotated[str, Argument(help=MODEL_HELP)],
    data: Data,
    *,
    out: Annotated[Path | None, Option("--out", "-o", help=f"The page to write. Default: {_PAGE}.")] = None,
    per_class: Annotated[int, Option(help="How many test clips of each class are edited.")] = 16,
    seed: Annotated[int, Option(help="Seed of every random draw.")] = 0,
    device: flags.Device = "auto",
    reading: Given,
) -> None:
    """Look for shortcuts, failures, wrong labels and duplicates, and write the findings as one offline page."""
    page = out or _PAGE
    if page.suffix.lower() != ".html":
        raise RagcnError(f"{page}: an audit is written as a page, so its name must end in .html.")
    check_output(page, [Path(model), *input_files(data, reading)], marks=() if out else [b"ragcn-audit"])
    network, clips = ragcn.load_model(model, device), ragcn.load_dataset(data, **reading)
    found = ragcn.audit(network, clips, per_class=per_class, seed=seed)
    print(found)
    print(f"Wrote {viz.save(found, page)}")
