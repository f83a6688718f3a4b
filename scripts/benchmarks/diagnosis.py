"""`railfuse diagnose`, from files to verdicts and its page, against a SciPy kurtogram script."""

import contextlib
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

from railfuse.simulate.bearing import CLASSES, RIGS, Bearing
from scripts.benchmarks.case import Case, real_data, script

RATE = 25_600
SECONDS = 10
RECORDINGS = 300


def simulated() -> Path:
    """A plant's round: fifty minutes of recordings."""
    rng = np.random.default_rng(0)
    rows = []
    for number in range(RECORDINGS):
        geometry, rpm = list(RIGS.values())[number % len(RIGS)]
        label = ("healthy", "outer", "inner")[number % 3]
        signal, _ = Bearing.draw(rng, geometry, CLASSES[label]).run(rng, np.full(SECONDS * RATE, rpm), RATE)
        soundfile.write(f"{number}.wav", signal / np.abs(signal).max(), RATE)
        rows.append({"label": label, "vibration": f"{number}.wav", "rpm": rpm} | geometry.orders())
    pd.DataFrame(rows).to_csv("manifest.csv", index=False)
    return Path.cwd()


def diagnose(name: str | None) -> Case:
    folder = real_data(name) if name else simulated()
    labels = pd.read_csv(folder / "manifest.csv")["label"]

    def share_right(table: str) -> float:
        return (pd.read_csv(table)["predicted"] == labels)[labels.notna()].mean()

    def ours() -> float:
        with contextlib.chdir(tempfile.mkdtemp(dir=".")):  # with an empty cache
            script("railfuse", "diagnose", f"input={folder}", "output_dir=out")
            return share_right("out/verdicts.csv")

    def peer() -> float:
        script("scripts.benchmarks.plain_kurtogram", folder, "peer.csv")
        return share_right("peer.csv")

    return Case(ours, peer, None if name else 2, 3, lambda one, other: f"Right: {one[0]:.3f} against {other[0]:.3f}.")


CASES = {"diagnose": partial(diagnose, None), "diagnose_ims": partial(diagnose, "ims")}
