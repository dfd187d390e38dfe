"""The subcommands. `ragcn` and `viz` load their names on first use, so `--help` waits for no large library."""

import typer

from ragcn.cli.ablate import ablate
from ragcn.cli.audit import audit
from ragcn.cli.evaluate import evaluate
from ragcn.cli.explain import explain
from ragcn.cli.figures import figures
from ragcn.cli.info import info
from ragcn.cli.lab import lab
from ragcn.cli.train import train

app = typer.Typer(
    help="Train RA-GCN skeleton action models and see why they decide as they do.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,  # its tables cut long flags short
    pretty_exceptions_enable=False,
)

app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})(lab)
for command in (train, evaluate, explain, audit, ablate, figures, info):
    app.command()(command)
