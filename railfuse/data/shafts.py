"""A shaft's speed from a variable or a channel, and signals resampled by its angle."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from railfuse.data.modality import Source
from railfuse.data.motion import at_knots, integral, knots
from railfuse.data.odometry import Odometry, scale_in
from railfuse.data.recordings import Recording
from railfuse.errors import require

RPM_UNITS = {"rpm": 1.0, "hz": 60.0, "rps": 60.0, "rad_s": 60 / (2 * np.pi)}  # by the end of a channel's name
PULSES = "pulses_per_turn"  # the manifest's column, where the channel is a tachometer's
FASTEST_RPM = 200_000
PULSING = 20  # swings through most of its range in one recording, which no speed makes
SWING = (0.3, 0.7)  # of that range
STEADY_TURNS = 0.005  # a shaft that strays less from a steady one's angle needs no resampling
SPLINE_ORDER = 5


@dataclass
class Shaft:
    """A recording's shaft speed at a series of instants, between which it is linear.

    Parameters
    ----------
    times, rpm : (knots,), in seconds from the recording's start and in turns a minute.
    """

    times: np.ndarray
    rpm: np.ndarray

    def __post_init__(self) -> None:
        self.turns = integral(self.times, self.rpm / 60)

    @classmethod
    def steady(cls, seconds: float, rpm: float) -> Shaft:
        return cls(np.array([0, seconds]), np.full(2, rpm))

    def turns_at(self, times: np.ndarray) -> np.ndarray:
        return np.interp(times, self.times, self.turns)

    def mean_rpm(self, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
        return 60 * (self.turns_at(stops) - self.turns_at(starts)) / (stops - starts)

    def by_angle(self, signal: np.ndarray, start: float, stop: float) -> np.ndarray:
        """(channels, points) between two times, as if the shaft had turned steadily at its mean speed."""
        times = np.concatenate([[start], self.times[(self.times > start) & (self.times < stop)], [stop]])
        turns = self.turns_at(times)
        shares = (times - start) / (stop - start)
        if np.abs(turns - turns[0] - shares * (turns[-1] - turns[0])).max() < STEADY_TURNS:
            return signal
        from scipy.ndimage import map_coordinates

        points = signal.shape[-1]
        places = points * np.interp(np.linspace(turns[0], turns[-1], points, endpoint=False), turns, shares)
        return np.stack([map_coordinates(one, [places], order=SPLINE_ORDER, mode="reflect") for one in signal])


@dataclass
class ByAngle:
    """A `Source` of windows in which the shaft's speed is made steady.

    Parameters
    ----------
    source, shapes : the windows as they were recorded.
    shafts : by recording, for those that have one.
    owners, spans : each window's recording, and its (first, last) second in that.
    """

    source: Source
    shapes: np.ndarray
    shafts: Mapping[int, Shaft]
    owners: np.ndarray
    spans: np.ndarray

    def __len__(self) -> int:
        return len(self.source)

    def __getitem__(self, row: int) -> np.ndarray:
        shaft = self.shafts.get(self.owners[row])
        return shaft.by_angle(self.source[row], *self.spans[row]) if shaft else self.source[row]


def read_shafts(odometry: Odometry) -> dict[int, Shaft]:
    """By row, for those whose `rpm` names a variable or a channel."""
    sheet = odometry.sheet
    pulses = sheet.numbers(PULSES) if PULSES in sheet.cells else np.full(len(sheet.cells), np.nan)
    return {row: _shaft(odometry, row, named, pulses[row]) for row, named in odometry.named("rpm").items()}


def _shaft(odometry: Odometry, row: int, recording: Recording, pulses: float) -> Shaft:
    seconds = odometry.sensor.seconds(row)
    entry = recording.slow_channel()
    name = entry.facts["name"]
    scale, *_ = scale_in(name, RPM_UNITS) or [1.0]
    if len(entry) == 1:
        shaft = Shaft.steady(seconds, scale * abs(entry.read()[0, 1]))
    else:
        read_at, readings = odometry.readings(row, recording, "rpm")
        edges = _rising_edges(read_at, readings)
        if pulses > 0:
            require(len(edges) > 2 * pulses, f"{recording.path}: {name} has under two turns' pulses; check {PULSES}")
            turn_starts = edges[:: max(round(pulses), 1)]  # whole turns, since the marks may be unevenly spaced
            read_at = (turn_starts[1:] + turn_starts[:-1]) / 2
            readings = 60 * max(round(pulses), 1) / pulses / np.diff(turn_starts)
        else:
            is_pulsing = len(edges) > PULSING and np.nanstd(readings) > 0.25 * abs(np.nanmean(readings))
            fix = f"give their number a turn in a manifest column called {PULSES}"
            require(not is_pulsing, f"{recording.path}: {name} holds a tachometer's pulses, and no speed; {fix}")
            readings = scale * np.abs(readings)
        times = knots(seconds)
        shaft = Shaft(times, _at(times, read_at, readings).clip(min=0))
    require(shaft.rpm.max() < FASTEST_RPM, f"{recording.path}: {name} is no shaft's speed in rpm; name another")
    return shaft


def _rising_edges(times: np.ndarray, readings: np.ndarray) -> np.ndarray:
    """The times at which it goes from low to high. What lies between counts as neither, so noise adds no edge."""
    lowest, highest = np.nanmin(readings), np.nanmax(readings)
    low, high = lowest + np.array(SWING) * (highest - lowest)
    is_decided = (readings < low) | (readings > high)
    return times[is_decided][1:][np.diff((readings[is_decided] > high).astype(int)) > 0]


def _at(times: np.ndarray, read_at: np.ndarray, readings: np.ndarray) -> np.ndarray:
    """A fast channel is averaged about each knot. A slow one, even if a fast logger repeats it, is interpolated."""
    is_known = np.isfinite(readings)
    read_at = read_at[is_known]
    readings = readings[is_known]
    if np.count_nonzero(np.diff(readings)) < 2 * len(times):
        return at_knots(times, read_at, readings)
    return np.gradient(np.interp(times.clip(max=read_at[-1]), read_at, integral(read_at, readings)), times)
