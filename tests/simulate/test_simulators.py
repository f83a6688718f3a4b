from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.signal
from fakes import edit, recordings

from railfuse.simulate import bearing, metro, mfl
from railfuse.simulate.dataset import Simulated


@pytest.mark.parametrize("name", ["rail", "metro", "mfl", "mfl_field", "bearing"])
def test_each_is_inspected_and_trained_on_under_a_name_that_says_simulated(railfuse, name):
    chosen = f"dataset={name}", "dataset.scale=0.1"
    assert "Nothing looks wrong" in railfuse("inspect", *chosen, "output_dir=look").out
    assert list(Path("look/figures").glob("examples_*.svg"))
    assert railfuse("train", *chosen, "method=majority", "seeds=1", "output_dir=run").code == 0
    assert set(pd.read_csv("run/results.csv")["dataset"]) == {f"{name} (simulated)"}


def test_a_path_replaces_the_simulation(railfuse):
    path = recordings("my line")
    edit(path, lambda table: table.rename(columns={"group": "section"}))
    assert railfuse("inspect", "dataset=metro", f"dataset.path={path}").out.startswith("my line: 16 samples")


def test_flux_leakage_has_the_papers_counts_and_two_lobes():
    samples = Simulated(simulator=mfl.mfl_field, window_s=None).load()
    assert samples.meta["label"].value_counts().to_dict() == {
        "abrasion": 30,
        "indentation": 25,
        "shelling": 25,
        "spalling": 20,
    }
    traces = [mfl.leakage(np.random.default_rng(seed), "abrasion", 0, mfl.X, 1.5)[0] for seed in range(10)]
    assert all(
        15 < abs(mfl.X[t.argmax()] - mfl.X[t.argmin()]) < 100 and t.max() == pytest.approx(-t.min(), rel=0.1)
        for t in traces
    )


def test_bearing_faults_strike_at_each_rigs_frequencies_less_the_slip():
    samples = Simulated(simulator=bearing.bearing, scale=0.25, physics={"classes": ["outer"]}).load()
    for signal, row in zip(samples.modalities["vibration"], samples.meta.itertuples(), strict=True):
        spectrum = np.abs(np.fft.rfft(np.abs(scipy.signal.hilbert(signal[0])) ** 2))
        hertz = row.bpfo * row.rpm / 60
        found = round(0.7 * hertz) + spectrum[round(0.7 * hertz) : round(1.3 * hertz)].argmax()
        assert 0.98 * hertz - 1 <= found <= hertz + 1
    assert samples.meta["bpfo"].nunique() == 5 and samples.meta["bpfo"][0] == pytest.approx(76.4 / 25, abs=0.01)


def test_metro_corrugation_lies_near_400_to_600_hz_and_grinding_lowers_it():
    samples = Simulated(
        simulator=metro.metro, scale=0.05, modalities=["vibration"], physics={"depth_um": [15, 45]}
    ).load()
    power = np.abs(np.fft.rfft(samples.modalities["vibration"].values()[:, 0])) ** 2
    before, after = (power[samples.labels == label].mean(axis=0) for label in ("before", "after"))
    assert before[400:620].sum() > 3 * after[400:620].sum() and before[900:].sum() < 1.3 * after[900:].sum()
