"""The views that `method=auto` takes of a signal. Each gives (samples, channels, features).

`points` is the usual length of a sample, on whose grid of frequencies every sample is described. A view of
lines is in orders where each sample has a `pace`, and widens each line to `blur` per cent.
"""

from collections.abc import Callable

import numpy as np
import scipy.fft
from scipy.ndimage import uniform_filter1d

from railfuse.features import envelopes, spectra
from railfuse.features.pulses import pulse_features, remove_drift
from railfuse.tags import tagged

BANDS = 128  # of a spectrum, or coefficients of a cepstrum
WHITENING_BANDS = 100  # over each of which the spectrum's level is averaged
BURST_BANDS = 16
LONGEST_BURST_FRAME = 512  # points
SCALES = 14
FINEST_SCALE = 0.35  # cycles per point
WAVELET_REACH = 6  # times its centre frequency, beyond which a wavelet has no weight
LEAST_WAVELET_POINTS = 512
Paces = np.ndarray | None


def _at_length(signals: np.ndarray, points: int) -> np.ndarray:
    """(samples, channels, parts, points): a longer sample in overlapping parts, a shorter one between zeros."""
    missing = max(points - signals.shape[-1], 0)
    signals = np.pad(spectra.centred(signals), [(0, 0), (0, 0), (missing // 2, missing - missing // 2)])
    return spectra.frames(signals, points, -(-signals.shape[-1] // points))


def _lines(
    levels: Callable[[np.ndarray, int], np.ndarray],
    signals: np.ndarray,
    rate: float,
    points: int,
    pace: Paces,
    blur: int,
) -> np.ndarray:
    """The peaks of an envelope spectrum, which `levels` gives from a signal's own and a number of bins."""
    spectrum = scipy.fft.rfft(_at_length(signals, points))
    return envelopes.peaks(envelopes.in_orders(levels, spectrum, envelopes.line_count(points, rate), pace), blur=blur)


@tagged("envelope_view")
def envelope(signals: np.ndarray, rate: float, points: int, pace: Paces = None, blur: int = 1) -> np.ndarray:
    def levels(spectrum: np.ndarray, lines: int) -> np.ndarray:
        return envelopes.banded(spectrum, lines, 1, 1.0).mean(axis=(2, 3))

    return _lines(levels, signals, rate, points, pace, blur)


@tagged("band_envelope_view")
def band_envelope(signals: np.ndarray, rate: float, points: int, pace: Paces = None, blur: int = 1) -> np.ndarray:
    """The strongest of four bands' envelope spectra."""

    def levels(spectrum: np.ndarray, lines: int) -> np.ndarray:
        return envelopes.banded(spectrum, lines, 4, 0.25).mean(axis=2).max(axis=2)

    return _lines(levels, signals, rate, points, pace, blur)


@tagged("whitened_envelope_view")
def whitened_envelope(signals: np.ndarray, rate: float, points: int, pace: Paces = None, blur: int = 3) -> np.ndarray:
    """With the spectrum flattened first, so that a weak resonance counts as much as a strong one."""

    def levels(spectrum: np.ndarray, lines: int) -> np.ndarray:
        level = uniform_filter1d(np.abs(spectrum) ** 2, max(points // 2 // WHITENING_BANDS, 3), axis=-1)
        level = level.clip(min=0) + spectra.FLOOR * level.mean(axis=-1, keepdims=True) + spectra.TINY
        return envelopes.banded(spectrum / np.sqrt(level), lines, 1, 1.0).mean(axis=(2, 3))

    return _lines(levels, signals, rate, points, pace, blur)


@tagged("log_envelope_view")
def log_envelope(signals: np.ndarray, rate: float, points: int, pace: Paces = None, blur: int = 3) -> np.ndarray:
    """Of the envelope's logarithm, which a few stray knocks cannot dominate."""

    def levels(spectrum: np.ndarray, lines: int) -> np.ndarray:
        logs = spectra.log(np.abs(scipy.fft.ifft(spectrum, points)) ** 2)
        return envelopes.prominence(spectra.power(spectra.centred(logs))[..., :lines]).mean(axis=2)

    return _lines(levels, signals, rate, points, pace, blur)


@tagged("tones_view")
def tones(signals: np.ndarray, rate: float, points: int, pace: Paces = None, blur: int = 1) -> np.ndarray:
    levels = envelopes.prominence(spectra.power(_at_length(signals, points)).mean(axis=2))
    return envelopes.peaks(envelopes.in_orders(lambda own, _: own, levels, levels.shape[-1], pace), blur=blur)


@tagged("spectrum_view")
def spectrum(signals: np.ndarray, rate: float, points: int) -> np.ndarray:
    return spectra.band_spectrum(signals, min(BANDS, points // 2))


@tagged("spectral_shape_view")
def spectral_shape(signals: np.ndarray, rate: float, points: int) -> np.ndarray:
    return spectra.centred(spectrum(signals, rate, points))


@tagged("resonances_view")
def resonances(signals: np.ndarray, rate: float, points: int) -> np.ndarray:
    """The spectrum less its trend."""
    levels = spectrum(signals, rate, points)
    return levels - uniform_filter1d(levels, levels.shape[-1] // 4 | 1, axis=-1)


@tagged("high_resonances_view")
def high_resonances(signals: np.ndarray, rate: float, points: int) -> np.ndarray:
    """The same on a linear axis, which looks closer at the top."""
    levels = spectra.band_spectrum(signals, min(BANDS, points // 2), warp=0)
    return levels - uniform_filter1d(levels, levels.shape[-1] // 8 | 1, axis=-1)


def _cepstrum(signals: np.ndarray, points: int) -> np.ndarray:
    return scipy.fft.irfft(spectra.log(spectra.power(_at_length(signals, points)).mean(axis=2)))


@tagged("cepstrum_view")
def cepstrum(signals: np.ndarray, rate: float, points: int) -> np.ndarray:
    return envelopes.peaks(np.abs(_cepstrum(signals, points))[..., : max(points // 4, 3)], step=0.02)


@tagged("low_cepstrum_view")
def low_cepstrum(signals: np.ndarray, rate: float, points: int) -> np.ndarray:
    return _cepstrum(signals, points)[..., 1 : min(BANDS, points // 2)]


@tagged("bursts_view")
def bursts(signals: np.ndarray, rate: float, points: int) -> np.ndarray:
    """How each band's level varies in time: its maximum, its median, their gap and its spread."""
    length = min(max(points // 8, 8), LONGEST_BURST_FRAME)
    frames = spectra.frames(
        spectra.centred(signals), min(length, signals.shape[-1]), max(2 * signals.shape[-1] // length, 8)
    )
    levels = spectra.log(
        spectra.bands(spectra.power(frames, length), spectra.warped(min(BURST_BANDS, length // 2), 3.0))
    )
    top = levels.max(axis=2)
    middle = np.median(levels, axis=2)
    return np.concatenate([top, middle, top - middle, levels.std(axis=2)], axis=-1)


@tagged("pulse_view")
def pulse(signals: np.ndarray, rate: float, points: int) -> np.ndarray:
    return np.concatenate([pulse_features(signals, rate, clean) for clean in (True, False)], axis=-1)


@tagged("wavelets_view")
def wavelets(signals: np.ndarray, rate: float, points: int) -> np.ndarray:
    """The size, peakedness and symmetry of the signal at fourteen scales, wherever its events lie."""
    length = signals.shape[-1]
    padded = scipy.fft.next_fast_len(2 * length)
    transform = scipy.fft.rfft(remove_drift(signals).astype(np.float32), padded)
    columns = []
    log_peaks = []
    for centre in np.geomspace(2 / points, FINEST_SCALE, SCALES):
        ratio = (np.fft.rfftfreq(padded) / centre).astype(np.float32)
        ratio = ratio[: max(np.searchsorted(ratio, WAVELET_REACH), 2)]
        # A coarse scale needs few points: 16 to its cycle.
        kept = min(scipy.fft.next_fast_len(max(3 * len(ratio), LEAST_WAVELET_POINTS)), padded)
        analytic = scipy.fft.ifft(transform[..., : len(ratio)] * ratio * np.exp(-(ratio**2) / 2), kept)
        analytic = analytic[..., : kept * length // padded] * (kept / padded)
        size = np.abs(analytic) + 1e-15
        rms = np.sqrt(np.mean(size**2, axis=-1))
        peak = size.max(axis=-1)
        log_peaks.append(np.log(peak))
        columns += [np.log(rms), np.log(peak), np.log(peak / rms), np.log(size.mean(axis=-1) / rms)]
        columns += [
            extreme(part, axis=-1) / peak for part in (analytic.real, analytic.imag) for extreme in (np.max, np.min)
        ]
    peak_profile = np.stack(log_peaks, axis=-1)  # (samples, channels, scales)
    return np.concatenate([np.stack(columns, axis=-1), spectra.centred(peak_profile), np.diff(peak_profile)], axis=-1)


View = Callable[..., np.ndarray]
ENVELOPE_VIEWS: list[View] = [envelope, band_envelope, whitened_envelope, log_envelope]
LINE_VIEWS = [*ENVELOPE_VIEWS, tones]
OTHER_VIEWS: list[View] = [spectrum, spectral_shape, resonances, high_resonances]
OTHER_VIEWS += [cepstrum, low_cepstrum, bursts, pulse, wavelets]
