from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from fakes import feature_table
from sklearn.neighbors import KNeighborsClassifier

import railfuse as package
from railfuse import Method, Range, Samples
from railfuse.methods.pso_rbf import PsoRbf
from railfuse.methods.tuning import Tuning

pytestmark = pytest.mark.usefixtures("no_mirror", "no_figures")


@dataclass(kw_only=True, eq=False, repr=False)
class Sign(Method):
    """Answers with the sign of one column."""

    column: int = 0

    def _fit(self, samples):
        pass

    def _predict_proba(self, samples):
        return np.eye(2)[(samples.modalities["features"].values()[:, self.column] > 0).astype(int)]


def test_the_choice_follows_the_training_set_and_never_the_test_set():
    codes = np.arange(40) % 2
    is_test = np.arange(40) >= 24
    features = np.random.default_rng(0).normal(size=(40, 3))
    features[~is_test, 1] += 9 * codes[~is_test] - 4.5
    features[is_test, 2] += 9 * codes[is_test] - 4.5
    samples = Samples.from_arrays({"features": features}, codes, split=np.where(is_test, "test", "train"))
    results = package.evaluate(samples, Sign(), split=package.Fixed(), tune={"column": [0, 1, 2]}, seeds=2)
    assert set(results.table["chosen.column"]) == {"1"} and results.table["accuracy"].max() < 0.8


def test_inner_splits_keep_groups_whole():
    """One neighbour would be perfect on windows of a group that it has seen. Groups have random labels."""
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(40), 4)
    features = rng.normal(size=(40, 5))[groups] + rng.normal(0, 0.01, (160, 5))
    samples = Samples.from_arrays({"features": features}, groups % 2, groups)
    results = package.evaluate(samples, KNeighborsClassifier(), tune={"n_neighbors": [1, 9]}, seeds=2)
    assert pd.read_csv(results.folder / "tuning.csv")["inner_score"].max() < 0.8


def test_optuna_keeps_to_its_range_and_budget_and_repeats():
    tuning = Tuning.of({"keep": Range(2, 30), "max_speed": {"low": 1e-3, "high": 1, "log": True}}, 12)
    first, second = (tuning.search(PsoRbf(), lambda one: -abs(one["keep"] - 9), seed=1) for _ in range(2))
    assert first == second and len(first) == 12 and max(one.score for one in first) >= -2
    assert all(type(one.settings["keep"]) is int and 1e-3 <= one.settings["max_speed"] <= 1 for one in first)


def test_the_command_tunes_the_methods_that_have_the_setting(railfuse):
    command = "train", f"dataset.path={feature_table()}", "seeds=2"
    ran = railfuse(*command, "-m", "method=pnn,majority", "tune.keep=1,3", "output_dir=run")
    results = pd.read_csv("run/results.csv").set_index("method")
    assert ran.code == 0 and "pnn tuned" in ran.out and "optimistic" not in ran.out
    assert results.loc["pnn", "chosen.keep"].isin([1, 3]).all() and results.loc["majority", "tuned"].isna().all()
    assert "What tuning chose" in Path("run/report.html").read_text()
    assert package.load_model("run", "pnn").models[0].method.keep in (1, 3)
    railfuse(*command, "method=pnn", "tune.keep=[1,2]", "output_dir=run").refused("other settings")
    assert railfuse(*command, "method=pnn", "tune.keep=interval(1,3)", "tune_budget=2", "output_dir=range").code == 0
    assert pd.read_csv("range/tuning.csv").groupby("seed").size().max() <= 2
    assert (
        "optimistic, since the test set picks its keep" in railfuse(*command, "-m", "method=pnn", "method.keep=1,3").out
    )
    for slip, words in {
        "tune.kep=[1,2]": "did you mean tune.keep?",
        "tune.keep=[0,2]": "above 0",
        "tune.keep=[a]": "method.keep is 'a'",
        "tune.keep=2": "give a list",
        "tune.keep=interval(3,1)": "higher",
    }.items():
        railfuse(*command, "method=pnn", slip).refused(words)
    railfuse(*command, "method=pnn", "tune.keep=[1,2]", "split.shots=1").refused("cannot be tuned")
