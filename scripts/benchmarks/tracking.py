"""Logging a sweep's runs and learning curves to SQLite, against one MLflow call per value."""

import uuid
from pathlib import Path

import pandas as pd

from railfuse.runs import mlflow_store, tracking
from railfuse.runs.store import Run
from scripts.benchmarks.case import Case, script


def logging_a_sweep() -> Case:
    small = "dataset.scale=0.5", "method.width=16", "method.height=16"
    script("railfuse", "train", *small, "output_dir=run")
    run = Run(Path("run"))
    with mlflow_store.connect() as (client, _):
        pass

    def ours() -> int:
        return tracking.mirror(run, client, client.create_experiment(uuid.uuid4().hex))

    def peer() -> int:
        experiment, values = client.create_experiment(uuid.uuid4().hex), 0
        for outcome in run.outcomes():
            parent = client.create_run(experiment).info.run_id
            for trial in outcome.trials:
                child = client.create_run(experiment, tags={"mlflow.parentRunId": parent}).info.run_id
                for name, value in pd.json_normalize(outcome.settings).iloc[0].items():
                    client.log_param(child, name, value)
                scores = {metric: [(0, score)] for metric, score in trial.result.scores.items()}
                for name, points in (scores | trial.extras.curves).items():
                    for step, value in points:
                        client.log_metric(child, name, value, step=step)
                        values += 1
                client.set_terminated(child)
            client.set_terminated(parent)
        return values

    return Case(ours, peer, 10, 1, lambda trials, values: f"{trials[0]} trials, {values[0]} values.")


CASES = {"tracking": logging_a_sweep}
