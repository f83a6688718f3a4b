"""The views that `method=auto` takes of a signal. Each gives (samples, channels, features).

`points` is the usual length of a sample, on whose grid of frequencies every sample is described.
"""

from collections.abc import Callable

import numpy as np
import scipy.fft
from scipy.ndimage import uniform_filter1d

from railfuse.features import envelopes, spectra
from railfuse.features.pulses import pulse_features, remove_drift


def _at_length(signals: np.ndarray, points: int) -> np.ndarray:
    """(samples, channels, parts, points): a longer sample in overlapping parts, a shorter one between zeros."""
    signals, missing = spectra.centred(signals), max(points - signals.shape[-1], 0)
    signals = np.pad(signals, [(0, 0), (0, 0), (missing // 2, missing - missing // 2)])
    return spectra.frames(signals, points, -(-signals.shape[-1] // points))


def _spectrum(signals: np.ndarray, rate: float, points: int) -> tuple[np.ndarray, int]:
    return scipy.fft.rfft(_at_length(signals, points)), envelopes.line_count(points, rate)


def envelope(signals: np.ndarray, rate: float, points: int) -> np.ndarray:
    spectrum, lines = _spectrum(signals, rate, points)
    return envelopes.peaks(envelopes.banded(spectrum, lines, 1, 1.0).mean(axis=(2, 3)))


def band_envelope(signals: np.ndarray, rate: float, points: int) -> np.ndarray:
    """The strongest of four bands' envelope spectra."""
    spectrum, lines = _spectrum(signals, rate, points)
    return envelopes.peaks(envelopes.banded(spectrum, lines, 4, 0.25).mean(axis=2).max(axis=2))


def whitened_envelope(signals: np.ndarray, rate: float, points: int) -> np.ndarray:
    """With the spectrum flattened first, so that a weak resonance counts as much as a strong one."""
    spectrum, lines = _spectrum(signals, rate, points)
    level = uniform_filter1d(np.abs(spectrum) ** 2, max(points // 200, 3), axis=-1)
    flat = spectrum / np.sqrt(level.clip(min=0) + 1e-10 * level.mean(axis=-1, keepdims=True) + spectra.TINY)
    return envelopes.peaks(envelopes.banded(flat, lines, 1, 1.0).mean(axis=(2, 3)), blur=3)


def log_envelope(signals: np.ndarray, rate: float, points: int) -> np.ndarray:
    """Of the envelope's logarithm, which a few stray knocks cannot dominate."""
    spectrum, lines = _spectrum(signals, rate, points)
    levels = spectra.log(np.abs(scipy.fft.ifft(spectrum, points)) ** 2)
    return envelopes.peaks(
        envelopes.prominence(spectra.power(spectra.centred(levels))[..., :lines]).mean(axis=2), blur=3
    )


def tones(signals: np.ndarray, rate: float, points: int) -> np.ndarray:
    return envelopes.peaks(envelopes.prominence(spectra.power(_at_length(signals, points)).mean(axis=2)))


def spectrum(signals: np.ndarray, rate: float, points: int) -> np.ndarray:
    return spectra.band_spectrum(signals, min(128, points // 2))


def spectral_shape(signals: np.ndarray, rate: float, points: int) -> np.ndarray:
    return spectra.centred(spectrum(signals, rate, points))


def resonances(signals: np.ndarray, rate: float, points: int) -> np.ndarray:
    """The spectrum less its trend."""
    levels = spectrum(signals, rate, points)
    return levels - uniform_filter1d(levels, levels.shape[-1] // 4 | 1, axis=-1)


def high_resonances(signals: np.ndarray, rate: float, points: int) -> np.ndarray:
    """The same on a linear axis, which looks closer at the top."""
    levels = spectra.band_spectrum(signals, min(128, points // 2), warp=0)
    return levels - uniform_filter1d(levels, levels.shape[-1] // 8 | 1, axis=-1)


def _cepstrum(signals: np.ndarray, points: int) -> np.ndarray:
    return scipy.fft.irfft(spectra.log(spectra.power(_at_length(signals, points)).mean(axis=2)))


def cepstrum(signals: np.ndarray, rate: float, points: int) -> np.ndarray:
    return envelopes.peaks(np.abs(_cepstrum(signals, points))[..., : max(points // 4, 3)], step=0.02)


def low_cepstrum(signals: np.ndarray, rate: float, points: int) -> np.ndarray:
    return _cepstrum(signals, points)[..., 1 : min(128, points // 2)]


def bursts(signals: np.ndarray, rate: float, points: int) -> np.ndarray:
    """How each band's level varies in time: its maximum, its median, their gap and its spread."""
    length = min(max(points // 8, 8), 512)
    frames = spectra.frames(
        spectra.centred(signals), min(length, signals.shape[-1]), max(2 * signals.shape[-1] // length, 8)
    )
    levels = spectra.log(spectra.bands(spectra.power(frames, length), spectra.warped(min(16, length // 2), 3.0)))
    top, middle = levels.max(axis=2), np.median(levels, axis=2)
    return np.concatenate([top, middle, top - middle, levels.std(axis=2)], axis=-1)


def pulse(signals: np.ndarray, rate: float, points: int) -> np.ndarray:
    return np.concatenate([pulse_features(signals, rate, clean) for clean in (True, False)], axis=-1)


def wavelets(signals: np.ndarray, rate: float, points: int) -> np.ndarray:
    """The size, peakedness and symmetry of the signal at fourteen scales, wherever its events lie."""
    length = signals.shape[-1]
    padded = scipy.fft.next_fast_len(2 * length)
    transform, columns = scipy.fft.rfft(remove_drift(signals).astype(np.float32), padded), []
    for centre in np.geomspace(2 / points, 0.35, 14):
        ratio = (np.fft.rfftfreq(padded) / centre).astype(np.float32)
        ratio = ratio[: max(np.searchsorted(ratio, 6), 2)]
        # A coarse scale needs few points: 16 to its cycle.
        kept = min(scipy.fft.next_fast_len(max(3 * len(ratio), 512)), padded)
        analytic = scipy.fft.ifft(transform[..., : len(ratio)] * ratio * np.exp(-(ratio**2) / 2), kept)
        analytic = analytic[..., : kept * length // padded] * (kept / padded)
        size = np.abs(analytic) + 1e-15
        rms, peak = np.sqrt(np.mean(size**2, axis=-1)), size.max(axis=-1)
        columns += [np.log(rms), np.log(peak), np.log(peak / rms), np.log(size.mean(axis=-1) / rms)]
        columns += [
            extreme(part, axis=-1) / peak for part in (analytic.real, analytic.imag) for extreme in (np.max, np.min)
        ]
    table = np.stack(columns, axis=-1)
    return np.concatenate([table, spectra.centred(table[..., 1::8]), np.diff(table[..., 1::8])], axis=-1)


View = Callable[[np.ndarray, float, int], np.ndarray]
ENVELOPE_VIEWS: list[View] = [envelope, band_envelope, whitened_envelope, log_envelope]
OTHER_VIEWS: list[View] = [tones, spectrum, spectral_shape, resonances, high_resonances]
OTHER_VIEWS += [cepstrum, low_cepstrum, bursts, pulse, wavelets]
