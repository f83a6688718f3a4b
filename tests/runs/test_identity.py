"""A trial, a cached feature and a stored model are never taken for something else's."""

import functools
import re
import runpy
import shutil
import subprocess
import sys
import sysconfig
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from fakes import RATE, edit, feature_table, impacts, paired, recordings, train_on

import railfuse as package
from railfuse import Manifest, Samples, UserError, sources, tags
from railfuse.features import envelopes, spectra
from railfuse.importing import find
from railfuse.methods.baselines import classic, envelope_forest
from railfuse.methods.baselines.majority import Majority
from railfuse.methods.model import Model

PATH = Path("model.safetensors")


@pytest.fixture
def own_tags(monkeypatch):
    """Tags that a test gives are forgotten after it."""
    monkeypatch.setattr(tags, "_bearers", {name: dict(found) for name, found in tags._bearers.items()})
    monkeypatch.setattr(tags, "_tags", dict(tags._tags))


def test_swapping_two_names_in_a_header_is_other_data(railfuse):
    command = *train_on(feature_table()), "method=pnn", "seeds=1", "output_dir=run"
    railfuse(*command)
    edit("data/manifest.csv", lambda table: table.rename(columns={"rms": "crest", "crest": "rms"}))
    railfuse(*command).refused("other data")


def test_a_changed_algorithm_is_not_pooled_with_its_old_trials(railfuse, own_tags):
    command = *train_on(feature_table()), "method=pnn", "output_dir=run"
    railfuse(*command, "seeds=2")
    tags.tagged("pnn", version=3)(classic.Pnn)
    assert "3 trials to run, in" in railfuse(*command, "seeds=3").out
    assert railfuse("report", "run", "run/stale/1", "output_dir=both").code == 0
    assert pd.read_csv("both/summary.csv").set_index("method.version")["seeds"].to_dict() == {2: 2, 3: 3}


def test_a_new_setting_with_a_default_resumes_and_loads(railfuse, own_tags, monkeypatch):
    command = *train_on(feature_table()), "method=majority", "seeds=2", "output_dir=run"
    railfuse(*command)

    @tags.tagged("majority")
    @dataclass(kw_only=True, eq=False, repr=False)
    class Later(Majority):
        smoothing: float = 0.0

    monkeypatch.setattr("railfuse.methods.baselines.majority.Majority", Later)
    assert "0 trials to run, 2 already done" in railfuse(*command).out
    assert vars(package.load_model("run").models[0].method)["smoothing"] == 0
    railfuse(*command, "method.smoothing=1").refused("other settings")


def test_widening_a_run_into_a_sweep_keeps_its_model(railfuse):
    command = *train_on(feature_table()), "seeds=1", "output_dir=run"
    railfuse(*command, "method=pnn")
    alone = Path("run/model.safetensors").read_bytes()
    railfuse(*command, "-m", "method=pnn,majority")
    assert not Path("run/model.safetensors").exists()
    assert next(Path("run/models").glob("pnn*/model.safetensors")).read_bytes() == alone


def test_the_model_is_fitted_on_all_the_data_and_the_report_says_so(railfuse):
    railfuse(*train_on(feature_table()), "method=pnn", "seeds=2", "output_dir=run")
    assert [path.as_posix() for path in Path("run").rglob("*.safetensors")] == ["run/model.safetensors"]
    assert len(package.load_model("run").models[0].method.classifier_.codes) == 36
    assert "scores above come from the folds" in Path("run/report.html").read_text()


GAIN = 1


def by_global(signals):
    return GAIN * signals.max(axis=-1)


def test_derive_never_gives_one_functions_values_for_another(monkeypatch):
    signal = Manifest(path=recordings()).load().modalities["sound"]
    highest = signal.values().max(axis=-1)

    def times(gain):
        return lambda signals: gain * signals.max(axis=-1)

    def scaled(signals, gain):
        return gain * signals.max(axis=-1)

    class Scaler:
        def __init__(self, gain):
            self.gain = gain

        def __call__(self, signals):
            return self.gain * signals.max(axis=-1)

    @functools.wraps(spectra.band_spectrum)
    def disguised(signals, count):
        return 9 * signals.max(axis=-1)

    pair = [lambda signals: 1 * signals.max(axis=-1), lambda signals: 2 * signals.max(axis=-1)]
    partials = [functools.partial(scaled, gain=gain) for gain in (5, 6)]
    for gain, function in enumerate([*pair, times(3), times(4), *partials, Scaler(7), Scaler(8).__call__], start=1):
        np.testing.assert_allclose(signal.derive(function), gain * highest)
    signal.derive(spectra.band_spectrum, count=4)
    np.testing.assert_allclose(signal.derive(disguised, count=4), 9 * highest)
    for gain in (1, 10):
        monkeypatch.setitem(globals(), "GAIN", gain)
        np.testing.assert_allclose(signal.derive(by_global), gain * highest)


def test_a_feature_is_computed_once_and_gets_each_samples_speed():
    def per_turn(signals, rpm):
        with Path("calls").open("a") as calls:
            calls.write("x")
        return signals.max(axis=-1) / rpm[:, None]

    values = paired().modalities["vibration"].values()
    for rpm in (np.arange(1, 37), np.full(36, 7)):
        samples = Samples.from_arrays({"v": values}, rates={"v": RATE}, rpm=rpm).identified()
        for rows in ([5, 2], [30, 0, 5]):
            found = samples.take(rows).modalities["v"].derive(per_turn, per_sample=["rpm"])
            np.testing.assert_allclose(found, values[rows].max(axis=-1) / rpm[rows, None])
    assert Path("calls").read_text() == "xx"


def stored(name, **settings):
    samples = Manifest(path=impacts()).load()
    method = package.as_method(name, settings).fit(samples)
    Model.of(method, samples).save(PATH)
    return samples, method.predict_proba(samples)


def test_a_class_that_moves_to_another_module_still_loads():
    _, expected = stored("envelope_forest", trees=10)
    shutil.copytree(tags.PACKAGE, "railfuse", ignore=shutil.ignore_patterns("__pycache__"))
    Path("railfuse/methods/estimators/forest.py").rename("railfuse/methods/trees.py")
    Path("railfuse/methods/baselines/envelope_forest.py").rename("railfuse/methods/elsewhere.py")
    moved = Path("railfuse/methods/elsewhere.py")
    moved.write_text(moved.read_text().replace("estimators.forest", "trees").replace("EnvelopeForest", "Renamed"))
    script = (
        "import railfuse, numpy; model = railfuse.load_model('model.safetensors')\n"
        "print(type(model.models[0].method))\n"
        "numpy.save('found', model.predict('data').samples.filter(like='p_'))"
    )
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "railfuse.methods.elsewhere.Renamed" in ran.stdout, ran.stderr
    np.testing.assert_allclose(np.load("found.npy"), expected)


@pytest.mark.parametrize(
    ("name", "settings", "constant", "value", "cause"),
    [
        ("auto", {}, "envelopes.TOP_HZ", 1000, "a feature or the method has changed|the feature envelope_view"),
        ("auto", {}, "envelopes.BACKGROUND_BINS", 43, "the feature envelope_view"),
        ("cnn", {"view": "envelope", "epochs": 1}, "envelopes.TOP_HZ", 610, "the feature envelope_plane"),
        ("cnn", {"view": "spectrogram", "epochs": 1}, "planes.MEL_WARP", 3.1, "the feature spectrogram_plane"),
        ("svm", {}, "pulses.NOISE_BANDS", 20, "the feature pulse_features"),
        ("majority", {}, "spectra.POINTS_PER_BAND", 8, "the feature resonances_view"),
    ],
)
def test_a_feature_that_changes_by_accident_is_noticed_on_loading(monkeypatch, name, settings, constant, value, cause):
    stored(name, **settings)
    monkeypatch.setattr(f"railfuse.features.{constant}", value)
    with pytest.raises(UserError, match=cause):
        package.load_model(PATH)


def test_a_new_version_of_a_feature_leaves_the_released_one_to_its_models(own_tags, monkeypatch):
    samples, expected = stored("envelope_forest", trees=10)

    @tags.tagged("log_envelope_spectrum", version=2)
    def coarser(signals, rate):
        return envelopes.log_envelope_spectrum(signals, rate)[..., ::-2]

    monkeypatch.setattr(envelope_forest, "log_envelope_spectrum", coarser)
    np.testing.assert_allclose(package.load_model(PATH).predict(samples).samples.filter(like="p_"), expected)
    newer = package.as_method("envelope_forest", {"trees": 10}).fit(samples)
    assert newer.feature_versions_ == {"log_envelope_spectrum": 2} and newer.forest_.features.max() < 50

    Model.of(newer, samples).save(PATH)
    monkeypatch.setattr(envelope_forest, "log_envelope_spectrum", envelopes.log_envelope_spectrum)
    del tags._bearers["log_envelope_spectrum"][2]
    with pytest.raises(UserError, match="version 2 of the feature log_envelope_spectrum; upgrade railfuse"):
        package.load_model(PATH)


def test_no_tag_is_given_twice():
    given = [
        tag for path in tags.PACKAGE.rglob("*.py") for tag in re.findall(r"(?m)^@tagged\((.*)\)", path.read_text())
    ]
    assert len(given) > 50 and max(Counter(given).values()) == 1


def test_code_that_is_edited_while_it_runs_leaves_nothing_for_the_new_code():
    signal = Manifest(path=recordings()).load().modalities["sound"]
    source = "def gain():\n    return {}\n\ndef level(signals):\n    return gain() * signals.max(axis=-1)\n"
    Path("mine.py").write_text(source.format(1))
    running = find("mine.level")
    before = signal.derive(running)
    Path("mine.py").write_text(source.format(10))
    np.testing.assert_array_equal(signal.derive(running), before)
    del sys.modules["mine"]
    np.testing.assert_allclose(signal.derive(find("mine.level")), 10 * before)


def test_libraries_behind_a_link_are_not_taken_for_the_users_code(monkeypatch, tmp_path):
    Path("stdlib").symlink_to(sysconfig.get_path("stdlib"))
    Path("checkout").symlink_to(tags.PACKAGE.parent)
    monkeypatch.setattr(sysconfig, "get_path", lambda name: str(tmp_path / "stdlib"))
    monkeypatch.setattr(tags, "PACKAGE", runpy.run_path(str(tmp_path / "checkout/railfuse/tags.py"))["PACKAGE"])
    monkeypatch.setattr(sys, "path", [str(tmp_path / name) for name in ("", "stdlib", "checkout")])
    Path("mine.py").write_text("import helper, keyword, railfuse.errors")
    Path("helper.py").touch()
    found = runpy.run_path(sources.__file__)["_with_imports"](Path("mine.py").resolve())
    assert {path.name for path in found} == {"mine.py", "helper.py"}
