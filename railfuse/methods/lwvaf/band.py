"""Finding the corrugation band without labels."""

import numpy as np

from railfuse.data.samples import Modality
from railfuse.features import wavelengths
from railfuse.features.levels import MM_PER_S, Band, band_powers
from railfuse.methods.lwvaf.background import SMOOTHED, Background

SPAN = 7  # narrow bands in a corrugation band: a ratio of 1.5, like the paper's 400 to 600 Hz
LEAST_CYCLES = 10  # in a window, of the lowest band
SCATTER = 2  # standard deviations of a band's log power that chance accounts for
# Against what comes and goes within a section, these count only where nothing does.
BETWEEN_SECTIONS = 0.01
EVERYWHERE = 0.001


def wavelength_spectra(signal: Modality) -> np.ndarray:
    """(windows, channels, bands), for a signal with speeds."""
    top = wavelengths.top_hz(signal.rate, signal.passband_hz)
    return signal.derive(wavelengths.wavelength_powers, ["speed_kmh"], rate=signal.rate, top=top)


def bands_in_mm(
    spectra: np.ndarray, speeds: np.ndarray, usual: float, seconds: float, sections: np.ndarray
) -> np.ndarray:
    """(channels, 2): the shortest and the longest wavelength of each one's band."""
    cycles = np.diff(wavelengths.EDGES) * usual * MM_PER_S / 1000 * seconds
    starts = _starts(spectra, speeds, usual, cycles, sections)
    return 1000 / np.column_stack([wavelengths.EDGES[starts + SPAN], wavelengths.EDGES[starts]])


def bands_in_hz(signal: Modality, passband: Band, sections: np.ndarray) -> np.ndarray:
    """(channels, 2), for a signal without speeds."""
    seconds = np.median(signal.lengths()) / signal.rate
    top = min(passband[1], signal.passband_hz or signal.rate / 2)
    bottom = min(max(passband[0], LEAST_CYCLES / seconds), top / 2)
    edges = np.geomspace(bottom, top, round(wavelengths.STEPS * np.log10(top / bottom)) + 1)
    spectra = signal.uncached().derive(band_powers, rate=signal.rate, edges=edges)
    starts = _starts(spectra, np.ones(len(spectra)), 1.0, np.diff(edges) * seconds, sections)
    return np.column_stack([edges[starts], edges[starts + SPAN]]).round(2)


def _starts(
    spectra: np.ndarray, speeds: np.ndarray, usual: float, cycles: np.ndarray, sections: np.ndarray
) -> np.ndarray:
    """For each channel, the first narrow band of those whose power most often rises above the background.

    Corrugation comes and goes along a section. That section's resonances are always there, and a change of gain
    lifts every band alike, so neither counts. `cycles` is each band's number of independent values in a window.
    """
    taper = np.hanning(SPAN + 2)[1:-1]  # so that a peak ends up in the middle of its band
    starts = []
    for channel in spectra.transpose(1, 0, 2):
        parts = [sections == section for section in np.unique(sections)]
        within = sum(part.mean() * _excess(channel[part], speeds[part], usual, cycles) for part in parts)
        between = _excess(channel, speeds, usual, cycles) if len(parts) > 1 else 0
        everywhere = np.log(wavelengths.prominence(np.nan_to_num(channel).mean(axis=0))).clip(min=0)
        scores = within + BETWEEN_SECTIONS * between + EVERYWHERE * everywhere
        starts.append(np.convolve(scores, taper, "valid").argmax())
    return np.array(starts)


def _excess(spectra: np.ndarray, speeds: np.ndarray, usual: float, cycles: np.ndarray) -> np.ndarray:
    """(bands,): the mean log of the power over the background, beyond chance, times the band's share of the RMS."""
    is_heard = (spectra > 0).any(axis=1)
    if not is_heard.any():
        return np.zeros(spectra.shape[1])
    expected = Background.of(spectra, speeds, usual).at(speeds[is_heard], spectra.shape[1])
    with np.errstate(divide="ignore", invalid="ignore"):
        logs = np.log(wavelengths.band_means(spectra[is_heard], SMOOTHED) / expected)
        logs -= np.nanmedian(logs, axis=1, keepdims=True)
    shares = np.sqrt(spectra[is_heard] / np.nansum(spectra[is_heard], axis=1, keepdims=True))
    return np.nan_to_num(shares * (logs - SCATTER / np.sqrt(SMOOTHED * cycles)).clip(min=0), posinf=0).mean(axis=0)
