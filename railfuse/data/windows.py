"""Cutting the recordings of each row into windows that start together at every sampling rate."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from railfuse.data.cache import Entry
from railfuse.data.modality import Modality
from railfuse.data.motion import KMH
from railfuse.errors import require
from railfuse.files import digest

MAX_SAMPLES = 5_000_000
MIN_POINTS = 8
READ_AHEAD = 8192  # points
NEARLY = 0.8  # as long as the longest piece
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
    gapped : by row, for a recording with gaps, the seconds at which each piece began and that it lasts. Its entry
        holds the pieces end to end.
    white_level : the value that was taken for white, where pictures had over 8 bits.
    """

    entries: Sequence[Entry]
    rate: float = 0.0
    channels: tuple[str, ...] = ()
    orders: Sequence[list[int]] = ()
    passband_hz: float | None = None
    gapped: Mapping[int, np.ndarray] = field(default_factory=dict)
    white_level: int | None = None

    def points(self) -> np.ndarray:
        return np.array([len(entry) for entry in self.entries])

    def pieces(self, row: int) -> np.ndarray:
        """(pieces, 2): the seconds at which each began, and that it lasts."""
        return self.gapped.get(row, np.array([[0, len(self.entries[row]) / self.rate]]))

    def stored_at(self, row: int, seconds: np.ndarray) -> np.ndarray:
        """How far into its entry those times lie, in seconds."""
        starts, durations = self.pieces(row).T
        piece = (np.searchsorted(starts, seconds + 0.5 / self.rate) - 1).clip(min=0)
        return seconds - starts[piece] + (durations.cumsum() - durations)[piece]


def unbroken(streams: Sequence[Stream], row: int) -> np.ndarray:
    """(spans, 2): the first and last second of each time in which none of a row's signals has a gap."""
    borders = np.concatenate([stream.pieces(row).cumsum(axis=1) for stream in streams])
    order = np.argsort(borders.T.ravel(), kind="stable")
    times = borders.T.ravel()[order]
    all_running = np.flatnonzero(np.cumsum(np.where(order < len(borders), 1, -1)) == len(streams))
    return np.column_stack([times[all_running], times[all_running + 1]])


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
    owners, numbers, starts_s, seconds : each sample's recording, its place and time in that, and its duration.
    window_s : the length that they were cut into, or None if each is one sample.
    left_out_s : the time in last part-windows, and in the excess of a row's longer signals.
    """

    modalities: dict[str, Modality]
    owners: np.ndarray
    numbers: np.ndarray
    starts_s: np.ndarray
    seconds: np.ndarray
    window_s: float | None
    left_out_s: float

    def meta(self, recordings: pd.DataFrame) -> pd.DataFrame:
        """From a row per recording to a row per sample, each placed in time and, given a speed, along the track."""
        meta = recordings.iloc[self.owners].reset_index(drop=True)
        meta["start_s"] = self.starts_s
        meta["seconds"] = self.seconds
        meta.insert(0, "sample", meta["recording"] + ":" + self.numbers.astype(str))
        if {"position", "speed_kmh"} <= set(meta):
            travelled = (meta["start_s"] * meta["speed_kmh"] / KMH).fillna(0)
            meta["position"] += meta.get("direction", 1) * travelled
        return meta


def cut(streams: Mapping[str, Stream], window_s: float | None, names: Sequence[str]) -> Cut:
    """Cut the recordings called `names`. One that has a picture, or is shorter than a window, is one sample."""
    signals = {name: stream for name, stream in streams.items() if stream.rate}
    if len(signals) < len(streams):
        window_s = None
    parts = _unbroken_parts(signals, len(names), window_s)
    durations = np.array([parts.points[name] / stream.rate for name, stream in signals.items()]).reshape(
        -1, len(parts.owners)
    )
    if window_s:
        whole = _whole_windows(signals, parts, window_s)
        seconds = np.where(whole, window_s, durations.min(axis=0))
        counts = whole.clip(min=1)
    else:
        seconds = durations.max(axis=0, initial=0)
        counts = np.ones(len(parts.owners), int)
    total = counts.sum()
    require(total <= MAX_SAMPLES, f"{total:,} windows exceed the limit of {MAX_SAMPLES:,}; raise dataset.window_s")
    part_of = np.repeat(np.arange(len(counts)), counts)
    owners = parts.owners[part_of]
    within = np.arange(total) - np.repeat(np.cumsum(counts) - counts, counts)

    modalities = {}
    for name, stream in streams.items():
        points = parts.points[name][part_of] if stream.rate else stream.points()[owners]
        lengths = points
        starts = parts.firsts[name][part_of] if stream.rate else np.zeros(total, int)
        if window_s:
            lengths = np.minimum(np.round(seconds[part_of] * stream.rate).astype(int), points)
            starts = starts + np.minimum(np.round(within * window_s * stream.rate).astype(int), points - lengths)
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
            white_level=stream.white_level,
        )
    recorded = np.max([stream.points() / stream.rate for stream in signals.values()] or [[0]], axis=0)
    left_out = max(float(recorded.sum() - (counts * seconds).sum()), 0)
    numbers = np.arange(total) - np.searchsorted(owners, owners)
    starts_s = parts.starts_s[part_of] + within * seconds[part_of]
    return Cut(modalities, owners, numbers, starts_s, seconds[part_of], window_s, left_out)


class Parts(NamedTuple):
    """What is cut: each one's row and time in that; and by signal, its first point and its number of points."""

    owners: np.ndarray
    starts_s: np.ndarray
    firsts: dict[str, np.ndarray]
    points: dict[str, np.ndarray]


def _unbroken_parts(signals: Mapping[str, Stream], rows: int, window_s: float | None) -> Parts:
    """A whole recording or, where it has gaps, its pieces that fill a window. If none does, its longest."""
    spans = {}
    for row in {row for stream in signals.values() for row in stream.gapped}:
        found = unbroken(list(signals.values()), row)
        lengths = np.diff(found)[:, 0]
        slack = 0.5 / max(stream.rate for stream in signals.values())
        fills = lengths + slack >= (window_s or np.inf)
        spans[row] = found[fills if fills.any() else lengths >= NEARLY * lengths.max()]
    owners = np.repeat(np.arange(rows), [len(spans[row]) if row in spans else 1 for row in range(rows)])
    firsts = {name: np.zeros(len(owners), int) for name in signals}
    parts = Parts(
        owners, np.zeros(len(owners)), firsts, {name: stream.points()[owners] for name, stream in signals.items()}
    )
    for row, found in spans.items():
        own = owners == row
        parts.starts_s[own] = found[:, 0]
        for name, stream in signals.items():
            parts.firsts[name][own] = np.round(stream.stored_at(row, found[:, 0]) * stream.rate)
            rest = parts.points[name][own] - parts.firsts[name][own]
            parts.points[name][own] = np.minimum(np.round(np.diff(found)[:, 0] * stream.rate), rest)
    return parts


def _whole_windows(signals: Mapping[str, Stream], parts: Parts, window_s: float) -> np.ndarray:
    """For each part, how many windows all of its signals fill."""
    counts = []
    for name, stream in signals.items():
        too_few = f"a window of {window_s:g} s holds under {MIN_POINTS} points of {name}; raise dataset.window_s"
        require(window_s * stream.rate >= MIN_POINTS - 0.5, too_few)
        counts.append((parts.points[name] + ROUNDING) / (window_s * stream.rate))
    return np.min(counts, axis=0).astype(int)
