"""Spectra against wavelength, in narrow bands that run from the longest waves to the shortest."""

import numpy as np
from scipy.ndimage import correlate1d, median_filter

from railfuse.features.levels import MM_PER_S, powers_between
from railfuse.tags import tagged

STEPS = 40  # narrow bands in a decade; each is a twelfth of an octave
THIRD = 4  # narrow bands in a third of an octave
OCTAVE = 3 * THIRD
PEAK = 5  # narrow bands that hold one corrugation's power
# In waves per metre. They span the third-octave bands from 1,000 mm down to 10 mm.
EDGES = 10 ** (np.arange(-THIRD // 2, 2 * STEPS + THIRD // 2 + 1) / STEPS)
WAVENUMBERS = np.sqrt(EDGES[1:] * EDGES[:-1])
WAVELENGTHS_MM = 1000 / WAVENUMBERS
BANDS = len(WAVENUMBERS)
LOWEST_HZ = 5  # below this the vehicle moves on its springs
USABLE_TOP = 0.9  # of the Nyquist frequency
SLOWEST_KMH = 10


def top_hz(rate: float, passband_hz: float | None) -> float:
    return passband_hz or USABLE_TOP * rate / 2


def resolved(speed_kmh: np.ndarray, top: float) -> np.ndarray:
    """(speeds, bands): whether a band's frequencies lie within what was recorded."""
    hertz = np.multiply.outer(speed_kmh * MM_PER_S / 1000, EDGES)
    return (hertz[:, :-1] >= LOWEST_HZ) & (hertz[:, 1:] <= top) & (speed_kmh >= SLOWEST_KMH)[:, None]


@tagged("wavelength_powers")
def wavelength_powers(signals: np.ndarray, rate: float, top: float, speed_kmh: np.ndarray) -> np.ndarray:
    """(samples, channels, bands): the mean square in each, at the sample's mean speed; NaN where not `resolved`."""
    hertz = np.multiply.outer(speed_kmh * MM_PER_S / 1000, EDGES)
    return np.where(resolved(speed_kmh, top)[:, None], powers_between(signals, rate, hertz[:, None]), np.nan)


def shares(shortest_mm: float, longest_mm: float) -> np.ndarray:
    """(bands,): how much of each lies between two wavelengths."""
    low, high = np.log([1000 / longest_mm, 1000 / shortest_mm])
    return np.diff(np.log(EDGES).clip(low, high)) / np.diff(np.log(EDGES))


def band_means(powers: np.ndarray, width: int = PEAK) -> np.ndarray:
    """The mean over each band and its neighbours, along the last axis. A band that is NaN stays so."""
    known = ~np.isnan(powers)
    sums = correlate1d(np.where(known, powers, 0), np.ones(width), mode="constant")
    counts = correlate1d(known.astype(powers.dtype), np.ones(width), mode="constant")
    return np.where(known, sums / counts.clip(min=1), np.nan)


def running_median(values: np.ndarray, width: int) -> np.ndarray:
    """Along a spectrum, across any NaN. It keeps a slope up to both ends, and removes a peak under half its width."""
    known = np.flatnonzero(~np.isnan(values))
    if not len(known):
        return values
    return np.interp(np.arange(len(values)), known, median_filter(values[known], width, mode="nearest"))


def prominence(powers: np.ndarray) -> np.ndarray:
    """How many times each band's power is that of the trend over an octave to either side."""
    known = np.isfinite(powers) & (powers > 0)
    found = np.ones(len(powers))
    if known.sum() > PEAK:
        places = np.flatnonzero(known)
        logs = np.log(powers[known])
        level = logs - np.median(np.diff(logs) / np.diff(places)) * places
        found[known] = np.exp(level - running_median(level, 2 * OCTAVE + 1))
    return found
