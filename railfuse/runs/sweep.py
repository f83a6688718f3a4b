"""A whole sweep: plan, run what is missing, then write the tables, the report and the mirror."""

import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from railfuse.evaluation.comparison import Comparison
from railfuse.evaluation.outcomes import panels
from railfuse.reporting.tables import as_text
from railfuse.runs import pool, tracking
from railfuse.runs.plan import Configuration, Plan, check
from railfuse.runs.store import Run, locked

Task = Callable[[], Any]
Launcher = Callable[[Sequence[Task]], Iterator[tuple[int, Any]]]
GPU_JOBS = 4  # each worker holds a CUDA context


def sweep(plan: Plan, run: Run, command: str, jobs: int | None, launcher: Launcher | None = None) -> list[str]:
    """Returns the trials that failed, each with its reason."""
    planned = [configuration.outcome for configuration in plan.configurations]
    done, settled = run.earlier(planned)
    check(plan, settled, done, here=launcher is None)
    with locked(run.folder):
        done, _ = run.earlier(planned)  # another run may have ended meanwhile
        run.begin([configuration.outcome for configuration in plan.configurations], plan.skipped, command)
        for reason in plan.skipped.values():
            print(f"Skipped {reason}")
        missing = [(c, s) for c in plan.configurations for s in range(c.seeds) if (c.outcome.key, s) not in done]
        print(f"{len(missing)} trials to run{f', {len(done)} already done' * bool(done)}, in {run.folder}", flush=True)
        failures = []
        if missing:
            # The report is written last, and so marks the tables as current.
            (run.folder / "report.html").unlink(missing_ok=True)
            failures = _train(run, missing, jobs, launcher)
        _conclude(run, failures)
    return failures


def _train(
    run: Run, missing: list[tuple[Configuration, int]], jobs: int | None, launcher: Launcher | None
) -> list[str]:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from railfuse.runs.trial import attempt

    tasks = [partial(attempt, run, configuration, seed) for configuration, seed in missing]
    if not jobs:
        on_gpu = any(configuration.device != "cpu" for configuration, _ in missing)
        jobs = min(pool.default_jobs(), GPU_JOBS) if on_gpu else pool.default_jobs()
    failures, on_terminal = [], sys.stdout.isatty()
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    # No refreshing thread and no redirection, since workers are forked from here.
    quiet = {"auto_refresh": False, "redirect_stdout": False, "redirect_stderr": False, "transient": True}
    with Progress(*columns, console=Console(), disable=not on_terminal, **quiet) as bar:  # type: ignore[arg-type]
        progress = bar.add_task("Training", total=len(tasks))
        ended = launcher(tasks) if launcher else pool.run_all(tasks, jobs, bar.refresh)
        for count, (place, result) in enumerate(ended, start=1):
            outcome, seed = missing[place][0].outcome, missing[place][1]
            name = f"{outcome.name} on {outcome.setting}, seed {seed}"
            bar.advance(progress)
            if isinstance(result, str):
                failures.append(f"{name}: {result}")
            if not on_terminal:
                failed = isinstance(result, str)
                said = "failed" if failed else f"accuracy {result['accuracy']:.3f} in {result['fit_seconds']:.1f} s"
                print(f"[{count}/{len(tasks)}] {name}: {said}", flush=True)
    return failures


def _conclude(run: Run, failures: list[str]) -> None:
    outcomes = run.outcomes()
    if not outcomes:
        return
    with pool.workers([partial(tracking.try_mirror, run)], 1) as start:
        mirrored = start(0)  # while the report is drawn
        comparisons = [Comparison(panel) for panel in panels(outcomes)]
        print(f"\n{as_text(comparisons)}\n", flush=True)
        from railfuse.reporting.records import FILES

        if not all((run.folder / name).exists() for name in FILES):
            from railfuse.reporting.report import write_report

            notes = [f"Skipped {reason}." for reason in run.record["skipped"].values()]
            notes += [f"Failed: {failure}." for failure in failures]
            write_report(run.folder, comparisons, [run.record["command"]], notes)
        print(f"Results and report: {run.folder / 'report.html'}", flush=True)
        print(tracking.NOT_MIRRORED.format("its process was killed") if mirrored.exception() else mirrored.result())
