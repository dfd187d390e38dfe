"""Starts JupyterLab on the notebooks."""

import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

import typer

from ragcn.core.files import atomic_path, bundled

_JUPYTER_DEFAULTS = Path(__file__).parent / "jupyter"  # no pop-up about Jupyter's news, unless the user asked for them


def copy_notebooks(folder: Path) -> Path:
    """Copy the notebooks that a folder lacks, and leave those that it has alone.

    Args:
        folder: Where they go.

    Returns:
        The path of the quickstart.
    """
    notebooks = sorted(bundled("notebooks").glob("*.ipynb"))
    for notebook in notebooks:
        if not (folder / notebook.name).exists():
            with atomic_path(folder / notebook.name) as scratch:
                shutil.copyfile(notebook, scratch)
    return folder / notebooks[0].name


def open_lab(working_folder: Path, jupyter_flags: Sequence[str]) -> None:
    """Become a JupyterLab server. No other process is started, so Ctrl-C and paths with spaces work on every system."""
    from jupyterlab.labapp import LabApp  # slow to import

    quickstart = copy_notebooks(working_folder / "notebooks").relative_to(working_folder).as_posix()
    # A URL rather than a file argument: the link that Jupyter prints then opens the notebook too.
    flags = [f"--LabApp.default_url=/lab/tree/{quickstart}", *jupyter_flags]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--allow-root")
    # Kernels are started as "python", which must be this environment's even if it is not activated.
    _put_first("PATH", Path(sys.executable).parent)
    _put_first("JUPYTER_CONFIG_PATH", _JUPYTER_DEFAULTS)
    LabApp.launch_instance(flags)


def _put_first(variable: str, folder: Path) -> None:
    os.environ[variable] = os.pathsep.join(filter(None, [str(folder), os.environ.get(variable)]))


def lab(context: typer.Context) -> None:
    """Open the quickstart in JupyterLab. Missing notebooks are copied to ./notebooks, and other flags go to Jupyter."""
    open_lab(Path.cwd(), context.args)
