"""What a benchmark consists of."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

ROOT = Path(__file__).parents[2]


@dataclass
class Case:
    ours: Callable[[], Any]
    peer: Callable[[], Any]
    target: float | None
    repeats: int = 5  # the median counts
    compare: Callable[[list, list], str] = lambda ours, peer: ""  # says whether the two did equally well
    peer_scale: float = 1.0  # for a peer of which only a part is timed


def real_data(name: str) -> Path:
    folder = Path(os.environ.get("RAILFUSE_BENCH_DATA", ROOT.parent / "shared" / "data")) / name
    if not folder.is_dir():
        raise FileNotFoundError(f"set RAILFUSE_BENCH_DATA to a folder that holds {name}/manifest.csv")
    return folder


def script(module: str, *arguments: object) -> str:
    """Run a module in a process of its own, so that its start-up counts, and return what it printed."""
    line = [sys.executable, "-m", module, *map(str, arguments)]
    return subprocess.run(
        line, env=os.environ | {"PYTHONPATH": str(ROOT)}, check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def train(*arguments: object, metric: str = "accuracy") -> float:
    """The whole command, with its report and MLflow; returns the mean score."""
    folder = tempfile.mkdtemp(dir=".")
    script("railfuse", "train", *arguments, f"output_dir={folder}")
    return pd.read_csv(f"{folder}/results.csv")[metric].mean()


def accuracies(ours: list[float], peer: list[float]) -> str:
    return f"Accuracy {ours[0]:.3f} against {peer[0]:.3f}."
