"""The MLflow mirror: a parent run per configuration, a child per seed. The files stay the record."""

import importlib
import json
import math
import re
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from railfuse.errors import counted
from railfuse.files import file_digest, safe_name, write_csv, write_text
from railfuse.results.records import Outcome, Trial
from railfuse.runs.mlflow_store import connect, import_client
from railfuse.runs.store import Run

KEY = re.compile(r"\w[\w -]{0,60}")  # one part of a name that MLflow takes
LONGEST_VALUE = 500
DIGEST_SHOWN = 8  # characters
ATTACHED = "railfuse.attached"  # a tag: the digest of the report among a parent's artifacts
NOT_MIRRORED = "Not mirrored to MLflow ({}). The results are safe; the same command with this output_dir mirrors them."


class Mirrored(NamedTuple):
    """Whether it worked, and a line for the user."""

    succeeded: bool
    note: str


def import_libraries() -> None:
    import_client()
    importlib.import_module("railfuse.drawing")


def try_mirror(run: Run) -> Mirrored:
    try:
        with connect() as (client, experiment):
            added = mirror(run, client, experiment)
    except Exception as error:  # whatever is wrong with MLflow, the run itself has succeeded
        return Mirrored(False, _not_mirrored(error))
    return Mirrored(True, f"MLflow: {counted(added, 'trial')} added; `railfuse ui` shows them")


def try_attach(run: Run) -> str:
    """Give each configuration its artifacts, once the report is written. Returns what went wrong, if anything did."""
    try:
        with connect() as (client, experiment):
            known = _mirrored(client, experiment, run)
            report = file_digest(run.folder / "report.html")
            for outcome in run.outcomes():
                parent = known[outcome.key]
                if parent.info.lifecycle_stage == "active" and parent.data.tags.get(ATTACHED) != report:
                    _attach(client, parent.info.run_id, run, outcome)
                    client.set_tag(parent.info.run_id, ATTACHED, report)
    except Exception as error:
        return _not_mirrored(error)
    return ""


def _not_mirrored(error: Exception) -> str:
    return NOT_MIRRORED.format(" ".join(str(error).split())[:160])


def _mirrored(client: Any, experiment: str, run: Run) -> dict[str, Any]:
    """What MLflow has of a run, by the key of the configuration or trial."""
    from mlflow.entities import ViewType

    ours = f"tags.`railfuse.run` = '{run.record().id}'"
    page = None
    known: dict[str, Any] = {}
    while page is None or page.token:
        page = client.search_runs([experiment], ours, ViewType.ALL, page_token=page and page.token)
        known |= {found.data.tags["railfuse.trial"]: found for found in page}
    return known


def _attach(client: Any, run_id: str, run: Run, outcome: Outcome) -> None:
    from railfuse.drawing import style, svg

    with tempfile.TemporaryDirectory() as name, style():
        folder = Path(name)
        write_text(folder / "config.yaml", yaml.safe_dump(outcome.settings, sort_keys=False, allow_unicode=True))
        write_csv(folder / "confusion.csv", outcome.task.confusion(outcome.tested).reset_index(names="true"))
        first, *_ = outcome.task.drawings(outcome.setting, {outcome.name: outcome.tested})
        if figure := first.draw():
            write_text(folder / f"{first.name}.svg", svg(figure))
        client.log_artifacts(run_id, name)
    client.log_artifact(run_id, str(run.folder / "report.html"))


def mirror(run: Run, client: Any, experiment: str) -> int:
    """Add the trials that MLflow lacks. One that was cut off is completed in place, never repeated."""
    run_id = run.record().id
    known = {key: found.info for key, found in _mirrored(client, experiment, run).items()}

    def opened(key: str, name: str, started: float, **tags: str) -> Any:
        tags |= {"railfuse.run": run_id, "railfuse.trial": key, "railfuse.folder": str(run.folder.absolute())}
        return known.get(key) or client.create_run(experiment, int(1000 * started), tags, name).info

    added = 0
    for outcome in run.outcomes():
        missing = [trial for trial in outcome.trials if not _closed(known.get(_key(outcome, trial)))]
        if not missing and _closed(known.get(outcome.key)):
            continue
        parent = opened(outcome.key, outcome.label, min(map(_start, outcome.trials)))
        if parent.lifecycle_stage == "active":
            means = {metric: [(0, mean)] for metric, mean in outcome.scores.means.items()}
            _log(client, parent.run_id, outcome, {}, means, max(trial.extras.finished for trial in outcome.trials))
        for trial in missing:
            result = trial.result
            title = ", ".join(filter(None, [result.title, f"seed {result.seed}", outcome.label]))
            child = opened(_key(outcome, trial), title, _start(trial), **{"mlflow.parentRunId": parent.run_id})
            scores = result.scores | {"fit_seconds": result.fit_seconds}
            series = trial.extras.curves | {metric: [(0, value)] for metric, value in scores.items()}
            chosen = {f"chosen.{name}": value for name, value in result.chosen.items()}
            _log(client, child.run_id, outcome, result.which | chosen, series, trial.extras.finished)
        added += len(missing)
    return added


def _key(outcome: Outcome, trial: Trial) -> str:
    return "/".join(filter(None, [outcome.key, *map(str, trial.key)]))


def _closed(info: Any) -> bool:
    """Finished, or deleted by the user."""
    return info is not None and (info.status == "FINISHED" or info.lifecycle_stage != "active")


def _start(trial: Trial) -> float:
    return trial.extras.finished - trial.result.fit_seconds


def _log(client: Any, run_id: str, outcome: Outcome, extra: dict, series: dict[str, list], finished: float) -> None:
    from mlflow.entities import Dataset, DatasetInput, Metric, Param

    stamp = int(1000 * finished)
    chosen = {name: value for name, value in outcome.columns.items() if name not in outcome.swept}
    values = _flat(outcome.settings) | chosen | extra
    logged = client.get_run(run_id).data.params  # a parent is logged again when it gains seeds
    params = [Param(name, str(value)[:LONGEST_VALUE]) for name, value in values.items() if name not in logged]
    metrics = [
        Metric(safe_name(name) or "unnamed", value, stamp, step)
        for name, points in series.items()
        for step, value in points
        if math.isfinite(value)
    ]
    source = json.dumps({"uri": str(outcome.settings["dataset"].get("path") or outcome.dataset)})
    dataset = Dataset(outcome.dataset, outcome.identity.content[:DIGEST_SHOWN], "local", source)
    client.log_inputs(run_id, [DatasetInput(dataset)])
    client.log_batch(run_id, metrics, params)
    client.set_terminated(run_id, end_time=stamp)


def _flat(settings: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """By dotted name. A mapping with keys that MLflow would refuse, as a user's class names may be, stays one value."""
    flat: dict[str, Any] = {}
    for name, value in settings.items():
        if isinstance(value, dict) and (not prefix or all(map(KEY.fullmatch, value))):
            flat |= _flat(value, f"{prefix}{name}.")
        elif name != "_target_":
            flat[prefix + name] = value
    return flat
