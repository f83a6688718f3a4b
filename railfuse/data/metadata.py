"""What a manifest says of each recording, beside its files."""

import re
from collections.abc import Sequence

import pandas as pd

from railfuse.data import places
from railfuse.data.labels import blanked
from railfuse.data.readers.cells import key
from railfuse.data.readers.sheet import Sheet
from railfuse.data.recordings import looks_like_file
from railfuse.data.samples import Grouping
from railfuse.data.streams import RATE
from railfuse.errors import UserError, suggest

POSITION = r"(position|chainage)(_k?m)?"
SPEED = r"speed_(kmh|km_h|kph)"
RPM_UNITS = {"rpm": 1.0, "r/min": 1.0, "hz": 60.0}
RESERVED = re.compile(
    rf"label|group|split|direction|date|section|side|mask|rpm|{POSITION}|{SPEED}|(speed_kmh_|speed_|position_|rpm_)?{RATE}"
)
EACH_ROW = ("recording", "row")  # as dataset.group, unless the manifest has a column of that name


def recording_names(sheet: Sheet, files: Sequence[str]) -> pd.Series:
    """The shortest of these that tells all rows apart: the first file, with its channels, or with the row's number."""
    rows = pd.Series([f"row {number + 1}" for number in range(len(sheet.cells))], sheet.cells.index)
    if not files:
        return rows
    cells = sheet.filled(files[0]).str.replace("\\", "/")
    paths = cells.str.replace(r"(\.\w+) ?#.*", r"\1", regex=True)
    return next(names for names in (paths, cells, cells + " " + rows) if names.is_unique)


def grouping_of(sheet: Sheet, chosen: str | None) -> Grouping:
    column = key(chosen or "group")
    if column == "group" and not sheet.has_true_groups:
        return Grouping(None, stated=bool(chosen))
    if column in sheet.cells:
        return Grouping(column)
    if chosen and column not in EACH_ROW:
        raise UserError(f"{sheet.path} has no column {column!r}; {suggest(column, [*sheet.cells, EACH_ROW[0]])}")
    return Grouping(None, stated=bool(chosen))


def machines_of(meta: pd.DataFrame) -> pd.Series:
    """Each row's group; or blank where it has none but itself, so that such rows are one machine's."""
    return meta["group"].where(meta["group"] != meta["recording"], "")


def read_groups(sheet: Sheet, column: str) -> pd.Series:
    sheet.cells[column] = blanked(sheet.cells[column])
    sheet.filled(column)
    return sheet.names(column)


def placing(sheet: Sheet, columns: Sequence[str]) -> pd.DataFrame:
    """Where, when and at what speed each recording was made. Dates stay text, and a channel gives NaN."""
    found = pd.DataFrame(index=sheet.cells.index)
    for column in columns:
        if column in ("split", "section"):
            found[column] = sheet.names(column)
        elif column == "date":
            found[column] = sheet.cells[column]
        elif column == "side":
            found[column] = sheet.parse(column, places.side)
        elif column == "direction":
            found[column] = sheet.parse(column, places.direction)
        elif column == "rpm":
            found[column] = abs(places.quantity(sheet, column, RPM_UNITS, _numbers(sheet, column)))  # either way round
        elif re.fullmatch(SPEED, column):
            found["speed_kmh"] = places.quantity(
                sheet, column, {"km/h": 1, "kmh": 1, "kph": 1}, _numbers(sheet, column)
            )
        elif re.fullmatch(POSITION, column):
            found["position"] = places.metres(sheet, column, _numbers(sheet, column))
    return found


def names_channel(cell: str) -> bool:
    """For a cell that may also be a number."""
    return looks_like_file(cell) or re.fullmatch(r".+#[^#/!?]+", cell) is not None


def _numbers(sheet: Sheet, column: str) -> pd.Series:
    cells = sheet.cells[column]
    return cells.mask(cells.isin(list(filter(names_channel, cells.unique()))), "")
