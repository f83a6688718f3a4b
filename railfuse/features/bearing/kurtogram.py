"""The textbook analysis: the most impulsive band, and the height of each fault's line in its envelope spectrum."""

import numpy as np
import scipy.fft

from railfuse.features import spectra
from railfuse.features.bearing.lines import DECIBELS, FAULTS, HARMONICS, SLIP, impact_orders
from railfuse.tags import tagged

DIVISIONS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32)  # of the spectrum, as in the fast kurtogram's 1/3-binary tree
NARROWEST = 3  # band, in multiples of the highest fault frequency
ENDS = 0.02  # of an envelope, which hold the filter's transients


@tagged("kurtogram_lines")
def kurtogram_lines(
    signals: np.ndarray,
    rate: np.ndarray,
    rpm: np.ndarray,
    bpfo: np.ndarray,
    bpfi: np.ndarray,
    bsf: np.ndarray,
    ftf: np.ndarray,
) -> np.ndarray:
    """(samples, channels, `FAULTS` but the cage), the mean level of three harmonics, in dB over the median.

    The other arguments have a value per sample.
    """
    found = np.zeros((*signals.shape[:2], len(FAULTS) - 1), np.float32)
    for row, channel in zip(*np.nonzero(np.ptp(signals, axis=-1)), strict=True):
        orders = impact_orders(bpfo[row], bpfi[row], bsf[row], ftf[row])
        bins = np.array([orders[fault][0] for fault in FAULTS[:-1]]) * rpm[row] / 60 * signals.shape[-1] / rate[row]
        if not np.isfinite(bins).any():
            continue
        envelope = _most_impulsive(scipy.fft.rfft(spectra.centred(signals[row, channel])), NARROWEST * np.nanmax(bins))
        power = spectra.power(spectra.centred(np.sqrt(envelope))) + spectra.TINY
        floor = np.median(power[: int(NARROWEST * np.nanmax(bins)) + 2])
        for fault in np.flatnonzero(HARMONICS[-1] * bins < len(power) - 1):
            lines = bins[fault] * HARMONICS[:, None]
            is_near = np.abs(np.arange(len(power)) - lines) <= np.maximum(SLIP * lines, 1)
            found[row, channel, fault] = DECIBELS * np.log((power * is_near).max(axis=1) / floor).mean()
    return found


def _most_impulsive(transform: np.ndarray, narrowest: float) -> np.ndarray:
    """The squared envelope of the band with the highest kurtosis."""
    best = (-np.inf, np.empty(0))
    for division in DIVISIONS:
        width = len(transform) // division
        if division > 1 and width < narrowest:
            break
        bands = transform[: width * division].reshape(division, width)
        envelopes = np.abs(scipy.fft.ifft(bands, scipy.fft.next_fast_len(2 * width))).astype(float) ** 2
        end = int(ENDS * envelopes.shape[1]) + 1
        inner = envelopes[:, end:-end]
        kurtosis = (inner**2).mean(axis=1) / (inner.mean(axis=1) ** 2 + spectra.TINY**2)
        if kurtosis.max() > best[0]:
            best = kurtosis.max(), envelopes[kurtosis.argmax()]
    return best[1]
