"""One set of checks over every method in conf/."""

import dataclasses
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from fakes import RATE, paired

from railfuse.commands.config import Request
from railfuse.commands.usage import options
from railfuse.data.samples import Samples
from railfuse.data.splits import Fixed, Grouped, Paper
from railfuse.errors import UserError
from railfuse.evaluation.outcomes import Outcome
from railfuse.methods import storage
from railfuse.runs.building import build_method
from railfuse.runs.plan import Configuration
from railfuse.runs.store import Run
from railfuse.runs.trial import run_trial

QUICK = {"epochs": 15, "budget": 30, "height": 16, "width": 48, "batch_size": 16, "kernels": 168, "iterations": 20}
every_method = pytest.mark.parametrize("name", options("method"))


@pytest.fixture
def settings(name, tiny_backbone):
    return quick_settings(name, tiny_backbone)


def quick_settings(name, tiny_backbone):
    config = Request.parse("config", [f"method={name}"]).single() | {"noise_db": None}
    quick = QUICK | {"backbone": tiny_backbone} | ({"band_hz": [20, 190]} if config["method"].get("band_hz") else {})
    config["method"] |= {key: value for key, value in quick.items() if key in config["method"]}
    return config


@every_method
def test_it_learns_and_each_prediction_stands_alone(name, settings):
    train, test = paired(), paired(seed=1)
    method = build_method(settings).fit(train)
    whole = method.predict_proba(test)
    assert whole.shape == (len(test), 2) and whole.min() >= 0
    np.testing.assert_allclose(whole.sum(axis=1), 1)
    assert (method.predict(test) == test.labels).mean() >= (0.5 if name == "majority" else 0.9)

    order = np.random.default_rng(0).permutation(len(test))
    np.testing.assert_allclose(method.predict_proba(test.take(order).without_labels()), whole[order], atol=1e-5)
    alone = [method.predict_proba(test.take([row]))[0] for row in range(3)]
    np.testing.assert_allclose(alone, whole[:3], atol=1e-5)
    with pytest.raises(UserError, match="needs"):
        method.predict_proba(test.only([other for other in test.modalities if other != next(iter(method.inputs_))]))


@every_method
def test_the_test_side_leaves_the_model_unchanged(name, settings):
    def model_for(variant):
        train, test = paired(groups=6), paired(groups=2, seed=variant, by_group=bool(variant))
        arrays = {key: np.concatenate([s.modalities[key].values() for s in (train, test)]) for key in train.modalities}
        labels = [*train.labels, *(test.labels[::-1] if variant else test.labels)]
        sides = ["train"] * len(train) + ["test"] * len(test)
        samples = Samples.from_arrays(arrays, labels, np.arange(len(sides)) // 3, {"vibration": RATE}, split=sides)
        cached = {key: dataclasses.replace(m, digest=f"{key}{variant}") for key, m in samples.modalities.items()}
        samples = dataclasses.replace(samples, modalities=cached)
        columns = {"dataset": "fake", "method": name, "ablation": "none", "split": "fixed"}
        outcome, run = Outcome("key", columns, settings, "", "", samples.classes, False), Run(Path(f"run{variant}"))
        run.begin([outcome], {}, "")
        run_trial(run, Configuration(outcome, samples, Fixed(), 1, "cpu"), seed=1)
        return storage.load(run.home(outcome) / "seed1" / "model.safetensors")

    probe, one, other = paired(groups=4, seed=9, by_group=True), model_for(0), model_for(5)
    np.testing.assert_array_equal(one.method.predict_proba(probe), other.method.predict_proba(probe))
    np.testing.assert_array_equal(one.strangeness(probe), other.strangeness(probe))


def pooled_accuracy(settings, split):
    samples, hits = split.prepare(paired(groups=48, each=2, by_group=True)), []
    for seed in range(2):
        train, test = map(samples.take, split.sides(samples, seed))
        hits += list(build_method(settings, seed=seed).fit(train).predict(test) == test.labels)
    return np.mean(hits)


@every_method
def test_labels_given_to_groups_at_random_score_at_chance(name, settings):
    assert 0.28 < pooled_accuracy(settings, Grouped(folds=2)) < 0.72  # three standard errors over 48 groups


@pytest.mark.parametrize("name", ["minirocket"])
def test_the_same_labels_are_learned_once_groups_leak(name, settings):
    assert pooled_accuracy(settings, Paper(test_share=0.15)) > 0.72


def test_every_saved_model_predicts_the_same_in_a_new_process(tiny_backbone):
    expected = {}
    for name in options("method"):
        method = build_method(quick_settings(name, tiny_backbone)).fit(paired(groups=6))
        expected[name] = method.predict_proba(paired(groups=2, seed=3))
        storage.save(method, Path(f"{name}.safetensors"))
    script = (
        f"import sys, pathlib, numpy; sys.path.insert(0, {str(Path(__file__).parents[1])!r}); import fakes\n"
        "from railfuse.methods.storage import load\n"
        "probe, files = fakes.paired(groups=2, seed=3), pathlib.Path().glob('*.safetensors')\n"
        "numpy.savez('found', **{file.stem: load(file).predict_proba(probe) for file in files})"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
    for name, probabilities in expected.items():
        np.testing.assert_allclose(np.load("found.npz")[name], probabilities, atol=1e-6, err_msg=name)


@pytest.mark.parametrize("name", [n for n in options("method") if not n.endswith("_paper")])
def test_python_and_yaml_have_the_same_defaults(name):
    method = build_method(Request.parse("config", [f"method={name}"]).single())
    assert method.get_params() == type(method)().get_params()


@every_method
def test_a_dead_sensor_or_uneven_lengths_still_give_probabilities(name, settings):
    samples = paired(groups=4)
    signal = samples.modalities["vibration"]
    uneven = [values[:, : 100 + 20 * row] * (row != 3) for row, values in enumerate(signal)]
    samples = dataclasses.replace(
        samples, modalities={**samples.modalities, "vibration": dataclasses.replace(signal, source=uneven)}
    )
    np.testing.assert_allclose(build_method(settings).fit(samples).predict_proba(samples).sum(axis=1), 1)
