"""Speed and position, as loggers write them."""

import numpy as np
import pandas as pd
import pytest
from track import RATE, START, drive, ramp, save

from railfuse.data.manifest import Manifest

RUN = drive(ramp(30, 80, 800), [(150, 300, 45, 8)])
ACC, SPEED, DISTANCE = RUN.values()
UNNAMED = {"speed_kmh": None, "position": None, "position_unit": None}


def held(values):
    """Renewed once a second, as by a satellite receiver."""
    return values[::RATE].repeat(RATE)[: len(values)]


def sparse(values):
    return np.where(np.arange(len(values)) % RATE, np.nan, values)


LOGS = {
    "speed alone": ({"Speed": SPEED}, {"position": "K10+000"}),
    "position alone, in km": ({"Distance": DISTANCE / 1000}, {"speed_kmh": None, "position_unit": "km"}),
    "position alone, no unit": ({"Distance": DISTANCE / 1000}, {"speed_kmh": None, "position_unit": None}),
    "held": ({"Speed": held(SPEED).round(), "Distance": held(DISTANCE).round()}, {}),
    "blank between readings": ({"Speed": sparse(SPEED), "Distance": sparse(DISTANCE)}, {}),
    "found, in m/s": ({"Speed": SPEED / 3.6, "Distance": DISTANCE}, UNNAMED),
    "found, an odometer": (
        {"Speed": SPEED, "Distance": DISTANCE - START},
        UNNAMED | {"position": "10 km", "speed_kmh": 55},
    ),
    "found, with a unit": ({"Speed (mph)": SPEED / 1.609344}, UNNAMED | {"position": START}),
    "found, settled by a number": ({"Speed": SPEED}, UNNAMED | {"position": START, "speed_kmh": 55}),
}


@pytest.mark.parametrize("log", LOGS)
def test_every_log_places_the_patch(monitor, log):
    channels, columns = LOGS[log]
    [found] = monitor([({"acc": ACC} | channels, columns | {"vibration": "run0.npz#acc"})]).stretches.itertuples()
    assert (found.start, found.end) == pytest.approx((10150, 10300), abs=5)
    assert found.wavelength_mm == pytest.approx(45, rel=0.05) and found.level == pytest.approx(8, rel=0.1)


def test_down_the_line_and_over_a_break_in_the_chainage(monitor):
    down = 2 * START - DISTANCE - 500 * (DISTANCE > START + 100)
    found = monitor([({"acc": ACC, "Distance": down}, {"speed_kmh": None})]).stretches
    np.testing.assert_allclose(found[["start", "end"]], [[9200, 9350]], atol=5)


def test_a_log_of_its_own_needs_its_rate(monitor, railfuse):
    pd.DataFrame({"v": SPEED[:: RATE // 10]}).to_csv("speed.csv", index=False)
    columns = {"speed_kmh": "../speed.csv", "position": START}
    railfuse(*save("line", [({"acc": ACC}, columns)])).refused("speed.csv has no sampling rate", "speed_kmh_rate")
    railfuse(*save("line", [({"acc": ACC}, columns | {"speed_kmh_rate": 20})])).refused("but its recording lasts")
    assert monitor([({"acc": ACC}, columns | {"speed_kmh_rate": 10})]).stretches["start"].tolist() == [10150]


@pytest.mark.parametrize(
    ("runs", "cause"),
    [
        ([(RUN, {"position_unit": "km"})], "check position_unit"),
        ([(RUN, {"position_unit": "miles"})], "write m or km"),
        ([({"acc": ACC, "Speed": SPEED}, UNNAMED)], "with no unit"),
        ([({"acc": ACC}, UNNAMED | {"speed_kmh": 5})], "10 km/h or more"),
        ([(RUN, {}), ({"acc": -ACC}, UNNAMED)], "run1.npz has no speed"),
    ],
)
def test_what_cannot_be_settled_is_refused(railfuse, runs, cause):
    railfuse(*save("line", runs)).refused(cause)


def test_training_windows_get_their_own_speed_and_position():
    save("line", [(RUN, {})])
    samples = Manifest(path="line").load(labelled=False)
    seconds = len(samples)
    assert samples.modalities["vibration"].channels == ("acc",)
    np.testing.assert_allclose(
        samples.meta["speed_kmh"], SPEED[: seconds * RATE].reshape(-1, RATE).mean(axis=1), atol=0.01
    )
    np.testing.assert_allclose(samples.meta["position"], DISTANCE[: seconds * RATE : RATE], atol=0.2)


def test_a_phones_log_with_a_gap_places_what_follows_it(monitor):
    times = np.arange(len(ACC)) / RATE
    kept = (times < 3) | (times > 8)
    log = {"Time (s)": times[kept], "acc": ACC[kept], "Speed": SPEED[kept]}
    [found] = monitor([(log, {"position": START, "rate": None})]).stretches.itertuples()
    assert (found.start, found.end) == pytest.approx((10150, 10300), abs=5) and found.level == pytest.approx(8, rel=0.1)
