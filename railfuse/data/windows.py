"""Cutting the recordings of each row into windows that start together at every sampling rate."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from railfuse.data.cache import Entry
from railfuse.data.samples import Modality
from railfuse.errors import require
from railfuse.files import digest

MAX_SAMPLES = 5_000_000
MIN_POINTS = 8
READ_AHEAD = 8192


@dataclass
class Stream:
    """One modality, uncut: a cached recording per manifest row, and the order of each one's channels."""

    entries: Sequence[Entry]
    rate: float = 0.0  # 0 for images
    channels: tuple[str, ...] = ()
    orders: Sequence[list[int]] = ()


@dataclass
class Windows:
    """A `Source` that reads each window from its recording when asked."""

    stream: Stream
    owners: np.ndarray
    starts: np.ndarray
    lengths: np.ndarray

    def __post_init__(self) -> None:
        self._span = -1, 0, np.empty(0)  # the last part read, since short windows are mostly asked for in order

    def __len__(self) -> int:
        return len(self.owners)

    def __getitem__(self, row: int) -> np.ndarray:
        owner, start, length = self.owners[row], self.starts[row], self.lengths[row]
        if not self.stream.rate:
            return self.stream.entries[owner].read()
        holder, first, values = self._span
        if holder != owner or start < first or start + length > first + values.shape[-1]:
            read = self.stream.entries[owner].read(start, start + max(length, READ_AHEAD))
            _, first, values = self._span = owner, start, read.T[self.stream.orders[owner]]
        return values[:, start - first : start - first + length]


@dataclass
class Cut:
    modalities: dict[str, Modality]
    owners: np.ndarray  # each sample's manifest row
    numbers: np.ndarray  # its place in that row
    seconds: np.ndarray  # its duration
    left_out_s: float


def cut(streams: Mapping[str, Stream], window_s: float | None, names: Sequence[str]) -> Cut:
    """Cut every row. A row that has an image, or is shorter than a window, is one sample."""
    points = {name: np.array([len(entry) for entry in stream.entries]) for name, stream in streams.items()}
    rates = {name: stream.rate for name, stream in streams.items() if stream.rate}
    durations = np.array([points[name] / rate for name, rate in rates.items()]).reshape(len(rates), len(names))
    step = window_s if len(rates) == len(streams) else None

    counts, seconds = np.ones(len(names), int), durations.max(axis=0, initial=0)
    if step:
        for name, rate in rates.items():
            too_few = f"a window of {step:g} s holds under {MIN_POINTS} points of {name}; raise dataset.window_s"
            require(round(step * rate) >= MIN_POINTS, too_few)
        whole = [((points[name] + 0.499) / (step * rate)).astype(int) for name, rate in rates.items()]
        counts = np.min(whole, axis=0)
        seconds, counts = np.where(counts, step, durations.min(axis=0)), counts.clip(min=1)
    total = counts.sum()
    require(total <= MAX_SAMPLES, f"{total:,} windows exceed the limit of {MAX_SAMPLES:,}; raise dataset.window_s")
    owners = np.repeat(np.arange(len(names)), counts)
    numbers = np.arange(total) - np.repeat(np.cumsum(counts) - counts, counts)

    modalities, left_out = {}, np.zeros(len(names))
    for name, stream in streams.items():
        lengths, starts = points[name][owners], np.zeros(total, int)
        if step:
            kept = np.minimum(np.round(seconds[owners] * stream.rate).astype(int), lengths)
            starts, lengths = np.minimum(np.round(numbers * step * stream.rate).astype(int), lengths - kept), kept
            left_out = np.maximum(left_out, points[name] / stream.rate - counts * seconds)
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
            digest(content, stream.orders, stream.rate, step, counts.tolist(), seconds.tolist()),
        )
    return Cut(modalities, owners, numbers, seconds[owners], float(left_out.sum()))
