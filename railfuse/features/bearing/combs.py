"""How clearly a signal is struck at each rate, for learning where no fault orders are given."""

import numpy as np
from scipy.ndimage import maximum_filter1d

from railfuse.features.bearing.lines import DECIBELS, FAINT_DB, HARMONICS, SEARCH_STEP, SPEED_ERROR, levels_at
from railfuse.features.bearing.order_spectra import order_spectra
from railfuse.tags import tagged

USUAL_SHAFT_HZ = 32  # stands in where the speed is unknown
ORDERS = np.exp(np.arange(np.log(0.75), np.log(15), SEARCH_STEP))  # 24 to 480 Hz at that speed
POOLED = 10  # of those, into one step of a comb spectrum
STEP = POOLED * SEARCH_STEP
BANDS = 10  # that a comb spectrum keeps, from the lowest to the highest
SURE_DB = 6  # over a faint line, beyond which a higher one says no more about which part is damaged
LEAST_POINTS = 256
PLANE_START = 70  # the step at which the plane begins: 1.5 orders, above the shaft's own rate


@tagged("comb_spectrum")
def comb_spectrum(signals: np.ndarray, rate: float, shaft_hz: float, pace: np.ndarray | None = None) -> np.ndarray:
    """(samples, channels, `BANDS`, steps): the mean level in dB of three harmonics of each rate, in the envelope.

    The harmonics must fit each other closely, while the rate is only needed roughly. So a few per cent of speed move a
    peak without blurring it. The rates are `ORDERS` of `shaft_hz`, times each sample's pace.
    """
    starts = np.arange(0, len(ORDERS), POOLED)
    found = np.zeros((*signals.shape[:2], BANDS, len(starts)), np.float32)
    combs = np.outer(HARMONICS, ORDERS)
    for row, channel in zip(*np.nonzero(np.ptp(signals, axis=-1)), strict=True):
        own_hz = shaft_hz * (1 if pace is None else pace[row])
        if signals.shape[-1] >= LEAST_POINTS:
            spectra = order_spectra(signals[row, channel], rate, own_hz, float(combs.max()))
            levels = np.maximum.reduceat(levels_at(spectra.envelopes, combs).mean(axis=1), starts, axis=-1)
            by_centre = levels[spectra.bands_hz.mean(axis=1).argsort(kind="stable")]
            found[row, channel] = DECIBELS * np.maximum.reduceat(by_centre, np.arange(BANDS) * len(levels) // BANDS)
    return found


def order_at(step: int) -> float:
    return float(ORDERS[min(step * POOLED + POOLED // 2, len(ORDERS) - 1)])


def clear_lines(combs: np.ndarray) -> np.ndarray:
    """From 0, for anything fainter than a fault, to 1. Each line is widened by the error of a nominal speed."""
    widened = maximum_filter1d(combs, 2 * round(SPEED_ERROR / STEP) + 1, axis=-1)
    return ((widened - FAINT_DB) / SURE_DB).clip(0, 1)


def plane(combs: np.ndarray, height: int, width: int) -> np.ndarray:
    """(samples, channels, height, width): rates of impact down the plane, and the band that rings across it."""
    lines = clear_lines(combs)[..., PLANE_START:]
    rows = np.maximum.reduceat(lines, np.arange(height) * lines.shape[-1] // height, axis=-1)
    return rows.swapaxes(-1, -2)[..., np.arange(width) * BANDS // width]
