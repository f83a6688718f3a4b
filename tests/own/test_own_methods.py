"""The user's own methods, through the command and through `evaluate`."""

import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from fakes import recordings, train_on

from railfuse import Manifest, Paper, PsoRbf, evaluate

pytestmark = pytest.mark.usefixtures("no_mirror")

MINE = """
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler
from torch import nn

import railfuse
from helper import FLOOR

if TYPE_CHECKING:
    from helper import Count, Signals


def squashed(features):
    return np.arcsinh(features)


@dataclass(kw_only=True, eq=False, repr=False)
class Level(railfuse.Method):
    logarithm: bool = True
    penalty: float = 1.0

    def _fit(self, samples):
        self.names_ = np.array(samples.classes)
        self.model_ = LogisticRegression(C=1 / self.penalty).fit(self._levels(samples), samples.codes)

    def _predict_proba(self, samples):
        return self.model_.predict_proba(self._levels(samples))

    def _levels(self, samples):
        levels = samples.modalities["vibration"].derive(lambda signals: signals.std(axis=-1))
        return np.log(levels + FLOOR) if self.logarithm else levels


class Plain(railfuse.Method):
    def __init__(self, hidden: Count = 4):
        self.hidden = hidden

    def _fit(self, samples):
        self.net = nn.Sequential(nn.Linear(400, self.hidden), nn.Tanh(), nn.Linear(self.hidden, 2), nn.Softmax(1))

    def _predict_proba(self, samples):
        import torch

        def first_channel(signals: Signals):
            return signals[:, 0]

        return self.net(torch.tensor(samples.modalities["vibration"].derive(first_channel))).detach()


pipeline = make_pipeline(FunctionTransformer(squashed), MinMaxScaler(), LogisticRegression())


def raw(shapes, classes: Count, width=4):
    assert shapes == [(1, 400)]
    pooled = nn.Sequential(nn.Conv1d(1, width, 9), nn.ReLU(), nn.AdaptiveAvgPool1d(1), nn.Flatten())
    return nn.Sequential(pooled, nn.Linear(width, classes))
"""
RAW = "method.view=raw", "dataset.modalities=[vibration]", "method.budget=20"


@pytest.fixture
def train():
    Path("mine.py").write_text(MINE)
    Path("helper.py").write_text("FLOOR = 0.1\n")
    return *train_on(recordings()), "seeds=2", "output_dir=run"


def forget():
    for name in ("mine", "helper"):
        sys.modules.pop(name, None)


def results(folder="run"):
    return pd.read_csv(f"{folder}/results.csv").drop(columns="fit_seconds")


@pytest.mark.parametrize(
    "arguments",
    [
        ["method=mine.Level"],
        ["method._target_=mine.Level", "method.penalty=2"],
        ["method=mine.Plain", "method.hidden=3"],
        ["method=mine.pipeline", "method.minmaxscaler__feature_range=[-1,1]", "method.features=[spectrum]"],
        ["method=mine.raw", *RAW, "method.width=3"],
    ],
    ids=" ".join,
)
def test_each_kind_trains_and_its_model_loads_only_when_trusted(railfuse, train, arguments):
    assert railfuse(*train, *arguments).code == 0
    assert results()["method"].str.startswith("mine.").all()
    forget()
    railfuse("predict", "model=run/model.safetensors", "input=data").refused("trust=[mine]")
    assert "mine" not in sys.modules
    railfuse("predict", "model=run", "input=data", "trust=[other]").refused("trust=[other,mine]")
    assert railfuse("predict", "model=run/model.safetensors", "input=data", "trust=[mine]").code == 0
    assert railfuse("report", "run").code == 0


def test_its_own_switches_are_ablated_and_other_methods_skip_them(railfuse, train):
    ran = railfuse(*train, "-m", "method=mine.Level,majority", "ablation=none,no_logarithm", figures=True)
    assert set(results()["ablation"]) == {"none", "no_logarithm"} and "Skipped majority no_logarithm" in ran.out
    assert Path("run/figures/ablation.svg").exists()
    railfuse(*train, "method=mine.Level", "ablation.logaritm=false", "output_dir=other").refused("logaritm")
    railfuse(*train, "method=mine.Level", "method.penalty=much", "output_dir=other").refused("method.penalty is 'much'")
    railfuse(*train, "method=mine.Level", "method.penalti=1").refused("did you mean method.penalty?")


@pytest.mark.parametrize("file", ["mine.py", "helper.py"])
def test_editing_its_source_makes_its_trials_stale_and_loses_none(railfuse, train, file):
    command = *train, "-m", "method=mine.Level,majority"
    railfuse(*command)
    assert "0 trials to run, 4 already done" in railfuse(*command).out
    before = results()
    Path(file).write_text(Path(file).read_text() + "\nFLOOR = 50\n")
    forget()
    ran = railfuse(*command)
    assert "2 trials to run, 2 already done" in ran.out and "stale" in ran.out and len(results()) == 4
    assert len(list(Path("run/models").glob("*/model.safetensors"))) == 2

    assert railfuse("report", "run", "run/stale/1", "output_dir=both").code == 0
    assert len(results("both")) == 6 and results("both")["method.version"].nunique() == 2
    assert len(before.merge(results("both"))) >= 4
    railfuse("predict", "model=run/stale/1", "input=data", "trust=[mine]").refused("the method changed")


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("np.log(levels + FLOOR)", "np.log(levels + FLOR)", ["mine.py", "in _levels", "NameError"]),
        ("from helper import", "from helpr import", ["mine.py", "ModuleNotFoundError", "helpr"]),
        ("def squashed(features):", "def squashed(features)", ["mine.py", "SyntaxError"]),
        ("self.names_ = ", "open('nowhere.txt'); self.names_ = ", ["mine.py", "in _fit", "nowhere.txt"]),
    ],
)
def test_a_mistake_shows_the_users_traceback_once(railfuse, train, old, new, words):
    Path("mine.py").write_text(MINE.replace(old, new))
    ran = railfuse(*train, "method=mine.Level")
    assert ran.code == 1 and all(word in ran.err for word in words), ran.err
    assert ran.err.count('mine.py", line') <= 2 and "railfuse/runs" not in ran.err


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("yours.Level", ["no module 'yours'"]),
        ("mine.Levl", ["did you mean Level?"]),
        ("helper.FLOOR", ["is no method"]),
        ("sklearn.preprocessing.StandardScaler", ["no classifier"]),
        ("sklearn.svm.SVR", ["no classifier"]),
    ],
)
def test_a_wrong_name_gets_one_line(railfuse, train, name, words):
    railfuse(*train, f"method={name}").refused(*words)


@pytest.mark.parametrize(
    "option", [["--config-dir", "my ${conf}"], ["hydra.searchpath=['file://my ${conf}']"]], ids=str
)
def test_a_pipeline_spelt_out_in_the_users_config(railfuse, train, option):
    Path("my ${conf}/method").mkdir(parents=True)
    Path("my ${conf}/method/steps.yaml").write_text(
        "_target_: sklearn.pipeline.make_pipeline\n"
        "_args_: [{_target_: sklearn.preprocessing.StandardScaler}, {_target_: sklearn.svm.SVC, C: 3}]\n"
    )
    assert railfuse(*train, *option, "method=steps", "method.svc__gamma=auto").code == 0
    assert set(results()["method"]) == {"steps"} and railfuse("predict", "model=run", "input=data").code == 0
    Path("my ${conf}/method/cnn.yaml").touch()
    railfuse(*train, *option).refused("cnn.yaml has the name of one of railfuse's own")


def test_a_dataset_and_a_protocol_of_the_users_own(railfuse, train):
    Path("ours.py").write_text(
        "from dataclasses import dataclass\nimport numpy as np, railfuse\n"
        "from railfuse.protocols import Fold, Protocol\n"
        "@dataclass(kw_only=True)\nclass Data(railfuse.Manifest):\n    path: str = 'data'\n"
        "class Each(Protocol):\n    name = 'each'\n    def draw(self, samples, seeds):\n"
        "        last = np.array([group[-1] for group in samples.column('group')])\n"
        "        rows = np.flatnonzero\n"
        "        return [Fold(v, rows(last != v), rows(last == v), s) for s in seeds for v in '01']\n"
    )
    command = "train", "dataset=ours.Data", "split=ours.Each", "method=pnn", "seeds=2", "output_dir=run"
    assert railfuse(*command).code == 0 and "4 already done" in railfuse(*command).out
    assert results()[["split", "seed", "fold"]].values.tolist() == [["each", s, f] for s in (0, 1) for f in (0, 1)]


def test_submitits_launcher_finds_the_users_module_and_gives_the_same_table(railfuse, train):
    once = *train, "method=mine.Level", "seeds=1"
    command = [sys.executable, "-P", "-m", "railfuse", *once, "hydra/launcher=submitit_local"]
    assert "1 trial added" in subprocess.run(command, capture_output=True, text=True).stdout
    railfuse(*once, "output_dir=here")
    pd.testing.assert_frame_equal(results("run"), results("here"))
    assert Path("run/model.safetensors").exists()


def test_evaluate_and_the_command_give_the_same_files(railfuse, train, capsys):
    methods = "method=pso_rbf,mine.Level,mine.pipeline"
    railfuse(*train, "-m", methods, "ablation=none,no_pso", "split=paper", "robustness=true")
    import mine

    given = [PsoRbf(), PsoRbf(pso=False), mine.Level(), "mine.pipeline"]
    options = {"split": Paper(), "seeds": 2, "robustness": True}
    found = evaluate(Manifest(path="data/manifest.csv"), given, output_dir="python", **options)
    assert capsys.readouterr() == ("", "")
    pd.testing.assert_frame_equal(results("python"), results("run"))
    pd.testing.assert_frame_equal(found.table.drop(columns="fit_seconds"), results("run"), check_dtype=False)
    for name in ("predictions.csv", "splits.csv", "robustness.csv", "summary.md"):
        assert Path("python", name).read_text() == Path("run", name).read_text()
    assert "pso_rbf no_pso" in repr(found) and "<td>pso_rbf no_pso" in found._repr_html_() and len(found.models) == 4

    stamps = {path: path.stat().st_mtime_ns for path in Path("run").rglob("result.json")}
    evaluate("data", given, output_dir="run", **options)
    assert stamps == {path: path.stat().st_mtime_ns for path in Path("run").rglob("result.json")}


def test_a_model_file_cannot_reach_past_the_trusted_module(railfuse, train):
    import safetensors.numpy

    from railfuse.methods import storage

    for module, name in (("os", "system"), ("mine", "np.load"), ("mine", "railfuse.importlib.import_module")):
        state = json.dumps({"definition": [module, name]})
        header = {"format_version": "2", "state": state, "checksum": storage._checksum(state, {})}
        safetensors.numpy.save_file({}, "odd.safetensors", header)
        railfuse("predict", "model=odd.safetensors", "input=data", "trust=[mine]").refused("odd.safetensors")
