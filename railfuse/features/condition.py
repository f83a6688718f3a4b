"""What rises when a machine or a track is damaged. Most is a median over time, which one knock cannot move."""

import numpy as np
from scipy.ndimage import median_filter

from railfuse.features import spectra
from railfuse.tags import tagged

FRAMES = 7  # that overlap by half
FRAME_SHARE = 4  # of a sample's points
BANDS = 64
POINTS_PER_BAND = 4
IMPULSIVENESS = "its impulsiveness"
INDICATORS = ("its level", "its strongest band", "a peak in its spectrum", IMPULSIVENESS)


def band_count(points: int) -> int:
    return int(np.clip(points // FRAME_SHARE // POINTS_PER_BAND, 2, BANDS))


@tagged("sustained_spectrum")
def sustained_spectrum(signals: np.ndarray, count: int) -> np.ndarray:
    """(samples, channels, count): log power, in the bands of `spectra.warped`."""
    return spectra.log(np.median(_band_powers(signals, count), axis=2))


@tagged("condition_indicators")
def indicators(signals: np.ndarray, count: int) -> np.ndarray:
    """(samples, channels, `INDICATORS`), as logarithms."""
    powers = _band_powers(signals, count)
    levels = spectra.log(powers.mean(axis=2))
    peak = (levels - median_filter(levels, (1, 1, count // 3 | 1), mode="nearest")).max(axis=-1)
    squares = spectra.centred(_frames(signals)).astype(float) ** 2
    kurtosis = (squares**2).mean(axis=-1) / (squares.mean(axis=-1) ** 2 + spectra.TINY**2)
    strongest = spectra.log(np.median(powers, axis=2)).max(axis=-1)
    return np.stack(
        [
            np.log(np.median(squares.mean(axis=-1), axis=-1) + spectra.TINY),
            strongest,
            peak,
            np.log(np.median(kurtosis, axis=-1).clip(min=1)),
        ],
        axis=-1,
    )


def _frames(signals: np.ndarray) -> np.ndarray:
    return spectra.frames(spectra.centred(signals), max(signals.shape[-1] // FRAME_SHARE, 4), FRAMES)


def _band_powers(signals: np.ndarray, count: int) -> np.ndarray:
    return spectra.bands(spectra.power(_frames(signals)), spectra.warped(count, spectra.USUAL_WARP))
