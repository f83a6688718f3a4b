"""A manifest's recordings once they are read, and before they are cut."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from railfuse.data import windows
from railfuse.data.motion import KMH, Motion
from railfuse.data.odometry import Odometry
from railfuse.data.samples import Samples
from railfuse.data.streams import FileColumn

NOTICEABLE_S = 1e-3


@dataclass
class Recorded:
    """Whole recordings, a row each.

    Parameters
    ----------
    rows : what the manifest says of them. It has no modalities yet.
    columns, streams : by modality, the files as they were recorded, and at one rate with one order of channels.
    """

    rows: Samples
    columns: Mapping[str, FileColumn]
    streams: Mapping[str, windows.Stream]

    def motions(self, notes: list[str], search: bool = False) -> dict[int, Motion]:
        """By row, where a channel gives the speed or the position. `search` also finds those that no cell names."""
        sensor = next((self.columns[name] for name, stream in self.streams.items() if stream.rate), None)
        return Odometry(sensor.sheet, self.rows.meta, sensor, search).motions(notes) if sensor else {}

    def cut(
        self, window_s: float | None, motions: Mapping[int, Motion], notes: list[str]
    ) -> tuple[Samples, np.ndarray]:
        """The samples, and the row that each came from."""
        cut = windows.cut(self.streams, window_s, list(self.rows.meta["recording"]))
        if cut.left_out_s > NOTICEABLE_S:
            notes.append(f"{cut.left_out_s:.3g} s left out, as last part-windows or the excess of a longer signal")
        meta = _moved(cut.meta(self.rows.meta), cut.owners, motions)
        samples = replace(self.rows.take(cut.owners), modalities=cut.modalities, meta=meta)
        return replace(samples, notes=notes, window_s=cut.window_s), cut.owners


def _moved(meta: pd.DataFrame, owners: np.ndarray, motions: Mapping[int, Motion]) -> pd.DataFrame:
    """With each window's own speed, position and direction, where its recording has a motion."""
    if not motions:
        return meta
    blanks = {"speed_kmh": np.nan, "position": np.nan, "direction": 1}
    found = {name: np.array(meta.get(name, np.full(len(meta), blank))) for name, blank in blanks.items()}
    starts = meta["start_s"].to_numpy()
    stops = starts + meta["seconds"].to_numpy()
    for row, motion in motions.items():
        own = slice(*np.searchsorted(owners, [row, row + 1]))
        found["speed_kmh"][own] = KMH * motion.mean_speeds(starts[own], stops[own])
        found["position"][own] = motion.position_at(starts[own])
        found["direction"][own] = np.where(motion.position_at(stops[own]) < found["position"][own], -1, 1)
    if np.isnan(found["position"]).all():
        found = {"speed_kmh": found["speed_kmh"]}
    return meta.assign(**found)
