"""Files in folders and zips, behind one interface, and the places where data is kept."""

import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

import platformdirs

from ragcn.core.errors import RagcnError
from ragcn.core.files import PathLike

MAX_FILE_BYTES = 256 * 2**20  # of one clip's file or one table
# zipfile raises RuntimeError for an encrypted member, and NotImplementedError (its subclass) for an unknown method.
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeDecodeError)


class File(NamedTuple):
    """A file in a folder or a zip, as a reader receives it. It holds no handle, so it can go to another process.

    Attributes:
        container: The folder or the zip.
        member: The file's path inside it, with forward slashes.
        size: Its length in bytes.
        version: Its modification time, or its checksum in a zip.
        zipped: Whether `container` is a zip.
    """

    container: str
    member: str
    size: int
    version: int
    zipped: bool = False

    @classmethod
    def at(cls, path: Path) -> "File":
        """Describe a file on disk.

        Args:
            path: Where it is.

        Returns:
            The file, with its folder as the container.
        """
        with blaming(path):
            status = path.stat()
        return cls(str(path.parent), path.name, status.st_size, status.st_mtime_ns)

    @property
    def basename(self) -> str:
        """The file's name without its folders."""
        return self.member.rpartition("/")[2]

    @property
    def stem(self) -> str:
        """The file's name without its folders and its suffix."""
        return self.basename.rpartition(".")[0]

    @property
    def suffix(self) -> str:
        """The last suffix in lower case, such as ".csv"."""
        return self.member[self.member.rfind(".") :].lower()

    @property
    def stamp(self) -> str:
        """A text that changes when the content does."""
        return f"{self.size}:{self.version}"

    def read(self) -> bytes:
        """Read the file. An empty file, or one past the size limit, is an error.

        Returns:
            The content.
        """
        if self.size > MAX_FILE_BYTES:
            raise RagcnError(f"{self.size:,} bytes is past the limit of {MAX_FILE_BYTES // 2**20} MiB a file.")
        if self.zipped:
            with _archive(self.container).open(self.member) as stream:
                content = stream.read(self.size + 1)  # a member that understates its size cannot fill the memory
        else:
            content = Path(self.container, self.member).read_bytes()
        if not content or content.isspace():
            raise RagcnError("line 1: the file is empty.")
        return content

    def text(self) -> str:
        """Read the file as text, which must be UTF-8.

        Returns:
            The content.
        """
        content = self.read()
        try:
            return content.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            line = content.count(b"\n", 0, error.start) + 1
            raise RagcnError(f"line {line}: this is not UTF-8 text. If it is text, save it as UTF-8.") from error

    def __str__(self) -> str:
        return str(Path(self.container, self.member))


@contextmanager
def blaming(file: object) -> Iterator[None]:
    """Turn a failure to read `file` into an error that starts with its name."""
    try:
        yield
    except (RagcnError, OSError, *ZIP_ERRORS) as error:
        cause = getattr(error, "strerror", None) or str(error)
        if isinstance(error, RagcnError) and cause.startswith(str(file)):
            raise
        raise RagcnError(f"{file}{', ' if cause.startswith('line ') else ': '}{cause}") from error


def list_files(root: Path) -> list[File]:
    """Return the files under a folder or in a zip, in order, without hidden ones and macOS's resource forks."""
    with blaming(root):
        if root.is_dir():
            return sorted(_walk(str(root), "", {root.resolve()}), key=attrgetter("member"))
        if root.suffix.lower() != ".zip":
            return [File.at(root)]
        container = str(root)
        return sorted(
            File(container, member.filename, member.file_size, member.CRC, zipped=True)
            for member in _archive(container).infolist()
            if not member.filename.endswith("/") and not any(map(_is_hidden, member.filename.split("/")))
        )


def existing(path: PathLike) -> Path:
    """Return the absolute form of a path that the user gave, or refuse it if nothing is there."""
    found = Path(path).expanduser()
    if not found.exists():
        raise RagcnError(f"{found} does not exist.")
    return found.resolve() if found.is_dir() else found.parent.resolve() / found.name


def cache_folder() -> Path:
    """Return where downloads and converted clips go."""
    return Path(os.environ.get("RAGCN_CACHE") or platformdirs.user_cache_dir("ragcn")).expanduser().absolute()


def data_folder() -> Path | None:
    """Return where the user keeps data sets. It may be read-only."""
    folder = os.environ.get("RAGCN_DATA")
    return Path(folder).expanduser() if folder else None


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$", "__MACOSX")) and name != "."


def _walk(root: str, prefix: str, visited: set[Path]) -> Iterator[File]:
    with os.scandir(Path(root, prefix)) as found:
        for item in found:
            if _is_hidden(item.name):
                continue
            if item.is_dir():
                if (target := Path(item).resolve()) not in visited:  # a link may lead back up
                    yield from _walk(root, f"{prefix}{item.name}/", visited | {target})
            else:
                # A broken link fails later, as one bad file.
                status = item.stat(follow_symlinks=item.is_file())
                yield File(root, prefix + item.name, status.st_size, status.st_mtime_ns)


def _archive(path: str) -> zipfile.ZipFile:
    status = Path(path).stat()
    return _open_archive(path, os.getpid(), status.st_size, status.st_mtime_ns)


@lru_cache(maxsize=2)
def _open_archive(path: str, *identity: int) -> zipfile.ZipFile:
    """One handle for each process and version of the file: a forked child would share its parent's read position."""
    return zipfile.ZipFile(path)
