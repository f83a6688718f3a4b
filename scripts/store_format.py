"""Pack runs as today's format stores them: `python -m scripts.store_format`.

Run it once for each new format version. Later releases are held to what it packed, so it never replaces an archive.
Each archive has the training `data`, the `run`, `new` data, and in `expected` what each method made of that.
"""

import contextlib
import os
import sys
import tarfile
import tempfile
from collections.abc import Callable
from pathlib import Path

from railfuse import cli
from railfuse.runs.store import FORMAT

TESTS = Path(__file__).parents[1] / "tests"
sys.path.insert(0, str(TESTS))
import fakes  # noqa: E402

SMALL_NETWORK = ["method.epochs=2", "method.height=16", "method.width=16"]
# By name: what writes the data, the methods, and further settings.
CASES: dict[str, tuple[Callable[..., Path], list[str], list[str]]] = {
    "images": (
        fakes.pictures,
        ["auto", "pretrained", "fast_rcnn", "mrc_csn", "pjr_gafn"],
        [*SMALL_NETWORK, "method.size=4", "method.backbone=backbone", "seeds=1"],
    ),
    "table": (fakes.feature_table, ["auto", "pso_rbf", "svm", "mlp", "cnn"], ["method.epochs=2", "seeds=2"]),
    "12khz": (fakes.impacts, ["auto", "cnn"], [*SMALL_NETWORK, "method.view=envelope", "seeds=1"]),
}
KEPT = ("data", "new", "run", "expected", "backbone", "outputs/mlflow.db")


def railfuse(*arguments: str) -> None:
    if cli.main(list(arguments)):
        sys.exit(f"railfuse {' '.join(arguments)} failed")


def without_drawings(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
    return None if "figures" in entry.name or ".html" in entry.name else entry


def pack(archive: Path, write_data: Callable[..., Path], methods: list[str], settings: list[str]) -> None:
    fakes.save_tiny_backbone("backbone")
    training, new = write_data("data"), write_data("new", seed=1)
    railfuse("train", "-m", f"dataset.path={training}", f"method={','.join(methods)}", *settings, "output_dir=run")
    for method in methods:
        railfuse("predict", "model=run", f"configuration={method}", f"input={new}", f"output_dir=expected/{method}")
    with tarfile.open(archive, "x:xz") as packed:
        for name in KEPT:
            packed.add(name, filter=without_drawings)


if __name__ == "__main__":
    os.environ.pop("MLFLOW_TRACKING_URI", None)
    for name, case in CASES.items():
        archive = TESTS / "stored" / f"format{FORMAT}_{name}.tar.xz"
        if not archive.exists():
            with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
                pack(archive, *case)
