"""Reading speed and position from channels, and settling their units."""

import itertools
import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from railfuse.data import metadata, places, rates
from railfuse.data.cache import Entry
from railfuse.data.motion import KMH, Motion, at_knots, integral, knots, smoothed
from railfuse.data.readers.cells import key
from railfuse.data.readers.clocks import Timing
from railfuse.data.readers.sheet import Sheet
from railfuse.data.recordings import Recording
from railfuse.data.streams import FileColumn
from railfuse.errors import UserError, counted, listing, require

# By the end of a channel's name: m/s in one unit, and metres in one unit.
SPEED_UNITS = {"km_h": 1 / KMH, "kmh": 1 / KMH, "kph": 1 / KMH, "m_s": 1.0, "mph": 0.44704}
POSITION_UNITS = {"km": 1000.0, "m": 1.0}
SPEED_NAME = re.compile(rf"((train|vehicle|gps)_)?speed(_({'|'.join(SPEED_UNITS)}))?")
POSITION_NAME = re.compile(r"(distance|dist|meters?|metres?|km|mileage|chainage|position)(_k?m)?")
AGREEMENT = 0.1  # between two measures of one distance, duration or speed
FASTEST_KMH = 600
WALKING_KMH = 1  # a channel that never shows more is not in metres
SAME_START_M = 50


@dataclass
class Trace:
    """A channel of speed or position, at a motion's knots.

    Parameters
    ----------
    where, name : its file, and its name in that.
    values : (knots,), in its own unit.
    scales : what that unit may be, in m/s or metres.
    is_named : whether the manifest names it. Otherwise it was found beside the sensors' channels.
    """

    where: str
    name: str
    values: np.ndarray
    scales: list[float]
    is_named: bool


@dataclass
class Odometry:
    """What a manifest and its files say of the vehicle's motion.

    Parameters
    ----------
    sheet, meta : the manifest, and the numbers that it gives for each row.
    sensor : its first column of signals.
    search : whether to look in those files for channels of speed and distance that the manifest does not name.
    """

    sheet: Sheet
    meta: pd.DataFrame
    sensor: FileColumn
    search: bool = False

    def motions(self, notes: list[str]) -> dict[int, Motion]:
        """By row, for those that have a channel of speed or position."""
        named = {"speed": self.named(metadata.SPEED), "position": self.named(metadata.POSITION)}
        units = self._position_units()
        found = {}
        unnamed: dict[str, None] = {}
        for row in range(len(self.meta)) if self.search else sorted({*named["speed"], *named["position"]}):
            times = knots(self.sensor.seconds(row))
            speed = self._speed(row, named["speed"].get(row), times)
            position = self._position(row, named["position"].get(row), times, units[row])
            if speed or position:
                found[row] = self._motion(row, times, speed, position)
                unnamed |= {trace.name: None for trace in (speed, position) if trace and not trace.is_named}
        if unnamed:
            notes.append(f"the motion in {counted(len(found), 'recording')} is taken from {listing(unnamed)}")
        return found

    def named(self, pattern: str) -> dict[int, Recording]:
        """By row, the channel that a column of such a name gives."""
        named: dict[int, Recording] = {}
        for column in filter(re.compile(pattern).fullmatch, self.sheet.cells):
            parsed = self.sheet.parse(column, self._channel)
            named |= {row: recording for row, recording in enumerate(parsed) if isinstance(recording, Recording)}
        return named

    def _channel(self, cell: str) -> Recording | None:
        return Recording.from_cell(cell, self.sheet.folder) if metadata.names_channel(cell) else None

    def _position_units(self) -> list[float | None]:
        return [None if np.isnan(scale) else scale for scale in places.position_scales(self.sheet)]

    def _found(self, row: int, pattern: re.Pattern) -> Recording | None:
        names = [
            name for name in self.sensor.entries[row].facts["names"] if pattern.fullmatch(key(name.rpartition(".")[2]))
        ]
        path = self.sensor.recordings[row].path
        return Recording(path, (names[0],)) if self.search and len(names) == 1 else None

    def _speed(self, row: int, named: Recording | None, times: np.ndarray) -> Trace | None:
        trace = self._trace(row, named, SPEED_NAME, times, "speed_kmh")
        if not trace or (not named and np.abs(trace.values).max() > FASTEST_KMH):  # a shaft's, perhaps
            return None
        trace.values = smoothed(np.abs(trace.values)).clip(min=0)
        unstated = [1 / KMH] if named else list(dict.fromkeys(SPEED_UNITS.values()))
        trace.scales = scale_in(trace.name, SPEED_UNITS) or unstated
        return trace

    def _position(self, row: int, named: Recording | None, times: np.ndarray, unit: float | None) -> Trace | None:
        trace = self._trace(row, named, POSITION_NAME, times, "position")
        if trace:
            stated = [unit] if unit and named else []
            trace.scales = stated or scale_in(trace.name, POSITION_UNITS) or list(POSITION_UNITS.values())
        return trace

    def _trace(
        self, row: int, named: Recording | None, pattern: re.Pattern, times: np.ndarray, column: str
    ) -> Trace | None:
        recording = named or self._found(row, pattern)
        if not recording:
            return None
        entry = recording.slow_channel()
        if not named and not np.isfinite(entry.read()[:, 1]).any():
            return None
        values = at_knots(times, *self.readings(row, recording, column))
        return Trace(str(recording.path), entry.facts["name"], values, [], bool(named))

    def readings(self, row: int, recording: Recording, column: str) -> tuple[np.ndarray, np.ndarray]:
        """A channel's times and values, which must last as long as the row's recording."""
        entry = recording.slow_channel()
        clocked, readings = entry.read().T
        seconds = self.sensor.seconds(row)
        empty = f"{recording.path}: {entry.facts['name']} is empty; repair the file or remove its row"
        require(np.isfinite(readings).any(), empty)
        if entry.facts["points"] == 1:
            return np.zeros(1), readings
        read_at = self._times(row, recording, entry, column, clocked)
        step = read_at[-1] / max(len(read_at) - 1, 1)
        if read_at[-1] < seconds - max(1.0, 2 * step) - step:
            raise UserError(
                f"{recording.path} gives the {column} for {read_at[-1]:.4g} s, but its recording lasts "
                f"{seconds:.4g} s; check the rates, or cut both to the same time"
            )
        return read_at, readings

    def _times(self, row: int, recording: Recording, entry: Entry, column: str, clocked: np.ndarray) -> np.ndarray:
        """Of each reading: as the sensor's own points if it lies beside them, else by its file's clock or its rate."""
        points = np.arange(len(entry)) * entry.facts["stride"]
        timing = entry.facts["timing"] and Timing(**entry.facts["timing"])
        rate = self.sensor.rates[row]
        is_alike = entry.facts["points"] == len(self.sensor.entries[row])
        if is_alike and recording.path == self.sensor.recordings[row].path:
            if not timing or timing.is_even:
                return points / rate
            return rates.seconds_of(recording.clock(), rate)[points]
        stated = [self.sheet.numbers(name)[row] for name in _rate_columns(column) if name in self.sheet.cells]
        stated = [one for one in stated if one > 0]
        if np.isfinite(clocked).all() and not (stated and timing and timing.source == "count"):
            return clocked
        if timing and timing.source == "header":
            return points / timing.rate
        fits = abs(entry.facts["points"] / rate - self.sensor.seconds(row)) <= 1
        fix = f"give it in Hz, in a manifest column called {column}_rate"
        require(stated or fits, f"{recording.path} has no sampling rate for its {column}; {fix}")
        return points / (stated[0] if stated else rate)

    def _motion(self, row: int, times: np.ndarray, speed: Trace | None, position: Trace | None) -> Motion:
        stated = self.meta.iloc[row]
        start = stated.get("position", np.nan)
        direction = stated.get("direction", 1)
        stated_speed = stated.get("speed_kmh", np.nan) / KMH
        if speed and not (position and (position.is_named or np.ptp(position.values))):
            return Motion.of_speeds(times, speed.values * _speed_scale(speed, stated_speed), start, direction)
        assert position
        speed_scale, position_scale = _scales(times, speed, position)
        motion = Motion.of_positions(times, position.values * position_scale)
        if speed:
            motion = Motion(times, speed.values * speed_scale, motion.positions)
        is_chainage = position.is_named or np.isnan(start) or abs(motion.positions[0] - start) < SAME_START_M
        if is_chainage and (position.is_named or position.values[0] != 0):
            return motion
        # An odometer counts from wherever it was started.
        return Motion(times, motion.speeds, start + direction * np.abs(motion.positions - motion.positions[0]))


def _rate_columns(column: str) -> list[str]:
    return [f"{column}_rate", f"{column.removesuffix('_kmh')}_rate"]


def scale_in(name: str, units: dict[str, float]) -> list[float]:
    return [scale for unit, scale in units.items() if f"_{key(name)}".endswith(f"_{unit}")][:1]


def _speed_scale(speed: Trace, stated: float) -> float:
    """With no unit in its name, the manifest's speed must settle which one it has."""
    lowest = (1 - AGREEMENT) * speed.values.min()
    highest = (1 + AGREEMENT) * speed.values.max()
    fitting = [scale for scale in speed.scales if lowest <= stated / scale <= highest]
    if len(speed.scales) > 1 and not fitting:
        raise UserError(
            f"{speed.where} has a channel {speed.name!r} with no unit; if it is the vehicle's speed in km/h, name it "
            f"in a manifest column speed_kmh as file#{speed.name}, or else add (m/s) or (mph) to its name"
        )
    return (fitting or speed.scales)[0]


def _scales(times: np.ndarray, speed: Trace | None, position: Trace) -> tuple[float, float]:
    """The units of speed and position under which the two agree or, with no speed, under which a vehicle moves so."""
    own_speeds = np.abs(np.gradient(smoothed(position.values), times))
    if not speed:
        fastest = np.quantile(own_speeds, 0.9) * KMH
        fitting = [scale for scale in position.scales if WALKING_KMH < fastest * scale < FASTEST_KMH or not fastest]
        fix = "state m or km in a manifest column called position_unit"
        require(fitting, f"{position.where}: {position.name} changes at no vehicle's speed; {fix}, and check the rate")
        return np.nan, fitting[-1]
    pairs = list(itertools.product(speed.scales, position.scales))
    is_moving = speed.values > speed.values.max() / 2
    if not is_moving.any():
        return pairs[-1]
    ratio = np.median(own_speeds[is_moving] / speed.values[is_moving])
    for speed_scale, position_scale in pairs:
        if abs(ratio * position_scale / speed_scale - 1) < AGREEMENT:
            return speed_scale, position_scale
    raise UserError(
        f"{position.where}: {position.name} changes by {np.ptp(position.values):.4g}, but {speed.name} gives "
        f"{integral(times, speed.values)[-1] * speed.scales[0]:.4g} m; check position_unit and the sampling rate"
    )
