"""LabVIEW's two formats: binary TDMS, and the text of LVM."""

import itertools
import logging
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
COLUMN_NAMES = re.compile(rf"^{TIME}[\t,].*\n", re.MULTILINE)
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
        return len(np.trim_zeros(np.isfinite(self.body.column(place)), "b"))

    def started(self, place: int) -> float:
        """In seconds; NaN if it is not stated."""
        stamp = f"{self.setting('Date', place)} {self.setting('Time', place).replace(',', '.')[:15]}"
        return (pd.to_datetime(stamp, errors="coerce") - pd.Timestamp(0)) / pd.Timedelta(seconds=1)


def open_lvm(path: Path) -> dict[str, Channel]:
    """The segments are joined, by the names of their channels."""
    parts: dict[str, list[tuple[Segment, int]]] = {}
    for segment in _segments(read_grid(path)):
        for place, name in enumerate(segment.names):
            if name not in (TIME, "Comment", "") and segment.points(place):
                is_repeated = segment.names.count(name) > 1
                parts.setdefault(f"{name} {place}" if is_repeated else name, []).append((segment, place))
    require(parts, f"{path} holds no values; replace it or remove its row")
    return with_clocks({name: _joined(found) for name, found in parts.items()}, {})


def _segments(whole: Grid) -> Iterator[Segment]:
    text = whole.text.replace("\r\n", "\n").replace("\r", "\n") + "\n"
    separator = text[len(LVM_MARK)] if text[len(LVM_MARK)] in "\t," else "\t"
    mark = "," if f"Decimal_Separator{separator}," in text[:1000] else "."
    titles = list(COLUMN_NAMES.finditer(text))
    end = 0
    for title, following in zip(titles, [*(title.start() for title in titles[1:]), len(text)], strict=True):
        lines = (line.split(separator) for line in text[end : title.start()].split("\n"))
        header = {cells[0]: [cell.strip() for cell in cells] for cells in lines}
        next_header = NEXT_HEADER.search(text, title.end() - 1, following) if following < len(text) else None
        end = next_header.start() + 1 if next_header else following
        names = [name.strip() for name in title[0].split(separator)]
        numeric = {place: name for place, name in enumerate(names) if name not in ("Comment", "")}
        grid = replace(whole, text=text[title.end() : end], separator=separator, is_rewritten=True)
        yield Segment(header, names, Body(grid, Layout(1, max(numeric) + 1, numeric), mark))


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
