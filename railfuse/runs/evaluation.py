"""`evaluate`, the one way to run an experiment."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from railfuse.data.manifest import Manifest
from railfuse.data.samples import Samples
from railfuse.errors import require
from railfuse.methods.base import Method
from railfuse.methods.own import as_method
from railfuse.methods.own.wrapper import Wrapper
from railfuse.methods.tuning import Tuning
from railfuse.options import Options
from railfuse.protocols import Grouped, Protocol
from railfuse.runs import identity
from railfuse.runs.folders import output_folder
from railfuse.runs.listener import Listener
from railfuse.runs.mirroring import mirroring
from railfuse.runs.plan import Configuration, make_plan
from railfuse.runs.results import Results
from railfuse.runs.store import Run
from railfuse.runs.sweep import Launcher, Sweep
from railfuse.tasks import Classify, Task


class TrialsFailed(RuntimeError):
    """Some trials failed. The message has the traceback of any fault in the user's code.

    Parameters
    ----------
    results : what was finished all the same.
    """

    def __init__(self, results: Results) -> None:
        tracebacks = dict.fromkeys(failure.traceback for failure in results.failures if failure.traceback)
        super().__init__("\n".join([*map(str, results.failures), *tracebacks]))
        self.results = results


def evaluate(
    data: Manifest | Samples | str | Path,
    methods: Any,
    *,
    split: Protocol | Sequence[Protocol] | None = None,
    task: Task | None = None,
    tune: Mapping[str, Any] | None = None,
    tune_budget: int | None = None,
    **options: Any,
) -> Results:
    """Train and score methods over several seeds: all that `railfuse train` does, without printing.

    It writes the run's folder, with its tables, report and models, and mirrors that to MLflow. The same call with the
    same `output_dir` runs only what is missing.

    Parameters
    ----------
    data : a `Manifest` or its path, or `Samples`.
    methods : one, a list, or a dict by the names to give them. Each is a `Method`, a scikit-learn classifier, a
        function of (shapes, classes) that returns a torch module, an import path, or a name such as `"auto"`.
    split : the protocol, or several; by default `Grouped()`.
    task : by default `Classify()`; or `Detect()`.
    tune : by setting, a list of values or a `Range` to choose from inside each training set.
    tune_budget : the most candidates to try. By default lists are tried in full, and ranges get 20.
    options : `seeds`, `jobs`, `device`, `output_dir`, `robustness` and `noise_db`, as in `Options`.

    Raises
    ------
    UserError : for input that cannot be used, or a split that cannot be honest.
    TrialsFailed : once the other trials have ended.
    """
    if isinstance(data, str | Path):
        data = Manifest(path=data)
    require(isinstance(data, Manifest | Samples), "give the data as a Manifest or its path, or as Samples.from_arrays")
    require(isinstance(task, Task | None), f"task is {task!r}; give a task, such as railfuse.tasks.Classify()")
    chosen = Options(**options)
    named = _named(methods)
    tuning = Tuning.of(tune or {}, tune_budget)
    protocols: list[Any] = list(split) if isinstance(split, list | tuple) else [split or Grouped()]
    for protocol in protocols:
        require(isinstance(protocol, Protocol), f"split is {protocol!r}; give a protocol, such as railfuse.Paper()")
    configurations = [
        Configuration(data, method, protocol, task or Classify(), chosen, name, tuning=tuning)
        for protocol in protocols
        for name, method in named
    ]
    command = f"railfuse.evaluate(..., [{', '.join(name for name, _ in named)}], seeds={chosen.seeds})  # from Python"
    results = evaluate_all(configurations, command)
    if results.failures:
        raise TrialsFailed(results)
    return results


def evaluate_all(
    configurations: Sequence[Configuration],
    command: str,
    stem: str | None = None,
    launcher: Launcher | None = None,
    listener: Listener | None = None,
) -> Results:
    """As `evaluate`, for configurations that may each have their own data and split. Failures are in the results.

    Parameters
    ----------
    configurations : the first one's options give the folder and the number of jobs.
    command : how to repeat the run, for its record.
    stem : a word for the name of a new folder.
    launcher : runs the trials elsewhere, in place of the local pool.
    listener : hears the progress.
    """
    listener = listener or Listener()
    options = configurations[0].options
    with mirroring() as mirror:
        plan = make_plan(configurations, listener)
        stem = stem or (plan.planned[0].outcome.method if len(configurations) == 1 else "sweep")
        folder = output_folder(options.output_dir, stem)
        run = Run(folder.absolute() if launcher else folder)
        return Sweep(plan, run, command, options.jobs, launcher, listener, mirror).carry_out()


def _named(methods: Any) -> list[tuple[str, Method]]:
    """Estimators of one class are numbered. `Method`s are told apart later, by their settings."""
    if isinstance(methods, Mapping):
        return [(str(name), as_method(method)) for name, method in methods.items()]
    named = []
    seen: Counter[str] = Counter()
    for method in map(as_method, methods if isinstance(methods, list | tuple) else [methods]):
        name = identity.method_name(method)
        seen[name] += 1
        named.append((f"{name} {seen[name]}" if isinstance(method, Wrapper) and seen[name] > 1 else name, method))
    return named
