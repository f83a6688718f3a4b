"""Time railfuse and a peer alternately: `make bench`, or `make bench CASES="swarm laplacian"`.

Writes outputs/bench.csv, keeping the rows of cases that were not run. Use an otherwise idle machine.
"""

import contextlib
import gc
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from scripts.benchmarks import backbone, detection, diagnosis, indicator, networks, reading, rocket, swarm, waits
from scripts.benchmarks.case import Case

TABLE = Path(__file__).parents[1] / "outputs" / "bench.csv"
CASES: dict[str, Callable[[], Case]] = {
    name: case
    for module in (swarm, indicator, diagnosis, detection, backbone, reading, rocket, networks, waits)
    for name, case in module.CASES.items()
}


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    gc.collect()  # or one side would pay for the other's garbage
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def measure(name: str, case: Case) -> dict[str, Any]:
    ours, peer = zip(*((timed(case.ours), timed(case.peer)) for _ in range(case.repeats)), strict=True)
    ours_s, peer_s = (statistics.median(seconds for seconds, _ in runs) for runs in (ours, peer))
    peer_s *= case.peer_scale
    remark = case.compare([result for _, result in ours], [result for _, result in peer])
    print(
        f"{name}: {ours_s:.3g} s against {peer_s:.3g} s, {peer_s / ours_s:.2f}x (target {case.target}). {remark}",
        flush=True,
    )
    return {"case": name, "ours_s": ours_s, "peer_s": peer_s, "ratio": peer_s / ours_s, "target": case.target}


def main(names: list[str]) -> None:
    if unknown := set(names) - set(CASES):
        sys.exit(f"there is no case {min(unknown)}; choose from {' '.join(CASES)}")
    rows = {row["case"]: row for row in pd.read_csv(TABLE).to_dict("records")} if TABLE.exists() and names else {}
    for name in names or CASES:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            try:
                rows[name] = measure(name, CASES[name]())
            except FileNotFoundError as error:
                print(f"{name}: skipped, {error}")
        pd.DataFrame([rows[name] for name in CASES if name in rows]).to_csv(TABLE, index=False, float_format="%.4g")


if __name__ == "__main__":
    main(sys.argv[1:])
