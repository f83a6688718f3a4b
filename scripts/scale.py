"""Time and peak memory of each subcommand at the usual size and ten times that: `python -m scripts.scale [CASE...]`.

Memory is the proportional set size of the command and its workers together. It needs about 8 GB of disk.
"""

import contextlib
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
import psutil
import soundfile

from railfuse.simulate.dataset import Simulated
from railfuse.simulate.rail import rail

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


CASES: dict[str, Callable[[int], Commands]] = {case.__name__: case for case in (pairs, signals, hour, windows)}

if __name__ == "__main__":
    for case in sys.argv[1:] or CASES:
        for size in (1, 10):
            with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
                for title, arguments in CASES[case](size):
                    print(f"{title}: {measure(arguments)}", flush=True)
