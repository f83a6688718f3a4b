"""Five monthly runs over eight metro sections, on the LWVAF paper's schedule of grinding (its Table 1).

Rail roughness, with a corrugation that grows at each section's own pace, drives an axle-box accelerometer
and a microphone on each side. The runs just before and after a grinding are labelled; the rest are not.
"""

import datetime
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.fft
import soundfile

from railfuse.data.places import chainage
from railfuse.errors import require
from railfuse.simulate.physics import resonance, smooth_noise

RATE = 51_200
FULL_SCALE = {"vibration": 4000.0, "sound": 400.0}  # m/s² and Pa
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


def metro(folder: Path, rng: np.random.Generator, scale: float, depth_um: Sequence[float] = (3, 45)) -> list[dict]:
    """`depth_um` is the range of the rails' amplitudes just before their grinding."""
    require(len(depth_um) == 2 and 0 < depth_um[0] <= depth_um[1], f"depth_um must be [least,most], got {depth_um}")
    rows = []
    grindings = []
    for section, (start, end, last_before) in SECTIONS.items():
        grindings.append({"section": section, "date": datetime.date(2024, last_before, 25)})
        length = abs(end - start) * scale
        line_speed = rng.uniform(72, 82)
        wavelength = rng.uniform(0.038, 0.048)  # metres
        growth = rng.uniform(0.05, 0.4)  # per month
        track = rng.uniform(50, 90), rng.uniform(800, 1200), rng.uniform(0.7, 1.4)  # two modes, and the tunnel's echo
        for side in ("left", "right"):
            patches = np.exp(0.45 * smooth_noise(rng, 200, 8))  # corrugation is uneven along a section
            depth = 1e-6 * np.exp(rng.uniform(*np.log(depth_um)))
            left_over = rng.uniform(0.15, 0.45)
            for month in range(1, 6):
                speed = line_speed * rng.normal(1, 0.025)
                level = depth * (1 + growth) ** (month - last_before) * (left_over if month > last_before else 1)
                places = np.arange(max(round(length / speed * 3.6), 2) * RATE, dtype=np.float32) * (speed / 3.6 / RATE)
                envelope = level * np.interp(places, np.linspace(0, places[-1], 200), patches)
                row = {
                    "label": {last_before: "before", last_before + 1: "after"}.get(month, ""),
                    "group": section,
                    "section": section,
                }
                for sensor, signal in _sense(rng, places, envelope, wavelength, speed / 3.6, track).items():
                    row[sensor] = f"{section}_{side}_2024-{month:02d}_{sensor}.flac"
                    scaled = (signal / FULL_SCALE[sensor]).clip(-1, 1)
                    soundfile.write(folder / row[sensor], scaled, RATE, "PCM_16", compression_level=0)
                rows.append(
                    row
                    | {"side": side, "date": datetime.date(2024, month, 15), "position": chainage(start)}
                    | {"direction": "up" if end > start else "down", "speed_kmh": round(speed, 1)}
                )
    pd.DataFrame(grindings).to_csv(folder / "grindings.csv", index=False)
    return rows


def _sense(
    rng: np.random.Generator, places: np.ndarray, envelope: np.ndarray, wavelength: float, speed: float, track: tuple
) -> dict[str, np.ndarray]:
    points = len(places)
    hertz = np.fft.rfftfreq(points, 1 / RATE).astype(np.float32)

    def noise(density: np.ndarray) -> np.ndarray:
        """The spectrum of Gaussian noise with this power per hertz."""
        return np.sqrt(density * RATE * points / 4) * rng.standard_normal(2 * len(hertz), np.float32).view(np.complex64)

    wander = np.interp(places, np.linspace(0, places[-1], 400), np.cumsum(rng.normal(0, 2.5, 400)))
    corrugation = scipy.fft.rfft((envelope * np.sin(2 * np.pi * places / wavelength + wander)).astype(np.float32))
    waves = hertz / speed  # per metre
    background = noise(rng.uniform(0.7, 1.4) * 3e-10 / (1 + waves**2) / speed)  # of the rail and of this train's wheels
    roughness = (corrugation + background) / (1 + (waves * 0.012) ** 2)  # the contact patch averages short waves
    modes = resonance(hertz, track[0], 0.25) + 0.1 * resonance(hertz, track[1], 0.05)
    acceleration = -((2 * np.pi * hertz) ** 2) * modes * roughness
    vibration = acceleration / (1 + (hertz / 5000) ** 8) + noise(np.full_like(hertz, 2e-4))
    # Rolling noise follows the rail's velocity; fans, gears and air add a rumble that varies between trains.
    radiated = 0.25 * track[2] * acceleration * (hertz / 300) / (1 + (hertz / 300) ** 2) ** 0.75
    sound = radiated + noise(rng.uniform(0.5, 2) * 0.05 / (1 + (hertz / 120) ** 2) + 1e-6)
    return {"sound": scipy.fft.irfft(sound, points), "vibration": scipy.fft.irfft(vibration, points)}
