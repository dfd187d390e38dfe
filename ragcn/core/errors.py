"""The error that bad input ends in."""

import numbers
from collections.abc import Collection
from difflib import get_close_matches
from types import UnionType


class RagcnError(ValueError):
    """Something that the user can put right. The message names the cause."""

    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of the traceback, which would bury the message."""
        return [f"RagcnError: {self}"]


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


def check_range(name: str, value: object, high: float, *, low: float = 0, whole: bool = False) -> None:
    """Refuse a `value` that is not a number from `low` to `high`, or not a whole one if that is asked for."""
    if isinstance(value, numbers.Integral if whole else numbers.Real) and low <= float(value) <= high:
        return
    wanted = f"a whole number from {low} to {high}" if whole else f"between {low} and {high}"
    raise RagcnError(f"{name} must be {wanted}, not {value!r}.")


def check_type(name: str, value: object, kind: type | UnionType, wanted: str) -> None:
    """Refuse an argument of the wrong kind, as happens when two are swapped."""
    if not isinstance(value, kind):
        raise RagcnError(f"{name} must be {wanted}, not {type(value).__name__}.")
