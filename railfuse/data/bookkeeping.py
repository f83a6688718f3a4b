"""Columns that keep the books and measure nothing: counters, clocks, serial numbers and codes of the label.

They are judged by their values, since no list of names is complete.
"""

import numpy as np
import pandas as pd
from scipy.special import chdtr

GLANCE = 256  # points, within which nearly any real signal shows that it is one
JITTER = 0.03  # of its way forward, that a clock may slip back
LEAST_ROWS = 8  # fewer show no pattern
BY_CHANCE = 1e-3  # a pattern that measurements would show less often than this was made


def only_counts(values: np.ndarray) -> bool:
    """Whether a signal's channel stands still or runs one way, but for wrapping round or jittering as a clock does."""
    return _runs_one_way(values[:GLANCE]) and _runs_one_way(values)


def _runs_one_way(values: np.ndarray) -> bool:
    steps = np.diff(values.astype(float))
    backward, forward = sorted([-steps[steps < 0], steps[steps > 0]], key=len)
    if not len(backward):
        return True
    span = float(values.max()) - float(values.min())
    slips = backward[backward <= span / 2].sum()
    return bool(span / 2 > forward.max() and slips <= JITTER * forward.sum())


def purpose(values: np.ndarray, codes: np.ndarray | None, groups: np.ndarray) -> str | None:
    """What a feature table's column does, if it plainly measures nothing."""
    distinct, counts = np.unique(values, return_counts=True)
    if len(values) < LEAST_ROWS or len(distinct) == 1:
        return None
    if counts.max() == 1:
        return "numbers the rows" if _keep_their_distance(distinct) else None
    if codes is None or codes.max() == 0:
        return None
    if _is_constant_within(values, codes):
        return "repeats the label"
    if not _are_whole(values):
        return None
    if _is_constant_within(values, groups) and len(distinct) == groups.max() + 1 and _is_constant_within(codes, groups):
        return "numbers the groups"
    if _tells_class(values, codes) and _are_too_equal(counts) and _are_evenly_spaced(distinct):
        return "numbers batches of rows"
    return None


def may_count(values: np.ndarray, codes: np.ndarray) -> bool:
    """Whether whole numbers follow the order of the rows and tell the class.

    A serial number with uneven gaps looks so, but so does a real count that the table was sorted by.
    """
    if len(values) < LEAST_ROWS or not _are_whole(values) or codes.max() == 0:
        return False
    by_class = pd.Series(values).groupby(codes)
    in_order = by_class.is_monotonic_increasing.all() or by_class.is_monotonic_decreasing.all()
    ranges = by_class.agg(["min", "max"]).sort_values(["min", "max"]).to_numpy()
    return bool(in_order and np.ptp(values) > 0 and (ranges[:-1, 1] <= ranges[1:, 0]).all())


def _keep_their_distance(distinct: np.ndarray) -> bool:
    """Among many measurements some two are nearly equal. Among serial numbers or a clock's ticks, none are."""
    gaps = np.diff(distinct)
    # The gaps between measurements are exponential. Rounding merges those below half the smallest that is left.
    expected_close = len(gaps) * np.log(2) * gaps.min() / 2 / np.median(gaps)
    return _are_evenly_spaced(distinct) or bool(np.exp(-expected_close) < BY_CHANCE)


def _are_evenly_spaced(distinct: np.ndarray) -> bool:
    """Nearly all gaps are equal. Numbering may start afresh at a round number, and rows may have been deleted."""
    gaps = np.diff(distinct)
    return bool(np.isclose(gaps, np.median(gaps), rtol=0.01, atol=0).mean() >= 0.8)


def _are_too_equal(counts: np.ndarray) -> bool:
    """Whether each value has more nearly the same number of rows than chance would give. The last may be short."""
    counts = counts[:-1]
    chi_square = np.square(counts - counts.mean()).sum() / counts.mean()
    return len(counts) > 2 and bool(chdtr(len(counts) - 1, chi_square) < BY_CHANCE)


def _tells_class(values: np.ndarray, codes: np.ndarray) -> bool:
    """Each value has one class, but for those that straddle the end of one class and the start of the next."""
    classes_per_value = pd.Series(codes).groupby(values).nunique()
    return bool((classes_per_value > 1).sum() <= min(codes.max(), len(classes_per_value) // 2))


def _is_constant_within(values: np.ndarray, owners: np.ndarray) -> bool:
    has_repeats = len(owners) >= 2 * (owners.max() + 1)
    return has_repeats and bool(pd.Series(values).groupby(owners).nunique().max() == 1)


def _are_whole(values: np.ndarray) -> bool:
    return bool((values == values.round()).all())
