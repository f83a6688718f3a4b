"""Signals and images as planes of one size, (samples, channels, height, width), for networks."""

from functools import partial

import numpy as np
import scipy.fft
from PIL import Image, ImageOps

from railfuse.features import envelopes, spectra
from railfuse.tags import tagged

MEL_WARP = 3.0
COLUMNS_PER_BAND = 4  # of the envelope plane, which is one of a network's patches
BAND_SHARE = 0.25  # of the spectrum
RATE_SPAN = 30  # from the lowest rate of impact to the highest


@tagged("spectrogram_plane")
def spectrogram(signals: np.ndarray, rate: float, height: int, width: int) -> np.ndarray:
    """Log power, with frequency on a mel-like scale down the plane and time across it."""
    points = signals.shape[-1]
    length = min(points // 2, max(4 * height, 8 * points // width))
    length = 1 << int(np.log2(length))
    power = spectra.power(spectra.frames(spectra.centred(signals), length, width))
    return spectra.log(spectra.bands(power, spectra.warped(height, MEL_WARP))).swapaxes(-1, -2)


@tagged("envelope_plane")
def envelope(signals: np.ndarray, rate: float, height: int, width: int, pace: np.ndarray | None = None) -> np.ndarray:
    """Rates of impact down the plane, and the band that rings across it.

    A network pools across the plane, so it learns the rate whatever the specimen's resonances.
    """
    lines = envelopes.line_count(signals.shape[-1], rate)
    banded = partial(envelopes.banded, count=width // COLUMNS_PER_BAND, share=BAND_SHARE)
    levels = envelopes.in_orders(banded, scipy.fft.rfft(spectra.centred(signals)), lines, pace)
    edges = np.geomspace(max(lines / RATE_SPAN, 1), lines, height + 1)[:-1].astype(int)
    return np.maximum.reduceat(levels, edges, axis=-1).swapaxes(-1, -2).repeat(COLUMNS_PER_BAND, axis=-1)


@tagged("folded_plane")
def fold(signals: np.ndarray, rate: float, height: int, width: int) -> np.ndarray:
    """The waveform, resampled to fill the plane column by column."""
    from scipy.signal import resample

    filled = resample(signals, height * width, axis=-1)
    return filled.reshape(*signals.shape[:2], width, height).swapaxes(-1, -2)


@tagged("waveform")
def waveform(signals: np.ndarray, points: int) -> np.ndarray:
    """(samples, channels, points): the middle of a longer signal, or a shorter one between stretches of its mean."""
    spare = signals.shape[-1] - points
    if spare >= 0:
        return signals[..., spare // 2 : spare // 2 + points]
    before = -spare // 2
    return np.pad(signals, [(0, 0), (0, 0), (before, -spare - before)], "mean")


@tagged("picture_plane")
def resized(images: np.ndarray, height: int, width: int, contrast: bool = False, smooth: bool = False) -> np.ndarray:
    """Bytes. With `contrast`, each picture's range is stretched between its 1st and 99th percentiles."""
    method = Image.Resampling.BICUBIC if smooth else Image.Resampling.BILINEAR
    pictures = [Image.fromarray(image).resize((width, height), method) for image in images]
    if contrast:
        pictures = [ImageOps.autocontrast(picture, cutoff=1, preserve_tone=True) for picture in pictures]
    return np.stack([np.asarray(picture) for picture in pictures]).transpose(0, 3, 1, 2)
