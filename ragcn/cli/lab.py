"""Starts JupyterLab on the notebooks."""

import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

import typer

from ragcn.core.files import atomic_path, bundled


def copy_notebooks(folder: Path) -> Path:
    """Put the notebooks that `folder` lacks into it, leave those it has alone, and return the quickstart."""
    notebooks = sorted(bundled("notebooks").glob("*.ipynb"))
    for notebook in notebooks:
        if not (folder / notebook.name).exists():
            with atomic_path(folder / notebook.name) as scratch:
                shutil.copyfile(notebook, scratch)
    return folder / notebooks[0].name


def open_lab(working_folder: Path, jupyter_flags: Sequence[str]) -> None:
    quickstart = copy_notebooks(working_folder / "notebooks").relative_to(working_folder).as_posix()
    # A URL rather than a file argument: the link that Jupyter prints then opens the notebook too.
    command = [sys.executable, "-m", "jupyterlab", f"--LabApp.default_url=/lab/tree/{quickstart}", *jupyter_flags]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        command.append("--allow-root")
    # Kernels are started as "python", which must be this environment's even if it is not activated.
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    os.execve(sys.executable, command, os.environ | {"PATH": path})


def lab(context: typer.Context) -> None:
    """Open the quickstart in JupyterLab. Missing notebooks are copied to ./notebooks, and other flags go to Jupyter."""
    open_lab(Path.cwd(), context.args)
