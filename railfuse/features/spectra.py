"""Spectral building blocks. Signals are (..., points), and time is the last axis."""

import functools

import numpy as np
import scipy.fft

from railfuse.tags import tagged

TINY = 1e-30
FLOOR = 1e-10  # of the mean power: 100 dB
USUAL_WARP = 4.0
POINTS_PER_BAND = 16  # in each of Welch's frames


def centred(signals: np.ndarray) -> np.ndarray:
    return signals - signals.mean(axis=-1, keepdims=True, dtype=np.float64).astype(signals.dtype)


def power(signals: np.ndarray, points: int | None = None) -> np.ndarray:
    """Hann-windowed power per bin, scaled so that white noise reads the same at any length."""
    window = hann(signals.shape[-1])
    spectrum = scipy.fft.rfft(signals * (window / np.linalg.norm(window)), points)
    return spectrum.real**2 + spectrum.imag**2


def log(values: np.ndarray) -> np.ndarray:
    """The logarithm, with a floor below each row's mean."""
    return np.log(values + FLOOR * values.mean(axis=-1, keepdims=True) + TINY)


def warped(count: int, warp: float) -> np.ndarray:
    """Points from 0 to 1 that crowd towards 0 as `warp` grows, like the mel scale."""
    even = np.linspace(0, 1, count)
    return np.expm1(warp * even) / np.expm1(warp) if warp else even


def bands(spectra: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Triangular averages around `centres`, given as shares of the last axis. Narrow ones interpolate."""
    return spectra @ _triangles(spectra.shape[-1], tuple(centres), spectra.dtype)


@functools.lru_cache(maxsize=16)
def _triangles(bins: int, centres: tuple[float, ...], kind: np.dtype) -> np.ndarray:
    places = np.array(centres) * (bins - 1)
    widths = np.maximum(np.gradient(places), 1)
    weights = np.zeros((bins, len(places)), kind)
    for band, (place, width) in enumerate(zip(places, widths, strict=True)):
        near = np.arange(max(int(place - width), 0), min(int(place + width) + 1, bins))
        heights = np.maximum(1 - np.abs(near - place) / width, 0)
        weights[near, band] = heights / heights.sum()
    return weights


@functools.lru_cache(maxsize=64)
def hann(points: int) -> np.ndarray:
    """Without its zeros at both ends."""
    return np.hanning(points + 2)[1:-1].astype(np.float32)


def frames(signals: np.ndarray, length: int, count: int) -> np.ndarray:
    """`count` evenly placed frames from the first point to the last: (..., count, length)."""
    if count == 1:
        return signals[..., None, :length].copy()
    starts = np.linspace(0, signals.shape[-1] - length, count).round().astype(int)
    return np.lib.stride_tricks.sliding_window_view(signals, length, axis=-1)[..., starts, :]


@tagged("band_spectrum")
def band_spectrum(signals: np.ndarray, count: int, warp: float = USUAL_WARP) -> np.ndarray:
    """Welch's log spectrum in `count` bands: (..., count)."""
    points = signals.shape[-1]
    length = min(points, POINTS_PER_BAND * count)
    parts = frames(centred(signals), length, 2 * points // length - 1)
    return log(bands(power(parts).mean(axis=-2), warped(count, warp)))
