"""One set of checks over every method in conf/."""

import dataclasses
import functools
import subprocess
import sys
from pathlib import Path

import fakes
import numpy as np
import pytest
from fakes import RATE
from omegaconf import OmegaConf

import railfuse
from railfuse.commands.building import build_method
from railfuse.commands.config import single
from railfuse.commands.request import Request
from railfuse.commands.usage import CONF, options
from railfuse.data.samples import Samples
from railfuse.errors import UserError
from railfuse.methods.detection.alarm import Alarm
from railfuse.methods.model import Model
from railfuse.protocols import Fixed, Grouped, Paper, folds
from railfuse.runs.listener import Listener
from railfuse.runs.plan import Configuration, make_plan
from railfuse.runs.store import Run
from railfuse.runs.trial import run_trial
from railfuse.tags import tag_of

QUICK = {"epochs": 15, "budget": 30, "height": 16, "width": 48, "batch_size": 16, "kernels": 168, "iterations": 20}
QUICK |= {"trees": 50}
KINEMATICS = {"rpm": 600, "bpfo": 3.6, "bpfi": 5.4}
paired = functools.partial(fakes.paired, **KINEMATICS)
DETECTORS = ["anomaly_dino", "isolation_forest", "mahalanobis", "patchcore"]
CLASSIFIERS = [name for name in options("method") if name not in [*DETECTORS, "pjr_gafn_paper"]]  # only a recipe
every_method = pytest.mark.parametrize("name", options("method"))
every_classifier = pytest.mark.parametrize("name", CLASSIFIERS)


@pytest.fixture
def method(name, tiny_backbone):
    return quick_method(name, tiny_backbone)


def quick_method(name, tiny_backbone):
    method = build_method(single("config", Request.parse([f"method={name}"])).nodes["method"])
    settings = method.settings()
    quick = QUICK | {"backbone": tiny_backbone} | ({"band_hz": [20, 190]} if settings.get("band_hz") else {})
    return method.with_settings({key: value for key, value in quick.items() if key in settings})


def fitted(method, samples):
    if "classify" in method.tasks:
        return method.fit(samples)
    return Alarm(detector=method).fit(samples.take(samples.codes == 1))


@every_method
def test_it_keeps_the_contract(name, method):
    # A steady tone has no envelope to learn from; test_bearing.py gives those methods impacts.
    railfuse.check_method(method, learns=name not in ("majority", "envelope_forest", "fault_lines", "kurtogram"))


@pytest.mark.parametrize("name", [name for name in CLASSIFIERS if name not in ("coral", "dann")])
def test_the_test_set_leaves_the_model_unchanged(name, method):
    """Those that adapt need another split, on which test_protocols.py watches what they see."""

    def first_probabilities(variant):
        """Of six test samples that stay the same, while the other test samples and all test labels vary."""
        parts = (
            paired(groups=6),
            paired(groups=2, seed=9, by_group=True),
            paired(2, seed=variant, by_group=bool(variant)),
        )
        arrays = {key: np.concatenate([part.modalities[key].values() for part in parts]) for key in parts[0].modalities}
        labels = [*parts[0].labels, *np.roll([*parts[1].labels, *parts[2].labels], variant)]
        sides = ["train"] * 18 + ["test"] * 12
        samples = Samples.from_arrays(
            arrays, labels, np.arange(30) // 3, {"vibration": RATE}, split=sides, **KINEMATICS
        )
        [planned] = make_plan([Configuration(samples, method, Fixed())], Listener()).planned
        run = Run(Path(f"run{variant}"))
        run.begin([planned.outcome], [], "")
        run_trial(run, planned, planned.folds[1])
        return run.outcomes()[0].tested[0].outputs[:6]

    np.testing.assert_allclose(first_probabilities(0), first_probabilities(5), atol=1e-6)


def pooled(method, split):
    """Accuracy and mean confidence, where each group looks like itself alone and has a random label."""
    samples, hits, confidence = split.prepare(paired(groups=48, each=2, by_group=True)), [], []
    for seed in range(2):
        train, test = map(samples.take, split.sides(samples, seed))
        probabilities = method.unfitted(seed).fit(train).predict_proba(test)
        hits += list(probabilities.argmax(axis=1) == test.codes)
        confidence += list(probabilities.max(axis=1))
    return np.mean(hits), np.mean(confidence)


@every_classifier
def test_random_group_labels_score_at_chance_and_inner_splits_keep_groups_whole(name, method, monkeypatch):
    assign, drawn = folds.assign_folds, []

    def watched(codes, groups, *rest):
        drawn.append(np.bincount(groups)[np.unique(groups)])
        return assign(codes, groups, *rest)

    monkeypatch.setattr(folds, "assign_folds", watched)
    accuracy, _ = pooled(method, Grouped(folds=2))
    assert 0.28 < accuracy < 0.72  # three standard errors over 48 groups
    assert all((sizes == 2).all() for sizes in drawn)


@pytest.mark.parametrize("name", ["minirocket", "pretrained", "rbf", "pso_rbf", "svm"])
def test_a_method_that_calibrates_is_not_sure_of_random_group_labels(name, method):
    samples = paired(groups=32, each=6, by_group=True)
    confidence = []
    for seed in range(2):
        train, test = map(samples.take, Grouped(folds=2).sides(samples, seed))
        confidence.append(method.unfitted(seed).fit(train).predict_proba(test).max(axis=1))
    assert np.mean(confidence) < 0.7


@pytest.mark.parametrize("name", ["minirocket"])
def test_the_same_labels_are_learned_once_groups_leak(name, method):
    assert pooled(method.with_settings({"kernels": 840}), Paper(test_share=0.15))[0] > 0.72


def test_every_saved_model_predicts_the_same_in_a_new_process(tiny_backbone):
    expected, train = {}, paired(groups=6)
    for name in options("method"):
        method = fitted(quick_method(name, tiny_backbone), train)
        expected[name] = method.predict_proba(paired(groups=2, seed=3))
        assert Model.of(method, train).save(Path(f"{name}.safetensors")) == []
    script = (
        f"import sys, pathlib, numpy; sys.path.insert(0, {str(Path(__file__).parents[1])!r}); import fakes, railfuse\n"
        f"probe, files = fakes.paired(groups=2, seed=3, **{KINEMATICS}), pathlib.Path().glob('*.safetensors')\n"
        "found = {file.stem: railfuse.load_model(file).predict(probe).samples.filter(like='p_') for file in files}\n"
        "numpy.savez('found', **found)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
    for name, probabilities in expected.items():
        np.testing.assert_allclose(np.load("found.npz")[name], probabilities, atol=1e-6, err_msg=name)


@pytest.mark.parametrize("name", [name for name in options("method") if not name.endswith("_paper")])
def test_a_methods_file_repeats_no_default_and_has_the_name_of_its_tag(name):
    node = OmegaConf.to_container(OmegaConf.load(CONF / "method" / f"{name}.yaml"))
    assert list(node) == ["_target_"] and tag_of(type(build_method(node))).name == name


@every_method
def test_uneven_lengths_still_give_probabilities_and_a_missing_sensor_is_named(name, method):
    samples = paired(groups=4)
    signal = samples.modalities["vibration"]
    uneven = [values[:, : 100 + 20 * row] * (row != 3) for row, values in enumerate(signal)]
    samples = dataclasses.replace(
        samples, modalities={**samples.modalities, "vibration": dataclasses.replace(signal, source=uneven)}
    )
    method = fitted(method, samples)
    np.testing.assert_allclose(method.predict_proba(samples).sum(axis=1), 1)
    with pytest.raises(UserError, match="needs"):
        method.predict_proba(samples.only(list(samples.modalities.keys() - {next(iter(method.inputs_.sensors))})))
