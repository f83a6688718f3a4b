"""The MLflow mirror: a parent run per configuration, a child per seed. The files stay the record."""

import logging
import math
import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from railfuse.errors import UserError
from railfuse.files import OUTPUTS, replacing, safe_name
from railfuse.results.records import Outcome, Trial
from railfuse.runs.store import Run

EXPERIMENT = "railfuse"
LOCKED_SECONDS = 10
OTHER_WRITER_SECONDS = 600
KEY = re.compile(r"\w[\w -]{0,60}")  # one part of a name that MLflow takes
LONGEST_VALUE = 500
SQLITE = "sqlite:///"
NOT_MIRRORED = "Not mirrored to MLflow ({}). The results are safe; the same command with this output_dir mirrors them."
OFFLINE = {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_MODEL_CATALOG_URI": "", "MLFLOW_DISABLE_AGENT_HINT": "1"}
IMPATIENT = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1", "MLFLOW_HTTP_REQUEST_TIMEOUT": "20"}


def tracking_uri() -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or _sqlite_uri(OUTPUTS / "mlflow.db")


def _sqlite_uri(path: Path) -> str:
    """Only some releases of SQLAlchemy and MLflow undo percent-quoting, so a path is quoted only if it must be."""
    from sqlalchemy import URL, make_url

    database = path.absolute().as_posix()
    for uri in (SQLITE + database, URL.create("sqlite", database=database).render_as_string()):
        if make_url(uri).database == database:
            return uri
    raise UserError(f"this SQLAlchemy cannot open a path such as {database}; upgrade it")


@contextmanager
def connect() -> Iterator[tuple[Any, str]]:
    """A client and the experiment's id. On SQLite the caller is the only railfuse writer meanwhile."""
    os.environ.update(OFFLINE | {name: os.environ.get(name, value) for name, value in IMPATIENT.items()})
    os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
    from mlflow import MlflowClient
    from sqlalchemy import make_url

    for name in ("mlflow", "alembic", "urllib3"):
        logging.getLogger(name).setLevel(logging.ERROR)
    uri = tracking_uri()
    if not uri.startswith(SQLITE):
        client = MlflowClient(uri)
        yield client, _experiment(client, None)
        return
    path = Path(make_url(uri).database or "").absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name(f".{path.name}.lock"), timeout=OTHER_WRITER_SECONDS):
        if not path.exists():
            _create(path)
        # MLflow would retry a locked store for minutes.
        with closing(sqlite3.connect(path, timeout=LOCKED_SECONDS)) as probe:
            probe.execute("BEGIN IMMEDIATE")
        client = MlflowClient(uri)
        yield client, _experiment(client, path.with_name("mlartifacts").as_uri())


def _create(path: Path) -> None:
    """Under another name, since a store whose creation was interrupted cannot be opened."""
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    with replacing(path) as draft:
        SqlAlchemyStore(_sqlite_uri(draft), path.with_name("mlartifacts").as_uri()).engine.dispose()


def _experiment(client: Any, artifacts: str | None) -> str:
    """A deleted experiment keeps its name, so its successor is numbered."""
    name = EXPERIMENT
    number = 1
    while (found := client.get_experiment_by_name(name)) and found.lifecycle_stage != "active":
        number += 1
        name = f"{EXPERIMENT}-{number}"
    return found.experiment_id if found else client.create_experiment(name, artifacts)


def try_mirror(run: Run) -> str:
    try:
        with connect() as (client, experiment):
            added = mirror(run, client, experiment)
    except Exception as error:  # whatever is wrong with MLflow, the run itself has succeeded
        return NOT_MIRRORED.format(" ".join(str(error).split())[:160])
    return f"MLflow: {added} trials added; `railfuse ui` shows them"


def mirror(run: Run, client: Any, experiment: str) -> int:
    """Add the trials that MLflow lacks. One that was cut off is completed in place, never repeated."""
    from mlflow.entities import ViewType

    run_id = run.record().id
    page = None
    known: dict[str, Any] = {}
    while page is None or page.token:
        ours = f"tags.`railfuse.run` = '{run_id}'"
        page = client.search_runs([experiment], ours, ViewType.ALL, page_token=page and page.token)
        known |= {found.data.tags["railfuse.trial"]: found.info for found in page}

    def opened(key: str, name: str, started: float, **tags: str) -> Any:
        tags |= {"railfuse.run": run_id, "railfuse.trial": key, "railfuse.folder": str(run.folder.absolute())}
        return known.get(key) or client.create_run(experiment, int(1000 * started), tags, name).info

    added = 0
    for outcome in run.outcomes():
        name = f"{outcome.name} | {outcome.setting}"
        missing = [trial for trial in outcome.trials if not _closed(known.get(_key(outcome, trial)))]
        if not missing and _closed(known.get(outcome.key)):
            continue
        parent = opened(outcome.key, name, min(map(_start, outcome.trials)))
        if parent.lifecycle_stage == "active":
            means = {metric: [(0, mean)] for metric, mean in outcome.scores.values.mean().items()}
            _log(client, parent.run_id, outcome, {}, means, max(trial.extras.finished for trial in outcome.trials))
        for trial in missing:
            result = trial.result
            which = {"seed": result.seed} | ({"fold": result.fold} if result.fold else {})
            title = " | ".join([*(f"{key} {value}" for key, value in which.items()), name])
            child = opened(_key(outcome, trial), title, _start(trial), **{"mlflow.parentRunId": parent.run_id})
            scores = {
                metric: [(0, value)] for metric, value in (result.scores | {"fit_seconds": result.fit_seconds}).items()
            }
            _log(client, child.run_id, outcome, which, trial.extras.curves | scores, trial.extras.finished)
        added += len(missing)
    return added


def _key(outcome: Outcome, trial: Trial) -> str:
    return "/".join(filter(None, [outcome.key, str(trial.result.seed), trial.result.fold]))


def _closed(info: Any) -> bool:
    """Finished, or deleted by the user."""
    return info is not None and (info.status == "FINISHED" or info.lifecycle_stage != "active")


def _start(trial: Trial) -> float:
    return trial.extras.finished - trial.result.fit_seconds


def _log(client: Any, run_id: str, outcome: Outcome, extra: dict, series: dict[str, list], finished: float) -> None:
    from mlflow.entities import Metric, Param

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
