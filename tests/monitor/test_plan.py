"""Where to grind, on track of known depth."""

import numpy as np
import pandas as pd
import pytest
import scipy.ndimage
import scipy.signal
from track import RATE, START, drive, ground, ramp, resonator, save, steady

PATCH = (150, 300, 45, 8)
APRIL = {"date": "2024-04-15"}


def hum(rng, speeds, metres):
    return 2 * np.sin(2 * np.pi * 300 * np.arange(len(speeds)) / RATE) + 10 * resonator(
        rng.normal(size=len(speeds)), 900, 10
    )


def welds(rng, speeds, metres):
    blows = np.diff(metres // 25, prepend=metres[0] // 25) * speeds * rng.uniform(6, 40, len(speeds))
    return 20 * resonator(blows, 70, 2) + 4 * resonator(blows, 800, 3)


def sleepers(rng, speeds, metres):
    return speeds**2 * 4e-3 * (np.sin(2 * np.pi * metres / 0.6) + np.sin(2 * np.pi * metres / 0.3))


VEHICLES = {
    "rough": {},
    "noisy": {"rough_um": 0, "noise": 1},
    "humming": {"extra": hum},
    "welded": {"extra": welds, "slope": 3.5},
    "on sleepers": {"extra": sleepers},
    "resonant": {"response": lambda signal: signal + 3 * resonator(signal, 350, 5)},
    "sprung": {
        "response": lambda signal: scipy.signal.lfilter(*scipy.signal.butter(2, 80, fs=RATE), signal),
        "noise": 0.005,
    },
}


@pytest.mark.parametrize("vehicle", VEHICLES)
@pytest.mark.parametrize(("millimetres", "depth"), [(45, 8), (160, 40)])
def test_ends_wavelength_and_level_hold_from_30_to_80_kmh(monitor, vehicle, millimetres, depth):
    ends = [(50, 150), (500, 650), (1050, 1150)]
    run = drive(ramp(30, 80, 1200), [(*pair, millimetres, depth) for pair in ends], **VEHICLES[vehicle])
    found = monitor([(run, {})]).stretches.sort_values("start")
    np.testing.assert_allclose(found[["start", "end"]] - START, ends, atol=10)
    np.testing.assert_allclose(found["wavelength_mm"], millimetres, rtol=0.05)
    follows_the_rail = "response" not in VEHICLES[vehicle]
    np.testing.assert_allclose(found["level"], depth if follows_the_rail else found["level"].median(), rtol=0.2)


@pytest.mark.parametrize("vehicle", VEHICLES)
def test_clean_track_has_no_stretch_and_a_line_corrugated_throughout_is_one(monitor, vehicle):
    speeds = ramp(30, 80, 1000), ramp(80, 30, 1000)
    kilometres = 20 if vehicle == "welded" else 2
    clean = monitor([(drive(speeds[km % 2], (), km, 1000 * km, **VEHICLES[vehicle]), {}) for km in range(kilometres)])
    assert clean.stretches.empty and "Nothing needs grinding" in clean.out

    found = monitor([(drive(speeds[0], [(-5, 1005, 45, 8)], **VEHICLES[vehicle]), {})]).stretches
    np.testing.assert_allclose(found[["start", "end"]] - START, [[0, 1000]], atol=10)


@pytest.mark.parametrize("seed", range(8))
def test_any_patch_is_found_and_its_growth_has_the_right_sign(monitor, seed):
    rng = np.random.default_rng(seed)
    first = rng.uniform(50, 300)
    millimetres = np.exp(rng.uniform(np.log(20), np.log(600)))
    depth = 0.3 * (millimetres / 50) ** 0.75 * rng.uniform(15, 50)
    patch = (first, first + rng.uniform(40, 200), millimetres)
    growth = rng.choice([-0.2, 0.3])
    march = drive(ramp(*rng.uniform(30, 80, 2), 600), [(*patch, depth)], seed)
    april = drive(ramp(*rng.uniform(30, 80, 2), 600), [(*patch, depth * (1 + growth))], seed + 100)
    [found] = monitor([(march, {}), (april, APRIL)]).stretches.itertuples()
    assert (found.start - START, found.end - START) == pytest.approx(patch[:2], abs=10)
    assert found.wavelength_mm == pytest.approx(millimetres, rel=0.05)
    assert found.level == pytest.approx(depth * (1 + growth), rel=0.1) and found.growth == pytest.approx(
        growth, abs=0.1
    )


def test_at_one_speed_a_peak_all_along_cannot_be_told_until_there_is_a_limit(monitor):
    runs = [(drive(steady(60, 500), [(-5, 505, 45, 8)]), {})]
    doubted = monitor(runs)
    assert doubted.stretches.empty and "Cannot tell" in doubted.out and "Nothing needs" not in doubted.out
    assert monitor(runs, "limit=5").stretches[["start", "end", "limit"]].values.tolist() == [[START, START + 500, 5]]
    assert "Nothing needs grinding" in monitor(runs, "limit=12").out


def test_a_resonance_of_one_part_of_the_track_is_no_corrugation(monitor):
    def bridge(rng, speeds, metres):
        return 100 * resonator(rng.normal(size=len(speeds)), 400, 20) * ((metres > 200) & (metres < 300))

    runs = [(drive(steady(kmh, 600), seed=kmh, extra=bridge), date) for kmh, date in ((75, {}), (50, APRIL))]
    ran = monitor(runs)
    assert ran.stretches.empty and "keep their frequency" in ran.out


def test_a_growing_stretch_gets_the_date_on_which_it_reaches_the_limit(monitor):
    runs = [
        (drive(steady(60, 500), [(*PATCH[:3], 4 * 1.25**month)], month), {"date": f"2024-0{month + 1}-15"})
        for month in range(3)
    ]
    ran = monitor(runs, f"limit={4 * 1.25**5}")
    assert abs(pd.Timestamp(ran.stretches["reaches_limit"].item()) - pd.Timestamp("2024-06-15")).days < 7
    assert "Nothing needs grinding yet" in ran.out
    assert monitor(runs, "limit=4.5").stretches["reaches_limit"].item() == "2024-02-15"
    assert monitor(runs, ground("2024-03-20")).stretches.empty


def test_the_trades_bands_and_thirds_of_an_octave_hold_the_depth(monitor):
    ran = monitor([(drive(steady(72, 600), [(150, 300, 50, 8), (400, 500, 200, 30)]), {"vibration_unit": "g"})])
    spectra = ran.table("spectra").set_index("stretch").filter(regex="_mm$") / 9.80665
    short, long, smooth = (spectra.loc[name] for name in ("K10+150 to K10+300", "K10+400 to K10+500", "background"))
    assert short[["level_30_100_mm", "third_50_mm"]].tolist() == pytest.approx([8, 8], rel=0.05)
    assert long[["level_100_300_mm", "third_200_mm"]].tolist() == pytest.approx([30, 30], rel=0.05)
    assert smooth["third_50_mm"] == pytest.approx(0.3, rel=0.15) and np.isnan(smooth["third_10_mm"])
    assert "not calibrated roughness" in ran.out


@pytest.mark.parametrize("layout", ["channels", "columns"])
def test_left_and_right_stay_apart(monitor, layout):
    left, right = (drive(steady(60, 500), [patch], seed) for seed, patch in enumerate([PATCH, (350, 420, 80, 15)]))
    run = {"Left": left.pop("acc"), "Right": right["acc"]} | left
    columns = {"vibration": None, "vibration_unit": None, "acc_l": "run0.npz#Left", "acc_r": "run0.npz#Right"}
    run["Right"] /= 9.81
    units = (
        {"left_unit": "m/s2", "right_unit": "g"} if layout == "channels" else {"acc_l_unit": "m/s2", "acc_r_unit": "g"}
    )
    ran = monitor([(run, units | (columns if layout == "columns" else {}))])
    assert sorted(ran.stretches["level"]) == pytest.approx([8, 15], rel=0.05)
    assert sorted(ran.stretches[["side", "start", "end"]].values.tolist()) == [
        ["left", 10150, 10300],
        ["right", 10350, 10420],
    ]
    assert set(ran.table("ranking")["side"]) == {"left", "right"}


def test_without_a_speed_a_stretch_has_a_time_and_a_frequency(monitor):
    run = {"acc": drive(steady(36, 600), [PATCH])["acc"]}
    [found] = monitor([(run, {"speed_kmh": None, "position": None})]).stretches.itertuples()
    assert found.stretch == "run0.npz, 15 to 30 s" and np.isnan(found.wavelength_mm)
    assert found.frequency_hz == pytest.approx(10 / 0.045, rel=0.05) and found.level == pytest.approx(8, rel=0.1)


def test_the_page_has_the_plan_and_the_papers_figures(railfuse, tmp_path):
    runs = [(drive(steady(60, 400), [PATCH]), {}), (drive(steady(60, 400), [(*PATCH[:3], 4)], 1), APRIL)]
    assert railfuse(*save("line", runs), ground(), "output_dir=out", figures=True).code == 0
    page = (tmp_path / "out/report.html").read_text()
    assert page.index("1 stretch needs grinding") < page.index("K10+150 to K10+300") < page.index("<figure>")
    drawn = {"along_track", "spectra", "indicator", "trends", "before_after", "signals", "spectrograms", "sensitivity"}
    assert {path.stem for path in (tmp_path / "out/figures").iterdir()} == drawn


def test_the_real_corrugated_kilometre_and_each_kilometre_alone(railfuse, shared):
    manifest = pd.read_csv(shared / "corrugation/manifest.csv")
    manifest[["left", "right"]] = f"{shared}/corrugation/" + manifest[["left", "right"]]
    files = manifest["left"].str.removesuffix("#Left")
    manifest.assign(position=files + "#Meter", position_unit="km", speed_kmh=files + "#Speed").to_csv("both.csv")
    railfuse("monitor", "dataset.path=both.csv", "output_dir=both")
    found = pd.read_csv("both/stretches.csv")
    assert sorted(found["side"]) == ["left", "right"] and found["wavelength_mm"].between(225, 275).all()
    assert found["start"].between(1990, 2010).all() and (found["end"] > 2900).all()
    for name, rows in manifest.groupby("label"):
        rows.to_csv(f"{name}.csv", index=False)
        assert "Cannot tell" in railfuse("monitor", f"dataset.path={name}.csv").out


@pytest.mark.parametrize("seed", range(4))
def test_track_that_is_rougher_in_every_band_here_and_there_is_not_corrugated(monitor, seed):
    run = drive(ramp(30, 80, 3000), seed=seed)
    roughness = scipy.ndimage.gaussian_filter1d(np.random.default_rng(seed).normal(size=300), 4)
    run["acc"] *= np.exp(0.5 * np.interp(run["Distance"] - START, 10 * np.arange(300), roughness / roughness.std()))
    assert monitor([(run, {})]).stretches.empty


def test_a_patch_that_drowns_the_background_at_its_speeds_teaches_no_speed_law(monitor):
    found = monitor([(drive(ramp(30, 80, 800), [(100, 300, 45, 30)], rough_um=0, noise=1e-3), {})]).stretches
    assert found["level"].item() == pytest.approx(30, rel=0.1)
