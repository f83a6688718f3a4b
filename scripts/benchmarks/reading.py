"""A file to checked float32 channels, against the library that railfuse reads it with. The target is 1 / 1.2."""

import os
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from unittest import mock

import matio
import numpy as np
import pandas as pd
import pyarrow.csv
import scipy.io
import soundfile
from PIL import Image
from python_calamine import CalamineWorkbook

from railfuse.data.manifest import Manifest
from railfuse.data.readers import signals
from railfuse.data.readers.images import read_image
from scripts.benchmarks.case import Case


def table(values: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(values.round(6), columns=["x", "y"])


def photo(path: Path, values: np.ndarray) -> None:
    Image.fromarray((values[:3072] * 400 + 128).astype(np.uint8).reshape(32, 64, 3)).resize((512, 512)).save(path)


ONE_THREAD = pyarrow.csv.ReadOptions(use_threads=False)
FORMATS: dict[str, tuple[Callable, Callable]] = {
    "csv": (
        lambda path, v: table(v).to_csv(path, index=False),
        lambda path: pyarrow.csv.read_csv(path, ONE_THREAD).to_pandas(),
    ),
    "xlsx": (
        lambda path, v: table(v[:50_000]).to_excel(path, index=False),
        lambda path: np.array(CalamineWorkbook.from_path(path).get_sheet_by_index(0).to_python()[1:], np.float32),
    ),
    "parquet": (lambda path, v: table(v).to_parquet(path), lambda path: pd.read_parquet(path).to_numpy(np.float32)),
    "mat": (lambda path, v: scipy.io.savemat(path, {"v": v}, do_compression=True), matio.load_from_mat),
    "npy": (np.save, lambda path: np.load(path).astype(np.float32)),
    "wav": (lambda path, v: soundfile.write(path, v, 51_200), lambda path: soundfile.read(path, dtype="float32")),
    "flac": (lambda path, v: soundfile.write(path, v, 51_200), lambda path: soundfile.read(path, dtype="float32")),
    "jpg": (photo, lambda path: np.asarray(Image.open(path))),
}


def read(path: Path) -> object:
    if path.suffix == ".jpg":
        return read_image(path).pixels
    return sum(map(len, signals.blocks(path, signals.select(path, signals.open_channels(path), ()))))


def reading(ending: str) -> Case:
    path, (write, library) = Path(f"recording.{ending}"), FORMATS[ending]
    write(path, np.random.default_rng(0).normal(0, 0.1, (2_000_000, 2)))
    return Case(partial(read, path), lambda: len(library(path)), 0.83, 21)


def first_load() -> Case:
    """A manifest of 20 WAV files into an empty cache, with hashing and the search for copies."""
    rng = np.random.default_rng(0)
    names = [f"{number}.wav" for number in range(20)]
    for name in names:
        soundfile.write(name, rng.normal(0, 0.1, (500_000, 2)), 51_200)
    pd.DataFrame({"label": ["a", "b"] * 10, "sound": names}).to_csv("manifest.csv", index=False)

    def ours() -> int:
        with mock.patch.dict(os.environ, RAILFUSE_CACHE=tempfile.mkdtemp(dir=".")):
            return len(Manifest(path="manifest.csv").load())

    return Case(ours, lambda: [len(soundfile.read(name, dtype="float32")[0]) for name in names], 0.33, 11)


CASES = {f"read_{ending}": partial(reading, ending) for ending in FORMATS} | {"load_wav": first_load}
