"""Signals and images as planes of one size, (samples, channels, height, width), for networks."""

import numpy as np
import scipy.fft
from PIL import Image, ImageOps

from railfuse.features import envelopes, spectra


def spectrogram(signals: np.ndarray, rate: float, height: int, width: int) -> np.ndarray:
    """Log power, with frequency on a mel-like scale down the plane and time across it."""
    points = signals.shape[-1]
    length = min(points // 2, max(4 * height, 8 * points // width))
    length = 1 << int(np.log2(length))
    power = spectra.power(spectra.frames(spectra.centred(signals), length, width))
    return spectra.log(spectra.bands(power, spectra.warped(height, 3.0))).swapaxes(-1, -2)


def envelope(signals: np.ndarray, rate: float, height: int, width: int) -> np.ndarray:
    """Rates of impact down the plane, and the band that rings across it.

    A network pools across the plane, so it learns the rate whatever the specimen's resonances.
    """
    lines = envelopes.line_count(signals.shape[-1], rate)
    levels = envelopes.banded(scipy.fft.rfft(spectra.centred(signals)), lines, width // 4, 0.25)
    edges = np.geomspace(max(lines / 30, 1), lines, height + 1)[:-1].astype(int)
    return np.maximum.reduceat(levels, edges, axis=-1).swapaxes(-1, -2).repeat(4, axis=-1)


def fold(signals: np.ndarray, rate: float, height: int, width: int) -> np.ndarray:
    """The waveform, resampled to fill the plane column by column."""
    from scipy.signal import resample

    filled = resample(signals, height * width, axis=-1)
    return filled.reshape(*signals.shape[:2], width, height).swapaxes(-1, -2)


def resized(images: np.ndarray, height: int, width: int, contrast: bool = False, smooth: bool = False) -> np.ndarray:
    """Bytes. With `contrast`, each picture's range is stretched between its 1st and 99th percentiles."""
    method = Image.Resampling.BICUBIC if smooth else Image.Resampling.BILINEAR
    pictures = [Image.fromarray(image).resize((width, height), method) for image in images]
    if contrast:
        pictures = [ImageOps.autocontrast(picture, cutoff=1, preserve_tone=True) for picture in pictures]
    return np.stack([np.asarray(picture) for picture in pictures]).transpose(0, 3, 1, 2)
