"""Settling each recording's sampling rate between its file and the manifest, and evening out its clock."""

import functools
import itertools
from collections.abc import Sequence

import numpy as np

from railfuse.data import cache
from railfuse.data.readers.clocks import Clock, Timing
from railfuse.data.readers.signals import BLOCK_POINTS, CLOCK_TOLERANCE, UNEVEN_TOLERANCE
from railfuse.data.recordings import Recording
from railfuse.errors import UserError
from railfuse.files import digest

UNITS_S = (1, 1e-3, 1e-6, 1e-9, 60, 3600, 86_400, 1e-7)  # that a column of times may have
SHAFT_SHARE = 0.1  # of the sampling rate, under which a scalar called `rate` is taken for a speed
LEAST_RATE = 100  # Hz, for such a scalar to be believed on its own
ROUGHEST = 0.05  # error of a rate that is taken from times alone
CLOSEST = 0.25  # of a step; a spline through closer points would swing wide


def settled(recordings: Sequence[Recording], timings: Sequence[Timing | None], stated: np.ndarray) -> np.ndarray:
    """In Hz; NaN where nothing gives one. Clocks of one nominal rate differ a little, and are given the same."""
    rates = np.array([_settled(*row) for row in zip(recordings, timings, stated, strict=True)])
    is_measured = np.array([bool(timing and timing.source == "times") for timing in timings]) & np.isnan(stated)
    is_measured &= ~np.isnan(rates)
    while is_measured.any():
        values, counts = np.unique(rates[is_measured], return_counts=True)
        commonest = values[counts.argmax()]
        is_alike = is_measured & (np.abs(rates / commonest - 1) <= CLOCK_TOLERANCE / 2)
        rates[is_alike] = commonest
        is_measured &= ~is_alike
    return rates


def _settled(recording: Recording, timing: Timing | None, stated: float) -> float:
    if timing is None or (timing.source == "count" and not np.isnan(stated)):
        return stated
    if np.isnan(stated):
        is_doubtful = timing.source == "rate" and timing.rate < LEAST_RATE
        return np.nan if is_doubtful or timing.source == "unitless" or timing.error > ROUGHEST else timing.rate
    if timing.source == "header":
        return stated if abs(stated / timing.rate - 1) <= timing.error else timing.rate
    if timing.source == "rate":
        return _beside_scalar(recording, timing.rate, stated)
    shown = _nearest(timing, stated)
    if abs(shown / stated - 1) > timing.error + (CLOCK_TOLERANCE if timing.is_even else UNEVEN_TOLERANCE):
        as_what = ", read in the unit that comes nearest" if timing.source == "unitless" else ""
        raise UserError(
            f"{recording.path} is sampled at about {shown:.3g} Hz by its {timing.name!r}{as_what}, not at the stated "
            f"{stated:g} Hz; correct the rate or, if that is the true time, leave the rate out"
        )
    return stated


def _nearest(timing: Timing, rate: float) -> float:
    """The rate that the times show, in whichever unit brings it nearest to that one."""
    candidates = [timing.rate / unit_s for unit_s in (UNITS_S if timing.source == "unitless" else [1])]
    return min(candidates, key=lambda candidate: abs(np.log(candidate / rate)))


def _beside_scalar(recording: Recording, scalar: float, stated: float) -> float:
    """Some public sets call the shaft's speed `rate`."""
    if scalar == stated or scalar < SHAFT_SHARE * stated:
        return stated
    if scalar > stated and not (scalar % 100 and scalar % 128):
        return scalar
    raise UserError(
        f"{recording.path} has a variable rate = {scalar:g}, which may be a shaft's speed, and the stated rate is "
        f"{stated:g} Hz; correct the stated one, or rename the variable to fs or rpm"
    )


def evened(recording: Recording, entry: cache.Entry, rate: float) -> cache.Entry:
    """The recording with its points evenly spaced at `rate`, for one whose times have jitter or gaps.

    Its `pieces` are the parts between the gaps: for each the seconds at which it began, and how many points it has.
    """
    make = functools.partial(_even, recording, entry, rate)
    return cache.Entry(digest(entry.key, "even", rate), make).ensure()


def seconds_of(clock: Clock, rate: float) -> np.ndarray:
    """A clock's times, whatever their unit, for a recording of that rate."""
    return clock.times * min(UNITS_S, key=lambda unit_s: abs(np.log(clock.step * unit_s * rate)))


def _even(recording: Recording, entry: cache.Entry, rate: float) -> cache.Content:
    from scipy.interpolate import CubicSpline

    clock = recording.clock()
    seconds = seconds_of(clock, rate)
    borders = [0, *clock.breaks.tolist(), len(seconds)]
    blocks = []
    pieces = []
    for start, stop in itertools.pairwise(borders):
        values = entry.read(start, stop)
        if clock.has_jitter and stop - start > 1:
            order = np.argsort(seconds[start:stop], kind="stable")
            times = seconds[start:stop][order]
            is_apart = np.diff(times, prepend=-np.inf) > CLOSEST / rate
            grid = times[0] + np.arange(round((times[-1] - times[0]) * rate) + 1) / rate
            spline = CubicSpline(times[is_apart], values[order][is_apart]) if is_apart.sum() > 1 else None
            parts = np.array_split(grid.clip(max=times[is_apart][-1]), 1 + len(grid) // BLOCK_POINTS)
            values = np.concatenate([spline(part).astype(np.float32) for part in parts]) if spline else values
        blocks.append(values)
        pieces.append([float(seconds[start]), len(values)])
    return blocks, {name: fact for name, fact in entry.facts.items() if name != "checksum"} | {"pieces": pieces}
