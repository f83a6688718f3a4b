"""Opening the MLflow store, and the view of it that compares runs."""

import json
import logging
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from railfuse.errors import UserError
from railfuse.files import OUTPUTS, replacing

EXPERIMENT = "railfuse"
LOCKED_SECONDS = 10
OTHER_WRITER_SECONDS = 600
SQLITE = "sqlite:///"
OFFLINE = {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_MODEL_CATALOG_URI": "", "MLFLOW_DISABLE_AGENT_HINT": "1"}
IMPATIENT = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1", "MLFLOW_HTTP_REQUEST_TIMEOUT": "20"}
VIEW = "railfuse"  # the name of a saved view
METRICS = ("accuracy", "auc", "f1", "mcc", "kappa")
RUN_NAME = "attributes.`Run Name`"
NAME_WIDTH = 260  # pixels
SPLIT_WIDTH = 400
DATASET_WIDTH = 220
METRIC_WIDTH = 85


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


def import_client() -> Any:
    """MLflow's `MlflowClient`, kept quiet and off the network."""
    os.environ.update(OFFLINE | {name: os.environ.get(name, value) for name, value in IMPATIENT.items()})
    os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
    from mlflow import MlflowClient

    for name in ("mlflow", "alembic", "urllib3"):
        logging.getLogger(name).setLevel(logging.ERROR)
    return MlflowClient


@contextmanager
def connect() -> Iterator[tuple[Any, str]]:
    """A client and the experiment's id. On SQLite the caller is the only railfuse writer meanwhile."""
    new_client = import_client()
    path = lay_out()
    if not path:
        client = new_client(tracking_uri())
        yield client, _experiment(client, None)
        return
    with _lock(path):
        # MLflow would retry a locked store for minutes.
        with closing(sqlite3.connect(path, timeout=LOCKED_SECONDS)) as probe:
            probe.execute("BEGIN IMMEDIATE")
        client = new_client(tracking_uri())
        yield client, _experiment(client, _artifacts(path))


def lay_out() -> Path | None:
    """The store's file, which is made if it is missing; or None, if the store is no SQLite file."""
    from sqlalchemy import make_url

    uri = tracking_uri()
    if not uri.startswith(SQLITE):
        return None
    path = Path(make_url(uri).database or "").absolute()
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with _lock(path):
            if not path.exists():  # another run may have made it meanwhile
                _create(path)
    return path


def _lock(path: Path) -> FileLock:
    return FileLock(path.with_name(f".{path.name}.lock"), timeout=OTHER_WRITER_SECONDS)


def _artifacts(path: Path) -> str:
    return path.with_name("mlartifacts").as_uri()


def _create(path: Path) -> None:
    """Elsewhere first, since a store whose creation was interrupted cannot be opened."""
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    with tempfile.TemporaryDirectory() as folder:
        empty = Path(folder) / "empty.db"
        SqlAlchemyStore(_sqlite_uri(empty), _artifacts(path)).engine.dispose()
        with replacing(path) as draft:
            shutil.copyfile(empty, draft)


def _experiment(client: Any, artifacts: str | None) -> str:
    """A deleted experiment keeps its name, so its successor is numbered."""
    name = EXPERIMENT
    number = 1
    while (found := client.get_experiment_by_name(name)) and found.lifecycle_stage != "active":
        number += 1
        name = f"{EXPERIMENT}-{number}"
    return found.experiment_id if found else client.create_experiment(name, artifacts)


def comparison_page(client: Any, experiment: str) -> str:
    """Save a view with a row per configuration and the five metrics, and give its address within the UI."""
    metrics = [f"metrics.`{metric}`" for metric in METRICS]
    dataset = "attributes.`Dataset`"
    split = "params.`split`"
    widths = (
        {RUN_NAME: NAME_WIDTH} | dict.fromkeys(metrics, METRIC_WIDTH) | {dataset: DATASET_WIDTH, split: SPLIT_WIDTH}
    )
    view = {
        "searchFilter": "params.seed IS NULL",
        "selectedColumns": [*metrics, dataset, split],
        "columnOrder": list(widths),
        "columnWidths": widths,
    }
    client.set_experiment_tag(experiment, f"mlflow.sharedViewState.{VIEW}", json.dumps(view))
    return f"/#/experiments/{experiment}/runs?workflowType=machine_learning&viewStateShareKey={VIEW}"
