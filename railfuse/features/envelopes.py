"""Spectra of a signal's envelope, which show how often it is struck, whatever then rings.

Each is a prominence: log power over its own running mean. That takes out the sensor's gain and the
specimen's resonances, and leaves the lines.
"""

import numpy as np
import scipy.fft
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from railfuse.features import spectra

TOP_HZ, LEAST_LINES = 600, 150


def prominence(power: np.ndarray) -> np.ndarray:
    levels = spectra.log(power)
    return levels - uniform_filter1d(levels, 41, axis=-1)


def geometric_edges(count: int, step: float) -> np.ndarray:
    """The starts of runs of bins, each `step` of its frequency wide, which absorb a small change of speed."""
    edges = [2.0]
    while (following := edges[-1] + max(1, edges[-1] * step)) < count:
        edges.append(following)
    return np.array(edges).astype(int).clip(max=count - 1)


def peaks(levels: np.ndarray, step: float = 0.01, blur: int = 1) -> np.ndarray:
    pooled = np.maximum.reduceat(levels, geometric_edges(levels.shape[-1], step), axis=-1)
    return maximum_filter1d(pooled, blur, axis=-1)


def line_count(points: int, rate: float) -> int:
    """How many bins of an envelope spectrum are kept: to 600 Hz, or more in a short sample."""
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
