"""How clearly each fault's own lines stand in a signal's envelope, and what else could have put them there."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from railfuse.features.bearing.order_spectra import STEPS, OrderSpectra, order_spectra
from railfuse.tags import tagged

FAULTS = ("outer", "inner", "ball", "cage")
HARMONICS = np.arange(1, 4)
HALVES = np.array([1, 3, 5]) / 2
THIRDS = np.array([1, 2, 4, 5, 7, 8]) / 3
DECIBELS = 10 / np.log(10)  # in one unit of a natural logarithm of power
# The mean level of three harmonics. White noise stays under 9 dB, and healthy bearings show faint lines of their own.
FAINT_DB = 12.0
CLEAR_DB = 14.0
STRONG_DB = 20.0
SLIP = 0.02  # by which a line may miss its order, as the balls slip and the load changes their contact angle
SPEED_ERROR = 0.04  # of a nominal speed: an induction motor runs this far below its supply's
SEARCH_STEP = 0.001
SHAFT_ORDERS = np.arange(1, 9)  # whose lines refine the speed
CLEAR_LINE = 2.5  # the level from which one counts towards that, about 11 dB
LEAST_SUPPORT = 2.0  # their summed excess over it, from which the speed counts as found
NEIGHBOURS = np.array([-2, -1, 1, 2])
LINE_FALL = 6 / DECIBELS  # of a line's level, a bin from its top; it falls with the square of the distance
LINE_REACH = 3  # bins
WOBBLE = 0.002  # of a shaft's speed, which widens its higher harmonics
LOWEST_OTHER = 1.2  # the order from which other rates of impact are looked for
LEAST_TURNS = 6  # below this, the lines of neighbouring faults cannot be told apart
LEAST_CYCLES = 8  # of a fault, in a segment


class Line(NamedTuple):
    """The best evidence for one fault. Levels are in dB over the envelope spectrum's floor.

    `level` is the mean of three harmonics, less what the shaft's own harmonics explain; `gross` is before that. Both
    are NaN where the fault cannot be looked for. `order` is where the first lies, in turns of the refined `shaft_hz`,
    which `is_refined` only if the signal shows the shaft. `sidebands` is their mean level, and `halves` and
    `thirds` that of the lines between, which a slower impact would add. `band` indexes the spectra, from `low_hz` to
    `high_hz`.
    """

    level: float
    gross: float
    sidebands: float
    halves: float
    thirds: float
    order: float
    shaft_hz: float
    is_refined: float
    band: float
    low_hz: float
    high_hz: float


def impact_orders(bpfo: float, bpfi: float, bsf: float, ftf: float) -> dict[str, tuple[float, float]]:
    """By fault, its impacts per turn and the spacing of its sidebands: how often it passes through the load zone."""
    return {"outer": (bpfo, 0.0), "inner": (bpfi, 1.0), "ball": (2 * bsf, ftf), "cage": (ftf, 0.0)}


def top_order(orders: Mapping[str, tuple[float, float]]) -> float:
    highest = np.nanmax([SHAFT_ORDERS[-1], *(HARMONICS[-1] * order for order, _ in orders.values())])
    return (highest + NEIGHBOURS[-1] + 1) * (1 + SLIP + SPEED_ERROR)


@tagged("fault_line_evidence")
def evidence(
    signals: np.ndarray,
    rate: np.ndarray,
    rpm: np.ndarray,
    bpfo: np.ndarray,
    bpfi: np.ndarray,
    bsf: np.ndarray,
    ftf: np.ndarray,
) -> np.ndarray:
    """(samples, channels, `FAULTS` + 1, the fields of `Line`). The other arguments have a value per sample."""
    found = np.full((*signals.shape[:2], len(FAULTS) + 1, len(Line._fields)), np.nan, np.float32)
    for row, sample in enumerate(signals):
        orders = impact_orders(bpfo[row], bpfi[row], bsf[row], ftf[row])
        shaft_hz = rpm[row] / 60
        if sample.shape[-1] / rate[row] * shaft_hz >= LEAST_TURNS and bpfo[row] + bpfi[row] > 0:
            for channel in np.flatnonzero(np.ptp(sample, axis=-1)):
                spectra = order_spectra(sample[channel], rate[row], shaft_hz, top_order(orders))
                found[row, channel] = find_lines(spectra, orders, shaft_hz)
    return found


def find_lines(spectra: OrderSpectra, orders: Mapping[str, tuple[float, float]], nominal_hz: float) -> list[Line]:
    """For each fault, and last for the strongest rate of impact of all."""
    speed = refined_speed(spectra, [orders[fault][0] for fault in ("outer", "inner", "ball")])
    shaft = speed or 1.0
    net = _without_shaft(spectra, shaft) if speed else spectra.envelopes

    def best(candidates: np.ndarray, spacing: float) -> Line:
        is_sampled = HARMONICS[-1] * candidates[0] * nominal_hz < spectra.bands_hz[0, 1]
        if not (is_sampled and candidates[-1] * spectra.turns >= LEAST_CYCLES):
            return Line(*[np.nan] * len(Line._fields))
        combs = np.outer(HARMONICS, shaft * candidates)
        levels = levels_at(net, combs).mean(axis=1)  # (bands, candidates)
        band, found = np.unravel_index(levels.argmax(), levels.shape)
        gross = levels_at(spectra.envelopes, combs).mean(axis=1) if speed else levels
        sidebands = np.abs(combs[:, found, None] + shaft * np.nan_to_num(spacing) * np.array([-1, 1]))
        return Line(
            level=DECIBELS * levels[band, found],
            gross=DECIBELS * gross.max(),
            sidebands=DECIBELS * levels_at(spectra.envelopes[band], sidebands).mean() if spacing > 0 else np.nan,
            halves=DECIBELS * levels_at(spectra.envelopes[band], combs[0, found] * HALVES).mean(),
            thirds=DECIBELS * levels_at(spectra.envelopes[band], combs[0, found] * THIRDS).mean(),
            order=candidates[found],
            shaft_hz=shaft * nominal_hz,
            is_refined=bool(speed),
            band=float(band),
            low_hz=spectra.bands_hz[band, 0],
            high_hz=spectra.bands_hz[band, 1],
        )

    shifts = _around(SLIP if speed else SLIP + SPEED_ERROR / 2)
    lines = [best(order * shifts, spacing) for order, spacing in orders.values()]
    highest = max(orders["inner"][0], 2 * LOWEST_OTHER) * (1 + SLIP + SPEED_ERROR)
    strongest = best(np.exp(np.arange(np.log(LOWEST_OTHER), np.log(highest), 2 * SEARCH_STEP)), 0)
    # Strong impacts that miss a fault's order by a few per cent are still that fault's: catalogue geometry is rough.
    misses = np.abs(strongest.order / np.array([order for order, _ in orders.values()]) - 1)
    nearest = int(np.nan_to_num(misses, nan=np.inf).argmin())
    is_missed = misses[nearest] > shifts[-1] - 1 and strongest.level > max(STRONG_DB, lines[nearest].level)
    if is_missed and misses[nearest] < SLIP + SPEED_ERROR:
        lines[nearest] = best(strongest.order * _around(2 * SEARCH_STEP), list(orders.values())[nearest][1])
    return [*lines, strongest]


def refined_speed(spectra: OrderSpectra, fault_orders: list[float]) -> float | None:
    """The shaft's speed over the nominal one, if its harmonics show. Any that a fault could mimic are passed over."""
    fault_lines = np.outer(fault_orders, HARMONICS).ravel()
    is_near = np.abs(SHAFT_ORDERS[:, None] / fault_lines - 1) < SLIP + SPEED_ERROR
    speeds = _around(SPEED_ERROR)
    combs = np.outer(speeds, SHAFT_ORDERS[~is_near.any(axis=1) | (SHAFT_ORDERS == 1)])
    of_tones = (levels_at(spectra.tones, combs) - CLEAR_LINE).clip(min=0).sum(axis=-1)
    of_envelopes = (levels_at(spectra.envelopes, combs) - CLEAR_LINE).clip(min=0).sum(axis=-1).max(axis=0)
    support = of_tones + of_envelopes
    best = support.argmax()
    return float(speeds[best]) if support[best] >= LEAST_SUPPORT and 0 < best < len(speeds) - 1 else None


def _without_shaft(spectra: OrderSpectra, shaft: float) -> np.ndarray:
    """What strikes once a turn has lines at every whole order. So one there counts only above its neighbours."""
    orders = np.arange(spectra.envelopes.shape[1]) / STEPS / shaft
    whole = orders.round().astype(int)
    bins = ((np.abs(orders - whole) - WOBBLE * whole) * shaft * spectra.turns).clip(min=0)
    near = np.flatnonzero((bins < LINE_REACH) & (whole > 0))
    beside = np.abs(np.arange(whole[-1] + 1)[:, None] + NEIGHBOURS).clip(min=1) * shaft
    explained = np.sort(levels_at(spectra.envelopes, beside), axis=-1)[..., 1:-1].mean(axis=-1)  # their median
    net = spectra.envelopes.copy()
    net[:, near] -= (explained[:, whole[near]] - LINE_FALL * bins[near] ** 2).clip(min=0)
    return net


def _around(reach: float) -> np.ndarray:
    steps = round(reach / SEARCH_STEP)
    return 1 + SEARCH_STEP * np.arange(-steps, steps + 1)


def levels_at(levels: np.ndarray, orders: np.ndarray) -> np.ndarray:
    """Levels below the floor are only noise, and count as the floor."""
    return levels.take((orders * STEPS).round().astype(int), axis=-1, mode="clip").clip(min=0)
