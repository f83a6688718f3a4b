"""Ordinary runs: at other speeds, in part, with stops, and with sensors that fail."""

import shutil

import numpy as np
import pandas as pd
import pytest
import scipy.signal
from track import RATE, START, drive, ground, ramp, save, steady

PATCH = (150, 300, 45, 8)
APRIL = {"date": "2024-04-15"}
NO_UNIT = {"vibration_unit": None}


def change(ran):
    return ran.table("change_rates").set_index("feature")


def as_number(run, kmh):
    """The same run, with its speed and start in the manifest alone."""
    return {"acc": run["acc"]}, {"speed_kmh": kmh, "position": "K10+000"}


@pytest.mark.parametrize("track", [{}, {"rough_um": 0, "noise": 1}])
def test_a_slower_run_is_no_successful_grinding(monitor, track):
    before, after = (as_number(drive(steady(kmh, 600), [PATCH], kmh, **track), kmh) for kmh in (70, 40))
    rates = change(monitor([before, (after[0], after[1] | APRIL)], ground()))
    np.testing.assert_allclose(rates["change_rate"], 0, atol=0.1)


def test_a_grinding_that_worked_shows_at_a_higher_speed(monitor):
    runs = [(drive(steady(40, 600), [PATCH]), {}), (drive(steady(70, 600), [(*PATCH[:3], 4)], 1), APRIL)]
    assert change(monitor(runs, ground())).loc["vibration_energy", "change_rate"] == pytest.approx(-0.75, abs=0.03)


@pytest.mark.parametrize("settings", [["axle_box=false"], ["method.band_hz=[200,500]"]])
def test_where_speed_cannot_be_taken_out_the_change_is_not_comparable(monitor, settings):
    runs = [(drive(steady(kmh, 600), [PATCH], kmh, rough_um=0), date) for kmh, date in ((70, {}), (40, APRIL))]
    rates = change(monitor(runs, ground(), *settings))
    assert rates["change_rate"].isna().all() and set(rates["note"]) == {"not comparable: 70 against 40 km/h"}
    ranking = monitor(runs, *settings).table("ranking")
    assert ranking["growth_per_month"].isna().all() and "not comparable" in ranking["note"].item()


def test_a_microphones_speed_law_is_learned_from_the_line(monitor):
    def radiated(signal):
        return scipy.signal.lfilter(*scipy.signal.butter(1, 30, fs=RATE), signal)

    runs = [drive(steady(kmh, 600), [PATCH], kmh, response=radiated, noise=1e-4) for kmh in (70, 40)]
    heard = [{"vibration": None, "sound": f"run{number}.npz"} for number in range(2)]
    rates = change(monitor([(runs[0], heard[0]), (runs[1], heard[1] | APRIL)], ground()))
    assert rates.loc["lwvaf", "change_rate"] == pytest.approx(0, abs=0.2)


def test_deeper_corrugation_at_a_lower_speed_has_grown(monitor):
    ran = monitor([(drive(steady(72, 600), [PATCH]), {}), (drive(steady(54, 600), [(*PATCH[:3], 10.4)], 1), APRIL)])
    assert ran.stretches["growth"].item() == pytest.approx(0.3, abs=0.03)
    assert ran.table("ranking")["growth_per_month"].item() > 0.2


def test_a_place_keeps_its_last_measurement_and_that_date(monitor):
    march = monitor([(drive(steady(60, 1000), [(600, 900, 45, 8)]), {})])
    april = monitor([(drive(steady(60, 500), seed=1), APRIL)], f"model={march.folder}")
    assert april.stretches[["start", "end", "measured"]].values.tolist() == [[10600, 10900, "2024-03-15"]]
    [rail] = april.table("ranking").itertuples()
    assert rail.lwvaf == pytest.approx(march.table("ranking")["lwvaf"].item(), rel=0.02)
    assert abs(rail.growth_per_month) < 0.02 and "last measured by 2024-03-15" in rail.note


def test_a_run_too_slow_to_hear_corrugation_does_not_erase_it(monitor):
    noisy = {"rough_um": 0, "noise": 20}
    march = monitor([(drive(steady(80, 600), [PATCH], **noisy), {})])
    april = monitor([(drive(steady(15, 400), [PATCH], 1, **noisy), APRIL)], f"model={march.folder}")
    assert april.stretches[["start", "end", "measured"]].values.tolist() == [[10150, 10300, "2024-03-15"]]


def test_odometer_drift_is_aligned(monitor):
    patches = [(150, 190, 45, 8), (700, 740, 45, 8)]
    april = drive(steady(50, 1000), patches, 1)
    april["Distance"] += np.linspace(8, 16, len(april["acc"]))
    found = monitor([(drive(steady(60, 1000), patches), {}), (april, APRIL)]).stretches.sort_values("start")
    np.testing.assert_allclose(found[["start", "end"]] - START, [patch[:2] for patch in patches], atol=5)
    np.testing.assert_allclose(found["growth"], 0, atol=0.1)


def with_stop():
    return np.concatenate([steady(60, 300), ramp(60, 0, 100), np.zeros(90 * RATE), ramp(0, 60, 100), steady(60, 100)])


def test_a_standstill_is_left_out_and_counted(monitor):
    worst = drive(with_stop(), [PATCH, (500, 580, 45, 8)])
    ran = monitor([(worst, {}), (drive(steady(60, 600), [(*PATCH[:3], 7)], 1), {"section": "B"})])
    assert ran.table("ranking")["section"].tolist() == ["A", "B"] and "windows left out, at a standstill" in ran.out
    assert sorted(ran.stretches.query("section == 'A'")["start"]) == [10150, 10500]


def test_a_standstill_with_no_channel_of_speed(monitor, railfuse):
    worst = {"acc": drive(with_stop(), [PATCH], noise=0.005)["acc"]}
    other = {"acc": drive(steady(60, 600), [(*PATCH[:3], 6)], 1)["acc"]}
    bare = {"speed_kmh": None, "position": None}
    assert monitor([(worst, bare), (other, bare | {"section": "B"})]).table("ranking")["section"].tolist() == ["A", "B"]
    railfuse(*save("placed", [as_number(worst, 60)])).refused("run0.npz falls silent", "file#Speed")


@pytest.mark.parametrize("dead", [0, 1e-4])
def test_a_dead_sensor_is_not_the_best_rail(monitor, dead):
    runs = [drive(steady(60, 400), [PATCH], seed) for seed in range(3)]
    runs[1]["acc"] = 0.3 + dead * np.random.default_rng(0).normal(size=len(runs[1]["acc"]))
    ran = monitor([(run, NO_UNIT | {"section": name}) for run, name in zip(runs, "ABC", strict=True)])
    rail = ran.table("ranking").set_index("section").loc["B"]
    assert np.isnan(rail["lwvaf"]) and rail["note"] == "not measured" and "seems dead in run1.npz (B)" in ran.out


def test_one_rail_in_g_is_converted_or_refused(monitor, railfuse):
    bad = drive(steady(60, 600), [PATCH])
    bad["acc"] /= 9.81
    good = drive(steady(60, 600), seed=1)
    ran = monitor([(good, {"side": "left"}), (bad, {"side": "right", "vibration_unit": "g"})])
    assert ran.table("ranking")["side"].tolist() == ["right", "left"]
    assert ran.stretches["level"].item() == pytest.approx(8, rel=0.05)
    unstated = [(good, NO_UNIT | {"side": "left"}), (bad, NO_UNIT | {"side": "right"})]
    railfuse(*save("unstated", unstated)).refused("times less in run1.npz", "vibration_unit")
    march = monitor(unstated[:1])
    railfuse(*save("april", [(bad, NO_UNIT | APRIL)]), f"model={march.folder}").refused("times less")


def test_a_changed_sensor_is_not_growth_and_later_runs_compare_again(monitor):
    runs = [drive(steady(60, 500), [(*PATCH[:3], depth)], seed) for seed, depth in enumerate([8, 8, 10.4])]
    for run in runs[1:]:
        run["acc"] *= 2.5
    dated = [(run, {"date": f"2024-0{month}-15"}) for month, run in enumerate(runs, start=3)]
    [april] = monitor(dated[:2]).stretches.itertuples()
    assert np.isnan(april.growth) and "the sensor changed" in april.note and april.level == pytest.approx(8, rel=0.1)
    assert monitor(dated).stretches["growth"].item() == pytest.approx(0.3, abs=0.03)


def test_a_slow_recorder_is_refused(monitor, railfuse):
    fast = drive(steady(60, 400), [PATCH])
    slow = (
        {name: scipy.signal.resample_poly(values, 1, 5, padtype="line") for name, values in fast.items()},
        {"rate": 800},
    )
    mixed = save("mixed", [(fast, {"section": "B"}), slow])
    railfuse(*mixed).refused("run1.npz was recorded at 800 Hz", "dataset.max_rate=800")
    limited = railfuse(*mixed, "dataset.max_rate=800").out
    assert "Cannot tell" in limited and "were not measured" in limited
    railfuse(*save("april", [slow]), f"model={monitor([(fast, {})]).folder}").refused("800 Hz")


def test_a_recording_is_known_by_its_content(monitor, railfuse):
    first = monitor([(drive(steady(60, 400), [PATCH]), {})])
    further = monitor([(drive(steady(60, 400), [(5100, 5200, 45, 8)], 1, 5000), {})], f"model={first.folder}")
    assert sorted(further.stretches["start"]) == [10150, 15100] and len(further.table("features")) == 48

    shutil.copytree(first.data, "moved/deeper")
    manifest = pd.read_csv("moved/deeper/manifest.csv").replace("run0", "deeper/run0", regex=True)
    pd.concat([manifest, manifest]).to_csv("moved/manifest.csv", index=False)
    railfuse("monitor", "dataset.path=moved", f"model={further.folder}", "output_dir=again")
    assert len(pd.read_csv("again/features.csv")) == 48 and len(pd.read_csv("again/stretches.csv")) == 2


@pytest.mark.parametrize(
    ("setting", "cause"),
    [("limit=0", "above 0"), ("limit=10um", "plain number"), ("margin_db=3", "from 6"), ("axle_box=z", "no channel")],
)
def test_bad_settings_are_refused(railfuse, setting, cause):
    railfuse(*save("line", [(drive(steady(60, 100)), {})]), setting).refused(cause)


def test_a_clipped_sensor_is_reported(monitor):
    run = drive(steady(70, 500), [PATCH])
    assert "clipped" not in monitor([(run, {})]).out
    assert "vibration is clipped in run0.npz" in monitor([(run | {"acc": run["acc"].clip(-40, 40)}, {})]).out
