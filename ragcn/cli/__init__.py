"""The `ragcn` command: arguments in, public API calls out."""

import io
import sys

from ragcn.cli.commands import app
from ragcn.core.errors import RagcnError


def main() -> None:
    """Run the command, and end with one line if the input is at fault."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # On Windows, output to a file or a pipe is in a code page that lacks δ, and most of the world's class names.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="ragcn")
    except (RagcnError, OSError, ImportError) as error:
        sys.exit(f"ragcn: {error}")
