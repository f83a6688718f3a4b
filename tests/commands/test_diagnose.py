from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.io
import soundfile
from fakes import edit, write_manifest

import railfuse as package
from railfuse.simulate.bearing import CLASSES, RIGS, Bearing

RATE = 12_000
GEOMETRY = RIGS["6205"][0]
ORDERS = GEOMETRY.orders()


def vibration(label, rpm, size=1.5, rate=RATE):
    rng = np.random.default_rng(1)
    bearing = Bearing.draw(rng, GEOMETRY, CLASSES[label])
    bearing.damage = dict.fromkeys(bearing.damage, size)
    return bearing.run(rng, rpm, rate)[0]


def round_of(labels=("healthy", "outer", "inner"), folder="data"):
    Path(folder).mkdir()
    for row, label in enumerate(labels):
        scipy.io.savemat(f"{folder}/{row}.mat", {"X1_DE": vibration(label, np.full(RATE, 1770)), "X1RPM": 1770})
    rows = [{"vibration": f"{row}.mat", "rate": RATE, "rpm": 1770} | ORDERS for row in range(len(labels))]
    return write_manifest(folder, rows)


def test_verdicts_keep_the_manifests_order_and_the_page_puts_the_worst_first(railfuse):
    path = round_of()
    edit(path, lambda table: table.assign(date=["1 Mar 2024", "2024-04-01", "2024-05-01"], group="<pump>"))
    assert railfuse("diagnose", f"input={path}", "output_dir=out", figures=True).code == 0
    verdicts = pd.read_csv("out/verdicts.csv")
    assert verdicts["predicted"].tolist() == ["healthy", "outer", "inner"] and "sidebands" in verdicts["reason"][2]
    page = Path("out/report.html").read_text()
    assert page.index("1.mat: outer") < page.index("0.mat: healthy") and Path("out/figures/trends.svg").exists()


def test_speed_and_geometry_may_be_given_in_any_of_their_ways(railfuse):
    path = round_of()
    expected = package.diagnose(path).verdicts
    geometry = {"Number of balls": 9, "Ball diameter (mm)": "7,94", "Pitch Diameter": "39,04 mm"}
    table = pd.read_csv(path).drop(columns=list(ORDERS)).assign(**geometry)
    table.assign(rpm=table["vibration"] + "#RPM").to_csv(path, sep=";", index=False)
    pd.testing.assert_frame_equal(package.diagnose(path).verdicts, expected)
    table.assign(rpm=-1770).to_csv(path, index=False)
    pd.testing.assert_frame_equal(package.diagnose(path).verdicts, expected)
    path.unlink()
    given = "rpm=RPM", "rate=12000", "balls=9", "ball_diameter=7.94", "pitch_diameter=39.04"
    assert "Three inner-race harmonics" in railfuse("diagnose", "input=data/2.mat", *given).out
    found = package.diagnose("data", rate=RATE, rpm=1770, **ORDERS).verdicts
    assert found["predicted"].tolist() == expected["predicted"].tolist()


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"rpm": ""}, "no shaft speed"),
        (dict.fromkeys(ORDERS, ""), "no fault orders"),
        ({name: 29.5 * order for name, order in ORDERS.items()}, "divide any in Hz"),
        ({"bpfo": 5.4, "bpfi": 3.6}, "swap them"),
        ({"balls": 9, "ball_diameter": 7.94, "pitch_diameter": 1.537}, "one unit"),
        ({"rpm": "0.mat#nope"}, "X1RPM"),
    ],
)
def test_impossible_kinematics_are_refused(railfuse, columns, words):
    path = round_of(["outer"])
    edit(path, lambda table: table.assign(**columns))
    railfuse("diagnose", f"input={path}", "output_dir=out").refused(words)
    assert not Path("out").exists()


@pytest.mark.parametrize("tachometer", [False, True])
def test_a_run_up_is_resampled_by_angle(tachometer):
    rpm = np.linspace(900, 2000, 4 * RATE) + 40 * np.sin(np.arange(4 * RATE) / RATE * 5)
    pulses = 5.0 * (np.cumsum(rpm) / 60 / RATE * 2 % 1 < 0.3)
    np.savez("run.npz", acc=vibration("outer", rpm), tach=pulses if tachometer else rpm, fs=RATE)
    row = {"label": "outer", "vibration": "run.npz#acc", "rpm": "run.npz#tach"} | ORDERS
    if tachometer:
        with pytest.raises(package.UserError, match="pulses_per_turn"):
            package.diagnose(write_manifest(".", [row]))
    path = write_manifest(".", [row | ({"pulses_per_turn": 2} if tachometer else {})])
    assert package.diagnose(path).verdicts["outer_db"].item() > 20
    samples = package.Manifest(path=path).load()
    np.testing.assert_allclose(samples.meta["rpm"], rpm.reshape(4, -1).mean(axis=1), rtol=0.005)
    row["rpm"] = rpm.mean()
    assert package.diagnose(write_manifest(".", [row])).verdicts["outer_db"].item() < 14


def test_a_healthy_baseline_sets_the_limits():
    path = round_of(["outer"])
    assert package.diagnose(path, baseline=path).verdicts["predicted"].item() == "healthy"
    assert package.diagnose(path, baseline=round_of(["healthy"], "old")).verdicts["predicted"].item() == "outer"


def test_only_the_evidence_hears_the_band_above_the_slowest_recorders():
    """The faults ring at 10 kHz, and one recording is sampled at 8."""
    rng, rows = np.random.default_rng(0), []
    for row, (label, rate) in enumerate([("healthy", 8000), *[("outer", 32_000), ("healthy", 32_000)] * 2]):
        bearing = Bearing.draw(rng, GEOMETRY, CLASSES[label])
        bearing.modes = np.array([[10_000, 0.02, 1]])
        signal = bearing.run(rng, np.full(rate, 1770), rate)[0] + rng.normal(0, 0.1, rate)
        soundfile.write(f"{row}.wav", signal / 20, rate)
        rows.append({"label": label, "group": row, "vibration": f"{row}.wav", "rpm": 1770} | ORDERS)
    samples = package.Manifest(path=write_manifest(".", rows)).load()
    assert samples.modalities["vibration"].rate == 8000
    assert (package.as_method("fault_lines").fit(samples).predict(samples) == samples.labels).all()


def test_predict_shows_its_evidence(railfuse):
    path = round_of(["healthy", "outer"] * 2)
    for row in (2, 3):
        scipy.io.savemat(f"data/{row}.mat", {"X1_DE": vibration(["healthy", "outer"][row % 2], np.full(RATE, 1700))})
    edit(path, lambda table: table.assign(label=["healthy", "outer"] * 2, rpm=[1770, 1770, 1700, 1700], group=range(4)))
    railfuse("train", f"dataset.path={path}", "method=fault_lines", "seeds=1", "output_dir=run")
    assert railfuse("predict", "model=run", f"input={path}", "output_dir=out", figures=True).code == 0
    page = Path("out/report.html").read_text()
    assert "By its lines alone it is outer" in page and page.index(": outer") < page.index(": healthy")
    edit(path, lambda table: table.drop(columns="rpm"))
    railfuse("predict", "model=run", f"input={path}").refused("rpm")
    edit(path, lambda table: table.assign(rpm=[1770, 1770, 1700, 1700], bpfo=3.5, ftf=""))
    railfuse("train", f"dataset.path={path}", "method=fault_lines", "output_dir=run").refused("other data")


def test_the_real_rigs(shared):
    labels = pd.read_csv(shared / "rigs" / "manifest.csv")["label"]
    predicted = package.diagnose(shared / "rigs").verdicts["predicted"]
    assert (predicted == labels).groupby(labels).mean()[["healthy", "inner", "outer"]].mean() >= 0.92
    assert predicted[predicted != labels].isin(["healthy", "unclear"]).all()
