"""Atomic writes and format versions for everything that users store."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ragcn.core.errors import RagcnError

PathLike = str | os.PathLike[str]


@contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which replaces `path` only if the block succeeds."""
    final = Path(path).expanduser()
    final.parent.mkdir(parents=True, exist_ok=True)
    scratch = final.with_name(f".{uuid.uuid4().hex}.partial{final.suffix}")
    try:
        yield scratch
        scratch.replace(final)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: PathLike, text: str) -> None:
    with atomic_path(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def check_format_version(path: PathLike, found: object, supported: int) -> None:
    """Refuse a file from a later release. The caller migrates earlier versions."""
    if str(found) not in map(str, range(1, supported + 1)):
        raise RagcnError(
            f"{path} has format version {found}, and this ragcn reads up to version {supported}. Upgrade ragcn."
        )


def bundled(folder: str) -> Path:
    """A top-level folder of the project, which a wheel carries inside the package."""
    package = Path(__file__).parents[1]
    return package / "bundled" / folder if (package / "bundled").is_dir() else package.parent / folder
