"""Magnetic flux leakage over surface defects, from a magnetic-charge (dipole) model.

A rail magnetised along its length carries opposite charges on a defect's two walls. A Hall array at
2 mm pitch reads the normal component of their field, and the strongest sensor's trace is kept.
Lengths are in millimetres, and fields in millitesla.
"""

from pathlib import Path

import numpy as np

from railfuse.data.motion import KMH
from railfuse.simulate.physics import smooth_noise

SPEED_KMH = 40
RATE = 20_000
POINTS = 512
X = (np.arange(POINTS) - POINTS / 2) * SPEED_KMH / KMH * 1000 / RATE
SENSORS = np.arange(-4, 5) * 2.0
SURFACE_FIELD = 60.0
LIFT_OFFS = (1, 2)
COUNTS = {"abrasion": 160, "spalling": 120, "indentation": 80, "crack": 40}
# Ranges of length, width and depth, and how steep the walls are (1 is a parabola).
SHAPES = {
    "abrasion": ((20, 100), (10, 25), (0.5, 2), 3.0),
    "spalling": ((6, 25), (3, 8), (0.5, 3), 4.0),
    "indentation": ((4, 14), (4, 12), (0.3, 1.5), 1.0),
    "crack": ((0.3, 1), (10, 30), (1, 6), 8.0),
    "shelling": ((1, 3), (8, 20), (0.5, 3), 2.0),
    "weld": ((30, 50), (60, 70), (0.05, 0.2), 2.0),  # whose lower permeability leaks like a shallow dip
    "joint": ((4, 8), (60, 70), (20, 30), 8.0),
}


def mfl(folder: Path, rng: np.random.Generator, scale: float) -> list[dict]:
    return _simulate(folder, rng, scale, COUNTS, 0.0)


def mfl_field(folder: Path, rng: np.random.Generator, scale: float) -> list[dict]:
    return _simulate(folder, rng, scale, {"abrasion": 30, "spalling": 20, "indentation": 25, "shelling": 25}, 0.3)


def _simulate(
    folder: Path, rng: np.random.Generator, scale: float, counts: dict[str, int], ragged: float
) -> list[dict]:
    labels = np.repeat(list(counts), [max(round(scale * count), 4) for count in counts.values()])
    traces = [leakage(rng, label, ragged, X, rng.uniform(*LIFT_OFFS))[0] for label in labels]
    traces = with_spalls_matched(traces, labels)
    rows = []
    for number, (label, trace) in enumerate(zip(labels, traces, strict=True)):
        noise = noise_level(rng, trace) * rng.standard_normal(POINTS)
        drift = rng.normal(0, 2) + rng.normal(0, 1) * X / X[-1] + 0.1 * smooth_noise(rng, POINTS, 60)
        name = f"defect{number:04d}"
        np.savetxt(folder / f"{name}.csv", trace + noise + drift, "%.4f", header="field_mT", comments="")
        rows.append({"label": label, "group": name, "leakage": f"{name}.csv", "rate": RATE, "speed_kmh": SPEED_KMH})
    return rows


def with_spalls_matched(traces: list[np.ndarray], labels: np.ndarray) -> list[np.ndarray]:
    """The paper's abrasions and spalls are alike in amplitude, so spalls are sized to match on average."""
    if not {"abrasion", "spalling"} <= set(labels):
        return traces
    heights = np.array([np.ptp(trace) for trace in traces])
    factor = heights[labels == "abrasion"].mean() / heights[labels == "spalling"].mean()
    return [factor * trace if label == "spalling" else trace for trace, label in zip(traces, labels, strict=True)]


def noise_level(rng: np.random.Generator, trace: np.ndarray) -> float:
    pulse = trace[np.abs(trace) > 0.1 * np.abs(trace).max()]
    return np.sqrt(np.mean(pulse**2)) * 10 ** (-rng.uniform(9, 15) / 20)


def leakage(
    rng: np.random.Generator, label: str, ragged: float, x: np.ndarray, lift_off: float
) -> tuple[np.ndarray, np.ndarray]:
    """The field at `x` over a defect near 0, and where that defect begins and ends."""
    centre = rng.uniform(-15, 15)
    across = rng.uniform(-2, 2)
    # Shelling is a row of slanted scales; every other defect is one pit.
    places = np.cumsum(rng.uniform(5, 12, rng.integers(3, 7))) if label == "shelling" else np.zeros(1)
    field = np.zeros((len(SENSORS), len(x)))
    ends = []
    for place in places - places.mean() + centre:
        *ranges, steepness = SHAPES[label]
        length, width, depth = (rng.uniform(*limits) for limits in ranges)  # type: ignore[misc]
        ends += [place - length / 2, place + length / 2]
        along = np.linspace(-1, 1, 65)
        slant = 0.6 if label == "shelling" else rng.normal(0, ragged)
        profile = (
            depth * (1 - np.abs(along) ** (2 * steepness)) * np.exp(slant * along + ragged * smooth_noise(rng, 65, 4))
        )
        # Each step in depth is a line of charge across the defect's width.
        charges = np.diff(profile)
        heights = lift_off + (profile[1:] + profile[:-1]) / 2
        squared = (x[:, None] - place - length / 4 * (along[1:] + along[:-1])) ** 2 + heights**2
        for end in (-1, 1):
            offset = (width / 2 + end * (SENSORS - across))[:, None, None]
            field += (heights / squared * offset / np.sqrt(squared + offset**2)) @ charges
    strongest = field[np.ptp(field, axis=1).argmax()]
    return rng.uniform(0.9, 1.1) * SURFACE_FIELD / (4 * np.pi) * strongest, np.array([min(ends), max(ends)])
