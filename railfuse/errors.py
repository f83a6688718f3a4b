"""Errors that the user can put right. The command prints each as one line."""

import difflib
import traceback
from collections.abc import Iterable
from pathlib import Path

CLOSE_SPELLING = 0.7  # difflib's ratio, from which a name is offered as the one that was meant


class UserError(Exception):
    """Bad input or settings. The message names the cause and the fix."""


class NotApplicable(UserError):
    """A method does not fit the data or the ablation. A sweep skips it; alone, it is an error."""


class OwnCodeError(Exception):
    """The user's own code raised an error. The message holds its traceback."""


def listing(items: Iterable[object], most: int = 8) -> str:
    """Join names for a message, counting those past `most`."""
    names = [str(item) for item in items]
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def counted(count: int, noun: str) -> str:
    """`1 seed`, or `1,000 seeds`."""
    ending = "es" if noun.endswith(("s", "ch")) else "s"
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}{ending}"


def suggest(word: str, choices: Iterable[str], prefix: str = "") -> str:
    """The fix for a name that is not among `choices`."""
    choices = list(choices)
    spellings = {choice.casefold(): choice for choice in choices}
    close = difflib.get_close_matches(word.casefold(), spellings, n=1, cutoff=CLOSE_SPELLING)
    return f"did you mean {prefix}{spellings[close[0]]}?" if close else f"choose from {listing(choices, 30)}"


def require(condition: object, message: str) -> None:
    if not condition:
        raise UserError(message)


def traceback_of(error: BaseException, whole: bool = False) -> str:
    """An error's traceback. Unless `whole`, the frames of railfuse and of the import machinery are left out."""
    described = traceback.TracebackException.from_exception(error)
    ours = (str(Path(__file__).parent), "<frozen importlib", str(Path(traceback.__file__).with_name("importlib")))
    outside = [frame for frame in described.stack if not frame.filename.startswith(ours)]
    if not whole and (outside or isinstance(error, SyntaxError)):
        described.stack = traceback.StackSummary.from_list(outside)
    return "".join(described.format()).rstrip()
