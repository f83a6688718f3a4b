"""Five monthly runs over eight metro sections, on the LWVAF paper's schedule of grinding (its Table 1).

Rail roughness, with a corrugation that grows at each section's own pace, drives an axle-box accelerometer
and a microphone on each side. Trains accelerate into a section and brake out of it. The runs
just before and after a grinding are labelled; the rest are not.
"""

import datetime
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.fft
import soundfile

from railfuse.data.motion import KMH, integral
from railfuse.data.places import chainage
from railfuse.errors import require
from railfuse.simulate.physics import resonance, smooth_noise

RATE = 51_200
SPEED_RATE = 10
FULL_SCALE = {"vibration": (4000, "m/s2"), "sound": (400, "Pa")}
ACCELERATION = 0.9  # m/s², and as much in braking
CONTACT_M = 0.012  # the contact patch, which averages short waves
STEP_M = 0.001
SHORTEST_M = 50
MONTHS = range(1, 6)
# Start and end in metres, and the last monthly run before the grinding.
SECTIONS = {
    "S01": (10_200, 10_870, 1),
    "S02": (37_600, 38_200, 1),
    "S03": (44_200, 44_700, 1),
    "S04": (50_400, 49_900, 1),
    "S05": (40_800, 40_200, 1),
    "S06": (23_000, 22_500, 2),
    "S07": (12_600, 12_900, 3),
    "S08": (25_400, 24_700, 3),
}


class Track(NamedTuple):
    """One section's two modes in Hz, its tunnel's echo, and its corrugation's wavelength in metres."""

    wheel_hz: float
    rail_hz: float
    echo: float
    wavelength: float


def metro(folder: Path, rng: np.random.Generator, scale: float, depth_um: Sequence[float]) -> list[dict]:
    """`depth_um` is the range of the rails' amplitudes just before their grinding."""
    require(len(depth_um) == 2 and 0 < depth_um[0] <= depth_um[1], f"depth_um must be [least,most], got {depth_um}")
    rows = []
    grindings = []
    for section, (start, end, last_before) in SECTIONS.items():
        grindings.append({"section": section, "date": datetime.date(2024, last_before, 25)})
        length = max(abs(end - start) * scale, SHORTEST_M)
        schedule = np.array([rng.uniform(35, 60), rng.uniform(72, 82), rng.uniform(35, 60)]) / KMH
        growth = rng.uniform(0.05, 0.4)  # per month
        track = Track(rng.uniform(50, 90), rng.uniform(800, 1200), rng.uniform(0.7, 1.4), rng.uniform(0.038, 0.048))
        runs = {month: _speeds(length, schedule * rng.normal(1, 0.025), scale) for month in MONTHS}
        for month, speeds in runs.items():
            logged = (KMH * speeds[:: RATE // SPEED_RATE]).round(1)
            pd.DataFrame({"speed": logged}).to_csv(folder / f"{section}_2024-{month:02d}_speed.csv", index=False)
        for side in ("left", "right"):
            patches = np.exp(0.45 * smooth_noise(rng, 200, 8))  # corrugation is uneven along a section
            depth = 1e-6 * np.exp(rng.uniform(*np.log(depth_um)))
            left_over = rng.uniform(0.15, 0.45)
            for month, speeds in runs.items():
                level = depth * (1 + growth) ** (month - last_before) * (left_over if month > last_before else 1)
                label = {last_before: "before", last_before + 1: "after"}.get(month, "")
                row: dict = {"label": label, "group": section, "section": section}
                roughness = _roughness(rng, length, level * patches, track.wavelength)
                for sensor, signal in _sense(rng, roughness, speeds, track).items():
                    full_scale, unit = FULL_SCALE[sensor]
                    row[sensor] = f"{section}_{side}_2024-{month:02d}_{sensor}.flac"
                    row[f"{sensor}_unit"] = f"{full_scale} {unit}"
                    scaled = (signal / full_scale).clip(-1, 1)
                    soundfile.write(folder / row[sensor], scaled, RATE, "PCM_16", compression_level=0)
                row |= {"side": side, "date": datetime.date(2024, month, 15), "position": chainage(start)}
                row |= {"direction": "up" if end > start else "down", "speed_kmh_rate": SPEED_RATE}
                rows.append(row | {"speed_kmh": f"{section}_2024-{month:02d}_speed.csv#speed"})
    pd.DataFrame(grindings).to_csv(folder / "grindings.csv", index=False)
    return rows


def _speeds(length: float, schedule: np.ndarray, scale: float) -> np.ndarray:
    """In m/s at each point of a run, which accelerates to line speed and brakes. A shorter line keeps that shape."""
    entering, cruising, leaving = schedule
    metres = np.linspace(0, length, 1000)
    gained = 2 * ACCELERATION / min(scale, 1) * metres
    speeds = np.minimum(np.sqrt(np.minimum(entering**2 + gained, leaving**2 + gained[::-1])), cruising)
    times = integral(metres, 1 / speeds)
    return np.interp(np.arange(int(times[-1]) * RATE) / RATE, times, speeds)


def _roughness(rng: np.random.Generator, length: float, amplitudes: np.ndarray, wavelength: float) -> np.ndarray:
    """The height of the rail and of this train's wheels in metres, every `STEP_M`, as the contact patch feels it."""
    points = scipy.fft.next_fast_len(int(length / STEP_M), real=True)
    places = np.arange(points) * STEP_M
    waves = np.fft.rfftfreq(points, STEP_M)  # per metre
    envelope = np.interp(places, np.linspace(0, length, len(amplitudes)), amplitudes)
    wander = np.interp(places, np.linspace(0, length, 400), np.cumsum(rng.normal(0, 2.5, 400)))
    corrugation = scipy.fft.rfft(envelope * np.sin(2 * np.pi * places / wavelength + wander))
    background = _noise(rng, rng.uniform(0.7, 1.4) * 3e-10 / (1 + waves**2), points, 1 / STEP_M)
    return scipy.fft.irfft((corrugation + background) / (1 + (waves * CONTACT_M) ** 2), points)


def _noise(rng: np.random.Generator, density: np.ndarray, points: int, rate: float) -> np.ndarray:
    """The spectrum of Gaussian noise with this power per unit of frequency."""
    return np.sqrt(density * rate * points / 4) * rng.standard_normal(2 * len(density), np.float32).view(np.complex64)


def _sense(rng: np.random.Generator, roughness: np.ndarray, speeds: np.ndarray, track: Track) -> dict[str, np.ndarray]:
    points = len(speeds)
    hertz = np.fft.rfftfreq(points, 1 / RATE).astype(np.float32)
    curvature = np.diff(roughness, 2) / STEP_M**2
    forced = speeds**2 * np.interp(np.cumsum(speeds) / RATE / STEP_M, np.arange(len(curvature)), curvature)
    modes = resonance(hertz, track.wheel_hz, 0.25) + 0.1 * resonance(hertz, track.rail_hz, 0.05)
    acceleration = modes * scipy.fft.rfft(forced.astype(np.float32))
    vibration = acceleration / (1 + (hertz / 5000) ** 8) + _noise(rng, np.full_like(hertz, 2e-4), points, RATE)
    # Rolling noise follows the rail's velocity; fans, gears and air add a rumble that varies between trains.
    radiated = 0.25 * track.echo * acceleration * (hertz / 300) / (1 + (hertz / 300) ** 2) ** 0.75
    rumble = _noise(rng, rng.uniform(0.5, 2) * 0.05 / (1 + (hertz / 120) ** 2) + 1e-6, points, RATE)
    return {"sound": scipy.fft.irfft(radiated + rumble, points), "vibration": scipy.fft.irfft(vibration, points)}
