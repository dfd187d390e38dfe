"""One clip from one file, by its suffix."""

import warnings
from collections.abc import Callable
from pathlib import Path

from ragcn.core.clip import Clip
from ragcn.core.errors import RagcnError
from ragcn.core.files import PathLike
from ragcn.core.layouts import SkeletonLike
from ragcn.data.datasets import ntu, nw_ucla, sbu, utd_mhad
from ragcn.data.formats import csv_clip, npy
from ragcn.data.options import ReadOptions
from ragcn.data.storage.sources import File

READERS: dict[str, Callable[[File, ReadOptions], Clip]] = {
    ".csv": csv_clip.read,
    ".tsv": csv_clip.read,
    ".npy": npy.read,
    ".skeleton": ntu.read,
    ".txt": csv_clip.read,
    ".mat": utd_mhad.read,
    ".json": nw_ucla.read,
}


def read_clip(
    path: PathLike,
    skeleton: SkeletonLike | None = None,
    *,
    label: str | None = None,
    up: str | None = None,
    channels: str | None = None,
    min_confidence: float = 0.0,
    fps: float | None = None,
) -> Clip:
    """Read a table (`.csv`, `.tsv`, `.txt`), a `.npy` array, or one file of NTU RGB+D, UTD-MHAD, NW-UCLA or SBU.

    `skeleton` is needed if the file does not name its joints; if it does, they are mapped onto `skeleton` by name.
    The other options are those of `Clip`.
    """
    file = File.at(Path(path).expanduser())
    clip = read_file(file, ReadOptions.checked(skeleton, up, channels, min_confidence, fps))
    if any(note.startswith(csv_clip.ABSENT) for note in clip.notes):  # a data set says so in its report
        warnings.warn(f"{file}: {'; '.join(clip.notes)}.", stacklevel=2)
    if label is not None:
        clip.label = str(label)
    return clip


def read_file(file: File, options: ReadOptions) -> Clip:
    if file.suffix not in READERS:
        raise RagcnError(
            f"{file}: not a file of one clip ({', '.join(READERS)}). Save a spreadsheet as CSV; "
            "load_dataset opens folders, zips, .pkl and .npz files."
        )
    return (sbu.read if file.basename == "skeleton_pos.txt" else READERS[file.suffix])(file, options)
