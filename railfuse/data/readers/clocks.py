"""What a file says of its sampling rate, and what its column of times shows."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from railfuse.data.readers.cells import AXIS, key

SECONDS = dict.fromkeys(["s", "sec", "secs", "second", "seconds", "sek", "秒", "с", "сек"], 1.0)
SECONDS |= dict.fromkeys(["ms", "msec", "millis", "millisecond", "milliseconds", "毫秒", "мс"], 1e-3)
SECONDS |= dict.fromkeys(["us", "μs", "usec", "micros", "microsecond", "microseconds"], 1e-6)
SECONDS |= dict.fromkeys(["ns", "nanos", "nanosecond", "nanoseconds"], 1e-9)
SECONDS |= {"min": 60.0}
TIME = re.compile(r"t|(.*_)?(times?|time_?stamps?|ts|elapsed|uptime|zeit|temps|tiempo|tempo|时间|время)(_.*)?|x_value")
UNIT_ALONE = re.compile(r"(elapsed_)?(sec(ond)?s?|millis(econds)?|micros(econds)?|nanos(econds)?|[mμun]s)(_elapsed)?")
BRACKETS = re.compile(r"[\[(（]\s*([^\[(]*?)\s*[\])）]\s*$")
EPOCH = (8e8, 4e9)  # seconds since 1970, from 1995 to 2096
FORWARD_SHARE = 0.9  # of a clock's steps; a few go back, where packets overtake or the clock starts again
GAP_STEPS = 5  # a shorter hole is bridged
HELD_SHARE = 0.1  # of the steps; if more are nearly 0, the times are of batches or too coarse for single points
STEADY = 0.05  # of a step, by which the times of an even clock may be off
EXACT_BEYOND = 0.06  # an interval with so few digits, such as 0.001, was not rounded
MOST_ROUNDED = 1e-3  # share by which a rate is changed to make it round
WITHOUT_DROPS = 1.75  # steps; a longer one lacks a point
JUDGED_STEPS = 100
MOST_DECIMALS = 9


@dataclass
class Timing:
    """A file's word on its sampling rate.

    Parameters
    ----------
    rate : in Hz; from times with no unit, per unit.
    source : `header` is certain. `rate` is a scalar called just that, which may be a shaft's. `setting` is text
        beside the data. `times` is a column with a unit, `count` one that goes up by 1, and `unitless` any other.
    error : as a share, from rounding or jitter.
    name : of the column or the setting.
    is_even : False if the times have jitter or gaps.
    """

    rate: float
    source: str = "header"
    error: float = 0.0
    name: str = ""
    is_even: bool = True

    @classmethod
    def of_interval(cls, text: str, source: str, name: str, unit_s: float = 1.0) -> Timing:
        """From the time between points as it was written, which shows how far it was rounded."""
        digits, _, exponent = text.lower().replace(",", ".").partition("e")
        last_place = 10.0 ** (int(exponent or 0) - len(digits.partition(".")[2]))
        seconds = float(text.replace(",", "."))
        error = last_place / 2 / seconds
        return cls(
            rounded(1 / (seconds * unit_s), min(error, MOST_ROUNDED)),
            source,
            error if error < EXACT_BEYOND else 0,
            name,
        )


def is_clock(name: str, unit: str, head: Callable[[], np.ndarray]) -> bool:
    """Whether a channel is named as a time, or has a unit of time, and runs forwards."""
    if not (TIME.fullmatch(key(name)) or _stated_unit(name, unit)):
        return False
    steps = np.diff(head().astype(float))
    forward = np.count_nonzero(steps > 0)
    may_stand_still = len(steps) > 0 and AXIS.fullmatch(key(name))  # a coarse clock does, at first
    return bool(forward >= FORWARD_SHARE * np.count_nonzero(steps) and (forward > 1 or may_stand_still))


def seconds_in(name: str, unit: str, first: float) -> float | None:
    """Seconds in a clock's unit: as it is stated, or as its size shows if it counts from 1970."""
    since_1970 = [scale for scale in (1.0, 1e-3, 1e-6, 1e-9) if EPOCH[0] < first * scale < EPOCH[1]]
    # Nanoseconds since a phone was started pass through the same numbers as milliseconds since 1970.
    return _stated_unit(name, unit) or (since_1970[0] if since_1970 and first > 1e17 else None)


def _stated_unit(name: str, unit: str) -> float | None:
    inside = BRACKETS.search(name)
    if unit or inside:
        word = inside[1] if inside else unit.strip("[]()")
        return SECONDS.get(word.casefold()) if word != "S" or TIME.fullmatch(key(name)) else None
    words = key(re.sub("(?<=[a-z])(?=[A-Z])", "_", name)).split("_")
    is_timelike = TIME.fullmatch("_".join(words)) or UNIT_ALONE.fullmatch("_".join(words)) or words[0] == "t"
    return next((SECONDS[word] for word in words if word in SECONDS), None) if is_timelike else None


def rounded(rate: float, error: float) -> float:
    """The roundest number within that share of the rate."""
    candidates = (float(f"{rate:.{digits}g}") for digits in range(1, 10))
    return next((one for one in candidates if abs(one / rate - 1) <= max(error, 1e-7)), rate)


@dataclass
class Clock:
    """A column of times, in its own unit.

    Parameters
    ----------
    times : (points,), from 0. They never go back by more than jitter does.
    breaks : the points that follow a gap.
    step : the usual time between two points.
    error : of that, as a share.
    has_jitter : whether the points between two gaps are unevenly spaced.
    """

    times: np.ndarray
    breaks: np.ndarray
    step: float
    error: float
    has_jitter: bool

    @classmethod
    def of(cls, given: np.ndarray) -> Clock | None:
        """None if they show no rate."""
        if len(given) < 3 or not np.isfinite(given).all():
            return None
        times = (given - given[0]).astype(float)
        resolution = _resolution(given)
        step = times[-1] / (len(times) - 1)
        if step > resolution / 2 and _off_line(times) <= resolution + STEADY * step:
            return cls(times, np.empty(0, int), step, 2 * _off_line(times) / times[-1], False)
        steps = np.diff(times)
        forward = steps[steps > 0]
        if not len(forward):
            return None
        longest = float(np.quantile(forward, 0.99))
        is_held = np.mean(np.abs(steps) < forward.clip(max=longest).mean() / 4) > HELD_SHARE
        tick = longest if is_held and steps.all() else float(np.median(forward))
        # A clock that wraps round or starts again says nothing of the time between.
        steps = np.where(steps < (-tick if is_held else -GAP_STEPS * tick), tick, steps)
        times = np.append(0, np.cumsum(steps))
        breaks = 1 + np.flatnonzero(steps > GAP_STEPS * tick)
        pieces = [piece for piece in np.split(times, breaks) if len(piece) > 1]
        if is_held:
            measured = _between_ticks(max(pieces, key=len), tick) if pieces else None
            return measured and cls(times, breaks, *measured, has_jitter=False)
        usual = steps[steps < WITHOUT_DROPS * tick]
        step = float(usual.mean())
        if step <= 0:
            return None
        has_jitter = max(map(_off_line, pieces)) > min(resolution, step / 2) + STEADY * step
        return cls(times, breaks, step, float(2 * usual.std() / step / np.sqrt(len(usual))), bool(has_jitter))

    @property
    def is_even(self) -> bool:
        return not (self.has_jitter or len(self.breaks))

    def timing(self, name: str, unit_s: float | None) -> Timing:
        counts = self.step == 1 and unit_s in (None, 1.0) and self.is_even
        source = "count" if counts else "times" if unit_s else "unitless"
        return Timing(
            rounded(1 / (self.step * (unit_s or 1)), min(self.error, 10 * MOST_ROUNDED)),
            source,
            self.error,
            name,
            self.is_even,
        )


def _between_ticks(times: np.ndarray, tick: float) -> tuple[float, float] | None:
    """The step and its error, from the points at which a coarse clock moves on. Those between are evenly spaced."""
    moved = 1 + np.flatnonzero(np.diff(times) > tick / 4)
    if len(moved) < 2:
        return None
    span = times[moved[-1]] - times[moved[0]]
    if span <= 0:
        return None
    step = float(span / (moved[-1] - moved[0]))
    scatter = np.std(times[moved] - step * moved)
    return step, float((step + 2 * scatter) / span)


def _off_line(times: np.ndarray) -> float:
    line = np.linspace(times[0], times[-1], len(times))
    line -= times
    return float(max(line.max(), -line.min()))


def _resolution(given: np.ndarray) -> float:
    """The last place that was kept, where the numbers are largest."""
    tail = given[-JUDGED_STEPS:].astype(float)
    stored = 2 * float(np.spacing(np.abs(given[-1:]))[0]) if given.dtype.kind == "f" else 1.0
    exact = (places for places in range(MOST_DECIMALS) if np.abs(tail.round(places) - tail).max() <= stored / 2)
    return max(10.0 ** -next(exact, MOST_DECIMALS), stored)
