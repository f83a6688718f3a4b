"""New recordings for a fitted model: a manifest, a folder or a single file."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from railfuse.data.folders import modality_of
from railfuse.data.manifest import Manifest
from railfuse.data.readers.cells import key
from railfuse.data.readers.sheet import TABLES, Sheet, first_rows
from railfuse.data.recordings import is_file, looks_like_file
from railfuse.data.spec import InputSpec

MOST_COLUMNS = 100


@dataclass(kw_only=True)
class Unlabelled(Manifest):
    """Files that come without a manifest have no column names, so they take the model's.

    Parameters
    ----------
    spec : what the model takes.

    The others are `Manifest`'s.
    """

    spec: InputSpec

    def sheet(self, notes: list[str]) -> Sheet:
        path = Path(str(self.path)).expanduser()
        takes_table = any(sensor.kind == "table" for sensor in self.spec.sensors.values())
        sheet = lone_sheet(path) if not takes_table and is_one_recording(path) else super().sheet(notes)
        if sheet.path.is_dir():
            self._name_columns(sheet.cells)
        return sheet

    def _name_columns(self, cells: pd.DataFrame) -> None:
        unnamed = {name: sensor for name, sensor in self.spec.sensors.items() if key(name) not in cells}
        for kind, columns in (("image", ["image"]), ("signal", ["signal", "sound"])):
            needed = {name: tuple(sensor.channels) for name, sensor in unnamed.items() if sensor.kind == kind}
            spare = [column for column in columns if column in cells and column not in self.spec.sensors]
            are_distinct = len(set(needed.values())) == len(needed)  # several sensors need channels of their own
            if len(spare) == 1 and are_distinct:
                for name, channels in needed.items():
                    picks = "".join(f"#{channel}" for channel in channels) if len(needed) > 1 else ""
                    cells[key(name)] = cells[spare[0]] + picks


def is_one_recording(path: Path) -> bool:
    """A table may be a recording or a manifest. It is a manifest if it names files."""
    if not is_file(path.name, path.parent):
        return False
    if path.suffix.lower() not in TABLES:
        return True
    _, last_row = (first_rows(path) or [(0, [])])[-1]  # well below any preamble, which may name a file too
    return not any(looks_like_file(cell) or is_file(cell, path.parent) for cell in last_row[:MOST_COLUMNS])


def lone_sheet(path: Path) -> Sheet:
    return Sheet(path.parent, pd.DataFrame({modality_of(path.name): [path.name]}, index=[1]))
