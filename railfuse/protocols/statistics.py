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


def from_error(mean: float, error: float, freedom: int) -> Estimate:
    """Student's t, from a mean's standard error."""
    if np.isnan(error):
        return Estimate(mean)
    margin = stdtrit(freedom, 1 - ALPHA / 2) * error
    p = 2 * stdtr(freedom, -abs(mean) / error) if error > ROUNDING else float(abs(mean) < ROUNDING)
    return Estimate(mean, mean - margin, mean + margin, p)


def corrected_t(values: np.ndarray, test_to_train: float, mean: float | None = None) -> Estimate:
    """Nadeau and Bengio's resampled t: the variance of the mean is s² (1/n + test size / training size)."""
    values = values[~np.isnan(values)]
    if mean is None:
        mean = float(values.mean()) if len(values) else np.nan
    if len(values) < 2:
        return Estimate(mean)
    return from_error(mean, np.sqrt(values.var(ddof=1) * (1 / len(values) + test_to_train)), len(values) - 1)


def most_cautious(one: Estimate, other: Estimate) -> Estimate:
    """Of two estimates of one mean. Where either has no interval, there is none."""
    return Estimate(one.mean, np.minimum(one.low, other.low), *np.maximum(one[2:], other[2:]))


def holm(p_values: np.ndarray) -> np.ndarray:
    """Holm's step-down adjustment. A NaN stays one and counts as no test."""
    order = np.argsort(p_values)[: np.isfinite(p_values).sum()]
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted
