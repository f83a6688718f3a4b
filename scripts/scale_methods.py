"""Time and peak memory of each method's fit and prediction, on one core, at the usual size and at ten times that.

`python -m scripts.scale_methods [METHOD...]` writes outputs/methods.csv. Every measurement has a process of its own.
"""

import multiprocessing
import re
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

from railfuse import Detect, Samples, as_method
from railfuse.commands.usage import options
from railfuse.methods.bearing.fault_lines import FaultLines
from railfuse.tags import newest

TABLE = Path(__file__).parents[1] / "outputs" / "methods.csv"
USUAL = 400  # samples, of which a quarter are predicted
USUAL_PICTURES = 128  # for the methods that take no signals
POINTS = 1024
RATE = 10_000
BEARING = {"rpm": 6000, "bpfo": 3.6, "bpfi": 5.4, "bsf": 2.4}
CLASSES = ("healthy", "inner", "outer", "ball")


def made_up(count: int, with_pictures: bool, **columns: float) -> Samples:
    """Noisy tones and patches whose classes overlap, in groups of ten."""
    rng = np.random.default_rng(0)
    codes = np.arange(count) // 10 % len(CLASSES)
    looks = codes + rng.normal(0, 0.4, count)
    tones = (1 + looks[:, None, None] / 3) * np.sin(np.arange(POINTS) * (0.3 + looks[:, None, None] / 10))
    arrays = {name: tones + rng.normal(size=tones.shape) for name in ("sound", "vibration")}
    if with_pictures:
        arrays = {
            "image": rng.normal(100 + 10 * looks[:, None, None, None], 20, (count, 32, 32, 1))
            .clip(0, 255)
            .astype(np.uint8)
        }
    rates = {} if with_pictures else dict.fromkeys(arrays, RATE)
    return Samples.from_arrays(arrays, np.array(CLASSES)[codes], np.arange(count) // 10, rates, **columns)


def measure(name: str, count: int) -> dict:
    from threadpoolctl import threadpool_limits

    method = as_method(name)
    samples = made_up(count, "signal" not in method.kinds, **BEARING if isinstance(method, FaultLines) else {})
    if "classify" not in method.tasks:
        samples = Detect().load(samples)
    is_test = samples.split_groups % 16 >= 12
    train = samples.take(~is_test & samples.is_learned)
    method.prepare(method.usable(train))
    with threadpool_limits(1):
        started = time.perf_counter()
        fitted = method.fit(train) if "classify" in method.tasks else Detect(["healthy"]).learn(method, train, train)
        fitted.predict_proba(samples.take(is_test))
    peak_gb = int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1e6  # without the parent's
    return {"method": name, "samples": count, "seconds": time.perf_counter() - started, "peak_gb": peak_gb}


if __name__ == "__main__":
    names = sys.argv[1:] or [name for name in options("method") if newest(name)]
    earlier = pd.read_csv(TABLE).to_dict("records") if TABLE.exists() else []
    rows = [row for row in earlier if row["method"] not in names]
    for name in names:
        usual = USUAL if "signal" in as_method(name).kinds else USUAL_PICTURES
        for count in (usual, 10 * usual):
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                rows.append(pool.apply(measure, (name, count)))
            print("{method}, {samples:,} samples: {seconds:.1f} s, {peak_gb:.2f} GB".format(**rows[-1]), flush=True)
            pd.DataFrame(rows).sort_values(["method", "samples"]).to_csv(TABLE, index=False, float_format="%.3g")
