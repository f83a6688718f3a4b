import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from fakes import edit, recordings, train_on
from sklearn import metrics

from railfuse.commands.config import configs
from railfuse.commands.request import Request
from railfuse.commands.usage import COMMANDS, options
from railfuse.runs import mlflow_store
from railfuse.tasks import Classify

METRICS = list(Classify.metrics)[:5]
QUICK = "method.epochs=3", "method.width=16"


def results(folder="run"):
    return pd.read_csv(f"{folder}/results.csv").drop(columns="fit_seconds")


def mlflow_runs():
    with mlflow_store.connect() as (client, experiment):
        return client, client.search_runs([experiment])


def test_files_scikit_learn_and_mlflow_agree(railfuse):
    path = recordings("my data, (é) [1]=~", classes=("a", "b", "c"))
    edit(path, lambda table: table.assign(label=np.roll(table["label"], 1)))  # so that some are wrong
    command = *train_on(path), "-m", "ablation=none,no_se", *QUICK, "seeds=2", "output_dir=run", "robustness=true"
    assert railfuse(*command, mlflow=True, figures=True).code == 0
    client, runs = mlflow_runs()
    children = {(r.data.params["ablation"], int(r.data.params["seed"])): r for r in runs if "seed" in r.data.params}
    parents = {r.info.run_id: r for r in runs if "seed" not in r.data.params}
    assert (len(children), len(parents)) == (4, 2)
    table = results().set_index(["ablation", "seed"])
    for key, rows in pd.read_csv("run/predictions.csv").groupby(["ablation", "seed"]):
        true, predicted = rows["label"], rows["predicted"]
        expected = {
            "accuracy": metrics.accuracy_score(true, predicted),
            "auc": metrics.roc_auc_score(true, rows[["p_a", "p_b", "p_c"]], multi_class="ovr"),
            "f1": metrics.f1_score(true, predicted, average="macro"),
            "mcc": metrics.matthews_corrcoef(true, predicted),
            "kappa": metrics.cohen_kappa_score(true, predicted),
        }
        assert table.loc[key, METRICS].to_dict() == pytest.approx(expected)
        assert {name: children[key].data.metrics[name] for name in METRICS} == pytest.approx(expected)
        assert parents[children[key].data.tags["mlflow.parentRunId"]].data.params["ablation"] == key[0]
        assert client.get_metric_history(children[key].info.run_id, "loss_task")
    drawn = {file.stem for file in Path("run/figures").iterdir()}
    assert drawn == {"seeds", "ablation", "robustness", "confusion", "classes", "roc", "curves", "tsne"}
    mean_auc = table.loc["none", "auc"].mean()
    assert pd.read_csv("run/classes.csv").query("ablation == 'none'")["auc"].mean() == pytest.approx(mean_auc)
    assert {"sound dead", "noise 0 dB"} < set(pd.read_csv("run/robustness.csv")["condition"])


def test_a_seed_gives_the_same_result_with_one_job_or_two(railfuse):
    for jobs in (1, 2):
        assert railfuse(*train_on(recordings()), *QUICK, "seeds=3", f"jobs={jobs}", f"output_dir=run{jobs}").code == 0
    assert Path("run1/predictions.csv").read_text() == Path("run2/predictions.csv").read_text()


def test_a_sweep_gives_one_table_and_lists_what_it_skips(railfuse):
    sweep = (
        "-m",
        "method=majority,pnn,pretrained",
        "ablation=none,no_mi",
        "method.keep=2,3",
        "seeds=2",
        "output_dir=run",
    )
    ran = railfuse(*train_on(recordings()), *sweep)
    assert ran.code == 0 and "Skipped majority no_mi" in ran.out and "Skipped pretrained" in ran.out
    assert results().groupby(["method", "method.keep"], dropna=False).size().tolist() == [2, 4, 4]
    assert len(pd.read_csv("run/summary.csv")) == 5 and len(pd.read_csv("run/splits.csv")) == 2 * 16


def test_the_ablation_column_names_the_toggles_that_are_off(railfuse):
    toggles = "ablation=no_pso", "ablation.pso=true", "ablation.mi=false", "ablation.schedules=false"
    railfuse(*train_on(recordings()), "method=pso_rbf", *toggles, "seeds=1", "output_dir=run")
    assert results()["ablation"][0] == "fixed_coefficients+no_mi"


def test_leakage_shows_the_gap_and_a_fixed_split_bootstraps_groups(railfuse):
    path = recordings()
    ran = railfuse(*train_on(path), "experiment=leakage", "method=pnn", "seeds=2")
    assert "paper (leaky)" in ran.out and "samples shuffled  groups held out  gap" in ran.out
    edit(path, lambda table: table.assign(split=["train", "test"] * 4))
    assert (
        "bootstrap"
        in railfuse(*train_on(path), "-m", "method=majority,pnn", "split=fixed", "seeds=2", "output_dir=run").out
    )
    majority = pd.read_csv("run/summary.csv").iloc[1]
    assert majority["accuracy_std"] == 0 and majority["accuracy_low"] < 0.5 < majority["accuracy_high"]


@pytest.mark.parametrize("name", options("experiment"))
def test_every_experiment_composes_and_takes_another_dataset(name):
    found = configs("config", Request.parse([f"experiment={name}", "dataset=manifest", "dataset.path=a.csv"]))
    assert len(found) > 1 and {config.nodes["dataset"]["path"] for config in found} == {"a.csv"}


def test_the_field_experiment_has_its_variants_settings():
    method = configs("config", Request.parse(["experiment=mfl_field", "variant.neurons=12"]))[0].nodes["method"]
    assert (method["neurons"], method["particles"]) == (12, 15)
    assert method["emphasis"]["spacing"] == method["class_weights"]["shelling"] == 1.5


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["method=pjr_gfan"], ["did you mean pjr_gafn?"]),
        (["sedes=3"], ["did you mean seeds?"]),
        (["+method.epoch=3"], ["did you mean method.epochs?"]),
        (["method.se=false"], ["ablation.se"]),
        (["--seeds=3"], ["seeds=3"]),
        (["seeds=0"], ["at least 1"]),
        (["seeds=many"], ["seeds is 'many'"]),
        (["jobs=-1"], ["jobs"]),
        (["device=tpu"], ["device=tpu"]),
        (["method.epochs=lots"], ["method.epochs is 'lots'"]),
        (["method.graph=ring"], ["sample, track"]),
        (["method.rounds=[1"], ["cannot read"]),
        (["method=cnn,svm"], ["add -m"]),
        (["method=cnn", "ablation=no_se"], ["cnn has no part called se"]),
        (["method=fast_rcnn"], ["needs image"]),
        (["dataset.modalities=[sound]"], ["fuses two"]),
        (["dataset.modalities=[suond]"], ["did you mean sound?"]),
        (["dataset.group=label"], ["one group"]),
        (["dataset.group=bearing"], ["no column 'bearing'"]),
        (["dataset.path=nowhere.csv"], ["nowhere.csv does not exist"]),
        (["output_dir=data"], ["already holds other files"]),
    ],
)
def test_a_bad_option_gets_one_line_before_training(railfuse, arguments, words):
    railfuse(*train_on(recordings()), *arguments).refused(*words)
    assert not list(Path().rglob("run.json"))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda table: table.drop(columns="label"), ["no column 'label'"]),
        (lambda table: table.drop(columns="rate"), ["r00.csv", "sampling rate"]),
        (lambda table: table.assign(rate="fast"), ["line 2", "'fast'"]),
        (lambda table: table.assign(label="same"), ["two classes"]),
        (lambda table: table.replace("r01.csv#acc", "gone.csv"), ["line 3", "gone.csv"]),
        (lambda table: table.replace("r01.csv#acc", "r01.csv#z"), ["r01.csv has no channel 'z'"]),
        (lambda table: table.replace("r01.csv#acc", ""), ["line 3", "vibration is blank"]),
        (lambda table: table.replace("g01", ""), ["line 3", "group is blank"]),
    ],
)
def test_a_bad_manifest_gets_one_line(railfuse, change, words):
    edit(recordings(), change)
    railfuse(*train_on("data/manifest.csv")).refused(*words)


def test_resuming_adds_seeds_and_never_mixes(railfuse):
    command = *train_on(recordings()), "method=pnn", "output_dir=run"
    railfuse(*command, "seeds=2", mlflow=True)
    assert "1 trials to run, 2 already done" in railfuse(*command, "seeds=3", mlflow=True).out
    assert "MLflow: 0 trials added" in railfuse(*command, "seeds=3", mlflow=True).out
    assert results()["seed"].tolist() == [0, 1, 2] and len(mlflow_runs()[1]) == 4
    before = Path("run/results.csv").read_text()
    railfuse(*command, "method.keep=2").refused("other settings")
    recordings(seed=1)
    railfuse(*command).refused("other data")
    assert Path("run/results.csv").read_text() == before


def test_report_joins_runs_and_pairs_only_those_on_the_same_splits(railfuse):
    path = recordings()
    for name, extra in {
        "a": ["method=pnn"],
        "b": ["method=pnn", "method.keep=2"],
        "c": ["method=majority", "split=paper"],
    }.items():
        railfuse(*train_on(path), *extra, "seeds=3", f"output_dir={name}")
    assert railfuse("report", "a", "b", "c", "a", "output_dir=run").code == 0 and len(results()) == 9
    pairs = pd.read_csv("run/comparisons.csv")
    assert {*pairs["first"], *pairs["second"]} == {"pnn method.keep=2", "pnn method.keep=6"}
    railfuse("report", "data").refused("no railfuse run")
    record = json.loads(Path("a/run.json").read_text())
    Path("a/run.json").write_text(json.dumps(record | {"format_version": 99}))
    railfuse("report", "a").refused("upgrade railfuse")


def test_users_names_stay_text(railfuse):
    path = recordings(classes=("<b>", "=1+1", "a_b%", "$x^$"))
    name = "dataset.name=<i>&_%#\\"
    assert (
        railfuse(*train_on(path), name, "-m", "method=pnn,majority", "seeds=4", "output_dir=run", figures=True).code
        == 0
    )
    page = Path("run/report.html").read_text()
    assert "<b>" not in page and "<i>" not in page and "&lt;i&gt;" in page and "://" not in page
    assert all(text in Path("run/figures/roc.svg").read_text() for text in ("&lt;b&gt;", "$x^$"))
    assert set(pd.read_csv("run/predictions.csv")["label"]) == {"<b>", "'=1+1", "a_b%", "$x^$"}
    latex = Path("run/summary.tex").read_text()
    assert r"\textless{}i\textgreater{}\&\_\%\#\textbackslash{}" in latex
    assert pd.read_csv("run/summary.csv")["accuracy_best"].tolist() == [True, False] and latex.count(r"\textbf") == 12
    if shutil.which("pdflatex"):
        Path("paper.tex").write_text(r"\documentclass{article}\begin{document}\input{run/summary}\end{document}")
        subprocess.run(["pdflatex", "-interaction=nonstopmode", "paper"], check=True, capture_output=True)


@pytest.mark.parametrize("arguments", [["--help"], ["train", "method=nope"], ["train", "sedes=1"]])
def test_help_and_typos_load_nothing_heavy(arguments):
    script = (
        f"import sys, railfuse.cli as c; c.main({arguments}); print({{'torch', 'pandas', 'mlflow'}} & set(sys.modules))"
    )
    out = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert out.endswith("set()\n") and all(f"$ railfuse {name}" in out for name in COMMANDS) == ("--help" in arguments)
