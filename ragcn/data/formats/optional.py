"""The libraries that only some formats need."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType

from ragcn.core.errors import RagcnError


@contextmanager
def reading_with(package: str, kind: str) -> Iterator[ModuleType]:
    """Yield the library that reads this kind of file, and turn its failure on a damaged one into our error."""
    try:
        library = import_module(package)
    except ImportError as error:
        # Not a RagcnError, which a data set would take for a bad file and remember in its cache.
        raise ImportError(f"Reading {kind} files needs the package {package}. Run: pip install {package}") from error
    try:
        yield library
    except RagcnError:
        raise
    except Exception as error:  # a damaged file can make a parser raise nearly anything
        raise RagcnError(f"cut short, damaged or not {kind} ({str(error)[:120] or type(error).__name__}).") from error
