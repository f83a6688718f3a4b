"""Recordings to diagnose: each in its own band, with its shaft's speed and its fault orders."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from railfuse.data import kinematics, recordings
from railfuse.data.manifest import Manifest
from railfuse.data.odometry import Odometry
from railfuse.data.readers.cells import is_number
from railfuse.data.readers.sheet import Sheet
from railfuse.data.shafts import Shaft, read_shafts
from railfuse.data.streams import FileColumn
from railfuse.data.unlabelled import is_one_recording, lone_sheet
from railfuse.data.windows import Stream
from railfuse.errors import require
from railfuse.features.bearing.order_spectra import SEGMENT_TURNS

# A long recording is judged in parts. Where the speed changes they are short, so that resonances stay in their bands.
PART_TURNS = 256
CHANGING_PART_TURNS = 64
CHANGING = 0.1  # of the highest speed
PART_POINTS = 1 << 22  # at most, unless one segment has more
MOST_PARTS = 16  # evenly spread


@dataclass(kw_only=True)
class Undiagnosed(Manifest):
    """A manifest, a folder or one file.

    Parameters
    ----------
    given : by a manifest's column, the value for every row that has none. An `rpm` that is no number names a variable
        or a channel of each row's own file.

    The others are `Manifest`'s.
    """

    given: Mapping[str, str | float] = field(default_factory=dict)

    def sheet(self, notes: list[str]) -> Sheet:
        path = Path(str(self.path)).expanduser()
        sheet = lone_sheet(path) if is_one_recording(path) else super().sheet(notes)
        files = self.file_columns(sheet)
        require(files, f"{sheet.path} names no recordings; give a manifest with a column of files, or a folder")
        for column, value in self.given.items():
            if column == "rpm" and not is_number(str(value)):
                own_files = sheet.cells[files[0]].map(lambda cell: recordings.parts_of(cell)[0])
                sheet.fill_blanks(column, own_files + f"#{str(value).lstrip('#')}")
            else:
                sheet.fill_blanks(column, sheet.as_cell(value))
        return sheet


class Part(NamedTuple):
    """A stretch of one recording, (channels, points), as if at the steady speed `rpm`."""

    signal: np.ndarray
    rate: float
    rpm: float


@dataclass
class Intake:
    """What was read.

    Parameters
    ----------
    name : of the dataset.
    meta : a row per recording, with `recording`, `group`, the fault orders and any `date`.
    columns : the signals' files.
    shafts : by row, for those with a speed.
    notes : for the user.
    """

    name: str
    meta: pd.DataFrame
    columns: list[FileColumn]
    shafts: dict[int, Shaft]
    notes: list[str]

    @classmethod
    def read(cls, dataset: Undiagnosed) -> Intake:
        dataset.validate()
        notes: list[str] = []
        sheet = dataset.sheet(notes)
        with recordings.remembered():
            files = dataset.file_columns(sheet)
            rows = dataset.rows(sheet, files, labelled=False, notes=notes)
            _require_kinematics(sheet, rows.meta)
            columns = [column for column in dataset.parsed(sheet, files).values() if not column.is_image]
            require(columns, f"{sheet.path} has only pictures; diagnose needs vibration or sound")
            shafts = read_shafts(Odometry(sheet, rows.meta, columns[0]))
        speeds = rows.meta["rpm"]
        shafts |= {row: Shaft.steady(columns[0].seconds(row), rpm) for row, rpm in speeds[speeds > 0].items()}
        has_groups = bool(rows.grouping.column)
        return cls(rows.name, rows.meta if has_groups else rows.meta.assign(group=""), columns, shafts, notes)

    def orders(self, row: int) -> list[float]:
        return [self.meta.at[row, name] for name in kinematics.ORDERS]

    def spans(self, row: int, column: FileColumn) -> Iterator[tuple[float, float]]:
        """The first and last second of each part. Those of one piece have equally many turns."""
        shaft = self._shaft(row, column)
        found = []
        for start, seconds in _stream(row, column).pieces(row):
            first, last = shaft.turns_at(np.array([start, start + seconds]))
            most = CHANGING_PART_TURNS if np.ptp(shaft.rpm) > CHANGING * shaft.rpm.max() else PART_TURNS
            fitting = PART_POINTS * (last - first) / (seconds * column.rates[row])
            count = int(np.ceil((last - first) / np.clip(fitting, SEGMENT_TURNS, most)))
            borders = np.interp(np.linspace(first, last, count + 1), shaft.turns, shaft.times)
            found += list(itertools.pairwise(borders))
        return (found[place] for place in np.linspace(0, len(found) - 1, min(len(found), MOST_PARTS)).astype(int))

    def part(self, row: int, column: FileColumn, span: tuple[float, float]) -> Part:
        stream = _stream(row, column)
        shaft = self._shaft(row, column)
        start, stop = span
        first = round(float(stream.stored_at(row, np.array(start))) * stream.rate)
        signal = stream.entries[row].read(first, first + round((stop - start) * stream.rate)).T
        rpm = float(shaft.mean_rpm(np.array(start), np.array(stop)))
        return Part(shaft.by_angle(signal, start, stop), stream.rate, rpm)

    def _shaft(self, row: int, column: FileColumn) -> Shaft:
        """A steady speed holds for a column's whole length, which may not be the first column's."""
        shaft = self.shafts[row]
        return shaft if np.ptp(shaft.rpm) else Shaft.steady(column.seconds(row), shaft.rpm[0])


def _stream(row: int, column: FileColumn) -> Stream:
    return Stream(column.even_entries, column.rates[row], gapped=column.pieces)


def _require_kinematics(sheet: Sheet, meta: pd.DataFrame) -> None:
    has_speeds = "rpm" in sheet.cells and (sheet.cells["rpm"] != "").any()
    require(has_speeds, f"{sheet.path} gives no shaft speed; add a manifest column called rpm, or give rpm=1500")
    has_orders = "bpfo" in meta and (meta["bpfo"] + meta["bpfi"]).notna().any()
    require(has_orders, f"{sheet.path} gives no fault orders; add {kinematics.HOW}, as columns or as in bpfo=3.58")
