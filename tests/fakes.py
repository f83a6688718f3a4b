"""Small seeded datasets."""

from pathlib import Path

import numpy as np
import pandas as pd
import scipy.signal
import soundfile
from PIL import Image

from railfuse.data.samples import Samples

RATE = 400


def tone(rng, hertz, amplitude=1.0, points=RATE):
    wave = amplitude * np.sin(2 * np.pi * hertz * np.arange(points) / RATE + rng.uniform(0, 7))
    return (wave + rng.normal(0, 0.2, points)).astype(np.float32)


def paired(groups=12, each=3, seed=0, by_group=False, **columns):
    """An image and a signal. They show the class or, `by_group`, only the group, whose label is then random."""
    rng = np.random.default_rng(seed)
    group = np.repeat(np.arange(groups), each)
    codes = rng.permutation(np.arange(groups) % 2)[group]
    looks = rng.uniform(size=(groups, 3))[group] if by_group else np.repeat(0.2 + 0.6 * codes[:, None], 3, axis=1)
    signals = np.array([[tone(rng, 20 + 150 * a, 1 + 4 * b)] for a, b, _ in looks])
    images = 200 * looks[:, None, None] + rng.uniform(0, 50, (len(group), 16, 16, 3))
    arrays = {"vibration": signals, "image": images.astype(np.uint8)}
    return Samples.from_arrays(arrays, np.array(["bad", "good"])[codes], group, {"vibration": RATE}, **columns)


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
    return write_manifest(folder, rows)


def write_manifest(folder, rows):
    pd.DataFrame(rows).to_csv(Path(folder, "manifest.csv"), index=False)
    return Path(folder, "manifest.csv")


def pictures(folder="data", seed=0):
    """A manifest of pictures, each with a signal. The classes overlap, so that no probability is near 0 or 1."""
    rng, rows = np.random.default_rng(seed), []
    Path(folder).mkdir()
    for number in range(12):
        code = number % 2
        pixels = rng.uniform(0, 120, (24, 40, 3)) + rng.uniform(0, 60)
        pixels[8:14, rng.integers(30) :][:, :10] += 60 * code
        Image.fromarray(pixels.astype(np.uint8)).save(f"{folder}/{number}.png")
        np.save(f"{folder}/{number}.npy", tone(rng, rng.uniform(40, 70) + 20 * code))
        files = {"image": f"{number}.png", "vibration": f"{number}.npy", "rate": RATE}
        rows.append({"label": ("good", "bad")[code], "group": f"g{number}", **files})
    return write_manifest(folder, rows)


def feature_table(folder="data", seed=0):
    """Three overlapping classes in twelve groups."""
    rng, codes = np.random.default_rng(seed), np.arange(36) // 3 % 3
    Path(folder).mkdir()
    table = pd.DataFrame(rng.normal(codes[:, None] * [1, -1, 0], 1), columns=["rms", "crest", "skew"])
    return write_manifest(folder, table.assign(label=np.array(["a", "b", "c"])[codes], group=np.arange(36) // 3))


def impacts(folder="data", seed=0, rate=12_000, **columns):
    """A second of each of eight bearings, struck about 107 or 162 times a second through its own resonance."""
    rng, rows = np.random.default_rng(seed), []
    Path(folder).mkdir()
    for number in range(8):
        label, hertz = (("outer", 107), ("inner", 162))[number % 2]
        force = rng.normal(0, 0.15, rate)
        force[np.arange(0, rate - 1, rate / (hertz * rng.normal(1, 0.01))).astype(int)] += rng.uniform(0.8, 2)
        ringing = scipy.signal.lfilter(*scipy.signal.iirpeak(rng.uniform(1500, 4500), 4, rate), force)
        soundfile.write(f"{folder}/{number}.flac", ringing / 2 + rng.normal(0, 0.005, rate), rate)
        rows.append({"label": label, "group": f"g{number}", "vibration": f"{number}.flac"} | columns)
    return write_manifest(folder, rows)


def save_tiny_backbone(folder):
    import torch
    from transformers import Dinov2Config, Dinov2Model

    torch.manual_seed(0)
    Dinov2Model(Dinov2Config(hidden_size=8, num_hidden_layers=1, num_attention_heads=1)).save_pretrained(folder)
    return str(folder)


def edit(path, change):
    change(pd.read_csv(path, dtype=str, keep_default_na=False)).to_csv(path, index=False)


def train_on(path):
    return "train", "dataset=manifest", f"dataset.path={path}"
