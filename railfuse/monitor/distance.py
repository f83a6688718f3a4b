"""Resampling a recording from time to distance, and its spectrum in each 5 m."""

import functools
import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import scipy.fft
from scipy.ndimage import median_filter, minimum_filter1d

from railfuse.data.motion import KMH, Motion
from railfuse.data.windows import Stream
from railfuse.features import wavelengths
from railfuse.features.wavelengths import BANDS, EDGES, SLOWEST_KMH, WAVENUMBERS

CELL_M = 5
FRAME_M = 10  # of track behind one spectrum
SHORTEST_FRAME_M = 2
LEAST_WAVES = 8  # in a frame
IMPACT_M = 1
IMPACT_POWER = 3  # times that of the track around it
MOST_POINTS = 1 << 18  # read at a time
MOST_CELLS = 256  # at a time
OVERSAMPLING = 6  # points a cycle, at which straight lines between them lose little


@dataclass
class Frames:
    """Successive cells that were passed without stopping.

    Parameters
    ----------
    motion : their recording's.
    centres, starts : (cells,), in metres travelled: of each cell, and of its frame, which stays within the recording.
    length : of a frame, in metres.
    """

    motion: Motion
    centres: np.ndarray
    starts: np.ndarray
    length: float

    def time_at(self, travelled: np.ndarray) -> np.ndarray:
        return np.interp(travelled, self.motion.travelled, self.motion.times)

    @property
    def speeds_kmh(self) -> np.ndarray:
        """Over the middle half of each frame, which is what counts in its spectrum."""
        earlier, later = (self.time_at(self.starts + share * self.length) for share in (0.25, 0.75))
        return (KMH * self.length / 2 / (later - earlier)).round(6)


def frames_of(motion: Motion, unbroken: np.ndarray, rate: float) -> Iterator[Frames]:
    """A recording's cells, a bounded number of points at a time. Where it can, each lies on a whole 5 m of chainage.

    `unbroken` is (spans, 2), the seconds between which the recording has no gap.
    """
    for span, (began, ended) in itertools.product(motion.spans(SLOWEST_KMH / KMH), unbroken):
        times = motion.times[span][[0, -1]].clip(began, ended)
        first, last = np.interp(times, motion.times, motion.travelled)
        length = min(FRAME_M, last - first)
        if length < SHORTEST_FRAME_M:
            continue
        start, end = np.nan_to_num(motion.position_at(times))
        lead = (CELL_M / 2 + (start if end < start else -start)) % CELL_M
        centres = np.arange(first + min(lead, (last - first) / 2 if last - first < CELL_M else lead), last, CELL_M)
        blocks = np.interp(centres, motion.travelled, motion.times) * rate // MOST_POINTS
        is_first = (np.diff(blocks, prepend=-1) > 0) | (np.arange(len(centres)) % MOST_CELLS == 0)
        for part in np.split(centres, np.flatnonzero(is_first)[1:]):
            yield Frames(motion, part, (part - length / 2).clip(first, last - length), length)


def measure(frames: Frames, stream: Stream, row: int) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's (cells, channels, bands) mean squares, NaN if unresolved, and its (cells, channels, 2) extremes."""
    begin, finish = frames.time_at(np.array([frames.starts[0], frames.starts[-1] + frames.length]))
    first = int(begin * stream.rate)
    missing = round((begin - stream.stored_at(row, begin)) * stream.rate)  # in the gaps before
    values = (
        stream.entries[row].read(max(first - missing, 0), int(finish * stream.rate) + 2 - missing).T[stream.orders[row]]
    )
    values -= values[:, :1].copy()  # so that a channel that stands still is exactly 0
    values -= values.mean(axis=1, keepdims=True)
    speeds = frames.speeds_kmh
    recorded_top = wavelengths.top_hz(stream.rate, stream.passband_hz)
    top = min(recorded_top, speeds.max() / KMH * EDGES[-1])

    # Fine enough that nothing below `top` is folded into the bands, even at the lowest speed.
    finest = top / (speeds.min() / KMH)
    points = scipy.fft.next_fast_len(int(FRAME_M * (finest + min(finest, EDGES[-1]))) + 2, real=True)
    step = FRAME_M / points
    offsets = np.round((frames.starts - frames.starts[0]) / step).astype(int)
    taper = np.hanning(max(round(frames.length / step), 3)).astype(np.float32)
    times = frames.time_at(frames.starts[0] + step * np.arange(offsets[-1] + len(taper)))
    along = _sampled(values, top / stream.rate, times * stream.rate - first)

    along *= _without_impacts(along, round(IMPACT_M / step))
    cut = np.lib.stride_tricks.sliding_window_view(along, len(taper), axis=1)[:, offsets] * taper
    spectra = scipy.fft.rfft(cut, points)[..., : len(_band_weights())]
    bins = np.square(spectra.real) + np.square(spectra.imag)
    powers = bins @ _band_weights()[: bins.shape[-1]] * np.float32(2 / points / np.square(taper).sum())
    is_resolved = wavelengths.resolved(speeds, recorded_top) & (WAVENUMBERS * frames.length >= LEAST_WAVES)

    borders = (frames.time_at(frames.centres - CELL_M / 2) * stream.rate - first).astype(int)
    borders = borders.clip(0, values.shape[1] - 1)
    extremes = np.stack([extreme.reduceat(values, borders, axis=1) for extreme in (np.minimum, np.maximum)], axis=-1)
    return np.where(is_resolved, powers, np.nan).transpose(1, 0, 2), extremes.transpose(1, 0, 2)


def _sampled(values: np.ndarray, top: float, places: np.ndarray) -> np.ndarray:
    """(channels, points) `values` at fractional `places`, with nothing above `top` cycles a point."""
    size = scipy.fft.next_fast_len(values.shape[1] + 2, real=True)
    kept = int(top * size) + 2
    fine_size = scipy.fft.next_fast_len(OVERSAMPLING * kept, real=True)
    spectrum = scipy.fft.rfft(values, size, norm="forward")[:, :kept]
    spectrum /= np.sinc(np.arange(spectrum.shape[1], dtype=np.float32) / fine_size) ** 2  # what the lines will lose
    fine = scipy.fft.irfft(spectrum, fine_size, norm="forward")
    places = (places * (fine_size / size)).clip(0, fine_size - 1.001)
    below = places.astype(np.intp)
    before = fine.take(below, axis=1)
    return before + (fine.take(below + 1, axis=1) - before) * (places - below).astype(np.float32)


def _without_impacts(along: np.ndarray, points: int) -> np.ndarray:
    """Weights for (channels, points), which fade out each metre that is far louder than those around it.

    A weld or a joint rings for a metre or two and fills every band. Corrugation goes on.
    """
    starts = np.arange(0, along.shape[1], points)
    powers = np.add.reduceat(np.square(along), starts, axis=1) / np.diff(starts, append=along.shape[1])
    usual = IMPACT_POWER * median_filter(powers, (1, FRAME_M // IMPACT_M + 1), mode="mirror")
    weights = np.divide(usual, powers, out=np.ones_like(powers), where=powers > usual)
    if (weights == 1).all():
        return np.ones(1, np.float32)
    weights = minimum_filter1d(weights, 3)
    return np.stack([np.interp(np.arange(along.shape[1]), starts + points / 2, one) for one in weights])


@functools.cache
def _band_weights() -> np.ndarray:
    """(bins, bands): each bin's share in each band, tilted so that a band's middle gives its displacement exactly."""
    centres = np.arange(int(EDGES[-1] * FRAME_M) + 2)
    borders = (centres[:, None, None] + [[-0.5], [0.5]]) / FRAME_M
    shares = np.diff(borders.clip(EDGES[:-1], EDGES[1:]), axis=1).reshape(-1, BANDS) * FRAME_M
    return (shares * (WAVENUMBERS * FRAME_M / centres.clip(min=1)[:, None]) ** 4).astype(np.float32)
