"""Ten seeds of `task=detect` on kolektor, from files to a table, against a script of the nearest DINOv2 patch."""

import contextlib
import tempfile
from pathlib import Path

from railfuse.data.manifest import Manifest
from railfuse.tasks import Detect
from scripts.benchmarks.case import Case, real_data, script, train
from scripts.benchmarks.peers import save_splits


def detect() -> Case:
    folder = real_data("kolektor")
    save_splits(Detect().load(Manifest(path=str(folder))), "splits.npy")
    splits = Path("splits.npy").resolve()

    def ours() -> float:
        with contextlib.chdir(tempfile.mkdtemp(dir=".")):  # with an empty cache
            return train(f"dataset.path={folder}", "task=detect", "method=auto", metric="auc")

    def peer() -> float:
        return float(script("scripts.benchmarks.plain_nearest_patch", folder, splits))

    return Case(ours, peer, 2, 1, lambda one, other: f"AUC {one[0]:.3f} against {other[0]:.3f}.")


CASES = {"detect": detect}
