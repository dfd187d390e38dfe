"""The error that bad input ends in."""

from collections.abc import Collection
from difflib import get_close_matches
from types import UnionType


class RagcnError(ValueError):
    """Something the user can put right; the message names the cause."""


def check_choice(kind: str, value: object, valid: Collection[object]) -> None:
    """Refuse a `value` that is not among `valid`, and list those that are."""
    if value in list(valid):
        return
    names = [str(choice) for choice in valid]
    close = get_close_matches(str(value).lower(), names, n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    shown = repr(value)
    if "\n" in shown:
        shown = f"(a {type(value).__name__})"
    raise RagcnError(f"Unknown {kind} {shown}.{hint} Choose from: {', '.join(names)}.")


def check_range(name: str, value: float, high: float) -> None:
    if not 0 <= value <= high:
        raise RagcnError(f"The {name} must be between 0 and {high}, not {value}.")


def check_type(name: str, value: object, kind: type | UnionType, wanted: str) -> None:
    """Refuse an argument of the wrong kind, as happens when two are swapped."""
    if not isinstance(value, kind):
        raise RagcnError(f"{name} must be {wanted}, not {type(value).__name__}.")
