"""Input is aligned to the model by name, rate and length, or refused."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.signal
from fakes import RATE, pictures, tone, train_on, write_manifest
from PIL import Image

import railfuse as package
from railfuse import Manifest, Samples, UserError
from railfuse.data.channels import channel_order


def two_channels(rng, code, points=2 * RATE):
    """The classes differ only in which channel is the loud one."""
    return np.roll([tone(rng, 50, 3, points), tone(rng, 50, 1, points)], code, axis=0).T


@pytest.fixture
def model(railfuse):
    rng, rows = np.random.default_rng(0), []
    Path("data").mkdir()
    for number in range(8):
        pd.DataFrame(two_channels(rng, number % 2), columns=["drive", "fan"]).to_csv(f"data/{number}.csv", index=False)
        rows.append({"label": "ab"[number % 2], "group": number, "vibration": f"{number}.csv", "rate": RATE})
    assert railfuse(*train_on(write_manifest("data", rows)), "method=svm", "seeds=1", "output_dir=run").code == 0
    return package.load_model("run")


def save(values, names=("drive", "fan"), path="new.csv"):
    pd.DataFrame(values, columns=list(names)).to_csv(path, index=False)
    return path


NEW = two_channels(np.random.default_rng(1), 0)


@pytest.mark.parametrize(
    "names", [("fan (g)", "drive (g)"), ("Fan_End", "Drive_End"), ("acc fan [g]", "DRIVE")], ids=str
)
def test_channels_go_by_name_whatever_is_added_to_it(model, names):
    assert model.predict(save(NEW[:, ::-1], names), RATE).verdicts["predicted"].tolist() == ["a"]


def test_channels_whose_names_say_nothing_of_the_models_are_refused_unless_picked(railfuse, model):
    save(NEW[:, ::-1], ("FE", "DE"))
    railfuse("predict", "model=run", "input=new.csv", f"rate={RATE}").refused("FE, DE", "drive, fan", "file#x#y")
    assert model.predict("new.csv#DE#FE", RATE).verdicts["predicted"].tolist() == ["a"]


@pytest.mark.parametrize(
    ("found", "expected", "order"),
    [
        (["X9_FE_time", "X9_DE_time"], ["X118_DE_time", "X118_FE_time"], [1, 0]),
        (["AccZ", "AccX", "AccY"], ["x", "y", "z"], [1, 2, 0]),
        (["ch2", "ch1"], ["1", "2"], [1, 0]),
        (["1", "2"], ["drive", "fan"], [0, 1]),
        (["ai0", "ai1"], ["drive", "fan"], [0, 1]),
        (["ai0", "ai1"], ["1", "2"], [0, 1]),
        (["anything"], ["drive"], [0]),
        (["temperature", "fan", "drive"], ["drive", "fan"], [2, 1]),
    ],
)
def test_channel_orders(found, expected, order):
    assert channel_order(found, expected, "here", "there") == order


@pytest.mark.parametrize("found", [["fan", "base"], ["x", "y"], ["fan"], ["1", "2", "3"]], ids=str)
def test_channel_orders_that_would_be_guesses(found):
    with pytest.raises(UserError, match="has the channels"):
        channel_order(found, ["drive", "fan"], "here", "there")


def test_samples_are_aligned_as_files_are(model):
    faster = scipy.signal.resample(NEW, 3 * len(NEW))
    by_path = model.predict(save(faster[:, ::-1], ("fan", "drive")), 3 * RATE).samples
    write_manifest(".", [{"vibration": "new.csv", "rate": 3 * RATE}])
    arrays = {"vibration": faster.T[None, ::-1]}
    given = Samples.from_arrays(arrays, rates={"vibration": 3 * RATE}, channels={"vibration": ["fan", "drive"]})
    for samples in (given, Manifest(path="manifest.csv", window_s=None).load(labelled=False)):
        np.testing.assert_allclose(model.predict(samples).samples["p_a"], by_path["p_a"], atol=1e-4)
    windows = Manifest(path="manifest.csv").load(labelled=False)
    assert model.models[0].method.predict(windows).tolist() == by_path["predicted"].tolist() == ["a", "a"]


def test_a_clip_far_shorter_than_the_models_windows_is_refused(railfuse, model):
    save(NEW[:20])
    railfuse("predict", "model=run", "input=new.csv", f"rate={RATE}").refused("new.csv has 20 points", "window_s=0.05")
    with pytest.raises(UserError, match="20 points"):
        model.predict(Samples.from_arrays({"vibration": NEW[:20].T[None]}, rates={"vibration": RATE}))
    assert len(model.predict(save(NEW[: RATE - 30]), RATE).verdicts) == 1


def test_a_scan_far_longer_than_the_models_clips_is_refused(railfuse):
    railfuse("train", "dataset=mfl", "dataset.scale=0.1", "method=rbf", "seeds=1", "output_dir=run")
    np.save("scan.npy", np.random.default_rng(0).normal(size=200_000))
    railfuse("predict", "model=run", "input=scan.npy", "rate=20000").refused("200,000 points", "512 points", "cut it")


def test_a_recording_below_the_models_rate_is_refused(railfuse, model):
    save(NEW[::2])
    railfuse("predict", "model=run", "input=new.csv", "rate=200").refused("new.csv", "200 Hz", "dataset.max_rate=200")
    with pytest.raises(UserError, match="200 Hz"):
        model.predict(Samples.from_arrays({"vibration": NEW[::2].T[None]}, rates={"vibration": 200}))


def test_samples_that_lost_their_upper_band_on_loading_are_refused(model):
    faster = save(scipy.signal.resample(NEW, 2 * len(NEW)), path="faster.csv")
    path = write_manifest(".", [{"vibration": save(NEW), "rate": RATE}, {"vibration": faster, "rate": 2 * RATE}])
    with pytest.raises(UserError, match="limited to 160 Hz"):
        model.predict(Manifest(path=path).load(labelled=False))
    assert model.predict(path).verdicts["predicted"].tolist() == ["a", "a"]


@pytest.mark.parametrize("size", [(1600, 24), (10, 6)])
def test_a_picture_of_another_shape_or_far_smaller_is_refused(railfuse, size):
    quick = "method=cnn", "method.epochs=1", "method.width=16", "seeds=1", "output_dir=run"
    railfuse(*train_on(pictures()), "dataset.modalities=[image]", *quick)
    assert railfuse("predict", "model=run", "input=data/0.png").code == 0
    Image.open("data/0.png").resize(size).save("odd.png")
    railfuse("predict", "model=run", "input=odd.png").refused("odd.png has {} x {} pixels".format(*size))


def test_one_file_is_input_enough(railfuse, model):
    scipy.io.savemat("one.mat", {"fan": NEW[:, 1], "drive": NEW[:, 0], "fs": RATE})
    assert railfuse("predict", "model=run", "input=one.mat", "output_dir=out").code == 0
    assert pd.read_csv("out/verdicts.csv")[["recording", "predicted"]].values.tolist() == [["one.mat", "a"]]


@pytest.mark.parametrize(
    "form", [lambda x: x / 255, lambda x: x.astype(float), lambda x: x.astype(int), lambda x: x[..., :1]]
)
def test_pictures_from_arrays_keep_their_brightness(form):
    grey = np.random.default_rng(0).integers(0, 256, (3, 8, 8, 1), np.uint8).repeat(3, axis=3)
    np.testing.assert_array_equal(Samples.from_arrays({"image": form(grey)}).modalities["image"].values(), grey)


@pytest.mark.parametrize(
    ("arrays", "others", "cause"),
    [
        ({"a": np.ones((9, 2)), "b": np.ones((4, 2))}, {}, "a has 9, b has 4"),
        ({"a": np.ones((9, 2))}, {"labels": range(4)}, "labels has the shape"),
        ({"a": np.ones((2, 2))}, {"groups": [1, np.nan]}, "groups holds missing"),
        ({"a": np.ones((9, 2))}, {"rpm": [1, 2]}, "rpm has the shape"),
        ({"a": np.full((9, 2), np.nan)}, {}, "NaN"),
        ({"a": np.ones((9, 2, 50))}, {}, "a rate with 3"),
        ({"a": np.ones((9, 3, 8, 8))}, {}, "height, width, 3"),
        ({"a": np.full((9, 8, 8, 3), -0.5)}, {}, "scale pictures"),
        ({"a": np.full((9, 8, 8, 3), 1.5)}, {}, "scale pictures"),
        ({"a": np.full((9, 8, 8, 3), 4095)}, {}, "scale pictures"),
    ],
)
def test_arrays_that_do_not_fit_together_are_refused(arrays, others, cause):
    with pytest.raises(UserError, match=cause):
        Samples.from_arrays(arrays, **others)
