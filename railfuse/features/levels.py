"""The LWVAF paper's features (eq. 8 to 10), all from one real FFT by Parseval's theorem."""

import functools

import numpy as np
import scipy.fft

from railfuse.features.spectra import centred
from railfuse.tags import tagged

NAMES = ("rms", "std", "energy")
ORDER = 8  # of the Butterworth band-pass, which acts forwards and backwards
MM_PER_S = 1000 / 3.6  # in 1 km/h
Band = tuple[float, float]


def bin_powers(signals: np.ndarray) -> np.ndarray:
    """Each frequency bin's share of the mean square, once the mean is removed."""
    points = signals.shape[-1]
    spectrum = scipy.fft.rfft(centred(signals), norm="forward", overwrite_x=True)
    powers = np.square(spectrum.real)
    powers += np.square(spectrum.imag)
    powers[..., 1 : (points + 1) // 2] *= 2
    return powers


@functools.lru_cache(maxsize=64)
def _passed(points: int, rate: float, passband: Band) -> np.ndarray:
    """The share of each bin's power that the filter lets through. Past Nyquist it is a high-pass."""
    low, high = (np.tan(np.pi * min(edge / rate, 0.5)) for edge in passband)
    warped = np.tan(np.pi * np.fft.rfftfreq(points)).clip(1e-12, 1e12)
    prototype = low / warped if passband[1] >= rate / 2 else (warped**2 - low * high) / (warped * (high - low))
    return ((1 + np.abs(prototype).clip(max=100) ** (2 * ORDER)) ** -2.0).round(12).astype(np.float32)


@tagged("levels")
def levels(
    signals: np.ndarray, rate: float, passband: Band, bands: np.ndarray, speed_kmh: np.ndarray | None = None
) -> np.ndarray:
    """(samples, channels, 3): RMS, standard deviation, and the mean square within each channel's band.

    A band-passed signal has no mean, so the first two are equal. `bands` is (channels, 2), in Hz; or, given each
    sample's speed, in millimetres of wavelength.
    """
    points = signals.shape[-1]
    powers = bin_powers(signals)
    passed = _passed(points, rate, tuple(passband))
    hertz = np.arange(len(passed)) * rate / points
    if speed_kmh is not None:
        bands = speed_kmh[:, None, None] * MM_PER_S / bands[:, ::-1]
    inside = (hertz >= bands[..., :1]) & (hertz <= bands[..., 1:])
    rms = np.sqrt(np.einsum("ncf,f->nc", powers, passed))
    energy = np.einsum("...f,...f->...", powers, inside * passed)
    return np.stack([rms, rms, energy], axis=-1).astype(float)


@tagged("band_powers")
def band_powers(signals: np.ndarray, rate: float, edges: np.ndarray) -> np.ndarray:
    """The mean square between each two `edges`, in Hz. A bin that straddles an edge is shared."""
    return powers_between(signals, rate, edges.reshape((1,) * (signals.ndim - 1) + (-1,)))


def powers_between(signals: np.ndarray, rate: float, edges: np.ndarray) -> np.ndarray:
    """As `band_powers`, with edges that broadcast over the signals."""
    running = np.cumsum(bin_powers(signals), axis=-1, dtype=float)
    places = (edges * signals.shape[-1] / rate - 0.5).clip(0, running.shape[-1] - 1.000001)
    below, above = (np.take_along_axis(running, places.astype(int) + step, axis=-1) for step in (0, 1))
    share = places % 1
    return np.diff(below * (1 - share) + above * share).clip(min=0)
