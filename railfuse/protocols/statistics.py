"""Intervals and tests that allow for the overlap between repeated splits."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

ALPHA = 0.05
ROUNDING = 1e-12


class Estimate(NamedTuple):
    """A mean, its 95% interval, and the two-sided p-value against zero."""

    mean: float
    low: float = np.nan
    high: float = np.nan
    p: float = np.nan


def corrected_t(values: np.ndarray, test_to_train: float) -> Estimate:
    """Nadeau and Bengio's resampled t: the variance of the mean is s² (1/n + test size / training size)."""
    values = values[~np.isnan(values)]
    if len(values) < 2:
        return Estimate(float(values[0]) if len(values) else np.nan)
    mean = float(values.mean())
    freedom = len(values) - 1
    error = np.sqrt(values.var(ddof=1) * (1 / len(values) + test_to_train))
    margin = stdtrit(freedom, 1 - ALPHA / 2) * error
    p = 2 * stdtr(freedom, -abs(mean) / error) if error > ROUNDING else float(abs(mean) < ROUNDING)
    return Estimate(mean, mean - margin, mean + margin, p)


def from_draws(mean: float, draws: np.ndarray) -> Estimate:
    """The percentile bootstrap."""
    draws = draws[~np.isnan(draws)]
    if len(draws) < 2:
        return Estimate(mean)
    low, high = np.quantile(draws, [ALPHA / 2, 1 - ALPHA / 2])
    beyond = min((draws <= 0).sum(), (draws >= 0).sum())
    return Estimate(mean, low, high, min(2 * (beyond + 1) / (len(draws) + 1), 1.0))


def holm(p_values: np.ndarray) -> np.ndarray:
    """Holm's step-down adjustment. A NaN stays one and counts as no test."""
    order = np.argsort(p_values)[: np.isfinite(p_values).sum()]
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted
