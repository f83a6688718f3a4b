"""Pieces that the simulators share."""

import numpy as np
import scipy.fft
from scipy.ndimage import gaussian_filter


def resonance(frequencies: np.ndarray, centre: float, damping: float) -> np.ndarray:
    """The response of a damped mode to a displacement of its base."""
    ratio = frequencies / centre
    return 1 / (1 - ratio**2 + 2j * damping * ratio)


def filtered(signal: np.ndarray, response: np.ndarray) -> np.ndarray:
    return scipy.fft.irfft(scipy.fft.rfft(signal) * response, len(signal))


def smooth_noise(rng: np.random.Generator, shape: int | tuple[int, ...], width: float | tuple) -> np.ndarray:
    """Gaussian noise of unit variance that is correlated over `width` points."""
    noise = gaussian_filter(rng.standard_normal(shape, dtype=np.float32), width, mode="wrap", truncate=3)
    return (noise - noise.mean()) / noise.std()
