"""`Channel`: one series of values in an open file, and channels made from named arrays."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from railfuse.data.readers.cells import key
from railfuse.data.readers.clocks import Timing, is_clock, seconds_in

JUDGED_POINTS = 1000  # of a channel, to tell what it is
SAMPLING_RATE = re.compile(r"(fs|sr|f_?samp(le|ling)?|sampl(e|ing)_?(rate|freq|frequency))(_?hz)?|rate_?hz")
Reader = Callable[[int, int], np.ndarray]


@dataclass
class Times:
    """When each point was taken.

    Parameters
    ----------
    read : gives them all, (points,).
    name : of the column or channel that holds them.
    unit_s : seconds in their unit, or None if that is not stated.
    """

    read: Callable[[], np.ndarray]
    name: str = "time"
    unit_s: float | None = 1.0


@dataclass
class Channel:
    """One channel of an open file.

    Parameters
    ----------
    read : gives the points from `start` to `stop` of a (points, columns) array.
    column : this channel's place in that.
    points : its length.
    timing : the sampling rate, if the file states one.
    depth : how finely its values were saved, if the file states that.
    unit : as the file gives it, apart from the name.
    times : if the file has them.
    is_clock : whether it only tells the time.
    scalars : the single numbers in its file, by name.
    """

    read: Reader
    column: int
    points: int
    timing: Timing | None = None
    depth: str | None = None
    unit: str = ""
    times: Times | None = None
    is_clock: bool = False
    scalars: Mapping[str, float] = field(default_factory=dict)

    def head(self) -> np.ndarray:
        return self.read(0, JUDGED_POINTS)[:, self.column]

    def whole(self) -> np.ndarray:
        return self.read(0, self.points)[:, self.column]


def of_arrays(variables: Mapping[str, Any]) -> dict[str, Channel]:
    """By name. A dotted name is a field of a struct or a group, whose own scalars and clock come first."""
    arrays = {
        name: np.squeeze(value) if isinstance(value, np.ndarray | np.generic) else value
        for name, value in variables.items()
    }
    scalars = {
        name: float(value[()]) for name, value in arrays.items() if value.ndim == 0 and value.dtype.kind in "iuf"
    }
    channels: dict[str, Channel] = {}
    stamps: dict[str, tuple[int, Times]] = {}
    for name, values in arrays.items():
        if values.ndim == 1 and values.dtype.kind in "mM":
            stamps[name] = len(values), Times(partial(elapsed, values), name)
        elif values.ndim in (1, 2) and values.dtype.kind in "iuf" and values.size:
            channels |= of_matrix(name, values.shape, partial(rows, values), _timing_for(name, scalars))
    for channel in channels.values():
        channel.scalars = scalars
    return with_clocks(channels, stamps)


def of_matrix(name: str, shape: tuple, read: Reader, timing: Timing | None) -> dict[str, Channel]:
    count = min(shape) if len(shape) == 2 else 1
    names = [f"{name}:{place + 1}".lstrip(":") if count > 1 or not name else name for place in range(count)]
    return {label: Channel(read, column, max(shape), timing) for column, label in enumerate(names)}


def rows(values: Any, start: int, stop: int) -> np.ndarray:
    """Time runs along the longer axis."""
    if values.ndim == 1:
        return values[start:stop][:, None]
    return values[:, start:stop].T if values.shape[1] > values.shape[0] else values[start:stop]


def elapsed(stamps: np.ndarray) -> np.ndarray:
    return (stamps - stamps[0]) / np.timedelta64(1, "s")


def with_clocks(channels: dict[str, Channel], stamps: Mapping[str, tuple[int, Times]]) -> dict[str, Channel]:
    """Mark the channels that tell the time, and give each other one the best clock of its length.

    `stamps` are the file's columns of dates or times of day, each with its length.
    """
    clocks = [(0.0, name, points, times) for name, (points, times) in stamps.items()]
    for name, channel in channels.items():
        own_name = name.rpartition(".")[2] if "(" not in name else name
        if is_clock(own_name, channel.unit, channel.head):
            channel.is_clock = True
            head = channel.head()
            times = Times(channel.whole, name, seconds_in(own_name, channel.unit, float(head[0])))
            clocks.append((np.mean(np.diff(head) != 0), name, channel.points, times))
    for name, channel in channels.items():
        fitting = [
            (_scope(clock) == _scope(name), times.unit_s is not None, fineness, -place)
            for place, (fineness, clock, points, times) in enumerate(clocks)
            if points == channel.points
        ]
        channel.times = channel.times or (clocks[-max(fitting)[-1]][-1] if fitting else None)
    return channels


def _scope(name: str) -> str:
    return name.rpartition(".")[0]


def _timing_for(name: str, scalars: Mapping[str, float]) -> Timing | None:
    """From the nearest scalars that are called a sampling rate or, failing those, just `rate`."""
    for pattern, source in ((SAMPLING_RATE, "header"), (re.compile("rate"), "rate")):
        found = {one: rate for one, rate in scalars.items() if pattern.fullmatch(key(one.rpartition(".")[2]))}
        around = [one for one in found if f"{name}.".startswith(f"{_scope(one)}.".lstrip("."))]
        nearest = [one for one in around if len(_scope(one)) == max(len(_scope(other)) for other in around)]
        if len(rates := {found[one] for one in nearest or found}) == 1 and min(rates) > 0:
            return Timing(rates.pop(), source)
    return None
