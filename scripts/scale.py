"""Time and peak memory of each subcommand at the usual size and ten times that: `python -m scripts.scale [CASE...]`.

Memory is the proportional set size of the command and its workers together. It needs about 8 GB of disk.
"""

import contextlib
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import soundfile
from PIL import Image

from railfuse.simulate.dataset import Simulated
from railfuse.simulate.mfl_run import mfl_run
from railfuse.simulate.rail import rail
from railfuse.simulate.rail_run import rail_run

Commands = Iterator[tuple[str, str]]  # what is measured, and the arguments


def measure(arguments: str) -> str:
    started, peak = time.perf_counter(), 0
    process = psutil.Popen([sys.executable, "-m", "railfuse", *arguments.split()], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with contextlib.suppress(psutil.Error):
            peak = max(peak, sum(p.memory_full_info().pss for p in [process, *process.children(recursive=True)]))
        time.sleep(0.1)
    return f"{time.perf_counter() - started:.1f} s, {peak / 1e9:.2f} GB" + " (failed)" * bool(process.returncode)


def sound_files(count: int, seconds: int, rate: int) -> None:
    """Two channels of 32-bit noise, whose loudness varies."""
    rng = np.random.default_rng(0)
    for number in range(count):
        with soundfile.SoundFile(f"{number}.wav", "w", rate, 2, "FLOAT") as file:
            for part in np.array_split(np.arange(seconds), 1 + seconds * rate // 2_000_000):
                levels = rng.uniform(0.05, 0.3, (len(part), 2)).repeat(rate, axis=0)
                file.write(levels * (rng.random(levels.shape, np.float32) - 0.5))
    rows = [{"label": "ab"[n % 2], "sound": f"{n}.wav#1", "vibration": f"{n}.wav#2"} for n in range(count)]
    pd.DataFrame(rows).assign(position=0, speed_kmh=72).to_csv("manifest.csv", index=False)


def pairs(size: int) -> Commands:
    data, name = Simulated(simulator=rail, scale=size).sheet([]).path, f"{800 * size:,} image pairs"
    yield f"inspect, {name}, first read", f"inspect dataset.path={data}"
    yield f"train pjr_gafn, 2 seeds, {name}", f"train dataset.path={data} seeds=2 output_dir=run"
    yield f"the same again, {name}", f"train dataset.path={data} seeds=2 output_dir=run"
    yield f"predict, {name}", f"predict model=run input={data}"
    yield f"report, {name}", "report run"


def signals(size: int) -> Commands:
    sound_files(10 * size, 49, 51_200)
    yield f"inspect, {0.2 * size:g} GB of signals, first read", "inspect dataset.path=manifest.csv"


def hour(size: int) -> Commands:
    sound_files(1, 360 * size, 51_200)
    yield f"monitor, {6 * size} minutes of two channels at 51.2 kHz", "monitor dataset.path=manifest.csv"


def windows(size: int) -> Commands:
    sound_files(size, 10_000, 2000)
    yield f"monitor, {200 * size:,} km at 2 kHz", "monitor dataset.path=manifest.csv"


def bearings(size: int) -> Commands:
    sound_files(30 * size, 10, 25_600)
    yield f"diagnose, {30 * size} recordings of 10 s", "diagnose input=manifest.csv rpm=1500 bpfo=3.58 bpfi=5.42"


def healthy(size: int) -> Commands:
    rng = np.random.default_rng(0)
    Path("good").mkdir()
    for number in range(200 * size):
        Image.fromarray(rng.normal(120, 20, (160, 160)).astype(np.uint8)).save(f"good/{number}.png")
    yield f"train task=detect, 1 seed, {200 * size:,} healthy pictures", "train dataset.path=good task=detect seeds=1"


def leakage(size: int) -> Commands:
    data = Simulated(simulator=mfl_run, scale=size).sheet([]).path
    measure("train dataset=mfl method=pso_rbf seeds=1 output_dir=clips")
    yield f"scan with pso_rbf, {size} km of flux leakage", f"scan model=clips input={data} output_dir=listed"
    yield (
        f"train auto on its events, 1 seed, {size} km",
        f"train dataset.path={data} dataset.events=events.csv seeds=1 output_dir=marks",
    )
    yield f"scan with that, {size} km", f"scan model=marks input={data}"


def frames(size: int) -> Commands:
    data = Simulated(simulator=rail_run, scale=size / 5, seed=1).sheet([]).path
    measure("train dataset=rail dataset.scale=0.2 method=pjr_gafn method.epochs=10 seeds=1 output_dir=clips")
    yield f"scan with pjr_gafn, {100 * size:,} m of pictures and vibration", f"scan model=clips input={data}"


CASES: dict[str, Callable[[int], Commands]] = {
    case.__name__: case for case in (pairs, signals, hour, windows, bearings, healthy, leakage, frames)
}

if __name__ == "__main__":
    for case in sys.argv[1:] or CASES:
        for size in (1, 10):
            with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
                for title, arguments in CASES[case](size):
                    print(f"{title}: {measure(arguments)}", flush=True)
