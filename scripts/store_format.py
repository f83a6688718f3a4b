"""Pack runs as today's format stores them: `python -m scripts.store_format`.

Run it once for each new format version. Later releases are held to what it packed, so it never replaces an archive.
Each archive has the training `data`, the `run`, `new` data, and in `expected` what each method made of that.
"""

import contextlib
import os
import re
import sys
import tarfile
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from unittest import mock

from railfuse import cli
from railfuse.commands.usage import options
from railfuse.runs.store import FORMAT

TESTS = Path(__file__).parents[1] / "tests"
sys.path.insert(0, str(TESTS))
import fakes  # noqa: E402
import runs_of_track  # noqa: E402

DOCS = Path(__file__).parents[1] / "docs"
SMALL_NETWORK = ["method.epochs=2", "method.height=16", "method.width=16"]
SMALL_BACKBONE = "method.backbone=backbone"
DETECTORS = ["mahalanobis", "isolation_forest", "patchcore", "anomaly_dino"]
BEARINGS = ["fault_lines", "kurtogram"]
NOT_FOR_SIGNALS = ["pretrained", "fast_rcnn", "mrc_csn", "lwvaf_paper", "coral", "dann", *DETECTORS, *BEARINGS]
# By name: what writes the data, the methods, and further settings.
CASES: dict[str, tuple[Callable[..., Path], list[str], list[str]]] = {
    "images": (
        fakes.pictures,
        ["auto", "pretrained", "fast_rcnn", "mrc_csn", "pjr_gafn"],
        [*SMALL_NETWORK, "method.size=4", SMALL_BACKBONE, "seeds=1"],
    ),
    "table": (fakes.feature_table, ["auto", "pso_rbf", "svm", "mlp", "cnn"], ["method.epochs=2", "seeds=2"]),
    "signals": (
        fakes.recordings,
        [name for name in options("method") if name not in NOT_FOR_SIGNALS],
        [*SMALL_NETWORK, "method.size=4", "method.kernels=84", "method.trees=10", "dataset.max_rate=300", "seeds=1"],
    ),
    "own": (fakes.recordings, ["mine.Net", "mine.forest", "spectral.Spectral"], [*SMALL_NETWORK, "seeds=1"]),
    "12khz": (fakes.impacts, ["auto", "cnn"], [*SMALL_NETWORK, "method.view=envelope", "seeds=1"]),
    "bearings": (
        partial(fakes.impacts, rpm=1800, bpfo=3.57, bpfi=5.4),
        ["auto", "cnn", *BEARINGS],
        [*SMALL_NETWORK, "seeds=1"],
    ),
    "detect": (fakes.pictures, ["auto", *DETECTORS], ["task=detect", SMALL_BACKBONE, "seeds=1"]),
    "scan": (runs_of_track.both_sensors, ["auto", "pnn"], ["dataset.events=events.csv", SMALL_BACKBONE, "seeds=1"]),
}
KEPT = ("data", "new", "run", "expected", "backbone", "survey", "mine.py", "spectral.py", "outputs/mlflow.db")


def railfuse(*arguments: str) -> None:
    if cli.main(list(arguments)):
        sys.exit(f"railfuse {' '.join(arguments)} failed")


def without_drawings(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
    return None if "figures" in entry.name or ".html" in entry.name else entry


def pack(archive: Path, write_data: Callable[..., Path], methods: list[str], settings: list[str]) -> None:
    fakes.save_tiny_backbone("backbone")
    for name, code in re.findall(r"(?s)```python\n# (\S+)\n(.*?)```", (DOCS / "your-method.md").read_text()):
        Path(name).write_text(code)
    training = write_data("data")
    new = write_data("new", seed=1)
    railfuse("train", "-m", f"dataset.path={training}", f"method={','.join(methods)}", *settings, "output_dir=run")
    for method in methods:
        chosen = "model=run", f"configuration={method}", "trust=[mine,spectral]"
        railfuse(
            "scan" if "dataset.events=events.csv" in settings else "predict",
            *chosen,
            f"input={new}",
            f"output_dir=expected/{method}",
        )
    if "lwvaf" in methods:
        railfuse("monitor", f"dataset.path={training}", "output_dir=survey")
    with tarfile.open(archive, "x:xz") as packed:
        for name in filter(os.path.exists, KEPT):
            packed.add(name, filter=without_drawings)


if __name__ == "__main__":
    os.environ.pop("MLFLOW_TRACKING_URI", None)
    mock.patch("railfuse.features.precision.has_bfloat16", return_value=False).start()  # which not every processor has
    for name, case in CASES.items():
        archive = TESTS / "stored" / f"format{FORMAT}_{name}.tar.xz"
        if not archive.exists():
            with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
                pack(archive, *case)
