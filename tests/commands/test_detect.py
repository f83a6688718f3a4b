"""Learning from healthy data alone, through the command."""

from pathlib import Path

import fakes
import numpy as np
import pandas as pd
import pytest
from fakes import RATE, edit, write_manifest
from PIL import Image

DETECT = "task=detect", "jobs=1", "output_dir=run"


def detect(railfuse, path, *more, **options):
    ran = railfuse(*fakes.train_on(path), *DETECT, *more, **options)
    assert ran.code == 0, ran.out + ran.err
    return pd.read_csv("run/results.csv")


def history(days=60, failing_from=None, folder="data", seed=0):
    """One machine's recording of each day. A tone at 150 Hz is its fault, and day 44 has a passing knock."""
    rng, rows = np.random.default_rng(seed), []
    Path(folder).mkdir()
    for day in range(days):
        has_fault = failing_from is not None and (day >= failing_from or day == 44)
        np.save(f"{folder}/{day}.npy", fakes.tone(rng, 40) + has_fault * fakes.tone(rng, 150))
        date = pd.Timestamp("2024-03-01") + pd.Timedelta(days=day)
        rows.append({"vibration": f"{day}.npy", "rate": RATE, "date": date})
    return write_manifest(folder, rows)


@pytest.mark.parametrize("method", ["auto", "pyod.models.knn.KNN"])
def test_faults_only_score_a_detector(railfuse, method):
    path = fakes.recordings(groups=8)
    results = detect(railfuse, path, f"method={method}", "seeds=2", figures=method == "auto")
    assert (results["auc"] == 1).all()
    railfuse("predict", "model=run", f"input={path}", "output_dir=before", "trust=[pyod]")
    for file in Path("data").glob("r0*.csv"):
        (pd.read_csv(file) * 7).to_csv(file, index=False)
    fakes.recordings("again", groups=8)
    railfuse(*fakes.train_on(path), *DETECT[:2], f"method={method}", "seeds=1", "output_dir=other")
    railfuse("predict", "model=other", "input=again", "output_dir=after", "trust=[pyod]")
    before, after = (pd.read_csv(f"{folder}/verdicts.csv") for folder in ("before", "after"))
    np.testing.assert_allclose(before["score"], after["score"], rtol=1e-4)


def test_a_swept_rate_stands_beside_the_measured_one(railfuse):
    method = "method=sklearn.neighbors.LocalOutlierFactor", "+method.n_neighbors=3"
    results = detect(railfuse, fakes.recordings(groups=6), "-m", *method, "false_alarms=0.01,0.4", "seeds=1")
    assert results["task.false_alarms"].tolist() == [0.01, 0.4] and (results["auc"] == 1).all()
    assert results["false_alarms"].is_monotonic_increasing


def test_one_example_of_a_fault_is_enough(railfuse):
    path = fakes.recordings(groups=6)
    edit(path, lambda table: table.iloc[5:])
    assert detect(railfuse, path, "method=rms", "seeds=4")["auc"].notna().any()


def test_the_healthy_class_is_asked_for_where_no_name_tells_it(railfuse):
    path = fakes.recordings(classes=("a", "b"), groups=6)
    railfuse(*fakes.train_on(path), *DETECT, "method=rms").refused("dataset.healthy=")
    railfuse(*fakes.train_on(path), *DETECT, "method=rms", "dataset.healthy=c").refused("no class 'c'")
    railfuse(*fakes.train_on(path), *DETECT, "method=rms", "false_alarms=5").refused("between 0 and 0.5")
    assert detect(railfuse, path, "method=rms", "dataset.healthy=A", "seeds=1")["auc"].item() == 1


def test_one_machine_is_tested_on_later_dates_and_its_alarm_must_persist(railfuse):
    results = detect(railfuse, history(), "method=auto", "seeds=1")
    assert results["split"].str.startswith("later").all() and results["auc"].isna().all()
    assert results["false_alarms"].mean() <= 0.15
    railfuse(
        "predict",
        "model=run",
        f"input={history(failing_from=50, folder='new', seed=1)}",
        "output_dir=out",
        figures=True,
    )
    assert pd.read_csv("out/verdicts.csv")["alarm"][44]
    assert pd.read_csv("out/alarms.csv")["persists_from"].item().startswith("2024-04-20")
    assert "dB above healthy between 1" in Path("out/report.html").read_text()


def test_the_heat_map_peaks_on_a_small_mark_anywhere_and_the_mask_is_no_input(railfuse, tiny_backbone):
    rng, rows = np.random.default_rng(0), []
    Path("data").mkdir()
    for number in range(20):
        pixels, mask = rng.normal(90, 6, (90, 180)), np.zeros((90, 180), np.uint8)
        is_marked = number % 4 == 0
        if is_marked:
            mask[rng.integers(70) :, rng.integers(160) :][:18, :18] = 255
            pixels[mask > 0] = rng.choice([0, 255], 18 * 18, p=[0.2, 0.8])
            Image.fromarray(mask).save(f"data/m{number}.png")
        Image.fromarray(pixels.astype(np.uint8)).save(f"data/{number}.png")
        files = {"image": f"{number}.png", "mask": f"m{number}.png" * is_marked}
        rows.append({"label": "crack" if is_marked else "good", "group": f"g{number}"} | files)
    path = write_manifest("data", rows)
    results = detect(railfuse, path, "method=auto", f"method.backbone={tiny_backbone}", "seeds=2")
    assert (results["auc"] == 1).all() and (results["peak_on_mask"] == 1).all()
    assert railfuse("predict", "model=run", "input=data/0.png", "output_dir=out", figures=True).code == 0
    assert pd.read_csv("out/verdicts.csv")["predicted"].item() == "crack"
