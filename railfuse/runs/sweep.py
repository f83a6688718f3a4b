"""Carrying out a plan: run what is missing, then write the tables, the report and the mirror."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from railfuse.importing import own_code
from railfuse.methods import storage
from railfuse.protocols import Fold
from railfuse.reporting.tables import Table
from railfuse.results.comparison import Comparison, compare
from railfuse.runs import devices, pool
from railfuse.runs.folders import locked
from railfuse.runs.listener import Failure, Listener
from railfuse.runs.mirroring import Mirror
from railfuse.runs.plan import Plan, Planned
from railfuse.runs.results import Results
from railfuse.runs.resuming import take_up
from railfuse.runs.store import Run
from railfuse.runs.trial import attempt, fit_model, run_trial

Work = Callable[[], Any]
Launcher = Callable[[Path, Sequence[Work]], Iterator[tuple[int, Any]]]  # in a run's folder; gives places and results
GPU_JOBS = 4  # on a card, since each worker holds a CUDA context
TABLES = ("results.csv", "predictions.csv", "splits.csv", "summary.csv", "classes.csv")
VIEWS = (*TABLES, "summary.md", "summary.tex", "report.html")
OF_THE_MODEL = (
    "Each model was fitted once more, on all the data, and has itself been tested on nothing. The scores above come "
    "from the folds, whose models each saw only a part. The file may be copied alone: railfuse predict model=FILE"
)


@dataclass
class Sweep:
    """One pass over a plan.

    Parameters
    ----------
    plan, run : what to do, and the folder to do it in.
    command : how to repeat it.
    jobs : trials at a time, or None to choose.
    launcher : runs the work elsewhere, in place of the local pool.
    listener : hears the progress.
    mirror : takes the results to MLflow.
    """

    plan: Plan
    run: Run
    command: str
    jobs: int | None
    launcher: Launcher | None
    listener: Listener
    mirror: Mirror
    failures: list[Failure] = field(default_factory=list, init=False)
    without_model: dict[str, str] = field(default_factory=dict, init=False)  # why, by key

    def carry_out(self) -> Results:
        planned = self.plan.planned
        done = take_up(self.run, planned)
        self._prepare([one for one in planned if self._missing_folds(one, done) or not self._model_path(one).exists()])
        with locked(self.run.folder):
            done = take_up(self.run, planned)  # another run may have ended meanwhile
            stale = self.run.begin([one.outcome for one in planned], self.plan.skipped, self.command)
            if stale:
                self.listener.note(f"Trials by an earlier version of their method are stale, and were moved to {stale}")
            for reason in self.plan.skipped:
                self.listener.note(f"Skipped {reason}")
            trials = [(one, fold) for one in planned for fold in self._missing_folds(one, done)]
            models = [one for one in planned if not self._model_path(one).exists()]
            self.listener.started(self.run.folder, len(trials), len(done))
            if trials or models:  # the report is written last, and so marks the tables as current
                (self.run.folder / "report.html").unlink(missing_ok=True)
            self.mirror.lay_out_store()
            self._work(trials, models)
            return self._conclude()

    def _missing_folds(self, one: Planned, done: set[tuple[str, int, str, str]]) -> list[Fold]:
        return [fold for fold in one.folds if (one.outcome.key, *fold.key) not in done]

    def _model_path(self, one: Planned) -> Path:
        return self.run.model_path(one.outcome, len(self.plan.planned))

    def _prepare(self, pending: list[Planned]) -> None:
        """Downloads, imports and devices, once. A cluster's GPUs are not on its login node, so its jobs choose."""
        wanted = set()
        for one in pending:
            with own_code(f"preparing {one.outcome.method}"):
                usable = one.method.usable(one.samples)
                one.method.prepare(usable)
            if one.device not in ("auto", "cpu") or one.method.uses_gpu(usable):
                wanted.add(one.device)
        chosen = [] if self.launcher else [self._try_device(device) for device in sorted(wanted)]
        if not self.jobs:
            cards = max(devices.cards(), 1) if "cuda" in chosen else 1
            self.jobs = min(pool.default_jobs(), GPU_JOBS * cards) if set(chosen) - {"cpu"} else pool.default_jobs()

    def _try_device(self, wanted: str) -> str:
        if wanted == "cpu" or not devices.lists_a_gpu():
            return devices.choose_device(wanted)
        with pool.workers([partial(devices.choose_device, wanted)], 1) as start:
            chosen = start(0).result()
        if chosen == "cpu":
            self.listener.note("A GPU is listed but does not work, so the CPU is used; device=cuda says why")
        return chosen

    def _work(self, trials: list[tuple[Planned, Fold]], models: list[Planned]) -> None:
        """The models go first. Each takes longer than a trial, and would keep one core busy alone at the end."""
        by_key: dict[str, list[Planned]] = {}
        for one in models:
            by_key.setdefault(one.model_key, []).append(one)
        twins = list(by_key.values())
        fits = [partial(fit_model, alike[0], [*map(self._model_path, alike)]) for alike in twins]
        work = [self._guarded(alike[0], fit, "_model") for alike, fit in zip(twins, fits, strict=True)]
        work += [self._guarded(one, partial(run_trial, self.run, one, fold), f"{fold.seed}") for one, fold in trials]
        if self.launcher and work:
            ended = self.launcher(self.run.folder, work)
        else:
            ended = pool.run_all(work, self.jobs or 1, self.listener)
        for place, result in ended:
            if place < len(twins):
                for one in twins[place]:
                    self._model_ended(one, result)
            else:
                self._trial_ended(*trials[place - len(twins)], result)

    def _guarded(self, one: Planned, work: Work, name: str) -> Work:
        return partial(attempt, work, one.method, self.run.home(one.outcome) / f"failure{name}.txt")

    def _trial_ended(self, one: Planned, fold: Fold, result: Any) -> None:
        parts = [f"{one.outcome.name} on {one.outcome.setting}", fold.title, f"seed {fold.seed}"]
        name = ", ".join(filter(None, parts))
        if isinstance(result, Failure):
            self.failures.append(replace(result, name=name))
        self.listener.finished(name, result)

    def _model_ended(self, one: Planned, result: Failure | str) -> None:
        if isinstance(result, Failure):
            self.failures.append(replace(result, name=f"{one.outcome.name} on {one.outcome.setting}, the model"))
        if result:
            self.without_model[one.outcome.key] = result.reason if isinstance(result, Failure) else result

    def _conclude(self) -> Results:
        comparisons = compare(self.run.outcomes())
        notes = [self._report_and_mirror(comparisons)] if comparisons else []
        models = []
        for outcome in (outcome for comparison in comparisons for outcome in comparison.outcomes):
            if outcome.key in self.without_model:
                notes.append(f"No model of {outcome.name}: {self.without_model[outcome.key]}")
            else:
                models.append(self.run.model_path(outcome, len(self.plan.planned)))
                if not outcome.caption.leaky and (threshold := outcome.task.scan_threshold(outcome.tested)):
                    storage.note_threshold(models[-1], threshold)
        return Results(self.run.folder, comparisons, models, self.plan.skipped, self.failures, notes)

    def _report_and_mirror(self, comparisons: list[Comparison]) -> str:
        """Both at once, and then the report goes to the mirror too. Returns what became of that."""
        self.mirror.add_trials(self.run)
        self._report(comparisons)
        return self.mirror.finish(self.run)

    def _report(self, comparisons: list[Comparison]) -> None:
        if all((self.run.folder / name).exists() for name in VIEWS):
            return
        from railfuse.reporting.report import write_report

        notes = [f"Skipped {reason}." for reason in self.plan.skipped]
        notes += [f"Failed: {failure}." for failure in self.failures]
        write_report(self.run.folder, comparisons, [self.command], notes, self._model_table())

    def _model_table(self) -> Table:
        rows = []
        for one in self.plan.planned:
            path = self._model_path(one)
            file = path.relative_to(self.run.folder).as_posix()
            where = file if path.exists() else f"none: {self.without_model.get(one.outcome.key)}"
            takes = one.method.usable(one.samples).contents()
            count = len(one.protocol.final(one.samples).train)
            rows.append((one.outcome.name, one.outcome.dataset, f"{count:,}", takes, where))
        frame = pd.DataFrame(rows, columns=["Method", "Data", "Samples", "Takes", "File"])
        return Table.of("Fitted on all the data", frame, OF_THE_MODEL)
