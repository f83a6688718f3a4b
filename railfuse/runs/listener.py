"""How a run tells of its progress. The library itself prints nothing."""

from dataclasses import dataclass
from pathlib import Path

from railfuse.data.samples import Samples
from railfuse.results.records import Result


@dataclass
class Failure:
    """A trial or a model that could not be fitted.

    Parameters
    ----------
    reason : one line.
    traceback : where the fault lies in the user's own code.
    name : the configuration and the seed.
    """

    reason: str
    traceback: str = ""
    name: str = ""

    def __str__(self) -> str:
        return f"{self.name}: {self.reason}"


class Listener:
    """Hears each step of a run, and does nothing. The command's subclass prints them."""

    def loaded(self, samples: Samples, problems: list[str]) -> None:
        """A dataset has been read and checked."""

    def note(self, text: str) -> None:
        """Something that the user would want to know now."""

    def started(self, folder: Path, trials: int, done: int) -> None:
        """So many trials will run, beside those that are `done` already."""

    def tick(self) -> None:
        """About twice a second, while trials run."""

    def finished(self, name: str, result: Result | Failure) -> None:
        """One trial has ended."""
