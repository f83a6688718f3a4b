"""`Profile`: a spectrum against wavelength for every 5 m of every run."""

import os
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import safetensors.numpy
from threadpoolctl import threadpool_limits

from railfuse.data.motion import Motion
from railfuse.data.windows import Stream, unbroken
from railfuse.files import replacing
from railfuse.monitor import distance

MOST_THREADS = 8
ARRAYS = ("powers", "extremes", "gains")
RECORDING = ["batch", "owner"]  # which run of the monitor, and which row of its manifest


@dataclass
class Profile:
    """The cells of one recording follow each other in time.

    Parameters
    ----------
    cells : a row each: what the manifest says of its recording, its `time_s`, the metres `travelled` in that, its
        `speed_kmh`, its `position`, and the `drift_m` that aligns that with earlier runs.
    powers : (cells, channels, bands), as recorded. NaN where a band was not resolved or a sensor was silent.
    extremes : (cells, channels, 2), the signal's lowest and highest value.
    gains : (cells, channels), by which a sensor's power has changed since the rail's first run.
    """

    cells: pd.DataFrame
    powers: np.ndarray
    extremes: np.ndarray
    gains: np.ndarray

    @classmethod
    def of(cls, recordings: pd.DataFrame, motions: Mapping[int, Motion], streams: Sequence[Stream]) -> Profile | None:
        """For those `recordings`, by their `owner`. None if none goes far enough."""
        rate = max(stream.rate for stream in streams)
        work = [
            (owner, frames)
            for owner in recordings["owner"]
            for frames in distance.frames_of(motions[owner], unbroken(streams, owner), rate)
        ]
        if not work:
            return None
        with threadpool_limits(1), ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS)) as threads:
            cells, powers, extremes = zip(
                *threads.map(partial(_measured, streams), *zip(*work, strict=True)), strict=True
            )
        table = pd.DataFrame({name: np.concatenate([part[name] for part in cells]) for name in cells[0]})
        table = table.merge(recordings, on="owner").assign(drift_m=0.0)
        gains = np.ones((len(table), powers[0].shape[1]), np.float32)
        return cls(table, np.concatenate(powers), np.concatenate(extremes), gains)

    def __len__(self) -> int:
        return len(self.cells)

    def take(self, rows: Any) -> Profile:
        cells = self.cells.iloc[rows].reset_index(drop=True)
        return Profile(cells, *(getattr(self, name)[rows] for name in ARRAYS))

    def joined(self, later: Profile) -> Profile:
        arrays = [np.concatenate([getattr(self, name), getattr(later, name)]) for name in ARRAYS]
        return Profile(pd.concat([self.cells, later.cells], ignore_index=True), *arrays)

    def spectra(self, channel: int, rows: Any = slice(None)) -> np.ndarray:
        """(cells, bands), as the sensor first read."""
        return self.powers[rows, channel] / self.gains[rows, channel, None]

    def under(self, windows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """For each window, the first of its cells and the one after the last. One without any gets the nearest.

        The two are equal if its recording has no cells at all.
        """
        longest = max(self.cells["time_s"].max(), (windows["start_s"] + windows["seconds"]).max()) + 1
        keys = pd.MultiIndex.from_frame(self.cells[RECORDING]).unique()
        ours, theirs = (keys.get_indexer(pd.MultiIndex.from_frame(table[RECORDING])) for table in (self.cells, windows))
        clock = ours * longest + self.cells["time_s"].to_numpy()
        opening = theirs * longest + windows["start_s"].to_numpy()
        starts = np.searchsorted(clock, opening)
        stops = np.searchsorted(clock, opening + windows["seconds"].to_numpy())
        starts = np.minimum(starts, np.searchsorted(ours, theirs, "right") - 1)
        stops = np.maximum(stops, starts + 1)
        return np.where(theirs < 0, 0, starts), np.where(theirs < 0, 0, stops)

    def save(self, folder: Path) -> None:
        with replacing(folder / "cells.parquet") as draft:
            self.cells.to_parquet(draft, index=False)
        with replacing(folder / "cells.safetensors") as draft:
            safetensors.numpy.save_file({name: np.ascontiguousarray(getattr(self, name)) for name in ARRAYS}, draft)

    @classmethod
    def load(cls, folder: Path) -> Profile:
        return cls(
            pd.read_parquet(folder / "cells.parquet"), **safetensors.numpy.load_file(folder / "cells.safetensors")
        )


def _measured(streams: Sequence[Stream], owner: int, frames: distance.Frames) -> tuple[dict, np.ndarray, np.ndarray]:
    """The cells' columns, powers and extremes."""
    times = frames.time_at(frames.centres)
    columns = {"owner": np.full(len(times), owner), "time_s": times, "travelled": frames.centres}
    columns |= {"speed_kmh": frames.speeds_kmh, "position": frames.motion.position_at(times)}
    powers, extremes = zip(*(distance.measure(frames, stream, owner) for stream in streams), strict=True)
    return columns, np.concatenate(powers, axis=1), np.concatenate(extremes, axis=1)
