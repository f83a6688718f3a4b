"""Errors that the user can put right. The command prints each as one line."""

import difflib
from collections.abc import Iterable


class UserError(Exception):
    """Bad input or settings. The message names the cause and the fix."""


class NotApplicable(UserError):
    """A method does not fit the data or the ablation. A sweep skips it; alone, it is an error."""


def listing(items: Iterable[object], most: int = 8) -> str:
    """Join names for a message, counting those past `most`."""
    names = [str(item) for item in items]
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def suggest(word: str, choices: Iterable[str]) -> str:
    """The fix for a name that is not among `choices`."""
    choices = list(choices)
    close = difflib.get_close_matches(word.casefold(), choices, n=1, cutoff=0.7)
    return f"did you mean {close[0]}?" if close else f"choose from {listing(choices, 30)}"


def require(condition: object, message: str) -> None:
    if not condition:
        raise UserError(message)
