"""Safe writing: atomic writes, a guard against overwriting, and format versions."""

import os
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from ragcn.core.errors import RagcnError

PathLike = str | os.PathLike[str]

_PROBE_BYTES = 2**16  # more than the unused end of a file's last block


@contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """Write a file completely or not at all.

    Args:
        path: The file to write. Its folder is made if need be.

    Yields:
        A scratch path with the same suffix, which replaces `path` only if the block succeeds.

    Raises:
        RagcnError: If the file cannot be written, for instance on a full disk. The message names `path`.
    """
    final = Path(path).expanduser()
    scratch = final.with_name(f".{uuid.uuid4().hex}.partial{final.suffix}")
    try:
        final.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        scratch.replace(final)
    except RagcnError as error:
        if scratch.name not in str(error):
            raise
        raise RagcnError(str(error).replace(scratch.name, final.name)) from error.__cause__
    except Exception as error:
        cause = error if isinstance(error, OSError) else _error_on_growing(scratch)
        if cause is None:
            raise
        raise RagcnError(f"{final} could not be written: {_in_words(cause, scratch, final)}.") from cause
    finally:
        with suppress(OSError):
            scratch.unlink()


def _error_on_growing(scratch: Path) -> OSError | None:
    """Torch, zlib and ffmpeg each report a full disk in their own way, so ask the system itself."""
    try:
        with scratch.open("ab") as file:
            file.write(bytes(_PROBE_BYTES))
    except OSError as error:
        return error
    return None


def _in_words(error: OSError, scratch: Path, final: Path) -> str:
    if isinstance(error, FileExistsError):
        return f"{error.filename} is a file, not a folder"
    cause = error.strerror or str(error).replace(scratch.name, final.name)
    return cause if str(error.filename) in ("None", str(scratch)) else f"{cause} ({error.filename})"


def write_text(path: PathLike, text: str) -> None:
    """Write a UTF-8 text file atomically.

    Args:
        path: The file to write.
        text: Its content.
    """
    with atomic_path(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def check_output(path: PathLike, inputs: Iterable[PathLike | None] = (), marks: Sequence[bytes] = ()) -> None:
    """Refuse to replace an input, or a file of the user's that they did not name. Call it before the work starts.

    Args:
        path: A file that is about to be written.
        inputs: The files that are read, under any spelling or link. Names that are not files are ignored.
        marks: For a file whose name ragcn chose: pieces of content that every such file holds. An existing file that
            lacks one of them belongs to the user.

    Raises:
        RagcnError: If writing would lose the user's data.
    """
    output = Path(path).expanduser()
    if not output.exists():
        return
    if output.is_dir():
        raise RagcnError(f"{output} is a folder, so no file can be written under that name.")
    for source in (Path(name).expanduser() for name in inputs if name):
        if source.exists() and output.samefile(source):
            raise RagcnError(f"{output} is an input, and would be overwritten. Choose another place for the output.")
    content = output.read_bytes() if marks else b""
    if not all(mark in content for mark in marks):
        raise RagcnError(
            f"{output} would be overwritten, and it is not an earlier result of this kind. "
            "Move it, or choose another place for the output."
        )


def check_format_version(path: PathLike, found: object, supported: int) -> None:
    """Refuse a file from a later release. The caller migrates earlier versions.

    Args:
        path: The file, for the message.
        found: The version that it states.
        supported: The latest version that this release reads.
    """
    if str(found) not in map(str, range(1, supported + 1)):
        raise RagcnError(
            f"{path} has format version {found}, and this ragcn reads up to version {supported}. Upgrade ragcn."
        )


def bundled(folder: str) -> Path:
    """Find a top-level folder of the project, which a wheel carries inside the package.

    Args:
        folder: Its path from the project's root, such as "notebooks".

    Returns:
        Where it is in this installation.
    """
    package = Path(__file__).parents[1]
    return package / "bundled" / folder if (package / "bundled").is_dir() else package.parent / folder
