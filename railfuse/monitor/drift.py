"""Aligning a run with the earlier ones, since an odometer is a few metres off and more so as it goes."""

import numpy as np
import pandas as pd

from railfuse.features.wavelengths import OCTAVE
from railfuse.monitor.distance import CELL_M

MOST_CELLS = 5  # of drift
PIECE_CELLS = 100  # that share one drift
TREND_CELLS = 21  # over which a change of speed is taken out
CERTAINTY = 8  # a better match by this over the root of the values compared is no chance; about 4 standard errors
LEAST_SCATTER = 0.05  # of a log level, from one cell to the next


def signature(places: np.ndarray, spectra: np.ndarray, extremes: np.ndarray) -> pd.DataFrame:
    """By place, how the signal's range and each octave depart from their surroundings, as at welds and patches' ends.

    Each is in units of its own scatter.
    """
    octaves = np.nan_to_num(spectra).reshape(len(spectra), -1, OCTAVE).sum(axis=2)
    powers = np.column_stack([octaves, np.ptp(extremes, axis=1) ** 2])
    levels = pd.DataFrame(np.log(np.where(powers > 0, powers, np.nan))).groupby(places).last()
    departures = levels - levels.rolling(TREND_CELLS, center=True, min_periods=1).mean()
    return departures / levels.diff().abs().median().clip(lower=LEAST_SCATTER)


def drift(places: np.ndarray, run: pd.DataFrame, earlier: pd.DataFrame) -> np.ndarray:
    """The metres to add at each of `places`, for a run's `signature` to match the earlier one. 0 if nothing shows."""
    shifts = np.arange(-MOST_CELLS, MOST_CELLS + 1)
    squares = np.stack([np.square(run.to_numpy() - earlier.reindex(run.index + shift).to_numpy()) for shift in shifts])
    is_shared = ~np.isnan(squares).any(axis=0)
    pieces = np.arange(len(run)) * max(round(len(run) / PIECE_CELLS), 1) // len(run)
    misfits = np.column_stack([np.bincount(pieces, np.where(is_shared, one, 0).sum(axis=1)) for one in squares])
    best = misfits.argmin(axis=1)
    marked = misfits.min(axis=1) * (1 + CERTAINTY / np.sqrt(np.bincount(pieces, is_shared.sum(axis=1)).clip(min=1)))
    is_clear = (np.median(misfits, axis=1) > marked) & (best > 0) & (best < len(shifts) - 1)
    if not is_clear.any():
        return np.zeros(len(places))
    before, lowest, after = (misfits[is_clear, best[is_clear] + step] for step in (-1, 0, 1))
    between = (before - after) / (2 * (before - 2 * lowest + after).clip(min=1e-12))  # the bottom of a parabola
    has_moved = (misfits[:, MOST_CELLS] > marked)[is_clear]
    middles = np.bincount(pieces, run.index) / np.bincount(pieces)
    return CELL_M * np.interp(places, middles[is_clear], has_moved * (shifts[best[is_clear]] + between))
