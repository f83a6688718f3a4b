"""Where the vehicle was during a recording, and how fast it went."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

KMH = 3.6  # in 1 m/s
KNOT_RATE = 50  # Hz
SMOOTHING_S = 0.5  # of a Gaussian, which evens out a reading that is renewed once a second
LONGEST_HOLD_S = 2.0  # a reading that stays the same for longer means that nothing changed
JUMP_SPEED = 200  # m/s; a faster change of position is a break in the chainage


@dataclass
class Motion:
    """The vehicle's progress at a series of instants, between which it is linear.

    Parameters
    ----------
    times : (knots,), in seconds from the recording's start.
    speeds : (knots,), in m/s. They give wavelengths.
    positions : (knots,), in metres of chainage; NaN if unknown. They give places.
    """

    times: np.ndarray
    speeds: np.ndarray
    positions: np.ndarray

    @classmethod
    def of_speeds(cls, times: np.ndarray, speeds: np.ndarray, start: float, direction: int) -> Motion:
        return cls(times, speeds, start + direction * integral(times, speeds))

    @classmethod
    def steady(cls, seconds: float, speed: float, start: float, direction: int) -> Motion:
        return cls.of_speeds(np.array([0, seconds]), np.full(2, speed), start, direction)

    @classmethod
    def of_positions(cls, times: np.ndarray, positions: np.ndarray) -> Motion:
        steps = np.diff(positions, prepend=positions[0])
        is_break = np.abs(steps) > JUMP_SPEED * times[1]
        breaks = np.cumsum(np.where(is_break, steps - np.roll(steps, 1), 0))
        unbroken = smoothed(positions - breaks)
        return cls(times, np.abs(np.gradient(unbroken, times)), unbroken + breaks)

    @cached_property
    def travelled(self) -> np.ndarray:
        """(knots,), in metres from the recording's start."""
        return integral(self.times, self.speeds)

    def position_at(self, times: np.ndarray) -> np.ndarray:
        return np.interp(times, self.times, self.positions)

    def mean_speeds(self, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
        """In m/s, between each two times."""
        covered = np.interp(stops, self.times, self.travelled) - np.interp(starts, self.times, self.travelled)
        return covered / (stops - starts)

    def spans(self, least_speed: float) -> list[slice]:
        """The runs of knots at which it goes at least that fast."""
        changes = np.flatnonzero(np.diff(self.speeds >= least_speed, prepend=False, append=False))
        return [slice(start, stop) for start, stop in changes.reshape(-1, 2) if stop - start > 1]


def knots(seconds: float) -> np.ndarray:
    return np.linspace(0, seconds, max(round(seconds * KNOT_RATE), 2) + 1)


def integral(times: np.ndarray, speeds: np.ndarray) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(np.diff(times) * (speeds[1:] + speeds[:-1]) / 2)])


def at_knots(times: np.ndarray, read_at: np.ndarray, readings: np.ndarray) -> np.ndarray:
    """A slow instrument's readings at `times`. Between its updates, a logger repeats the last one or leaves a blank."""
    read_at = read_at[np.isfinite(readings)]
    readings = readings[np.isfinite(readings)]
    is_fresh = np.diff(readings, prepend=np.nan) != 0
    fresh_at = read_at[is_fresh]
    values = readings[is_fresh]
    next_at = np.append(fresh_at[1:], times[-1])
    was_held = next_at - fresh_at > LONGEST_HOLD_S
    last_repeat = read_at[np.append(np.flatnonzero(is_fresh)[1:], len(readings)) - 1]
    held_until = np.minimum(last_repeat, next_at - LONGEST_HOLD_S / 2)
    was_held &= held_until > fresh_at
    order = np.argsort(np.concatenate([fresh_at, held_until[was_held]]))
    fresh_at = np.concatenate([fresh_at, held_until[was_held]])[order]
    values = np.concatenate([values, values[was_held]])[order]
    found = np.interp(times, fresh_at, values)
    if len(values) > 1:  # the last update's trend runs on to the end
        slope = (values[-1] - values[-2]) / (fresh_at[-1] - fresh_at[-2])
        found += slope * (times - fresh_at[-1]).clip(0, LONGEST_HOLD_S)
    return found


def smoothed(values: np.ndarray) -> np.ndarray:
    """Over the knots, with the trend kept at both ends."""
    from scipy.ndimage import gaussian_filter1d

    width = SMOOTHING_S * KNOT_RATE
    reach = round(4 * width)
    return gaussian_filter1d(np.pad(values, reach, "reflect", reflect_type="odd"), width)[reach:-reach]
