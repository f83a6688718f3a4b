"""A 6203 bearing on a rig like Paderborn's: housing vibration and two phases of motor current at 64 kHz."""

from pathlib import Path

import numpy as np

from railfuse.simulate.physics import filtered, resonance

RATE = 64_000
SECONDS = 4
BEARINGS = 5
RUNS = 2
BALLS = 8
BALL_TO_PITCH = 6.75 / 28.55
POLE_PAIRS = 4
# Impacts per turn of the shaft.
ORDERS = {"outer": BALLS / 2 * (1 - BALL_TO_PITCH), "inner": BALLS / 2 * (1 + BALL_TO_PITCH)}
CLASSES = {"healthy": [], "outer": ["outer"], "inner": ["inner"], "both": ["outer", "inner"]}


def bearing(folder: Path, rng: np.random.Generator, scale: float) -> list[dict]:
    time = np.arange(round(SECONDS * min(scale, 1) * RATE)) / RATE
    hertz = np.fft.rfftfreq(len(time), 1 / RATE)
    rows = []
    for label, rings in CLASSES.items():
        for number in range(BEARINGS):
            # Each bearing has its own mounting, and its own size of damage.
            modes = [
                (rng.uniform(*band), rng.uniform(0.02, 0.06)) for band in ((1500, 3500), (4000, 8000), (9000, 14000))
            ]
            housing = sum(rng.uniform(0.3, 1) * (hertz / f) ** 2 * resonance(hertz, f, z) for f, z in modes)
            housing = rng.uniform(0.7, 1.4) * housing / (1 + (hertz / 16_000) ** 4)
            damage = {ring: rng.uniform(0.3, 1.5) for ring in rings}
            for run in range(round(RUNS * max(scale, 1))):
                rpm = rng.normal(1500, 4)
                vibration, currents = _run(rng, time * rpm / 60, damage, housing)
                name = f"{label}{number + 1}_{run + 1}.npz"
                arrays = {"vibration_1": vibration, "phase_current_1": currents[0], "phase_current_2": currents[1]}
                np.savez(folder / name, allow_pickle=False, **{k: v.astype(np.float32) for k, v in arrays.items()})
                files = {"current": f"{name}#phase_current_1#phase_current_2", "vibration": f"{name}#vibration_1"}
                rows.append({"label": label, "group": f"{label}{number + 1}", **files, "rate": RATE, "rpm": round(rpm)})
    return rows


def _run(rng: np.random.Generator, turns: np.ndarray, damage: dict[str, float], housing: np.ndarray) -> tuple:
    shaft = 2 * np.pi * (turns + rng.random())
    force = rng.normal(0, 0.03, len(turns))
    ripple = 0.002 * np.sin(shaft)
    for ring, size in damage.items():
        # Balls slip a little, so impacts wander. Inner-ring damage turns in and out of the load zone.
        gaps = rng.normal(1, 0.01, int(turns[-1] * ORDERS[ring]) + 2)
        hits = np.searchsorted(turns, (np.cumsum(gaps) - rng.random()) / ORDERS[ring])
        hits = hits[hits < len(turns)]
        load = np.maximum(np.cos(shaft[hits]), 0) ** 1.5 + 0.2 if ring == "inner" else 1
        force[hits] += size * load * rng.normal(1, 0.15, len(hits))
        ripple += 0.002 * size * np.sin(ORDERS[ring] * shaft)  # torque ripple, which gives the current sidebands
    vibration = filtered(force, housing) + 0.03 * np.sin(shaft) + rng.normal(0, 0.02, len(turns))
    phases = POLE_PAIRS * shaft + ripple + np.array([[0], [-2 * np.pi / 3]])
    currents = 2.4 * (1 + ripple) * (np.sin(phases) + 0.02 * np.sin(5 * phases) + 0.01 * np.sin(7 * phases))
    return vibration, currents + rng.normal(0, 0.02, currents.shape)
