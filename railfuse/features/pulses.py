"""The MI-PSO-RBF paper's nine features (its section 4.1), after removing drift and noise."""

import numpy as np
import scipy.fft

from railfuse.tags import tagged

NAMES = ("peak_to_peak", "spacing", "area", "slope", "mean", "crest_factor", "kurtosis", "rms", "skewness")
PAPER_SIX = ("peak_to_peak", "spacing", "slope", "area", "rms", "skewness")
NOISE_BANDS = 24  # in which the Wiener filter estimates the spectrum


def remove_drift(signals: np.ndarray) -> np.ndarray:
    """Subtract the line through the medians of the first and last fifth, which a central pulse cannot bend."""
    points = signals.shape[-1]
    edge = max(points // 5, 1)
    first, last = (np.median(part, axis=-1, keepdims=True) for part in (signals[..., :edge], signals[..., -edge:]))
    return signals - first - (last - first) * (np.arange(points) - (edge - 1) / 2) / max(points - edge, 1)


def remove_noise(signals: np.ndarray) -> np.ndarray:
    """A Wiener filter against a white floor, which is read off the quietest quarter of the spectrum.

    It finds its own passband, so a slow pulse is smoothed while a broadband vibration passes.
    """
    from scipy.ndimage import uniform_filter1d

    spectrum = scipy.fft.dct(signals, norm="ortho")
    power = uniform_filter1d(spectrum**2, max(signals.shape[-1] // NOISE_BANDS, 3), axis=-1)
    floor = 2 * np.quantile(power, 0.25, axis=-1, keepdims=True)
    return scipy.fft.idct(spectrum * (1 - _ratio(floor, power)).clip(0, 1), norm="ortho")


@tagged("pulse_features")
def pulse_features(signals: np.ndarray, rate: float, clean: bool = True) -> np.ndarray:
    """(samples, channels, 9), in the order of `NAMES`. Times are in seconds."""
    signals = signals.astype(float)
    if clean:
        signals = remove_noise(remove_drift(signals))
    height = np.ptp(signals, axis=-1)
    spacing = np.abs(signals.argmax(axis=-1) - signals.argmin(axis=-1)) / rate  # between the two main lobes
    mean = signals.mean(axis=-1)
    magnitude = np.abs(signals)
    centred = signals - mean[..., None]
    squares = centred * centred
    variance = squares.mean(axis=-1)
    rms = np.sqrt(variance + mean**2)
    area = magnitude.sum(axis=-1) / rate
    crest = _ratio(magnitude.max(axis=-1), rms)
    kurtosis = _ratio((squares * squares).mean(axis=-1), variance**2)
    skewness = _ratio((squares * centred).mean(axis=-1), variance**1.5)
    return np.stack([height, spacing, area, _ratio(height, spacing), mean, crest, kurtosis, rms, skewness], axis=-1)


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """0 for a silent channel."""
    return np.divide(top, bottom, out=np.zeros(np.broadcast(top, bottom).shape), where=bottom > 0)
