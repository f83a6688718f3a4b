"""A run's progress, printed."""

import sys
from pathlib import Path
from typing import Self

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, ProgressColumn

from railfuse.data.samples import Samples
from railfuse.data.summary import describe
from railfuse.results.records import Result
from railfuse.runs.listener import Failure, Listener


def progress_bar(*further: ProgressColumn) -> Progress:
    """For a terminal. It has no refreshing thread and redirects nothing, since workers are forked under it."""
    return Progress(
        *Progress.get_default_columns(),
        *further,
        console=Console(),
        auto_refresh=False,
        redirect_stdout=False,
        redirect_stderr=False,
        transient=True,
        disable=not sys.stdout.isatty(),
    )


class Printer(Listener):
    """A bar in a terminal, and a line per trial anywhere else. Use it in a `with`, which takes the bar away."""

    def __init__(self) -> None:
        self.on_terminal = sys.stdout.isatty()
        self.trials = 0
        self.ended = 0
        self.bar = progress_bar(MofNCompleteColumn())
        self.task = self.bar.add_task("Training")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.on_terminal:
            self.bar.stop()

    def loaded(self, samples: Samples, problems: list[str]) -> None:
        self.note("\n".join([*describe(samples), *(f"  looks wrong: {problem}" for problem in problems)]))

    def note(self, text: str) -> None:
        print(text, flush=True)

    def started(self, folder: Path, trials: int, done: int) -> None:
        self.trials = trials
        already = f", {done} already done" if done else ""
        self.note(f"{trials} trials to run{already}, in {folder}")
        if self.on_terminal and trials:
            self.bar.update(self.task, total=trials)
            self.bar.start()

    def tick(self) -> None:
        if self.on_terminal:
            self.bar.refresh()

    def finished(self, name: str, result: Result | Failure) -> None:
        self.ended += 1
        if self.on_terminal:
            self.bar.update(self.task, completed=self.ended, refresh=True)
        elif isinstance(result, Failure):
            self.note(f"[{self.ended}/{self.trials}] {name}: failed")
        else:
            metric, score = next(iter(result.scores.items()))
            self.note(f"[{self.ended}/{self.trials}] {name}: {metric} {score:.3f} in {result.fit_seconds:.1f} s")
