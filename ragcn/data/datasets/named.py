"""The data sets that have a name: where each is looked for, and how its files are recognised."""

from collections.abc import Callable
from pathlib import Path

from ragcn.core.errors import RagcnError, check_choice
from ragcn.core.files import PathLike
from ragcn.data.dataset import Dataset
from ragcn.data.datasets import ntu, nw_ucla, sbu, utd_mhad
from ragcn.data.storage.sources import File, data_folder, existing

# For each name: its loader, the names of its folder or zip, and where to get it.
_PUBLISHED: dict[str, tuple[Callable[[str, Path, int | None], Dataset], tuple[str, ...], str]] = {
    "utd-mhad": (utd_mhad.load, ("utd-mhad", "Skeleton"), utd_mhad.PUBLISHER),
    **dict.fromkeys(
        ("nw-ucla", "nw-ucla-standard"),
        (nw_ucla.load, ("nw-ucla", "all_sqe"), "all_sqe.zip, which the README of CTR-GCN links"),
    ),
    **dict.fromkeys(("sbu", *sbu.FOLDS), (sbu.load, ("sbu",), "the SBU Kinect Interaction data set from its authors")),
    **{
        name: (
            ntu.load,
            (name.partition("-")[0], "ntu", "ntu120"),
            f"{' and '.join(ntu.ARCHIVES[: benchmark.classes // 60])} from the ROSE Lab of NTU Singapore",
        )
        for name, benchmark in ntu.BENCHMARKS.items()
    },
}
DATASETS = ("demo", *_PUBLISHED)


def load_named(name: str, root: PathLike | None, workers: int | None) -> Dataset:
    """Return one of `DATASETS`, from `root`, from the folder that RAGCN_DATA names, or from a download."""
    if name == "demo":
        from ragcn.data.datasets.demo import load_demo

        return load_demo()
    load, stems, origin = _PUBLISHED[name]
    home = data_folder() if root is None else existing(root)
    places = [home / f"{stem}{suffix}" for stem in stems for suffix in (".zip", "")] if home else []
    found = next((place for place in places if place.exists()), None)
    # NTU's two archives may lie side by side under any names, so its loader searches all of the folder.
    if home and ((root and not found) or (name in ntu.BENCHMARKS and (root or (home / ntu.ARCHIVES[0]).exists()))):
        found = home
    if not found and name == "utd-mhad":
        found = utd_mhad.fetch()
    if not found:
        raise RagcnError(
            f"{name} was not found{f' in {home}' if home else ''}. Get {origin}. Then pass its folder or zip as root, "
            f"or keep it as {stems[0]}/ or {stems[0]}.zip in the folder that RAGCN_DATA names."
        )
    return load(name, existing(found), workers)


def load_published(name: str, path: Path, workers: int | None) -> Dataset:
    """Return the published data set of this name from the folder or zip that holds it."""
    return _PUBLISHED[name][0](name, path, workers)


def recognise(files: list[File], split: str | None) -> str | None:
    """Return the name of the published data set whose files these are, going by their names, or None."""
    actions = [
        sample.action for file in files if file.suffix == ".skeleton" and (sample := ntu.Sample.named(file.stem))
    ]
    archives = [file.basename for file in files if ntu.is_archive(file)]
    folders = {file.member.rpartition("/")[0].lower() for file in files if file.suffix == ".skeleton"}
    if archives or (actions and (len(folders) == 1 or all("ntu" in name for name in folders))):
        large = split == "xset" or max(actions, default=0) > 60 or ntu.ARCHIVES[1] in archives
        name = f"ntu{120 if large and split != 'xview' else 60}-{split or 'xsub'}"
        check_choice("benchmark", name, ntu.BENCHMARKS)
        return name
    for name, pattern in (("utd-mhad", utd_mhad.FILE_NAME), ("nw-ucla", nw_ucla.FILE_NAME), ("sbu", sbu.FILE_NAME)):
        if any(pattern.search(file.member) for file in files):
            name += f"-{split}" if split else ""
            check_choice("data set", name, _PUBLISHED)
            return name
    return None
