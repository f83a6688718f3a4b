"""Columns of times with jitter, gaps and rounding."""

import numpy as np
import pandas as pd
import pytest

from railfuse.data.manifest import Manifest
from railfuse.errors import UserError

HERTZ = 7


def wave(times):
    return np.sin(2 * np.pi * HERTZ * times)


def load(*logs, name="Time (s)", form="%.6f", **settings):
    """Each log is (the times that were written, the times at which the wave was sampled)."""
    for number, (written, true) in enumerate(logs):
        pd.DataFrame({name: [form % time for time in written], "acc": wave(true)}).to_csv(f"{number}.csv", index=False)
    pd.DataFrame({"acc": [f"{number}.csv" for number in range(len(logs))]}).to_csv("m.csv", index=False)
    return Manifest(path="m.csv", **settings).load(labelled=False)


def assert_true_to_time(samples, rate, atol):
    signal = samples.modalities["acc"]
    assert signal.rate == rate
    for start, values in zip(samples.meta["start_s"], signal, strict=True):
        np.testing.assert_allclose(values[0], wave(start + np.arange(values.shape[1]) / rate), atol=atol)


@pytest.mark.parametrize("seed", range(10))
def test_jitter_dropped_points_and_gaps_leave_every_window_true_to_time(seed):
    rng = np.random.default_rng(seed)
    rate = rng.choice([200, 400, 1000])
    times = np.arange(10 * rate) / rate
    times[1:] += rng.choice([0, 0.3]) * rng.uniform(-1, 1, len(times) - 1) / rate
    gap = rng.uniform(2.2, 6)
    times = times[((times < gap) | (times > gap + 1.5)) & ((rng.random(len(times)) > 0.02) | (times == 0))]
    samples = load((times + 100, times), rate=rng.choice([None, rate]))
    assert_true_to_time(samples, rate, 0.02)
    assert len(samples) >= 7 and not samples.meta["start_s"].between(gap - 0.99, gap + 1.49).any()
    assert "no window spans any of their 1 gap" in " ".join(samples.notes)


def test_phones_of_one_nominal_rate_get_one_rate_and_true_times():
    rng = np.random.default_rng(0)
    logs = [np.append(0, rng.normal(1 / rate, 0.05 / rate, 2000).cumsum()) for rate in (399.2, 400.5, 401)]
    samples = load(*((times, times) for times in logs))
    assert_true_to_time(samples, samples.modalities["acc"].rate, 0.01)
    assert samples.modalities["acc"].rate == pytest.approx(400, abs=1.1) and not samples.modalities["acc"].passband_hz
    assert_true_to_time(load(*((times, times) for times in logs), rate=380), 380, 0.01)


@pytest.mark.parametrize(
    ("rate", "form"), [(25_600, "%.6f"), (12_000, "%.4f"), (300, "%.3f"), (12_000, "%.5g"), (500, "%d")]
)
def test_rounded_times_change_no_value(rate, form):
    times = np.arange(12 * rate) / rate
    assert_true_to_time(load((times, times), form=form), rate, 1e-6)


def test_times_at_which_packets_arrived_change_no_value():
    times = np.arange(4000) / 200
    arrived = (np.arange(4000) // 10 + 1) / 20 + np.random.default_rng(0).uniform(0, 0.004, 400).repeat(10)
    assert_true_to_time(load((arrived + np.arange(4000) % 10 * 1e-5, times), rate=200), 200, 1e-6)


def test_times_with_no_unit_give_no_rate_but_are_held_against_one():
    times = np.delete(np.arange(1600) / 400, np.s_[500:700])
    samples = load((1000 * times, times), name="time", rate=400)
    assert_true_to_time(samples, 400, 1e-5)
    assert samples.meta["start_s"].tolist() == [0, 1.75, 2.75]
    with pytest.raises(UserError, match="no sampling rate"):
        load((times, times), name="time")
    with pytest.raises(UserError, match="about 400 Hz"):
        load((times, times), name="time", rate=100)


def test_two_sensors_stay_in_step_across_one_sensors_gap():
    slow = np.delete(np.arange(600) / 100, np.s_[150:250])
    pd.DataFrame({"t_s": slow, "acc": wave(slow)}).to_csv("slow.csv", index=False)
    np.savez("fast.npz", mic=wave(np.arange(6000) / 1000), fs=1000)
    pd.DataFrame({"acc": ["slow.csv"], "mic": "fast.npz"}).to_csv("m.csv", index=False)
    samples = Manifest(path="m.csv").load(labelled=False)
    assert samples.meta["start_s"].tolist() == [0, 2.5, 3.5, 4.5]
    np.testing.assert_allclose(
        samples.modalities["mic"].values()[..., ::10], samples.modalities["acc"].values(), atol=1e-5
    )
