"""Data sets by name."""

from pathlib import Path

from ragcn.data import nw_ucla, sbu, utd_mhad
from ragcn.data.dataset import Dataset
from ragcn.data.sources import data_folder


def load_dataset(name: str = "demo", root: str | Path | None = None) -> Dataset:
    if name == "demo":
        from ragcn.data.demo import load_demo

        return load_demo()
    stem, load = next(
        (s, m.load) for s, m in (("utd-mhad", utd_mhad), ("nw-ucla", nw_ucla), ("sbu", sbu)) if name.startswith(s)
    )
    return load(name, Path(root or data_folder() / f"{stem}.zip").resolve(), None)
