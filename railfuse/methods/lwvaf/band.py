"""Finding the corrugation band without labels."""

import numpy as np

from railfuse.data.samples import Modality
from railfuse.features.levels import Band, band_powers

STEPS = 12  # narrow bands per octave
SPAN = 7  # of which a corrugation band has this many: a ratio of 1.5, like the paper's 400 to 600 Hz
MOST_WINDOWS = 2000
LEAST_CYCLES = 10  # in a window, of the lowest band
QUIET_QUANTILE = 0.25


def narrow_bands(modality: Modality, passband: Band) -> tuple[np.ndarray, np.ndarray]:
    """The edges of twelfth-octave bands, and every window's power in them: (windows, channels, bands)."""
    top = min(passband[1], modality.passband_hz or modality.rate / 2)
    bottom = min(max(passband[0], LEAST_CYCLES * modality.rate / np.median(modality.lengths())), top / 2)
    edges = np.geomspace(bottom, top, round(STEPS * np.log2(top / bottom)) + 1)
    return edges, modality.uncached().derive(band_powers, rate=modality.rate, edges=edges)


def find_bands(modality: Modality, passband: Band) -> np.ndarray:
    """For each channel, the band whose power most often rises above what the rest of the spectrum predicts.

    Corrugation comes and goes along the track at one pitch. A resonance is always there, and a change of
    gain lifts every band alike, so neither counts.
    """
    rows = np.linspace(0, len(modality) - 1, min(len(modality), MOST_WINDOWS)).astype(int)
    edges, powers = narrow_bands(modality.take(rows), passband)
    powers += 1e-12 * powers.mean(axis=(0, 2), keepdims=True) + 1e-300
    quiet = np.quantile(powers, QUIET_QUANTILE, axis=0)
    expected = quiet * np.median(powers / quiet, axis=2, keepdims=True)
    excess = (powers * np.log(powers / expected).clip(min=0) / powers.sum(axis=2, keepdims=True)).mean(axis=0)
    taper = np.hanning(SPAN + 2)[1:-1]  # so that a peak ends up in the middle of its band
    starts = np.array([np.convolve(channel, taper, "valid").argmax() for channel in excess])
    return np.column_stack([edges[starts], edges[starts + SPAN]]).round(2)
