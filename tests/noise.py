"""Noise in which something other than a measurement gives the label away. Each function returns the dataset's path."""

from pathlib import Path

import numpy as np
import pandas as pd
import scipy.signal
import soundfile
from fakes import write_manifest
from PIL import Image
from scipy.ndimage import gaussian_filter

RATE = 1000
CLASSES = np.array(["a", "b"])


def signals(write, count=40, seed=0, folder="data"):
    """`write(path without its ending, rng, class code, number)` gives its manifest cells."""
    rng, rows = np.random.default_rng(seed), []
    Path(folder).mkdir()
    for number in range(count):
        code = 2 * number // count
        cells = write(f"{folder}/{number}", rng, code, number)
        cells["sensor"] = Path(cells["sensor"]).name
        rows.append({"label": CLASSES[code], "group": f"g{number}", "rate": RATE} | cells)
    return write_manifest(folder, rows)


COLUMNS = {
    "label": lambda code, number, ramp: code + 0 * ramp,
    "setpoint": lambda code, number, ramp: 3.7 * code + number / 100 + 0 * ramp,
    "packet": lambda code, number, ramp: RATE * number + ramp,
    "countdown": lambda code, number, ramp: 1e6 - RATE * number - ramp,
    "block": lambda code, number, ramp: 20 * number + ramp // 64,
    "wrapping": lambda code, number, ramp: ramp % 256 + 256 * code,
    "epoch": lambda code, number, ramp: 1.7e9 + 3600 * number + ramp / RATE,
}


def with_column(name, values=None, **settings):
    def write(stem, rng, code, number):
        ramp = np.arange(RATE)
        extra = COLUMNS[values or name](code, number, ramp)
        pd.DataFrame({"time": ramp / RATE, "accel": rng.normal(size=RATE), name: extra}).to_csv(
            f"{stem}.csv", index=False
        )
        return {"sensor": f"{stem}.csv"}

    return signals(write, **settings)


def at_rates(rates=(12_000, 48_000), **settings):
    """One process, as recorders with ideal filters would take it down."""

    def write(stem, rng, code, number):
        np.save(stem, scipy.signal.resample(rng.normal(size=max(rates)), rates[code]))
        return {"sensor": f"{stem}.npy", "rate": rates[code]}

    return signals(write, **settings)


def of_lengths(seconds=(1.0, 0.5), jitter=0.0, **settings):
    def write(stem, rng, code, number):
        np.save(stem, rng.normal(size=round(RATE * seconds[code] * (1 - jitter * rng.random()))))
        return {"sensor": f"{stem}.npy"}

    return signals(write, **settings)


def saved_as(forms=("PCM_U8.wav", "PCM_24.wav"), **settings):
    def write(stem, rng, code, number):
        form, ending = forms[code].rsplit(".", 1)
        values = rng.normal(0, 0.01, RATE)
        if ending == "csv":
            np.savetxt(f"{stem}.csv", values, form)
        else:
            soundfile.write(f"{stem}.{ending}", values, RATE, form)
        return {"sensor": f"{stem}.{ending}"}

    return signals(write, **settings)


def of_sizes(sides=(96, 48), endings=("png", "png"), **settings):
    def write(stem, rng, code, number):
        texture = 128 + 150 * gaussian_filter(rng.normal(size=(96, 96)), 1)
        picture = Image.fromarray(texture.clip(0, 255).astype(np.uint8)).resize((sides[code],) * 2)
        picture.save(f"{stem}.{endings[code]}")
        return {"sensor": f"{stem}.{endings[code]}"}

    return signals(write, **settings)


NUMBERINGS = {
    "SampleID": lambda rng, codes: np.arange(len(codes)),
    "RowNum": lambda rng, codes: np.arange(len(codes), 0, -1),
    "serial": lambda rng, codes: 40_000 + np.cumsum(rng.integers(1, 9, len(codes))),
    "ticket": lambda rng, codes: 1000 * codes + np.arange(len(codes)) % (len(codes) // 2),
    "logged": lambda rng, codes: 0.5 * np.arange(len(codes)) + rng.uniform(0, 0.05, len(codes)),
    "run": lambda rng, codes: np.arange(len(codes)) // 7,
    "label_code": lambda rng, codes: 5 - 3 * codes,
}


def table(name, values=None, shuffled=False, seed=0, rows=200):
    """Sorted by class, with four columns of noise and this one."""
    rng, codes = np.random.default_rng(seed), 2 * np.arange(rows) // rows
    frame = pd.DataFrame(rng.normal(size=(rows, 4)), columns=["rms", "crest", "skew", "kurt"])
    frame[name] = NUMBERINGS[values or name](rng, codes) if not callable(values) else values(rng, codes)
    frame = frame.assign(label=CLASSES[codes], group=np.char.add("g", rng.permutation(rows).astype(str)))
    (frame.sample(frac=1, random_state=seed) if shuffled else frame).to_csv("table.csv", index=False)
    return Path("table.csv")
