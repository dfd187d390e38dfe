"""Result tables on disk: a CSV file, and beside it a JSON file that says how it was made."""

import json
import subprocess
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from ragcn.core.errors import RagcnError, check_choice
from ragcn.core.files import PathLike, bundled, check_format_version, check_output, write_text

FORMAT_VERSION = 1
STORED = bundled("figures/tables")


def check_table_path(path: PathLike) -> Path:
    """Where a table's JSON file goes. Refuses a place where that would replace a file of the user's."""
    path = Path(path).expanduser()
    if path.suffix.lower() != ".csv":
        raise RagcnError(f"{path}: a result table is a .csv file, with a .json file of the same name beside it.")
    check_output(path.with_suffix(".json"), marks=(b'"format_version"', b'"columns"'))
    return path.with_suffix(".json")


def save_table(table: pd.DataFrame, path: PathLike, **provenance: Any) -> None:
    """Write a table as CSV, and beside it a JSON file that says how it was made.

    Args:
        table: The table. Its `attrs` go into the JSON file, with the versions and the commit of the code.
        path: A `.csv` file.
        **provenance: Anything else to record.
    """
    record_path = check_table_path(path)
    versions = {package: version(package) for package in ("ragcn", "torch")}
    record: dict[Any, Any] = {"versions": versions, "commit": current_commit()} | table.attrs | provenance
    record |= {"format_version": FORMAT_VERSION, "columns": {name: str(kind) for name, kind in table.dtypes.items()}}
    write_text(record_path, json.dumps(record, indent=2, default=str) + "\n")
    write_text(path, table.to_csv(index=False, float_format="%.6g", lineterminator="\n"))


def load_table(name: PathLike) -> pd.DataFrame:
    """Open a result table.

    Args:
        name: The name of a table that comes with ragcn, such as "streams", or a `.csv` file from `save_table`.

    Returns:
        The table. Its `attrs` say how it was made.
    """
    path = Path(name).expanduser()
    if path.suffix.lower() != ".csv":
        check_choice("stored table", str(name), sorted(each.stem for each in STORED.glob("*.csv")))
        path = STORED / f"{name}.csv"
    try:
        record = json.loads(path.with_suffix(".json").read_text(encoding="utf-8"))
        check_format_version(path, record["format_version"], FORMAT_VERSION)
        kinds = record.pop("columns")
        table = pd.read_csv(path, dtype=kinds, keep_default_na=False, na_values=[""], encoding="utf-8-sig")
        if list(table.columns) != list(kinds):
            raise ValueError(f"expected the comma-separated columns {', '.join(kinds)}")
    except RagcnError:
        raise
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise RagcnError(f"{path} is not a table as save_table wrote it: {error}") from error
    table.attrs = record
    return table


def published(table: str | None = None) -> pd.DataFrame:
    """The paper's numbers on NTU RGB+D, as printed.

    Args:
        table: A Roman numeral from "I" to "X". Without it, all ten tables are returned.

    Returns:
        A row for each printed accuracy, in percent. The `note` column flags misprints.
    """
    numbers = load_table("published")
    if table is None:
        return numbers
    check_choice("table of the paper", table, numbers["table"].unique().tolist())
    return numbers[numbers["table"] == table].dropna(axis="columns", how="all").reset_index(drop=True)


def current_commit() -> str | None:
    """None for an installed copy, which has only its version."""
    root = Path(__file__).parents[2]
    if not (root / ".git").exists():
        return None
    command = ["git", "-C", str(root), "describe", "--always", "--dirty"]
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip() or None
