"""The waits that users feel, against the same commands of the first release, from the git history."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

from scripts.benchmarks.case import ROOT, Case, accuracies, real_data

FIRST_RELEASE = "c2db8d4"


def first_release() -> Path:
    archive = subprocess.run(["git", "archive", FIRST_RELEASE], cwd=ROOT, capture_output=True, check=False)
    if archive.returncode:
        raise FileNotFoundError(f"this checkout's history lacks {FIRST_RELEASE}")
    folder = Path(tempfile.mkdtemp(dir=".")).absolute()
    subprocess.run(["tar", "x"], cwd=folder, input=archive.stdout, check=True)
    subprocess.run([sys.executable, "-m", "compileall", "-q", folder], check=True)
    return folder


def command(code: Path, *arguments: object) -> Path:
    """In a new working folder, and so with no cache or MLflow store. Returns the output folder."""
    folder = Path(tempfile.mkdtemp(dir=".")).absolute()
    line = [sys.executable, "-m", "railfuse", *map(str, arguments), "output_dir=out"]
    subprocess.run(line, cwd=folder, env=os.environ | {"PYTHONPATH": str(code)}, check=True, stdout=subprocess.DEVNULL)
    return folder / "out"


def training(target: float, repeats: int, *arguments: object) -> Case:
    def accuracy(code: Path) -> float:
        return pd.read_csv(command(code, "train", *arguments) / "results.csv")["accuracy"].mean()

    old = first_release()
    return Case(lambda: accuracy(ROOT), lambda: accuracy(old), target, repeats, accuracies)


def auto_on_cwru() -> list[str]:
    return ["dataset=manifest", f"dataset.path={real_data('cwru') / 'manifest.csv'}", "method=auto"]


def predict() -> Case:
    old = first_release()
    models = {code: command(code, "train", *auto_on_cwru()) for code in (ROOT, old)}
    row = pd.read_csv(real_data("cwru") / "manifest.csv").head(1)
    for sensor in ("drive_end", "fan_end"):
        row[sensor] = f"{real_data('cwru')}/" + row[sensor]
    row.to_csv("one.csv", index=False)

    def verdict(code: Path) -> str:
        folder = command(code, "predict", f"model={models[code]}", f"input={Path('one.csv').absolute()}")
        return pd.read_csv(folder / "verdicts.csv")["predicted"].item()

    return Case(lambda: verdict(ROOT), lambda: verdict(old), 3, 5, lambda ours, peer: f"{ours[0]} and {peer[0]}.")


CASES = {
    "wait_predict": predict,
    "wait_auto": lambda: training(3, 3, *auto_on_cwru()),
    "wait_run": lambda: training(1.5, 3, "method=pjr_gafn"),
}
