"""LabVIEW's two formats: binary TDMS, and the text of LVM."""

import itertools
import logging
import mmap
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from railfuse.data.readers.cells import is_number
from railfuse.data.readers.channel import Channel, Times, with_clocks
from railfuse.data.readers.clocks import Timing
from railfuse.data.readers.grid import Grid, read_grid
from railfuse.data.readers.table_body import Body, Layout
from railfuse.errors import require

LEAD_IN = struct.Struct("<12xQ8x")  # of a TDMS segment, with the length of its rest
UNSET = (1 << 64) - 1
LVM_MARK = "LabVIEW Measurement"
TIME = "X_Value"
TITLE = f"\n{TIME}"  # begins the row of names
LONGEST_HEADER = 100_000  # characters
NEXT_HEADER = re.compile(r"\n(?:Channels|\*\*\*Start_Special|Notes|Test_Name|UUT_)")
PAUSE_S = 1.0  # between two segments by the computer's clock, which is not as exact as the sampling


def open_tdms(path: Path) -> dict[str, Channel]:
    from nptdms import TdmsFile, log

    def read(channel: Any, start: int, stop: int) -> np.ndarray:
        return channel[start:stop][:, None]

    log.log_manager.set_level(logging.ERROR)  # its warning becomes our error, or is none
    file = TdmsFile.open(path)  # closes once the channels are dropped
    is_unfinished = file.file_status.incomplete_final_segment
    require(not is_unfinished or _has_no_length(path), f"{path} is cut short; copy it again")
    channels = {}
    for group in file.groups():
        numeric = [channel for channel in group.channels() if channel.dtype.kind in "iuf" and len(channel)]
        for channel in numeric:
            step = channel.properties.get("wf_increment", 1)  # LabVIEW writes 1 where it has no timing
            timing = None if step in (0, 1) else Timing(round(1 / step, 6))
            name = f"{group.name}.{channel.name}" if len(file.groups()) > 1 else channel.name
            alike = [other for other in numeric if other.properties.get("wf_increment", 1) == step]
            points = min(map(len, alike)) if is_unfinished else len(channel)
            unit = str(channel.properties.get("unit_string", ""))
            channels[name] = Channel(partial(read, channel), 0, points, timing, unit=unit)
    return with_clocks(channels, {})


def _has_no_length(path: Path) -> bool:
    """Whether the logger stopped before it wrote its last segment's length. A copy that was cut short has one."""
    with path.open("rb") as file:
        while len(lead_in := file.read(LEAD_IN.size)) == LEAD_IN.size:
            [length] = LEAD_IN.unpack(lead_in)
            if length == UNSET:
                return True
            file.seek(length, 1)
    return False


@dataclass
class Segment:
    """A part of an LVM file.

    Parameters
    ----------
    header : its rows of cells, by their first.
    names : of its columns.
    body : its numbers.
    """

    header: dict[str, list[str]]
    names: list[str]
    body: Body

    def setting(self, name: str, place: int) -> str:
        """A column's. Where each channel has its own times, it stands above either."""
        cells = [*self.header.get(name, []), *[""] * len(self.names)]
        return cells[place] or (cells[place - 1] if place > 1 and self.names[place - 1] == TIME else "")

    def times(self, place: int) -> np.ndarray:
        own = max(column for column in range(place) if self.names[column] == TIME)
        if np.isfinite(given := self.body.column(own)[: self.points(place)]).all():
            return given
        start, step = (float(self.setting(name, place).replace(",", ".") or "nan") for name in ("X0", "Delta_X"))
        return np.nan_to_num(start) + step * np.arange(self.points(place))

    def points(self, place: int) -> int:
        """A slower channel's column ends early."""
        values = self.body.column(place)
        return len(values) if np.isfinite(values[-1:]).all() else len(np.trim_zeros(np.isfinite(values), "b"))

    def started(self, place: int) -> float:
        """In seconds; NaN if it is not stated."""
        stamp = f"{self.setting('Date', place)} {self.setting('Time', place).replace(',', '.')[:15]}"
        return (pd.to_datetime(stamp, errors="coerce") - pd.Timestamp(0)) / pd.Timedelta(seconds=1)


def open_lvm(top: Grid) -> dict[str, Channel]:
    """The segments are joined, by the names of their channels."""
    parts: dict[str, list[tuple[Segment, int]]] = {}
    for segment in _segments(top):
        for place, name in enumerate(segment.names):
            if name not in (TIME, "Comment", "") and segment.points(place):
                is_repeated = segment.names.count(name) > 1
                parts.setdefault(f"{name} {place}" if is_repeated else name, []).append((segment, place))
    require(parts, f"{top.path} holds no values; replace it or remove its row")
    return with_clocks({name: _joined(found) for name, found in parts.items()}, {})


def _segments(top: Grid) -> Iterator[Segment]:
    """`top` is the start of the file. One plain segment is read straight from that."""
    separator = "," if top.text[len(LVM_MARK) :].startswith(",") else "\t"
    mark = "," if f"Decimal_Separator{separator}," in top.text else "."
    with top.path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        first_title = content.find(TITLE.encode())
        is_single = first_title > 0 and content.find(TITLE.encode(), first_title + 1) < 0
    header, *parts = (top if is_single else read_grid(top.path)).text.split(TITLE)
    for part in parts:
        title, _, text = part.partition("\n")
        names = [name.strip() for name in (TIME + title).split(separator)]
        numeric = {place: name for place, name in enumerate(names) if name not in ("Comment", "")}
        settings = {line.split(separator)[0]: line.split(separator) for line in header.splitlines()}
        layout = Layout(header.count("\n") + 3, max(numeric) + 1, numeric)
        grid = replace(top, separator=separator)
        if not is_single:
            text, header = _apart(text)
            layout.first_line = 1
            grid = replace(grid, text=_without_first_comment(text, separator, layout.width), is_rewritten=True)
        yield Segment(settings, names, Body(grid, layout, mark))


def _apart(text: str) -> tuple[str, str]:
    """One segment's values, and the next one's header."""
    found = NEXT_HEADER.search(text, max(len(text) - LONGEST_HEADER, 0))
    end = found.start() if found else len(text)
    return text[:end].rstrip("\t,\r\n"), text[end:]


def _without_first_comment(text: str, separator: str, width: int) -> str:
    """LabVIEW writes a segment's comment on its first row, which would then be the only one that is longer."""
    first, _, rest = text.partition("\n")
    return separator.join(first.rstrip("\r").split(separator)[:width]) + "\n" + rest


def _joined(parts: list[tuple[Segment, int]]) -> Channel:
    def times() -> np.ndarray:
        """Segments follow on, unless their own times or the computer's clock show a pause."""
        joined = [parts[0][0].times(parts[0][1])]
        for (earlier, earlier_place), (segment, place) in itertools.pairwise(parts):
            own = segment.times(place)
            step = (joined[-1][-1] - joined[-1][0]) / max(len(joined[-1]) - 1, 1)
            by_clock = joined[-1][0] + segment.started(place) - earlier.started(earlier_place)
            start = by_clock if by_clock > joined[-1][-1] + PAUSE_S else joined[-1][-1] + step
            joined.append(own if own[0] > joined[-1][-1] else own - own[0] + start)
        return np.concatenate(joined)

    values = np.concatenate([segment.body.column(place)[: segment.points(place)] for segment, place in parts])[:, None]
    first, place = parts[0]
    step = first.setting("Delta_X", place)
    is_timed = is_number(step) and float(step.replace(",", ".")) not in (0, 1)
    is_timed &= first.setting("X_Dimension", place) in ("Time", "")
    timing = Timing.of_interval(step, "header", "Delta_X") if is_timed else None
    clock = Times(times, TIME, 1.0 if first.setting("X_Dimension", place) in ("Time", "") else None)
    unit = first.setting("Y_Unit_Label", place)
    return Channel(lambda start, stop: values[start:stop], 0, len(values), timing, unit=unit, times=clock)
