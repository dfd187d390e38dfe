"""The `ragcn` command: arguments in, public API calls out."""

import sys

from ragcn.cli.commands import app
from ragcn.core.errors import RagcnError


def main() -> None:
    try:
        app(prog_name="ragcn")
    except (RagcnError, OSError) as error:
        sys.exit(f"ragcn: {error}")
