"""What the simulators of whole runs share."""

from pathlib import Path

import numpy as np
import pandas as pd

from railfuse.data.motion import KMH

SWING_M = (150, 400)  # the distance over which the speed rises and falls once
SPEED_RATE = 50  # Hz


def swinging(
    rng: np.random.Generator, metres: np.ndarray, low: float, high: float, period_m: tuple = SWING_M
) -> np.ndarray:
    """A quantity that wanders between two values along the track."""
    waves = [np.sin(2 * np.pi * metres / rng.uniform(*period_m) + rng.uniform(0, 7)) for _ in range(2)]
    return (low + high) / 2 + (high - low) / 2 * np.mean(waves, axis=0)


def travel(rng: np.random.Generator, length_m: float, speeds: tuple[float, float], rate: float) -> np.ndarray:
    """The metres that the vehicle has gone at each point of a recording, at `speeds` in m/s."""
    metres = np.linspace(0, length_m, 1 + round(10 * length_m))
    seconds = np.append(0, np.cumsum(np.diff(metres) / swinging(rng, metres, *speeds)[1:]))
    return np.interp(np.arange(int(seconds[-1] * rate)) / rate, seconds, metres)


def write_speed(folder: Path, name: str, metres: np.ndarray, rate: float) -> dict:
    """An odometer's file for a recording with those metres at its points. Returns its cells of the manifest."""
    every = round(rate / SPEED_RATE)
    speeds = KMH * rate * np.gradient(metres)[::every]
    np.savetxt(folder / f"{name}_speed.csv", speeds, "%.4f", header="speed_kmh", comments="")
    return {"speed_kmh": f"{name}_speed.csv", "speed_kmh_rate": SPEED_RATE}


def write_events(folder: Path, rows: list[tuple]) -> None:
    table = pd.DataFrame(rows, columns=["recording", "start", "end", "label"])
    table.sort_values(["recording", "start"]).to_csv(folder / "events.csv", index=False)
