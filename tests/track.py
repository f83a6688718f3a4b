"""Track of known depth, driven over at any speed. It shares no code with the monitor or with `metro`."""

from pathlib import Path

import numpy as np
import pandas as pd
import scipy.signal

RATE = 4000
STEP_M = 0.001
START = 10_000


def ramp(first_kmh, last_kmh, metres):
    """Speeds in m/s at each point of a run that covers those metres at a constant acceleration."""
    return np.linspace(first_kmh, last_kmh, round(RATE * metres / ((first_kmh + last_kmh) / 7.2))) / 3.6


def steady(kmh, metres):
    return ramp(kmh, kmh, metres)


def resonator(signal, hertz, q):
    return scipy.signal.lfilter(*scipy.signal.iirpeak(hertz, q, RATE), signal)


def drive(speeds, patches=(), seed=0, start=0, rough_um=0.3, slope=2.5, noise=0.1, response=None, extra=None):
    """Axle-box acceleration in m/s², the speed in km/h and the distance from the line's start.

    A patch is (from, to, wavelength in mm, RMS depth in µm). `rough_um` is the RMS of the rest in the third of an
    octave at 50 mm, and its density falls as the wavenumber to the `slope`. `response` filters the acceleration.
    """
    rng = np.random.default_rng(seed)
    metres = start + np.cumsum(speeds) / RATE
    count = scipy.fft.next_fast_len(int((metres[-1] - start) / STEP_M) + 2, real=True)
    waves = np.fft.rfftfreq(count, STEP_M).clip(min=0.5)
    density = (rough_um * 1e-6) ** 2 / (0.23 * 20) * (waves / 20) ** -slope / (1 + (waves / 70) ** 12)
    spectrum = np.fft.rfft(rng.standard_normal(count)) * np.sqrt(density / STEP_M / 2)
    curvature = np.interp(
        metres - start, STEP_M * np.arange(count), np.fft.irfft(spectrum * (2 * np.pi * waves) ** 2, count)
    )
    for first, last, millimetres, depth in patches:
        number = 2 * np.pi / (millimetres / 1000)
        envelope = np.clip(np.minimum(metres - first, last - metres) / 2 + 0.5, 0, 1)
        wander = 2 * np.sin(metres / 7 + first)
        curvature += envelope * np.sqrt(2) * depth * 1e-6 * number**2 * np.sin(number * metres + wander)
    acceleration = curvature * speeds**2
    acceleration = response(acceleration) if response else acceleration
    acceleration += noise * rng.standard_normal(len(speeds)) + (extra(rng, speeds, metres) if extra else 0)
    return {"acc": acceleration.astype(np.float32), "Speed": 3.6 * speeds, "Distance": START + metres}


def save(folder, runs):
    """Each run is (what `drive` gave, its other columns). Returns the monitor's arguments."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    rows = []
    for number, (channels, columns) in enumerate(runs):
        name = columns.get("name", f"run{number}.npz")
        np.savez(Path(folder, name), **channels)
        row = {"vibration": name, "rate": RATE, "section": "A", "vibration_unit": "m/s2", "date": "2024-03-15"}
        row |= {"speed_kmh": f"{name}#Speed", "position": f"{name}#Distance", "position_unit": "m"}
        rows.append({key: value for key, value in (row | columns).items() if value is not None and key != "name"})
    pd.DataFrame(rows).to_csv(Path(folder, "manifest.csv"), index=False)
    return "monitor", f"dataset.path={folder}"


def ground(date="2024-03-25"):
    Path("ground.csv").write_text(f"section,date\nA,{date}\n")
    return "grindings=ground.csv"
