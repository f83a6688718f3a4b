"""Magnetic flux leakage over surface defects, from a magnetic-charge (dipole) model.

A rail magnetised along its length carries opposite charges on a defect's two walls. A Hall array at
2 mm pitch reads the normal component of their field, and the strongest sensor's trace is kept.
Lengths are in millimetres, and fields in millitesla.
"""

from pathlib import Path

import numpy as np

from railfuse.simulate.physics import smooth_noise

SPEED_KMH = 40
RATE = 20_000
POINTS = 512
X = (np.arange(POINTS) - POINTS / 2) * SPEED_KMH / 3.6 * 1000 / RATE
SENSORS = np.arange(-4, 5) * 2.0
SURFACE_FIELD = 60.0
# Ranges of length, width and depth, and how steep the walls are (1 is a parabola).
SHAPES = {
    "abrasion": ((20, 100), (10, 25), (0.5, 2), 3.0),
    "spalling": ((6, 25), (3, 8), (0.5, 3), 4.0),
    "indentation": ((4, 14), (4, 12), (0.3, 1.5), 1.0),
    "crack": ((0.3, 1), (10, 30), (1, 6), 8.0),
    "shelling": ((1, 3), (8, 20), (0.5, 3), 2.0),
}


def mfl(folder: Path, rng: np.random.Generator, scale: float) -> list[dict]:
    return _simulate(folder, rng, scale, {"abrasion": 160, "spalling": 120, "indentation": 80, "crack": 40}, 0.0)


def mfl_field(folder: Path, rng: np.random.Generator, scale: float) -> list[dict]:
    return _simulate(folder, rng, scale, {"abrasion": 30, "spalling": 20, "indentation": 25, "shelling": 25}, 0.3)


def _simulate(
    folder: Path, rng: np.random.Generator, scale: float, counts: dict[str, int], ragged: float
) -> list[dict]:
    labels = np.repeat(list(counts), [max(round(scale * count), 4) for count in counts.values()])
    traces = np.array([_trace(rng, label, ragged) for label in labels])
    # The paper's abrasions and spalls are alike in amplitude, so spalls are sized to match on average.
    heights = np.ptp(traces, axis=1)
    traces[labels == "spalling"] *= heights[labels == "abrasion"].mean() / heights[labels == "spalling"].mean()
    rows = []
    for number, (label, trace) in enumerate(zip(labels, traces, strict=True)):
        pulse = trace[np.abs(trace) > 0.1 * np.abs(trace).max()]
        noise = np.sqrt(np.mean(pulse**2)) * 10 ** (-rng.uniform(9, 15) / 20) * rng.standard_normal(POINTS)
        drift = rng.normal(0, 2) + rng.normal(0, 1) * X / X[-1] + 0.1 * smooth_noise(rng, POINTS, 60)
        name = f"defect{number:04d}"
        np.savetxt(folder / f"{name}.csv", trace + noise + drift, "%.4f", header="field_mT", comments="")
        rows.append({"label": label, "group": name, "leakage": f"{name}.csv", "rate": RATE, "speed_kmh": SPEED_KMH})
    return rows


def _trace(rng: np.random.Generator, label: str, ragged: float) -> np.ndarray:
    lift_off = rng.uniform(1, 2)
    centre = rng.uniform(-15, 15)
    across = rng.uniform(-2, 2)
    # Shelling is a row of slanted scales; every other defect is one pit.
    places = np.cumsum(rng.uniform(5, 12, rng.integers(3, 7))) if label == "shelling" else np.zeros(1)
    field = np.zeros((len(SENSORS), POINTS))
    for place in places - places.mean() + centre:
        *ranges, steepness = SHAPES[label]
        length, width, depth = (rng.uniform(*limits) for limits in ranges)  # type: ignore[misc]
        along = np.linspace(-1, 1, 65)
        slant = 0.6 if label == "shelling" else rng.normal(0, ragged)
        profile = (
            depth * (1 - np.abs(along) ** (2 * steepness)) * np.exp(slant * along + ragged * smooth_noise(rng, 65, 4))
        )
        # Each step in depth is a line of charge across the defect's width.
        charges = np.diff(profile)
        heights = lift_off + (profile[1:] + profile[:-1]) / 2
        squared = (X[:, None] - place - length / 4 * (along[1:] + along[:-1])) ** 2 + heights**2
        for end in (-1, 1):
            offset = (width / 2 + end * (SENSORS - across))[:, None, None]
            field += (heights / squared * offset / np.sqrt(squared + offset**2)) @ charges
    return rng.uniform(0.9, 1.1) * SURFACE_FIELD / (4 * np.pi) * field[np.ptp(field, axis=1).argmax()]
