"""What the tables say, and what goes into a paper."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from fakes import edit, recordings
from sklearn import metrics as reference

from railfuse.runs import mlflow_store


def test_only_the_best_is_bold_and_a_gap_that_could_be_chance_is_named(railfuse):
    command = "train", "-m", f"dataset.path={recordings(groups=8)}", "method=pnn,majority"
    ran = railfuse(*command, "seeds=4", "output_dir=clear")
    best, other = (line for line in Path("clear/summary.md").read_text().splitlines()[4:6])
    assert best.count("**") == 12 and "†" not in best and other.count("†") == 6 and "**" not in other
    assert "Too few groups" not in ran.out
    assert "Too few groups to tell: with 4 tested groups and 1 seed" in railfuse(*command, "seeds=1").out


def test_scores_by_recording_and_by_class_equal_scikit_learns(railfuse):
    path = recordings(classes=("a", "b", "c"), seconds=3)
    edit(path, lambda table: table.assign(label=list("aaababbbbccc")))
    railfuse("train", f"dataset.path={path}", "method=pnn", "seeds=3", "output_dir=run")
    predictions = pd.read_csv("run/predictions.csv")
    for row in pd.read_csv("run/results.csv").itertuples():
        windows = predictions[predictions["seed"] == row.seed]
        whole = windows.groupby(["group", "label"])[["p_a", "p_b", "p_c"]].mean()
        true, guess = whole.index.get_level_values("label"), whole.idxmax(axis=1).str[2:]
        balanced = reference.balanced_accuracy_score(windows["label"], windows["predicted"])
        assert row.balanced_accuracy == pytest.approx(balanced)
        assert row.recording_f1 == pytest.approx(reference.f1_score(true, guess, average="macro"))
    expected = reference.precision_recall_fscore_support(predictions["label"], predictions["predicted"])
    np.testing.assert_allclose(pd.read_csv("run/classes.csv")[["precision", "recall", "f1", "tested"]].T, expected)


def test_a_paper_gets_labels_published_figures_and_pdfs_and_mlflow_gets_artifacts(railfuse):
    command = "train", "experiment=mfl_artificial", "dataset.scale=0.1", "method=rbf", "seeds=2", "output_dir=run"
    assert re.search(r"Published Kappa\nrbf +0.700 +0.645 +0.573", railfuse(*command, mlflow=True, figures=True).out)
    latex = Path("run/summary.tex").read_text() + Path("run/classes.tex").read_text()
    labels = re.findall(r"\\label\{(tab:[a-z0-9-]+)\}", latex)
    assert len(set(labels)) == len(labels) == latex.count(r"\caption") == 3
    for drawing in Path("run/figures").glob("*.svg"):
        width = re.search(rb"/MediaBox \[ 0 0 ([\d.]+)", drawing.with_suffix(".pdf").read_bytes())[1]
        assert float(width) / 72 == pytest.approx(3.4)
    with mlflow_store.connect() as (client, experiment):
        [parent] = client.search_runs([experiment], "params.seed IS NULL")
        artifacts = {file.path for file in client.list_artifacts(parent.info.run_id)}
    assert artifacts == {"report.html", "config.yaml", "confusion.csv", "confusion.svg"}
    assert (parent.info.run_name, parent.inputs.dataset_inputs[0].dataset.name) == ("rbf", "mfl (simulated)")
