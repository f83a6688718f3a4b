"""Small seeded long recordings, with their true events."""

from pathlib import Path

import numpy as np
import pandas as pd
from fakes import write_manifest
from PIL import Image

RATE = 2000
CLIP = 200
SPEED_KMH = 36  # so that a point is 5 mm


def pulse(label, points=CLIP):
    x = (np.arange(points) - points / 2) / (3 if label == "crack" else 8) * CLIP / points
    return 12 * np.exp(-(x**2) / 2) * (x if label == "crack" else 1) if label != "normal" else 0 * x


def clips(folder="clips", classes=("crack", "dent"), seed=0):
    rng, rows = np.random.default_rng(seed), []
    Path(folder).mkdir()
    for number in range(24 * len(classes)):
        label = classes[number % len(classes)]
        shift = rng.integers(-60, 60) if "normal" in classes else 0
        np.save(f"{folder}/{number}.npy", rng.uniform(0.7, 1.3) * np.roll(pulse(label), shift) + rng.normal(size=CLIP))
        rows.append({"label": label, "group": number, "flux": f"{number}.npy", "rate": RATE, "speed_kmh": SPEED_KMH})
    return write_manifest(folder, rows)


def signal(events=12, seed=1, slower=1):
    """Its values, and each event's middle in points and label."""
    rng = np.random.default_rng(seed)
    clip = round(CLIP * slower)
    values = rng.normal(size=8 * clip * max(events, 12))
    truth = [
        (8 * clip * number + 2 * clip + int(rng.integers(4 * clip)), ("crack", "dent")[number % 2])
        for number in range(events)
    ]
    for middle, label in truth:
        values[middle - clip // 2 :][:clip] += pulse(label, clip)
    return values.astype(np.float32), truth


def signal_run(folder, values, cuts=(), speed_kmh=SPEED_KMH, start=1000.0, **columns):
    Path(folder).mkdir()
    rows = []
    for number, (first, part) in enumerate(zip([0, *cuts], np.split(values, cuts), strict=True)):
        np.save(f"{folder}/{number}.npy", part)
        position = start + columns.get("direction", 1) * first / RATE * speed_kmh / 3.6
        rows.append({"flux": f"{number}.npy", "rate": RATE, "speed_kmh": speed_kmh, "position": position} | columns)
    return write_manifest(folder, rows)


def write_events(path, recording, truth, per=RATE, reach=15):
    rows = [(recording, (middle - reach) / per, (middle + reach) / per, label) for middle, label in truth]
    pd.DataFrame(rows, columns=["recording", "start", "end", "label"]).to_csv(path, index=False)
    return path


def strip(events=24, seed=0, across=28):
    """(along, across) bytes with dark and bright spots, and each one's middle and label."""
    rng = np.random.default_rng(seed)
    pixels = rng.normal(120, 6, (200 * events, across))
    truth = [(200 * number + 40 + int(rng.integers(120)), ("crack", "dent")[number % 2]) for number in range(events)]
    for middle, label in truth:
        pixels[middle - 15 : middle + 15, 4:-4] += -90 if label == "crack" else 90
    return pixels.astype(np.uint8), truth


def strip_run(folder, pixels, cuts=(), turned=False, **columns):
    Path(folder).mkdir()
    rows = []
    for number, (first, part) in enumerate(zip([0, *cuts], np.split(pixels, cuts), strict=True)):
        Image.fromarray(part.T if turned else part).save(f"{folder}/{number}.png")
        rows.append({"image": f"{number}.png", "mm_per_pixel": 5, "position": 1000 + first / 200} | columns)
    return write_manifest(folder, rows)


def both_sensors(folder="data", seed=0):
    """A picture and a signal of the same track, with events.csv beside them."""
    pixels, truth = strip(events=10, seed=seed, across=14)
    values = np.random.default_rng(seed).normal(size=len(pixels))
    for middle, label in truth:
        values[middle - 40 : middle + 40] += pulse(label)[60:140]
    path = strip_run(folder, pixels, flux="flux.npy", rate=RATE, speed_kmh=SPEED_KMH)
    np.save(f"{folder}/flux.npy", values.astype(np.float16))
    write_events(f"{folder}/events.csv", "0.png", truth, per=1)
    return path
