"""Cutting the recordings of each row into windows that start together at every sampling rate."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from railfuse.data.cache import Entry
from railfuse.data.modality import Modality
from railfuse.errors import require
from railfuse.files import digest

MAX_SAMPLES = 5_000_000
MIN_POINTS = 8
READ_AHEAD = 8192  # points
ROUNDING = 0.499  # points that a last window may lack, where a window is no whole number of them


@dataclass
class Stream:
    """One modality, uncut.

    Parameters
    ----------
    entries : a cached recording per manifest row, (points, channels) or (height, width, 3).
    rate : in Hz; 0 for pictures.
    channels : the names of those that are used.
    orders : for each recording, the place of each of those channels in it.
    passband_hz : the top of the band that the recordings were limited to, if any.
    """

    entries: Sequence[Entry]
    rate: float = 0.0
    channels: tuple[str, ...] = ()
    orders: Sequence[list[int]] = ()
    passband_hz: float | None = None

    def points(self) -> np.ndarray:
        return np.array([len(entry) for entry in self.entries])


class Span(NamedTuple):
    """A part of one recording, (channels, points), from its point `start`."""

    owner: int
    start: int
    values: np.ndarray


@dataclass
class Windows:
    """A `Source` that reads each window from its recording when asked.

    Parameters
    ----------
    stream : the recordings.
    owners, starts, lengths : each window's recording, first point and number of points.
    """

    stream: Stream
    owners: np.ndarray
    starts: np.ndarray
    lengths: np.ndarray

    def __post_init__(self) -> None:
        self._last_read = Span(-1, 0, np.empty(0))  # short windows are mostly asked for in order

    def __len__(self) -> int:
        return len(self.owners)

    def __getitem__(self, row: int) -> np.ndarray:
        owner = self.owners[row]
        entry = self.stream.entries[owner]
        if not self.stream.rate:
            return entry.read()
        start = self.starts[row]
        stop = start + self.lengths[row]
        span = self._last_read
        if span.owner != owner or start < span.start or stop > span.start + span.values.shape[-1]:
            values = entry.read(start, max(stop, start + READ_AHEAD))
            span = Span(owner, start, values.T[self.stream.orders[owner]])
            self._last_read = span
        return span.values[:, start - span.start : stop - span.start]

    @property
    def shapes(self) -> np.ndarray:
        if not self.stream.rate:
            return np.array([entry.facts["shape"] for entry in self.stream.entries])[self.owners]
        return np.column_stack([np.full(len(self), len(self.stream.channels)), self.lengths])


@dataclass
class Cut:
    """Recordings as samples.

    Parameters
    ----------
    modalities : by name.
    owners, numbers, seconds : each sample's recording, its place in that, and its duration.
    window_s : the length that they were cut into, or None if each is one sample.
    left_out_s : the time in last part-windows, and in the excess of a row's longer signals.
    """

    modalities: dict[str, Modality]
    owners: np.ndarray
    numbers: np.ndarray
    seconds: np.ndarray
    window_s: float | None
    left_out_s: float

    def meta(self, recordings: pd.DataFrame) -> pd.DataFrame:
        """From a row per recording to a row per sample, each placed in time and, given a speed, along the track."""
        meta = recordings.iloc[self.owners].reset_index(drop=True)
        meta["start_s"] = self.numbers * self.seconds
        meta["seconds"] = self.seconds
        meta.insert(0, "sample", meta["recording"] + ":" + self.numbers.astype(str))
        if {"position", "speed_kmh"} <= set(meta):
            travelled = (meta["start_s"] * meta["speed_kmh"] / 3.6).fillna(0)
            meta["position"] += meta.get("direction", 1) * travelled
        return meta


def cut(streams: Mapping[str, Stream], window_s: float | None, names: Sequence[str]) -> Cut:
    """Cut the recordings called `names`. One that has a picture, or is shorter than a window, is one sample."""
    signals = {name: stream for name, stream in streams.items() if stream.rate}
    if len(signals) < len(streams):
        window_s = None
    durations = np.array([stream.points() / stream.rate for stream in signals.values()]).reshape(-1, len(names))
    if window_s:
        whole = _whole_windows(signals, window_s)
        seconds = np.where(whole, window_s, durations.min(axis=0))
        counts = whole.clip(min=1)
    else:
        seconds = durations.max(axis=0, initial=0)
        counts = np.ones(len(names), int)
    total = counts.sum()
    require(total <= MAX_SAMPLES, f"{total:,} windows exceed the limit of {MAX_SAMPLES:,}; raise dataset.window_s")
    owners = np.repeat(np.arange(len(names)), counts)
    numbers = np.arange(total) - np.repeat(np.cumsum(counts) - counts, counts)

    modalities = {}
    for name, stream in streams.items():
        points = stream.points()[owners]
        lengths = points
        starts = np.zeros(total, int)
        if window_s:
            lengths = np.minimum(np.round(seconds[owners] * stream.rate).astype(int), points)
            starts = np.minimum(np.round(numbers * window_s * stream.rate).astype(int), points - lengths)
        if stream.rate:
            short = f"{names[owners[lengths.argmin()]]} has under {MIN_POINTS} points of {name}; remove its row"
            require(lengths.min() >= MIN_POINTS, short)
        content = [(entry.facts["checksum"], entry.facts["shape"]) for entry in stream.entries]
        modalities[name] = Modality(
            "signal" if stream.rate else "image",
            Windows(stream, owners, starts, lengths),
            np.arange(total),
            stream.channels,
            stream.rate,
            digest(content, stream.orders, stream.rate, window_s, counts.tolist(), seconds.tolist()),
            passband_hz=stream.passband_hz,
        )
    left_out = (durations.max(axis=0, initial=0) - counts * seconds).clip(min=0)
    return Cut(modalities, owners, numbers, seconds[owners], window_s, float(left_out.sum()))


def _whole_windows(signals: Mapping[str, Stream], window_s: float) -> np.ndarray:
    """For each recording, how many windows all of its signals fill."""
    counts = []
    for name, stream in signals.items():
        too_few = f"a window of {window_s:g} s holds under {MIN_POINTS} points of {name}; raise dataset.window_s"
        require(window_s * stream.rate >= MIN_POINTS - 0.5, too_few)
        counts.append((stream.points() + ROUNDING) / (window_s * stream.rate))
    return np.min(counts, axis=0).astype(int)
