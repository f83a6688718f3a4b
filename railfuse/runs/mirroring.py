"""The process that keeps the MLflow mirror.

MLflow takes seconds to import and to lay out a store, so it does both while the data loads and the trials run.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import Future
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from railfuse.runs import mlflow_store, pool, tracking
from railfuse.runs.store import Run

IMPORT, LAY_OUT, MIRROR, ATTACH = range(4)  # the places of the process's tasks
KILLED = tracking.NOT_MIRRORED.format("its process was killed")


@dataclass
class Mirror:
    """Its steps, in their order. Only `finish` waits, and it alone tells of anything that went wrong.

    Parameters
    ----------
    start : starts a task in that process, by its place.
    """

    start: Callable[..., Future]
    mirrored: Future | None = field(default=None, init=False)

    def lay_out_store(self) -> None:
        with suppress(BrokenProcessPool):
            self.start(LAY_OUT)

    def add_trials(self, run: Run) -> None:
        with suppress(BrokenProcessPool):
            self.mirrored = self.start(MIRROR, run)

    def finish(self, run: Run) -> str:
        """Add the report, and return a line for the user."""
        if not self.mirrored:
            return KILLED
        try:
            succeeded, note = self.mirrored.result()
            return (self.start(ATTACH, run).result() if succeeded else None) or note
        except BrokenProcessPool:
            return KILLED


@contextmanager
def mirroring() -> Iterator[Mirror]:
    tasks = tracking.import_libraries, mlflow_store.lay_out, tracking.try_mirror, tracking.try_attach
    with pool.workers(tasks, 1) as start:
        start(IMPORT)
        yield Mirror(start)
