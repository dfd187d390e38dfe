"""The readers of files, each of which recognises its own, and the calls that choose among them."""

import os
import uuid
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ragcn.core.clip import Clip
from ragcn.core.errors import RagcnError, check_type
from ragcn.core.files import PathLike
from ragcn.core.layouts import SkeletonLike
from ragcn.data.datasets import ntu, nw_ucla, sbu, utd_mhad
from ragcn.data.formats import bvh, c3d_file, frame_folders, hdf5, npy, pose_json, pyskl, text_table, trc
from ragcn.data.formats.contents import Contents as Contents
from ragcn.data.formats.data_frame import read_data_frame
from ragcn.data.formats.frame_folders import gather_frames as gather_frames
from ragcn.data.options import Caution, ReadOptions
from ragcn.data.storage.sources import ZIP_ERRORS, File, blaming

if TYPE_CHECKING:
    import pandas as pd

Read = Callable[[File, ReadOptions], Clip | Sequence[Clip] | Contents]
_DATA_FRAME = "DataFrame"


class Reader(NamedTuple):
    """A way to read some of the files with these suffixes."""

    suffixes: tuple[str, ...]
    read: Read
    recognises: Callable[[File], bool] | None = None  # None takes them all
    stamp: str = ""  # new for each registration by the user


_TABLES = Reader((".csv", ".tsv", ".txt"), text_table.read)
# The first that recognises a file reads it.
_BUILT_IN = (
    Reader((".txt",), sbu.read, lambda file: file.basename == "skeleton_pos.txt"),
    _TABLES,
    Reader((".npy",), npy.read),
    Reader((".skeleton",), ntu.read),
    Reader((".mat",), utd_mhad.read),
    Reader((".json",), nw_ucla.read, lambda file: b'"skeletons"' in file.read()),
    Reader((".json",), pose_json.read_alphapose, pose_json.is_alphapose),
    Reader((".json",), pose_json.read_frame, pose_json.is_frame),
    Reader((frame_folders.SUFFIX,), frame_folders.read),
    Reader((".trc",), trc.read),
    Reader((".bvh",), bvh.read),
    Reader((".c3d",), c3d_file.read),
    Reader((".h5", ".hdf5"), hdf5.read),
    Reader((".pkl",), pyskl.read),
)
_registered: dict[tuple[object, ...], Reader] = {}


def read_clip(
    path: "PathLike | pd.DataFrame",
    skeleton: SkeletonLike | None = None,
    *,
    label: str | None = None,
    up: str | None = None,
    channels: str | None = None,
    min_confidence: float = 0.0,
    fps: float | None = None,
    columns: Mapping[str, Any] | None = None,
    facing: str | None = None,
) -> Clip:
    """Read one clip from a file, from a folder with a file for each frame, or from a pandas DataFrame.

    It reads tables, `.npy` arrays, the output of MediaPipe, OpenPose, AlphaPose, SLEAP and DeepLabCut, TRC, BVH and C3D
    motion capture, and the files of the published data sets. It warns if joints are absent or bones had to be derived.

    Args:
        path: The file, the folder or the DataFrame.
        skeleton: The layout of a file that does not name its joints. Named joints are mapped onto it by name.
        label: The clip's class, in place of any that the file gives.
        up: The axis that points up, such as "z" or "-y".
        channels: What a joint's values are: "xy", "xyz", "xyc" or "xyzc", where c is confidence.
        min_confidence: A joint whose confidence is at most this is missing.
        fps: Frames a second, in place of what the file states.
        columns: What a table's columns hold, where their names do not say. The keys are "clip", "label", "subject",
            "split", "frame", "time" and "body"; "joint", "x", "y", "z" and "confidence" for a table with a row for each
            joint; and "positions" for the columns that hold each joint's values in turn. A value is a column's name or
            its place from 0, or None to ignore what was recognised. "clip" and "positions" take a list or a slice.
        facing: In 3D, the axis that a person looks along when they face the camera or the front of the scene.

    Returns:
        The clip. Its `notes` say what was repaired or left out.

    Examples:
        >>> import pandas as pd, ragcn
        >>> recorded = ragcn.load_dataset("demo").test.first("throw")
        >>> table = pd.DataFrame(recorded.positions.reshape(recorded.frames, 75)).assign(move="throw")
        >>> clip = ragcn.read_clip(table, "ntu25", columns={"label": "move", "positions": range(75)})
        >>> clip.label, clip.positions.shape[1:]
        ('throw', (1, 25, 3))
    """
    options = ReadOptions.checked(skeleton, up, channels, min_confidence, fps, columns, facing)
    source = _file_at(Path(path).expanduser()) if isinstance(path, str | os.PathLike) else path
    clip = read_file(source, options)
    if any(isinstance(note, Caution) for note in clip.notes):
        warnings.warn(f"{_called(source)}: {'; '.join(clip.notes)}.", stacklevel=2)
    if label is not None:
        clip.label = str(label)
    return clip


def register_reader(
    suffixes: str | Iterable[str], read: Read, recognises: Callable[[File], bool] | None = None
) -> None:
    """Teach `read_clip` and `load_dataset` a format of your own, until Python exits.

    Your readers are tried before the built-in ones, the latest first. Registering a function of the same name for the
    same suffixes again replaces it, and files that it converted are read anew.

    Args:
        suffixes: The ending of the files' names, such as ".pose", or several endings.
        read: A function of a `File` and the `ReadOptions` that returns a clip, or a list of clips with distinct names.
            Make each with `options.clip`, and raise `RagcnError` for a bad file.
        recognises: A function of a `File` that says whether it is in your format. It is needed only if other formats
            have the same suffix.
    """
    check_type("read", read, Callable, "a function of a file and the options")  # type: ignore[arg-type]
    listed = [suffixes] if isinstance(suffixes, str) else suffixes
    endings = tuple("." + suffix.lower().rpartition(".")[2] for suffix in listed)
    key = (endings, getattr(read, "__qualname__", read))
    _registered.pop(key, None)
    _registered[key] = Reader(endings, read, recognises, uuid.uuid4().hex)


def suffixes() -> tuple[str, ...]:
    """Every suffix that some reader takes."""
    return tuple(dict.fromkeys(suffix for reader in _readers() for suffix in reader.suffixes))


def can_read(file: File) -> bool:
    """Whether some reader may take the file, going by its name."""
    return any(file.suffix in reader.suffixes for reader in _readers())


def readers_stamp() -> str:
    """Empty unless the user has registered readers. It is never the same twice, as their code may have changed."""
    return "".join(reader.stamp for reader in _registered.values())


def holds_one_clip(path: Path, options: ReadOptions | None = None) -> bool:
    """Whether `path` is a clip's file or a folder of one clip's frames. A bad file counts, so that it is blamed."""
    if path.is_dir():
        return len(frame_folders.frames_in(path)) == 1
    file = File.at(path)
    try:
        reader = _reader_for(file)
        if reader is _TABLES:
            return not text_table.holds_several(file, options or ReadOptions())
        if reader.stamp:
            return len(read_contents(file, options or ReadOptions()).clips) == 1
        return reader.read is not pyskl.read and not (reader.read is npy.read and npy.holds_several(path))
    except (RagcnError, OSError, *ZIP_ERRORS):
        return can_read(file)


def read_file(source: "File | pd.DataFrame", options: ReadOptions) -> Clip:
    """The one clip that a file holds."""
    contents = read_contents(source, options)
    if len(contents.clips) + len(contents.skipped) != 1:
        how = contents.remarks[0] if contents.remarks else f"it holds {len(contents.clips):,} clips."
        raise RagcnError(f"{_called(source)}: {how} load_dataset opens it as a data set.")
    return contents.clips[0]


def read_contents(source: "File | pd.DataFrame", options: ReadOptions) -> Contents:
    """All the clips that a file or a DataFrame holds."""
    if not isinstance(source, File):
        import pandas as pd  # slow to import, and no file but DeepLabCut's needs it

        check_type("The clip's source", source, pd.DataFrame, "a path or a pandas DataFrame")
        with blaming(_DATA_FRAME):
            return read_data_frame(source, options, "table")
    with blaming(source):
        found = _reader_for(source).read(source, options)
        if isinstance(found, Contents):
            return found
        clips: list[Any] = list(found) if isinstance(found, Sequence) else [found]
        for clip in clips:
            check_type("what a reader returns", clip, Clip, "a clip or a list of clips")
        if len({clip.name for clip in clips}) < len(clips):
            raise RagcnError("the reader gave two clips the same name.")
        return Contents(clips)


def _readers() -> tuple[Reader, ...]:
    return (*reversed(_registered.values()), *_BUILT_IN)


def _reader_for(file: File) -> Reader:
    candidates = [reader for reader in _readers() if file.suffix in reader.suffixes]
    for reader in candidates:
        if reader.recognises is None or reader.recognises(file):
            return reader
    own = "You can also load it yourself and pass a DataFrame or an array, or see ragcn.data.register_reader."
    if file.suffix == ".json":
        raise RagcnError(f"not the JSON of OpenPose, AlphaPose, NW-UCLA or one MediaPipe frame. {own}")
    if candidates:
        raise RagcnError(f"no reader of {file.suffix} files recognises it.")
    known = ", ".join(suffix for suffix in suffixes() if suffix != frame_folders.SUFFIX)
    raise RagcnError(
        f"not a file of one clip ({known}). load_dataset opens zips and .npz files. Save a spreadsheet as CSV, and "
        f"export a SLEAP project as Analysis HDF5. {own}"
    )


def _file_at(path: Path) -> File:
    if not path.is_dir():
        return File.at(path)
    found = frame_folders.frames_in(path)
    if len(found) != 1:
        raise RagcnError(
            f"{path}: a clip's folder holds one series of numbered .npy or .json files, each of one frame, and this "
            f"one holds {len(found) or 'none'}. load_dataset opens a folder of clips."
        )
    return found[0]


def _called(source: "File | pd.DataFrame") -> str:
    return str(source) if isinstance(source, File) else _DATA_FRAME
