"""Small seeded datasets."""

from pathlib import Path

import numpy as np
import pandas as pd

from railfuse.data.samples import Samples

RATE = 400


def tone(rng, hertz, amplitude=1.0, points=RATE):
    wave = amplitude * np.sin(2 * np.pi * hertz * np.arange(points) / RATE + rng.uniform(0, 7))
    return (wave + rng.normal(0, 0.2, points)).astype(np.float32)


def paired(groups=12, each=3, seed=0, by_group=False):
    """An image and a signal. They show the class or, `by_group`, only the group, whose label is then random."""
    rng = np.random.default_rng(seed)
    group = np.repeat(np.arange(groups), each)
    codes = rng.permutation(np.arange(groups) % 2)[group]
    looks = rng.uniform(size=(groups, 3))[group] if by_group else np.repeat(0.2 + 0.6 * codes[:, None], 3, axis=1)
    signals = np.array([[tone(rng, 20 + 150 * a, 1 + 4 * b)] for a, b, _ in looks])
    images = 200 * looks[:, None, None] + rng.uniform(0, 50, (len(group), 16, 16, 3))
    arrays = {"vibration": signals, "image": images}
    return Samples.from_arrays(arrays, np.array(["bad", "good"])[codes], group, {"vibration": RATE})


def recordings(folder="data", classes=("bad", "good"), groups=4, seconds=2, seed=0):
    """A manifest of two sensors in CSV files; returns its path."""
    rng, folder, rows = np.random.default_rng(seed), Path(folder), []
    folder.mkdir(parents=True, exist_ok=True)
    for code, label in enumerate(classes):
        for group in range(groups):
            name = f"r{code}{group}.csv"
            sensors = {key: tone(rng, 40 + 50 * code, 1 + 2 * code, seconds * RATE) for key in ("mic", "acc")}
            pd.DataFrame(sensors).to_csv(folder / name, index=False)
            files = {"sound": f"{name}#mic", "vibration": f"{name}#acc"}
            rows.append({"label": label, "group": f"g{code}{group}", **files, "rate": RATE})
    pd.DataFrame(rows).to_csv(folder / "manifest.csv", index=False)
    return folder / "manifest.csv"


def edit(path, change):
    change(pd.read_csv(path, dtype=str, keep_default_na=False)).to_csv(path, index=False)


def train_on(path):
    return "train", "dataset=manifest", f"dataset.path={path}"
