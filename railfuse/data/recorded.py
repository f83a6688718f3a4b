"""A manifest's recordings once they are read, and before they are cut."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from railfuse.data import windows
from railfuse.data.modality import FullBand, Modality
from railfuse.data.motion import KMH, Motion
from railfuse.data.odometry import Odometry
from railfuse.data.samples import Samples
from railfuse.data.shafts import ByAngle, Shaft, read_shafts
from railfuse.data.streams import FileColumn
from railfuse.files import digest

NOTICEABLE_S = 1e-3
RPM_DECIMALS = 3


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
        odometry = self._odometry(search)
        return odometry.motions(notes) if odometry else {}

    def shafts(self) -> dict[int, Shaft]:
        """By row, where a channel gives the rpm."""
        odometry = self._odometry(search=False)
        return read_shafts(odometry) if odometry else {}

    def _odometry(self, search: bool) -> Odometry | None:
        sensor = next((self.columns[name] for name, stream in self.streams.items() if stream.rate), None)
        return Odometry(sensor.sheet, self.rows.meta, sensor, search) if sensor else None

    def cut(
        self, window_s: float | None, motions: Mapping[int, Motion], notes: list[str]
    ) -> tuple[Samples, np.ndarray]:
        """The samples, and the row that each came from."""
        cut = windows.cut(self.streams, window_s, list(self.rows.meta["recording"]))
        if cut.left_out_s > NOTICEABLE_S:
            notes.append(f"{cut.left_out_s:.3g} s left out, as last part-windows or the excess of a longer signal")
        meta = _moved(cut.meta(self.rows.meta), cut.owners, motions)
        modalities = {name: self._with_full_band(name, modality) for name, modality in cut.modalities.items()}
        if shafts := self.shafts():
            meta["rpm"] = _window_rpm(meta["rpm"].to_numpy(copy=True), cut, shafts)
            modalities = {name: _by_angle(modality, cut, shafts) for name, modality in modalities.items()}
        samples = replace(self.rows.take(cut.owners), modalities=modalities, meta=meta)
        return replace(samples, notes=notes, window_s=cut.window_s), cut.owners

    def _with_full_band(self, name: str, modality: Modality) -> Modality:
        stream = self.streams[name]
        common = modality.source
        if not (stream.rate and isinstance(common, windows.Windows) and "bpfo" in self.rows.meta):
            return modality
        column = self.columns[name]
        if not stream.passband_hz and (column.rates == stream.rate).all():
            return modality
        rates = column.rates[common.owners]
        starts, lengths = np.round(np.array([common.starts, common.lengths]) * rates / stream.rate).astype(int)
        source = windows.Windows(replace(stream, entries=column.even_entries), common.owners, starts, lengths)
        content = digest(modality.digest, [entry.facts["checksum"] for entry in column.even_entries])
        return replace(modality, full_band=FullBand(source, content, rates))


def _window_rpm(rpm: np.ndarray, cut: windows.Cut, shafts: Mapping[int, Shaft]) -> np.ndarray:
    for row, shaft in shafts.items():
        own = slice(*np.searchsorted(cut.owners, [row, row + 1]))
        rpm[own] = shaft.mean_rpm(cut.starts_s[own], cut.starts_s[own] + cut.seconds[own]).round(RPM_DECIMALS)
    return rpm


def _by_angle(modality: Modality, cut: windows.Cut, shafts: Mapping[int, Shaft]) -> Modality:
    varying = {row: shaft for row, shaft in shafts.items() if np.ptp(shaft.rpm)}
    if modality.kind != "signal" or not varying:
        return modality
    spans = np.column_stack([cut.starts_s, cut.starts_s + cut.seconds])
    speeds = [(row, shaft.rpm) for row, shaft in varying.items()]

    def steadied(part: Modality | FullBand) -> dict:
        source = ByAngle(part.source, modality.source_shapes(), varying, cut.owners, spans)
        return {"source": source, "digest": digest(part.digest, speeds)}

    full_band = modality.full_band and replace(modality.full_band, **steadied(modality.full_band))
    return replace(modality, full_band=full_band, **steadied(modality))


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
