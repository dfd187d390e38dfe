"""The error that bad input ends in."""

from collections.abc import Collection
from difflib import get_close_matches


class RagcnError(ValueError):
    """Something the user can put right; the message names the cause."""


def check_choice(kind: str, value: object, valid: Collection[object]) -> None:
    """Refuse a `value` that is not among `valid`, and list those that are."""
    if value in list(valid):
        return
    names = [str(choice) for choice in valid]
    close = get_close_matches(str(value).lower(), names, n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    raise RagcnError(f"Unknown {kind} {value!r}.{hint} Choose from: {', '.join(names)}.")
