"""Squared envelope spectra of one signal in many bands, against orders of the shaft's speed.

Gears, blades and electrics give pure tones, whose beats would show as lines. A bearing's impacts wander as its balls
slip, and so spread over the spectrum. The tones are therefore cut down first, and the rest is whitened.
"""

import math
from typing import NamedTuple

import numpy as np
import scipy.fft
from scipy.ndimage import uniform_filter1d

from railfuse.features import spectra

# A longer signal is averaged over segments of this many turns. A line then stands as high however long the recording
# is, and only the noise falls, so that faint lines do not grow into faults.
SEGMENT_TURNS = 32
STEPS = 128  # points to an order, on the axis that all spectra share
DIVISIONS = (1, 2, 4, 8, 16)  # of the spectrum, into bands that overlap by half
NARROWEST = 1.1  # band, over the highest order that is wanted; an envelope has nothing beyond its band's width
WHITENING_ORDERS = 4  # over which the spectrum's level is averaged
TONE_LIMIT = 8  # times that level, in power
FLOOR_ORDERS = 3  # over which an envelope spectrum's median is taken
STEEPEST_FALL = 0.7  # of the floor's logarithm, from one such block to the next
PADDING = 2  # so that no line falls between two bins
SEGMENTS_AT_ONCE = 8
DEPTH = 1e-9  # of the mean power, below which a part of the spectrum counts as empty


class OrderSpectra(NamedTuple):
    """Natural logarithms of power over its local floor, at orders 0, 1 / `STEPS`, 2 / `STEPS` and so on.

    `envelopes` is (bands, orders), and `bands_hz` (bands, 2). `tones`, (orders,), is the signal's own spectrum.
    `turns` is the length of a segment, which sets the resolution. Orders beyond what was sampled read 0.
    """

    envelopes: np.ndarray
    bands_hz: np.ndarray
    tones: np.ndarray
    turns: float


def order_spectra(signal: np.ndarray, rate: float, shaft_hz: float, top_order: float) -> OrderSpectra:
    """From (points,)."""
    points = scipy.fft.prev_fast_len(min(len(signal), max(int(SEGMENT_TURNS * rate / shaft_hz), 8)), real=True)
    turns = points * shaft_hz / rate
    count = max(math.ceil(2 * len(signal) / points - 1.2), 1)  # overlapping by about half
    segments = spectra.centred(spectra.frames(signal.astype(np.float32, copy=False), points, count))
    segments /= np.abs(segments).max() + spectra.TINY
    transform = scipy.fft.rfft(segments * np.sqrt(spectra.hann(points)))
    power = _squared(transform).mean(axis=0)
    power += DEPTH * power.mean() + spectra.TINY
    level = uniform_filter1d(np.log(power), max(int(WHITENING_ORDERS * turns), 5))
    transform /= np.sqrt(np.maximum(np.exp(level), power / TONE_LIMIT))

    bins = len(power)
    lines = min(int(top_order * turns) + 2, bins)
    divisions = [one for one in DIVISIONS if one == 1 or bins // one >= NARROWEST * lines]
    powers = np.concatenate([_envelope_powers(transform, division, lines) for division in divisions])
    starts = np.concatenate([np.arange(2 * division - 1) / (2 * division) for division in divisions])
    widths = np.repeat(1 / np.array(divisions), 2 * np.array(divisions) - 1)
    places = np.arange(int(top_order * STEPS)) / STEPS * turns  # in bins
    return OrderSpectra(
        envelopes=_interpolated(_over_floor(powers, int(PADDING * FLOOR_ORDERS * turns)), PADDING * places),
        bands_hz=rate / 2 * np.column_stack([starts, starts + widths]),
        tones=_interpolated((np.log(power) - level)[None, :lines], places)[0],
        turns=turns,
    )


def _envelope_powers(transform: np.ndarray, division: int, lines: int) -> np.ndarray:
    """(bands, `PADDING` × lines): the mean over the segments, each at the least rate that keeps its lines unaliased."""
    width = transform.shape[1] // division
    length = scipy.fft.next_fast_len(max(width, lines) + lines + 1, real=True)
    window = spectra.hann(length)
    total = np.zeros((2 * division - 1, PADDING * lines), np.float32)
    for start in range(0, len(transform), SEGMENTS_AT_ONCE):
        bands = spectra.frames(transform[start : start + SEGMENTS_AT_ONCE], width, 2 * division - 1)
        envelopes = _squared(scipy.fft.ifft(bands, length))
        envelopes /= envelopes.mean(axis=-1, keepdims=True) + spectra.TINY
        envelopes -= window / window.mean()  # the segment's own taper
        total += _squared(scipy.fft.rfft(envelopes, PADDING * length)[..., : PADDING * lines]).sum(axis=0)
    return total


def _over_floor(powers: np.ndarray, block: int) -> np.ndarray:
    """The floor runs through the medians of successive blocks.

    It may fall only gently. Where a band is half empty its envelope spectrum ends in a cliff, whose edge would
    otherwise stand out as a line.
    """
    levels = np.log(powers + DEPTH * powers.mean(axis=1, keepdims=True) + spectra.TINY)
    block = int(np.clip(block, 1, levels.shape[1]))
    blocks = levels[:, : levels.shape[1] // block * block].reshape(len(levels), -1, block)
    medians = np.partition(blocks, block // 2)[..., block // 2]
    fall = STEEPEST_FALL * np.arange(medians.shape[1], dtype=np.float32)
    medians = np.maximum.accumulate(medians + fall, axis=1) - fall
    places = (np.arange(levels.shape[1]) / block - 0.5).clip(0, medians.shape[1] - 1)
    return levels - _interpolated(medians, places)


def _interpolated(rows: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Each row at those fractional places, and 0 beyond its end."""
    last = rows.shape[1] - 1
    before = places.astype(int).clip(max=last)
    share = (places - before).astype(np.float32)
    found = rows.take(before, axis=1) * (1 - share) + rows.take((before + 1).clip(max=last), axis=1) * share
    found[:, places > last] = 0
    return found


def _squared(values: np.ndarray) -> np.ndarray:
    return values.real**2 + values.imag**2
