"""`railfuse scan` with each kind of model, and `train` on marked stretches."""

import tracemalloc
from pathlib import Path

import fakes
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from runs_of_track import RATE, clips, signal, signal_run, strip, strip_run, write_events

import railfuse as api
from railfuse.data.manifest import Manifest
from railfuse.methods.baselines.classic import Pnn
from railfuse.methods.detection.alarm import Alarm
from railfuse.methods.model import Model
from railfuse.runs.prediction import Predictor

QUICK = "seeds=1", "jobs=1", "output_dir=model"


@pytest.fixture(autouse=True)
def short_training(monkeypatch):
    monkeypatch.setattr("railfuse.methods.scanning.head.STEPS", (100, 100))
    monkeypatch.setattr("railfuse.methods.scanning.dense.HEADS", 1)


def predictor(classes=("crack", "dent")):
    samples = Manifest(path=clips(classes=classes)).load()
    return Predictor([Model.of(Pnn().fit(samples), samples)])


def assert_lists(events, truth, per_metre=200, start=1000):
    assert events["label"].tolist() == [label for _, label in truth]
    np.testing.assert_allclose(
        events.eval("position + length_m / 2"), [start + middle / per_metre for middle, _ in truth], atol=0.05
    )


@pytest.mark.parametrize("classes", [("crack", "dent"), ("crack", "dent", "normal")])
def test_a_model_of_clips_lists_each_defect_however_the_run_is_cut_and_at_another_speed(classes):
    model = predictor(classes)
    values, truth = signal()
    whole = model.scan(signal_run("whole", values)).events
    assert_lists(whole, truth)
    cut = model.scan(signal_run("cut", values, [truth[2][0], truth[2][0] + 50, 15_000])).events
    pd.testing.assert_frame_equal(cut.iloc[:, 3:], whole.iloc[:, 3:], atol=2e-3)
    assert cut["recording"][2] == "0.npy" and cut["end"][2] > truth[2][0] / RATE
    values, truth = signal(slower=1.5)
    assert_lists(model.scan(signal_run("slow", values, speed_kmh=24)).events, truth, 300)
    assert model.scan(signal_run("clean", signal(events=0)[0])).events.empty


def test_a_folder_of_numbered_files_is_joined_in_their_order():
    values, truth = signal()
    signal_run("run", values, np.arange(1, 12) * 1600).unlink()
    write_events("run/events.csv", "0.npy", truth[:1])
    assert_lists(predictor().scan("run", rate=RATE, speed_kmh=36, position="K1+000", join=True).events, truth)


def test_what_the_model_cannot_judge_is_said():
    model = predictor()
    values, truth = signal()
    values[truth[0][0] - 100 :][:200] *= 6
    scanned = model.scan(signal_run("run", values))
    assert scanned.events["unfamiliar"][0] and scanned.events["unfamiliar"].mean() < 0.4 and not scanned.notes
    assert "give speed_kmh" in model.scan("run/0.npy", rate=RATE).notes[0]
    assert "over twice the 36 km/h" in model.scan("run/0.npy", rate=RATE, speed_kmh=100).notes[0]


def test_a_run_unlike_the_training_data_is_not_passed_as_clean():
    model = predictor(("crack", "dent", "normal"))
    hum = np.sin(np.arange(20_000) / 2).astype(np.float32) / 100
    assert "unlike the training data" in model.scan(signal_run("run", hum)).notes[0]


def test_memory_does_not_grow_with_the_run():
    model = predictor()
    peaks = []
    for files in (3, 9):
        values = np.random.default_rng(0).normal(size=files << 20).astype(np.float32)
        path = signal_run(f"run{files}", values, np.arange(1, files) << 20)
        tracemalloc.start()
        model.scan(path)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.1 * peaks[0]


def test_a_detector_and_a_steady_classifier_give_a_long_fault_as_one_event(railfuse):
    path = fakes.recordings(groups=6)
    rng = np.random.default_rng(1)
    parts = [np.column_stack([fakes.tone(rng, 90 - 50 * bad, 3 - 2 * bad, 12 * fakes.RATE)] * 2) for bad in (0, 1, 0)]
    pd.DataFrame(np.concatenate(parts), columns=["mic", "acc"]).to_csv("long.csv", index=False)
    for name, settings in {
        "a": ["task=detect", "method=mahalanobis", "false_alarms=0.001"],
        "b": ["method=pnn"],
    }.items():
        assert railfuse(*fakes.train_on(path), *settings, *QUICK[:2], f"output_dir={name}").code == 0
        ran = railfuse("scan", f"model={name}", "input=long.csv", f"rate={fakes.RATE}", f"output_dir=scan_{name}")
        assert ran.code == 0, ran.err
        longest = pd.read_csv(f"scan_{name}/events.csv").eval("length = end - start").nlargest(1, "length").iloc[0]
        assert longest["label"] == "bad" and longest[["start", "end"]].tolist() == pytest.approx([12, 24], abs=1)
    assert api.load_model("b").models[0].threshold >= 0.5


@pytest.mark.parametrize("method", ["auto", "pnn"])
def test_a_scans_own_list_trains_a_model_that_finds_events_in_another_run(railfuse, method):
    values, truth = signal(events=36)
    path = signal_run("run", values, [20_000])
    predictor().scan(path).events.to_csv("events.csv", index=False)
    ran = railfuse(
        *fakes.train_on(path), "dataset.events=events.csv", f"method={method}", *QUICK, figures=method == "auto"
    )
    assert ran.code == 0, ran.err
    results = pd.read_csv("model/results.csv").iloc[0]
    assert results["average_precision"] > 0.85 and results["event_class"] > 0.85 and results["auc"] > 0.9
    values, truth = signal(seed=5)
    new = signal_run("new", values)
    write_events("truth.csv", "0.npy", truth)
    ran = railfuse("scan", "model=model", f"input={new}", "events=truth.csv", "output_dir=out")
    assert_lists(pd.read_csv("out/events.csv"), truth)
    assert "Against 12 true events" in ran.out and Path("out/report.html").read_text().count("image/png") == 12
    assert len(api.load_model("model").scan(new, threshold=0).events) >= 12
    railfuse("predict", "model=model", f"input={new}").refused("railfuse scan")


def test_pictures_are_learned_and_scanned_across_frames_either_way_up(railfuse, tiny_backbone):
    pixels, truth = strip(events=36)
    path = strip_run("run", pixels)
    write_events("run/events.csv", "0.png", [(middle, f"<b>{label}") for middle, label in truth], per=1)
    assert (
        railfuse(*fakes.train_on(path), "dataset.events=events.csv", f"method.backbone={tiny_backbone}", *QUICK).code
        == 0
    )
    pixels, truth = strip(events=8, seed=3)
    assert railfuse("scan", "model=model", f"input={strip_run('whole', pixels)}", "output_dir=out").code == 0
    whole = pd.read_csv("out/events.csv")
    assert_lists(whole, [(middle, f"<b>{label}") for middle, label in truth])
    assert "<b>" not in Path("out/report.html").read_text()
    cut = api.load_model("model").scan(strip_run("cut", pixels, [truth[1][0], 1200], turned=True)).events
    pd.testing.assert_frame_equal(cut.iloc[:, 3:], whole.iloc[:, 3:], atol=2e-3, check_dtype=False)


def test_models_of_picture_clips_place_each_mark_in_a_strip(railfuse, tiny_backbone):
    pixels, truth = strip(events=40)
    rows = []
    for number, (middle, label) in enumerate(truth):
        far = 200 * number + (0 if middle % 200 > 100 else 144)
        for name, start in ((label, middle - 28), ("normal", far)):
            Image.fromarray(pixels[start : start + 56]).save(f"{name}{number}.png")
            rows.append({"label": name, "group": number, "image": f"{name}{number}.png"})
    fakes.write_manifest(".", rows)
    samples = Manifest(path="manifest.csv").load()
    is_normal = samples.labels == "normal"
    backbone = {"backbone": tiny_backbone}
    pixels, truth = strip(events=6, seed=4)
    path = strip_run("run", pixels, [truth[2][0]])
    for train in (samples, samples.take(~is_normal)):
        assert_lists(Predictor([Model.of(api.Auto(**backbone).fit(train), train)]).scan(path).events, truth)
    healthy = samples.take(is_normal)
    alarm = Alarm(detector=api.Auto(**backbone).detector_for(), false_alarms=1e-4).fit(healthy)
    found = Predictor([Model.of(alarm, healthy)]).scan(path).events.eval("position + length_m / 2").to_numpy()
    gaps = np.abs(found[:, None] - [1000 + middle / 200 for middle, _ in truth])
    assert gaps.min(axis=0).max() < 0.1 and gaps.min(axis=1).max() < 0.28  # a window


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ([], "dataset=mfl_run"),
        (["input=run", "threshold=2"], "from 0 to 1"),
        (["input=run", "healthy=sound"], "no class 'sound'"),
        (["input=run", "speed_kmh=-4"], "above 0"),
        (["input=run", "dataset=mfl_run"], "either"),
    ],
)
def test_bad_settings_get_one_line_and_leave_nothing(railfuse, settings, words):
    predictor().models[0].save(Path("model.safetensors"))
    signal_run("run", signal()[0])
    railfuse("scan", "model=model.safetensors", *settings, "output_dir=out").refused(words)
    assert not Path("out").exists()


def test_the_example_needs_no_download(railfuse):
    assert railfuse("train", "dataset=mfl", "dataset.scale=0.5", "method=pso_rbf", *QUICK).code == 0
    ran = railfuse("scan", "model=model", "dataset=mfl_run", "dataset.scale=0.1", "output_dir=out")
    assert "Against 20 true events" in ran.out and 19 <= len(pd.read_csv("out/events.csv")) <= 22
