"""Bearings on five rigs, in Paderborn's layout: housing vibration and two phases of motor current at 64 kHz."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from railfuse.data.kinematics import PADERBORN, Geometry
from railfuse.errors import require, suggest
from railfuse.simulate.physics import filtered, resonance

RATE = 64_000
SECONDS = 4
RUNS = 2
POLE_PAIRS = 4
# By the bearing that it holds: its geometry in mm, and the rig's usual speed.
RIGS = {
    "6203": (PADERBORN, 1500),
    "6205": (Geometry(9, 7.94, 39.04), 1770),
    "6206": (Geometry(9, 9.53, 46.0), 900),
    "7206": (Geometry(13, 8.0, 46.0, 40), 1200),
    "nu204": (Geometry(11, 7.5, 34.0), 2400),
}
CLASSES = {"healthy": [], "outer": ["outer"], "inner": ["inner"], "both": ["outer", "inner"], "ball": ["ball"]}
USUAL_CLASSES = ("healthy", "outer", "inner", "both")
MODES_HZ = ((1500, 3500), (4000, 8000), (9000, 14000))
SHAFT_HARMONICS = 8
SPEED_SPREAD = 0.1  # between runs
MOST_SLIP = 0.02  # by which the cage lags pure rolling
JITTER = 0.01  # of the gap between two impacts
TACHO_RATE = 100  # Hz


@dataclass
class Bearing:
    """One bearing in its housing.

    Parameters
    ----------
    orders : its fault orders under pure rolling.
    damage : by damaged part, the size of an impact.
    modes : (modes, 3): the housing's frequency in Hz, damping and gain.
    harmonics : (`SHAFT_HARMONICS`,), the size of each from unbalance, misalignment and looseness.
    rubbing : how deeply the rolling noise swells once a turn, as on a bent or unevenly loaded shaft.
    """

    orders: dict[str, float]
    damage: dict[str, float]
    modes: np.ndarray
    harmonics: np.ndarray
    rubbing: float

    @classmethod
    def draw(cls, rng: np.random.Generator, geometry: Geometry, parts: Sequence[str]) -> Bearing:
        gain = rng.uniform(0.7, 1.4)
        modes = [(rng.uniform(*band), rng.uniform(0.02, 0.06), gain * rng.uniform(0.3, 1)) for band in MODES_HZ]
        harmonics = rng.uniform(0, 0.06, SHAFT_HARMONICS) / np.arange(1, SHAFT_HARMONICS + 1)
        damage = {part: rng.uniform(0.3, 1.5) for part in parts}
        return cls(geometry.orders(), damage, np.array(modes), harmonics, rng.uniform(0, 1))

    def run(self, rng: np.random.Generator, rpm: np.ndarray, rate: float = RATE) -> tuple[np.ndarray, np.ndarray]:
        """The vibration, (points,), and the currents, (2, points), at a speed for each point."""
        turns = np.cumsum(rpm) / 60 / rate
        shaft = 2 * np.pi * (turns + rng.random())
        force = rng.normal(0, 0.03, len(turns)) * (1 + self.rubbing * np.maximum(np.cos(shaft), 0) ** 8)
        ripple = 0.002 * np.sin(shaft)
        rolling = 1 - rng.uniform(0, MOST_SLIP)
        for part, size in self.damage.items():
            order, load_order = self._strikes(part, rolling)
            gaps = rng.normal(1, JITTER, int(turns[-1] * order) + 2)
            hits = np.searchsorted(turns, (np.cumsum(gaps) - rng.random()) / order)
            hits = hits[hits < len(turns)]
            load = np.maximum(np.cos(load_order * shaft[hits]), 0) ** 1.5 + 0.2 if load_order else 1
            force[hits] += size * load * rng.normal(1, 0.15, len(hits))
            ripple += 0.002 * size * np.sin(order * shaft)  # torque ripple, which gives the current sidebands
        tones = sum(size * np.sin((order + 1) * (shaft + order)) for order, size in enumerate(self.harmonics))
        vibration = filtered(force, self._housing(len(turns), rate)) + tones + rng.normal(0, 0.02, len(turns))
        phases = POLE_PAIRS * shaft + ripple + np.array([[0], [-2 * np.pi / 3]])
        currents = 2.4 * (1 + ripple) * (np.sin(phases) + 0.02 * np.sin(5 * phases) + 0.01 * np.sin(7 * phases))
        return vibration, currents + rng.normal(0, 0.02, currents.shape)

    def _strikes(self, part: str, rolling: float) -> tuple[float, float]:
        """How often a turn the damage is struck, and passes through the load zone.

        A lagging cage meets the outer ring less often, and the inner ring more often.
        """
        outer = rolling * self.orders["bpfo"]
        inner = self.orders["bpfi"] + self.orders["bpfo"] - outer
        ball = 2 * rolling * self.orders["bsf"]
        return {"outer": (outer, 0), "inner": (inner, 1), "ball": (ball, rolling * self.orders["ftf"])}[part]

    def _housing(self, points: int, rate: float) -> np.ndarray:
        hertz = np.fft.rfftfreq(points, 1 / rate)
        modes = sum(gain * (hertz / f) ** 2 * resonance(hertz, f, damping) for f, damping, gain in self.modes)
        return modes / (1 + (hertz / 16_000) ** 4)


def bearing(
    folder: Path, rng: np.random.Generator, scale: float, classes: Sequence[str] = USUAL_CLASSES, run_up: float = 0.0
) -> list[dict]:
    """`run_up` is the share by which the speed rises during a recording. With any, the speed is a channel."""
    for label in classes:
        require(label in CLASSES, f"dataset.physics.classes cannot hold {label!r}; {suggest(label, CLASSES)}")
    points = round(SECONDS * min(scale, 1) * RATE)
    rows = []
    for label in classes:
        for number, (rig, (geometry, usual_rpm)) in enumerate(RIGS.items(), start=1):
            specimen = Bearing.draw(rng, geometry, CLASSES[label])
            for run in range(round(RUNS * max(scale, 1))):
                rpm = usual_rpm * rng.uniform(1 - SPEED_SPREAD, 1 + SPEED_SPREAD) * np.linspace(1, 1 + run_up, points)
                vibration, currents = specimen.run(rng, rpm)
                name = f"{label}{number}_{run + 1}.npz"
                arrays = {"vibration_1": vibration, "phase_current_1": currents[0], "phase_current_2": currents[1]}
                arrays |= {"speed": rpm[:: RATE // TACHO_RATE]} if run_up else {}
                np.savez(folder / name, allow_pickle=False, **{k: v.astype(np.float32) for k, v in arrays.items()})
                files = {"current": f"{name}#phase_current_1#phase_current_2", "vibration": f"{name}#vibration_1"}
                speed = {"rpm": f"{name}#speed", "rpm_rate": TACHO_RATE} if run_up else {"rpm": round(rpm[0])}
                names = {"label": label, "group": f"{label}{number}", "rig": rig}
                rows.append(names | files | {"rate": RATE} | speed | geometry._asdict())
    return rows
