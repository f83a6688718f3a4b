"""Ten seeds of MiniRocket on cwru, from files to a table, against a script on aeon."""

from railfuse.data.manifest import Manifest
from scripts.benchmarks.case import Case, accuracies, real_data, script, train
from scripts.benchmarks.peers import save_splits


def minirocket() -> Case:
    folder = real_data("cwru")
    save_splits(Manifest(path=str(folder)).load(), "splits.npy")
    return Case(
        lambda: train(f"dataset.path={folder}", "method=minirocket"),
        lambda: float(script("scripts.benchmarks.plain_minirocket", folder, "splits.npy")),
        2,
        1,
        accuracies,
    )


CASES = {"minirocket": minirocket}
