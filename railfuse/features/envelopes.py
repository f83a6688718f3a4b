"""Spectra of a signal's envelope, which show how often it is struck, whatever then rings.

Each is a prominence: log power over its own running mean. That takes out the sensor's gain and the
specimen's resonances, and leaves the lines.
"""

import functools
from collections.abc import Callable

import numpy as np
import scipy.fft
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from railfuse.features import spectra
from railfuse.tags import tagged

TOP_HZ = 600
LEAST_LINES = 150
BACKGROUND_BINS = 41  # over which the running mean is taken
LINE_HZ = 5  # the resolution and the top of `log_envelope_spectrum`
LINES_TOP_HZ = 500


def prominence(power: np.ndarray) -> np.ndarray:
    levels = spectra.log(power)
    return levels - uniform_filter1d(levels, BACKGROUND_BINS, axis=-1)


@functools.lru_cache(maxsize=64)
def geometric_edges(count: int, step: float) -> np.ndarray:
    """The starts of runs of bins, each `step` of its frequency wide, which absorb a small change of speed."""
    edges = [2.0]
    while (following := edges[-1] + max(1, edges[-1] * step)) < count:
        edges.append(following)
    return np.array(edges).astype(int).clip(max=count - 1)


def pooled(levels: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """The highest from each edge to the next. The edges are (runs,), or (samples, runs) where each has its own."""
    edges = edges.astype(int).clip(max=levels.shape[-1] - 1)
    if edges.ndim == 1:
        return np.maximum.reduceat(levels, edges, axis=-1)
    return np.stack([np.maximum.reduceat(one, own, axis=-1) for one, own in zip(levels, edges, strict=True)])


def in_orders(
    feature: Callable[[np.ndarray, int], np.ndarray], signals: np.ndarray, bins: int, pace: np.ndarray | None
) -> np.ndarray:
    """(samples, ..., bins) of a spectrum, each where it would lie at a pace of 1. `feature` gives so many bins."""
    if pace is None:
        return feature(signals, bins)
    found = []
    for signal, own in zip(signals, pace, strict=True):
        levels = feature(signal[None], max(round(bins * own), 3))
        found.append(pooled(levels, np.round(np.arange(bins + 1) * own))[0, ..., :-1])
    return np.stack(found)


def peaks(levels: np.ndarray, step: float = 0.01, blur: int = 1) -> np.ndarray:
    return maximum_filter1d(pooled(levels, geometric_edges(levels.shape[-1], step)), blur, axis=-1)


def line_count(points: int, rate: float) -> int:
    """How many bins of an envelope spectrum are kept: to `TOP_HZ`, or more in a short sample."""
    return max(int(min(points // 4, max(TOP_HZ * points / rate, LEAST_LINES))), 3)


def squared_envelope(band: np.ndarray, lines: int) -> np.ndarray:
    """From a band of a real FFT, at the least rate that keeps `lines` bins free of aliasing."""
    analytic = scipy.fft.ifft(band, scipy.fft.next_fast_len(max(band.shape[-1], lines + 1) + lines + 1))
    return analytic.real**2 + analytic.imag**2


def lines_of(envelope: np.ndarray, lines: int) -> np.ndarray:
    envelope = envelope / (envelope.mean(axis=-1, keepdims=True) + spectra.TINY)
    return prominence(spectra.power(spectra.centred(envelope))[..., :lines])


def banded(spectrum: np.ndarray, lines: int, count: int, share: float) -> np.ndarray:
    """Envelope prominences of `count` evenly placed bands, each a `share` of the spectrum: (..., count, lines)."""
    bands = spectra.frames(spectrum, max(int(share * spectrum.shape[-1]), 1), count)
    return lines_of(squared_envelope(bands, lines), lines)


@tagged("log_envelope_spectrum")
def log_envelope_spectrum(signals: np.ndarray, rate: float, pace: np.ndarray | None = None) -> np.ndarray:
    """The field's standard feature, (samples, channels, bands), from the Hilbert envelope of the whole band.

    It is the highest line in each 5 Hz up to 500 Hz, over the median of those, as a logarithm. A slow signal has
    only the bands below its Nyquist frequency. With a `pace` for each sample, the bands are in orders.
    """
    points = signals.shape[-1]
    one_sided = scipy.fft.rfft(spectra.centred(signals))
    envelope = np.abs(scipy.fft.ifft(one_sided, points))
    lines = np.abs(scipy.fft.rfft(spectra.centred(envelope)))
    top_hz = min(LINES_TOP_HZ, rate / 2)
    edges_hz = np.linspace(0, top_hz, max(round(top_hz / LINE_HZ), 2) + 1)
    edges = np.ceil(np.multiply.outer(1 if pace is None else pace, edges_hz) * points / rate - 1e-9)
    highest = pooled(lines, edges)[..., :-1] + spectra.TINY
    return np.log(highest / np.median(highest, axis=-1, keepdims=True)).clip(min=np.log(spectra.FLOOR))
