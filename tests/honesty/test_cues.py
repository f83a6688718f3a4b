"""Noise scores at chance, or every table says what gives the label away."""

from pathlib import Path

import noise
import numpy as np
import pandas as pd
import pytest
import soundfile
from fakes import edit, recordings, train_on
from sklearn.ensemble import ExtraTreesClassifier

import railfuse as package
from railfuse import Grouped, Manifest
from railfuse.data import cues
from railfuse.features import spectra
from railfuse.features.pictures import picture_statistics

CHANCE = 0.75  # three standard errors above a half, over 40 groups
TABLES = ("results.csv", "predictions.csv", "splits.csv", "summary.csv", "summary.md", "summary.tex", "report.html")


def accuracy(samples):
    """Of a forest on features that show level, length, bandwidth and sharpness."""
    [modality] = samples.modalities.values()
    if modality.kind == "signal":
        spectrum = modality.derive(spectra.band_spectrum, count=32, warp=0).reshape(len(samples), -1)
        features = np.hstack([spectrum, np.diff(spectrum).std(axis=1, keepdims=True), modality.sizes()])
    else:
        features = modality.derive(picture_statistics) if modality.kind == "image" else modality.values()
    hits = []
    for fold in Grouped().draw(samples, range(4)):
        forest = ExtraTreesClassifier(30, max_features=None, random_state=0)
        forest.fit(features[fold.train], samples.codes[fold.train])
        hits += list(forest.predict(features[fold.test]) == samples.codes[fold.test])
    return np.mean(hits)


def load(path, **settings):
    return Manifest(path=path, **settings).load()


@pytest.mark.parametrize("name", noise.COLUMNS)
def test_a_column_that_is_constant_or_only_counts_is_no_channel_unless_named(name):
    path = noise.with_column(name)
    samples = load(path)
    assert samples.modalities["sensor"].channels == ("accel",) and accuracy(samples) < CHANCE
    assert any(f"{name} left out" in note for note in samples.notes)
    edit(path, lambda table: table.assign(sensor=table["sensor"] + f"#accel#{name}"))
    assert load(path).modalities["sensor"].channels == ("accel", name)


def test_a_model_ignores_such_a_column_in_new_files_whether_or_not_they_have_it(railfuse):
    assert railfuse(*train_on(noise.with_column("label", count=8)), "method=pnn", "seeds=1", "output_dir=run").code == 0
    with_it = package.load_model("run").predict("data/0.csv", rate=noise.RATE).samples
    edit("data/0.csv", lambda table: table.drop(columns="label"))
    pd.testing.assert_frame_equal(package.load_model("run").predict("data/0.csv", rate=noise.RATE).samples, with_it)


def test_square_waves_and_a_sensor_that_is_dead_only_sometimes_stay_channels():
    def write(stem, rng, code, number):
        tacho = np.arange(noise.RATE) // (20 + number) % 2
        columns = {"accel": rng.normal(size=noise.RATE) * (number > 0), "tacho": tacho}
        pd.DataFrame(columns).to_csv(f"{stem}.csv", index=False)
        return {"sensor": f"{stem}.csv"}

    assert load(noise.signals(write, count=6)).modalities["sensor"].channels == ("accel", "tacho")


def test_a_whole_modality_that_is_constant_is_left_out_and_alone_is_refused(railfuse):
    path = recordings()
    for code in (0, 1):
        np.save(f"data/state{code}", np.full(800, code))
    edit(path, lambda table: table.assign(state=["state0.npy"] * 4 + ["state1.npy"] * 4))
    assert list(load(path).modalities) == ["sound", "vibration"]
    edit(path, lambda table: table.drop(columns=["sound", "vibration"]))
    railfuse(*train_on(path), "method=auto").refused("constant or only counts", "file#name")


@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize("name", noise.NUMBERINGS)
def test_numbering_is_no_feature_whatever_its_name(name, shuffled):
    path = noise.table(name, shuffled=shuffled)
    samples = load(path)
    assert samples.modalities["features"].channels == ("rms", "crest", "skew", "kurt") and not samples.confounds
    assert accuracy(samples) < 0.62
    assert accuracy(load(path, features=["rms", name.lower()])) > 0.9


REAL = {
    "sorted": lambda rng, codes: np.sort(rng.normal(size=len(codes))),
    "sorted and rounded": lambda rng, codes: np.sort(rng.lognormal(size=len(codes))).round(2),
    "sorted uniform": lambda rng, codes: np.sort(rng.uniform(size=len(codes))),
    "counts that tell the class": lambda rng, codes: rng.poisson(3 + 30 * codes),
    "a flag that mostly does": lambda rng, codes: codes ^ (rng.random(len(codes)) < 0.05),
    "wide whole numbers": lambda rng, codes: rng.normal(1e5 + 5e4 * codes, 5e3).round(),
}


@pytest.mark.parametrize("kind", REAL)
def test_a_real_feature_survives(kind):
    samples = load(noise.table("peak", REAL[kind]))
    assert accuracy(samples) > 0.9 and not samples.confounds


def test_sorted_whole_numbers_that_may_be_either_are_kept_and_named():
    path = noise.table("peak", lambda rng, codes: np.sort(rng.poisson(40, len(codes))))
    assert load(path).confounds == ["column peak"] and accuracy(load(path)) > 0.9
    assert not load(path, features=["peak", "rms"]).confounds


def test_recordings_at_two_rates_share_one_passband_in_training_and_after(railfuse):
    path = noise.at_rates()
    samples = load(path)
    assert accuracy(samples) < CHANCE and samples.confounds == ["sampling rate"]
    assert railfuse(*train_on(path), "method=pnn", "seeds=1", "output_dir=run").code == 0
    again = package.load_model("run").read(path)
    np.testing.assert_array_equal(again.modalities["sensor"].values(), samples.modalities["sensor"].values())


@pytest.mark.parametrize(("seconds", "jitter"), [((1, 0.5), 0), ((3, 0.3), 0), ((0.9, 0.6), 0.3)])
def test_lengths_that_tell_the_class_are_made_equal(seconds, jitter):
    path = noise.of_lengths(seconds, jitter)
    samples = load(path)
    assert accuracy(samples) < max(CHANCE, np.bincount(samples.codes).max() / len(samples) + 0.1)
    assert not samples.confounds and any("length told the class" in note for note in samples.notes)
    kept = load(path, equalise=False)
    assert accuracy(kept) > 0.9 and kept.confounds == ["length"]


def test_lengths_that_say_nothing_are_left_alone():
    lengths = load(noise.of_lengths((0.9, 0.9), jitter=0.5)).modalities["sensor"].lengths()
    assert len(set(lengths)) > 30


def test_pictures_whose_size_tells_the_class_are_scaled_alike():
    path = noise.of_sizes()
    assert accuracy(load(path)) < CHANCE < accuracy(load(path, equalise=False))
    assert load(path).confounds == ["picture size"]


def test_a_model_of_equalised_samples_treats_new_ones_alike(railfuse):
    path = noise.of_lengths(count=12)
    railfuse(*train_on(path), "method=pnn", "seeds=1", "output_dir=run")
    again = package.load_model("run").read(path).modalities["sensor"]
    np.testing.assert_array_equal(again.values(), load(path).modalities["sensor"].values())


@pytest.mark.parametrize(
    ("forms", "cue"),
    [
        (("PCM_U8.wav", "PCM_24.wav"), "bit depth"),
        (("%.2f.csv", "%.6f.csv"), "bit depth"),
        (("PCM_16.wav", "PCM_16.flac"), "file format"),
    ],
)
def test_what_cannot_be_removed_is_named_in_every_table(railfuse, forms, cue):
    path = noise.saved_as(forms, count=8)
    ran = railfuse(*train_on(path), "method=majority", "seeds=2", "output_dir=run")
    assert all(
        f"confounded by {cue}" in text for text in (ran.out, *(Path("run", name).read_text() for name in TABLES))
    )
    assert f"confounded by {cue}" in railfuse("report", "run").out
    assert f"confounded by {cue}" in railfuse("inspect", f"dataset.path={path}").out


def test_significant_digits_are_no_bit_depth():
    def write(stem, rng, code, number):
        np.savetxt(f"{stem}.csv", rng.normal(0, 1000**code, noise.RATE), "%g")
        return {"sensor": f"{stem}.csv"}

    assert not load(noise.signals(write, count=12)).confounds


def test_train_runs_inspects_checks(railfuse):
    path = recordings()
    edit("data/r00.csv", lambda table: table.assign(mic=0))
    ran = railfuse(*train_on(path), "method=majority", "seeds=1", "output_dir=run", figures=True)
    assert all("sound is constant in 2 samples" in text for text in (ran.out, Path("run/report.html").read_text()))


def test_a_cue_that_is_unrelated_to_the_label_seldom_counts():
    rng, groups = np.random.default_rng(0), np.arange(60)
    assert sum(cues.predicts(rng.integers(0, levels, 60), groups % 3, groups) for levels in [2, 5, 40] * 20) <= 3


def test_a_cue_counts_by_its_groups_and_not_by_its_windows():
    groups = np.repeat(np.arange(8), 500)
    assert not cues.predicts(np.array([0, 0, 0, 1, 1, 1, 1, 0])[groups], groups // 4, groups)
    assert cues.predicts(groups // 4, groups // 4, groups)


def planted(rng):
    """A random cue of a random kind, under a name that no list has."""
    seed, name = int(rng.integers(1000)), "x" + "".join(rng.choice(list("bcdfgh"), 5))
    kinds = [
        lambda: noise.with_column(name, rng.choice(list(noise.COLUMNS)), seed=seed),
        lambda: noise.table(
            name, rng.choice(list(noise.NUMBERINGS)), rng.random() < 0.5, seed, rng.integers(30, 150) * 2
        ),
        lambda: noise.at_rates(tuple(rng.choice([1000, 1200, 2048, 4410], 2, replace=False)), seed=seed),
        lambda: noise.of_lengths(
            tuple(rng.choice([0.2, 0.35, 0.6, 1], 2, replace=False)), rng.uniform(0, 0.2), seed=seed
        ),
        lambda: noise.saved_as(rng.choice(["PCM_U8.wav", "PCM_16.flac", "%.2f.csv", "%.5f.csv"], 2, False), seed=seed),
        lambda: noise.of_sizes(tuple(rng.choice([32, 48, 64, 96], 2, replace=False)), seed=seed),
        lambda: noise.of_sizes((64, 64), tuple(rng.permutation(["jpg", "png"])), seed=seed),
    ]
    return kinds[rng.integers(len(kinds))]()


@pytest.mark.parametrize("seed", range(30))
def test_a_random_cue_in_noise_gives_chance_or_is_named(seed):
    samples = load(planted(np.random.default_rng(seed)))
    assert "confounded" in str(Grouped().caption(samples)) or accuracy(samples) < CHANCE


@pytest.mark.parametrize("name", ["cwru", "motor", "corrugation", "rail_images", "rigs", "ims", "kolektor"])
def test_no_real_set_is_changed_or_suspected(shared, name):
    samples = load(shared / name)
    assert not samples.confounds and not any(modality.common_size for modality in samples.modalities.values())
    assert not Grouped().caption(samples).leaky


def test_a_stated_top_rate_lets_a_model_judge_slower_recorders(railfuse):
    path = noise.at_rates((4000, 4000), count=8)
    railfuse(*train_on(path), "dataset.max_rate=2000", "method=pnn", "seeds=1", "output_dir=run")
    soundfile.write("slow.wav", np.random.default_rng(0).normal(0, 0.2, 2000), 2000)
    assert railfuse("predict", "model=run", "input=slow.wav").code == 0


def test_a_model_of_equalised_clips_still_refuses_a_long_scan(railfuse):
    railfuse(*train_on(noise.of_lengths(count=12)), "dataset.window_s=null", "method=pnn", "seeds=1", "output_dir=run")
    np.save("scan.npy", np.random.default_rng(0).normal(size=200_000))
    railfuse("predict", "model=run", "input=scan.npy", f"rate={noise.RATE}").refused("200,000 points", "500 to 1,000")


@pytest.mark.usefixtures("no_mirror")
def test_arrays_are_checked_too():
    rng, codes = np.random.default_rng(0), np.arange(40) // 20
    signals = np.stack([rng.normal(size=(40, 100)), np.repeat(codes[:, None], 100, axis=1)], axis=1)
    signals[7] = signals[3]
    arrays = {"v": signals, "features": pd.DataFrame({"rms": rng.normal(size=40), "SampleID": np.arange(40)})}
    [outcome] = package.evaluate(
        package.Samples.from_arrays(arrays, codes, rates={"v": 100}), "majority", seeds=1
    ).outcomes
    assert outcome.caption.confounds == ["channel 2 of v", "column SampleID"]
    assert outcome.trials[0].samples["split_group"].nunique() == 39
