"""Clips that are stored as a file for each frame."""

import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path, PurePosixPath

import numpy as np

from ragcn.core.clip import Clip
from ragcn.core.clip_input import check_size
from ragcn.core.errors import RagcnError
from ragcn.data.formats import npy, pose_json
from ragcn.data.formats.timing import frame_indices
from ragcn.data.options import ReadOptions
from ragcn.data.storage.sources import File, blaming

SUFFIX = ".frames"
_FRAME_NAME = re.compile(r"(.*?)[-_ .]*(\d{1,15})(?:_keypoints)?(\.npy|\.json)", re.IGNORECASE)
_NOT_NAMES = ("", "frame", "frames", "f", "img", "image", "keypoints", "landmarks", "pose")
_MAX_FRAME_BYTES = 2**20


class Frames(File):
    """The files of one clip's frames, standing in for a single file that is named after the clip."""

    numbered: dict[int, File]  # in order

    def __str__(self) -> str:
        first = next(iter(self.numbered.values()))
        return f"{first} to {next(reversed(self.numbered.values())).basename}"


def gather_frames(files: Sequence[File]) -> list[File]:
    """The listing with each series of frames' files replaced by one `Frames`. It reads one file of each series."""
    series: dict[tuple[str, str, str], list[tuple[int, File]]] = defaultdict(list)
    for file in files:
        if match := _FRAME_NAME.fullmatch(file.basename):
            series[file.member.rpartition("/")[0], match[1], file.suffix].append((int(match[2]), file))
    gathered: list[File] = []
    taken: set[File] = set()
    for (folder, prefix, _), members in series.items():
        numbered = dict(sorted(members))
        if len(numbered) == len(members) > 1 and _is_frame(max(numbered.values(), key=lambda file: file.size)):
            gathered.append(_stand_in(folder, prefix, numbered))
            taken.update(numbered.values())
    return sorted([*gathered, *(file for file in files if file not in taken)], key=lambda file: file.member)


def frames_in(folder: Path) -> list[File]:
    """The clips whose frames lie directly in a folder."""
    with blaming(folder):
        paths = [path for path in folder.iterdir() if _FRAME_NAME.fullmatch(path.name) and path.name[0] != "."]
    return [file for file in gather_frames([File.at(path) for path in paths]) if isinstance(file, Frames)]


def read(file: File, options: ReadOptions) -> Clip:
    if not isinstance(file, Frames):
        raise RagcnError("not a folder with a file for each frame.")
    files, notes = list(file.numbered.values()), list[str]()
    frame_of = frame_indices(list(file.numbered), notes)
    if files[0].suffix == ".json":
        return pose_json.clip_of(_each(pose_json.people_in, files), frame_of, options, file.stem, notes)
    arrays = _each(npy.load, files)
    shape = arrays[0].shape
    for each, values in zip(files, arrays, strict=True):
        if values.shape != shape:
            raise RagcnError(f"{each.basename} has shape {values.shape}, and {files[0].basename} has {shape}.")
    check_size(int(frame_of.max()) + 1, 1, int(np.prod(shape)) // 4)
    stacked = np.full((frame_of.max() + 1, *shape), np.nan)
    stacked[frame_of] = arrays
    return npy.clip_of(stacked, options, file.stem, notes)


def _each[Content](load: Callable[[File], Content], files: Sequence[File]) -> list[Content]:
    contents = []
    for file in files:
        with blaming(file.basename):
            contents.append(load(file))
    return contents


def _is_frame(file: File) -> bool:
    """A whole clip's array has an axis of frames too: it is not a flat row, nor (joint, coord)."""
    try:
        if file.size > _MAX_FRAME_BYTES:
            return False
        if file.suffix == ".json":
            return pose_json.is_frame(file)
        shape = npy.load(file).shape
    except RagcnError, OSError:
        return False  # it is reported when it is read as a clip
    return len(shape) == 1 or (len(shape) == 2 and shape[1] <= 4)


def _stand_in(folder: str, prefix: str, numbered: dict[int, File]) -> Frames:
    """The clip takes the name that its files share, or that of their folder if they have none of their own."""
    first = next(iter(numbered.values()))
    path = PurePosixPath(folder, prefix)
    if prefix.lower() in _NOT_NAMES or prefix == path.parent.name:
        path = PurePosixPath(folder or Path(first.container).absolute().stem)
    version = zlib.crc32(repr([(file.basename, file.stamp) for file in numbered.values()]).encode())
    frames = Frames(first.container, f"{path}{SUFFIX}", sum(f.size for f in numbered.values()), version, first.zipped)
    frames.numbered = numbered
    return frames
