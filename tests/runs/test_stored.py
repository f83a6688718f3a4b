"""What a released railfuse stored opens whole, and gives the answers that it gave then."""

import json
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from fakes import edit

import railfuse as package
from railfuse import tags
from railfuse.runs import mlflow_store
from railfuse.runs.store import FORMAT, Run

STORED = Path(__file__).parents[1] / "stored"
ARCHIVES = sorted(path.name for path in STORED.glob("*.tar.xz"))


def unpack(name):
    shutil.unpack_archive(STORED / name, filter="data")


def assert_recorded_answers(method):
    model = package.load_model("run", method, trust=["mine", "spectral"])
    if Path(f"expected/{method}/events.csv").exists():
        tables = {"events": model.scan("new").events}
    else:
        found = model.predict("new")
        tables = {"predictions": found.samples, "verdicts": found.verdicts}
    for name, table in tables.items():
        recorded = pd.read_csv(f"expected/{method}/{name}.csv", dtype={"group": str})
        tolerance = 0.01 if {"score", "start"} & set(table) else 1e-4  # patches are rounded to half precision
        pd.testing.assert_frame_equal(table, recorded, atol=tolerance, check_dtype=False, obj=method)


@pytest.mark.parametrize("archive", ARCHIVES)
def test_a_stored_run_gives_its_tables_and_its_answers(railfuse, monkeypatch, archive):
    monkeypatch.setattr("railfuse.features.precision.has_bfloat16", lambda device: False)
    unpack(archive)
    assert railfuse("report", "run", "output_dir=again").code == 0
    pd.testing.assert_frame_equal(pd.read_csv("again/results.csv"), pd.read_csv("run/results.csv"))
    for method in pd.read_csv("run/results.csv")["method"].unique():
        assert_recorded_answers(method)
    if Path("survey").exists():
        assert railfuse("monitor", "model=survey", "dataset.path=data", "output_dir=later").code == 0
        pd.testing.assert_frame_equal(pd.read_csv("later/features.csv"), pd.read_csv("survey/features.csv"))


@pytest.mark.parametrize(
    "archive", [name for name in ARCHIVES if name.startswith(f"format{FORMAT}") and "own" not in name]
)
def test_a_method_that_takes_a_newer_feature_has_a_newer_version(archive):
    """Otherwise its new trials would be pooled with its old ones."""
    unpack(archive)
    for outcome in Run(Path("run")).outcomes():
        stored = package.load_model("run", outcome.key).models[0].method
        stored = getattr(stored, "detector", stored)
        if str(tags.tag_of(type(stored)).version) == outcome.identity.method.version:
            newest = {name: max(tags.bearers(name)) for name in stored.feature_versions_}
            assert stored.feature_versions_ == newest, outcome.name


@pytest.mark.parametrize("method", ["auto", "cnn"])
def test_the_stored_answers_notice_a_changed_feature(monkeypatch, method):
    unpack("format1_12khz.tar.xz")
    monkeypatch.setattr("railfuse.features.envelopes.TOP_HZ", 1000)
    with pytest.raises((AssertionError, ValueError)):
        assert_recorded_answers(method)


def test_a_run_of_format_1_still_opens_and_predicts(railfuse):
    unpack("format1.tar.gz")
    assert railfuse("report", "run", "output_dir=again").code == 0
    pd.testing.assert_frame_equal(pd.read_csv("again/results.csv"), pd.read_csv("run/results.csv"))
    for method, rows in pd.read_csv("run/predictions.csv").groupby("method"):
        found = package.load_model("run", method).predict("data").samples.set_index("sample")
        np.testing.assert_allclose(found.loc[rows["sample"], "p_bad"], rows["p_bad"], atol=1e-4, err_msg=method)
    assert railfuse("monitor", "model=survey", "dataset.path=data", "output_dir=later").code == 0
    pd.testing.assert_frame_equal(pd.read_csv("later/features.csv"), pd.read_csv("survey/features.csv"))


def test_a_run_of_format_1_pairs_with_a_new_one(railfuse):
    unpack("format1_table.tar.xz")
    railfuse("train", "-m", "dataset.path=data", "method=pnn,svm", "seeds=2", "output_dir=today")
    ran = railfuse("report", "run", "today", "output_dir=both")
    assert ran.out.count("Method") == 1 and "svm method.version=1" in ran.out and "svm method.version=3" in ran.out
    pairs = pd.read_csv("both/comparisons.csv")
    assert any({first, second} == {"pnn", "mlp"} for first, second in zip(pairs["first"], pairs["second"], strict=True))


def test_a_run_of_format_1_resumes_and_its_mlflow_store_goes_on(railfuse):
    unpack("format1_table.tar.xz")
    upgrade = [sys.executable, "-m", "mlflow", "db", "upgrade", "sqlite:///outputs/mlflow.db"]
    subprocess.run(upgrade, check=True, capture_output=True)  # as the manual says, should MLflow have moved on
    before = pd.read_csv("run/results.csv")
    command = shlex.split(json.loads(Path("run/run.json").read_text())["command"])[1:]
    ran = railfuse(*command, "seeds=3", mlflow=True)
    assert "13 trials to run, 2 already done" in ran.out and "13 trials added" in ran.out  # mlp is unchanged
    assert len(before[before["method"] == "mlp"].merge(pd.read_csv("run/results.csv"))) == 2
    with mlflow_store.connect() as (client, experiment):
        assert sum("seed" in run.data.params for run in client.search_runs([experiment])) == 23

    found = package.load_model("run/stale/1", "auto").predict("new").samples
    np.testing.assert_allclose(found["p_a"], pd.read_csv("expected/auto/predictions.csv")["p_a"], atol=1e-4)
    edit("data/manifest.csv", lambda table: table.rename(columns={"rms": "crest", "crest": "rms"}))
    railfuse(*command).refused("other data")


def test_a_model_of_format_1_refuses_a_short_clip_too():
    unpack("format1.tar.gz")
    edit("data/r00.csv", lambda table: table.head(20))
    with pytest.raises(package.UserError, match="20 points"):
        package.load_model("run", "svm").predict("data")


def test_a_placed_survey_of_format_1_goes_on_as_it_would_have(railfuse):
    unpack("format1_monitor.tar.gz")
    for survey, expected in (("survey", "expected"), ("paper", "expected_paper")):
        assert railfuse("monitor", f"model={survey}", "dataset.path=new", f"output_dir={survey}_may").code == 0
        found, recorded = (pd.read_csv(f"{folder}/features.csv") for folder in (f"{survey}_may", expected))
        pd.testing.assert_frame_equal(found, recorded, atol=1e-5)
    for name, columns in (("change_rates", ["change_rate", "auc"]), ("ranking", ["lwvaf"])):
        found, recorded = (pd.read_csv(f"{folder}/{name}.csv")[columns] for folder in ("survey_may", "expected"))
        pd.testing.assert_frame_equal(found, recorded, atol=1e-5)
    railfuse("monitor", "model=survey_may", "dataset.path=data", "output_dir=whole", figures=True)
    assert len(pd.read_csv("whole/features.csv")) == 36 and pd.read_csv("whole/stretches.csv")["growth"].item() > 0.3
