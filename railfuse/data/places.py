"""Where and when a recording was made: chainage, direction, speed and dates, as people write them."""

import datetime
import re
from typing import Any

import dateutil.parser
import numpy as np
import pandas as pd

from railfuse.data.readers.cells import is_number, key
from railfuse.data.readers.sheet import Sheet
from railfuse.errors import UserError, require

CHAINAGE = re.compile(r"[a-z]{0,4}\.? ?(\d{1,5}) ?(?:km)? ?\+ ?(\d{1,3}(?:[.,]\d+)?) ?m?", re.IGNORECASE | re.ASCII)
FORWARD = {"", "+", "1", "+1", "up", "upbound", "up_line", "increasing", "ascending", "forward"}
BACKWARD = {"-", "-1", "down", "downbound", "down_line", "decreasing", "descending", "backward", "reverse"}
SCALE = "mm_per_pixel"  # a column
LENGTH_UNITS = {"m": 1.0, "metre": 1.0, "metres": 1.0, "meter": 1.0, "meters": 1.0, "km": 1000.0}
NUMERIC_DATE = re.compile(r"(\d{1,2})([./ -]) ?(\d{1,2})\2 ?(\d{4}|\d{2})(?!\d)(.*)", re.ASCII)


def quantity(
    sheet: Sheet, column: str, units: dict[str, float], cells: pd.Series | None = None, usual: Any = None
) -> np.ndarray:
    """Numbers with one of `units` in the cell (`12 kHz`, `km 10.2`), else each row's `usual` one, or the name's."""
    cells = sheet.cells[column] if cells is None else cells
    cells = cells.mask(cells.str.fullmatch("(?i)n/?a|nan|-"), "")
    names = "|".join(map(re.escape, sorted(units, key=len, reverse=True)))
    pattern = rf"(?i)^(?:{names})(?= ?\d)|(?:(?<=\d)|(?<=\d ))(?:{names})$"
    scales = cells.str.extract(f"(?i)({pattern[4:]})")[0].str.lower().map(units).astype(float)
    if usual is not None:
        scales = scales.fillna(usual)
    scales = scales.fillna(next((scale for unit, scale in units.items() if column.endswith(f"_{key(unit)}")), 1.0))
    return sheet.numbers(column, cells.str.replace(pattern, "", regex=True)) * scales.to_numpy()


def position_scales(sheet: Sheet) -> pd.Series:
    """Metres in each row's unit of position; NaN where neither `position_unit` nor the column's name states one."""

    def scale(cell: str) -> float:
        if cell and key(cell) not in LENGTH_UNITS:
            raise ValueError("is no unit of position; write m or km")
        return LENGTH_UNITS.get(key(cell), np.nan)

    named = [size for unit, size in LENGTH_UNITS.items() if {f"position_{unit}", f"chainage_{unit}"} & {*sheet.cells}]
    blank = pd.Series(np.nan, sheet.cells.index)
    stated = sheet.parse("position_unit", scale) if "position_unit" in sheet.cells else blank
    return stated.astype(float).fillna(next(iter(named), np.nan))


def metres(sheet: Sheet, column: str, cells: pd.Series | None = None) -> np.ndarray:
    """Positions in metres, from plain numbers or from chainage such as `K10+200`."""
    cells = sheet.cells[column] if cells is None else cells
    parts = cells.str.extract(f"^{CHAINAGE.pattern}$", flags=CHAINAGE.flags)
    marked = parts[0].astype(float) * 1000 + parts[1].str.replace(",", ".").astype(float)
    plain = quantity(sheet, column, {"km": 1000, "m": 1}, cells.where(marked.isna(), ""), position_scales(sheet))
    return np.where(marked.isna(), plain, marked)


def metres_per_pixel(sheet: Sheet) -> np.ndarray:
    """By row; NaN where it is not given."""
    if SCALE not in sheet.cells:
        return np.full(len(sheet.cells), np.nan)
    scales = quantity(sheet, SCALE, {"mm": 1}) / 1000
    require(not (scales <= 0).any(), f"{sheet.path}: {SCALE} must be above 0; correct it, or leave it blank")
    return scales


def chainage(position: float) -> str:
    kilometres, rest = divmod(round(position), 1000)
    return f"K{kilometres}+{rest:03d}" if position >= 0 else f"{position:.0f} m"


def direction(cell: str) -> int:
    """1 where the position grows during the recording, -1 where it falls."""
    for sign, words in ((-1, BACKWARD), (1, FORWARD)):
        if cell in words or (re.search("[a-zA-Z]", cell) and key(cell) in words):
            return sign
    raise ValueError("is no direction; write up (chainage grows) or down (it falls)")


def side(cell: str) -> str:
    word = key(cell).removesuffix("_rail")
    return {"l": "left", "r": "right"}.get(word, word)


def dates(sheet: Sheet, column: str) -> pd.Series:
    """Dates and times. The column as a whole must settle whether the day or the month comes first."""
    found = [match for cell in sheet.filled(column).unique() if (match := NUMERIC_DATE.fullmatch(cell))]
    day_first, month_first = (any(int(match[place]) > 12 for match in found) for place in (1, 3))
    fix = "write dates as 2024-03-01"
    require(not (day_first and month_first), f"{sheet.path}: {column} mixes day-first and month-first; {fix}")
    unsettled = [match[0] for match in found if int(match[1]) != int(match[3])]
    if unsettled and not (day_first or month_first):
        raise UserError(f"{sheet.path}: {column} {unsettled[0]!r} could be day-first or month-first; {fix}")

    def read(cell: str) -> datetime.datetime:
        if re.fullmatch(r"[3-6]\d{4}(\.\d+)?", cell):  # a spreadsheet's count of days
            return datetime.datetime(1899, 12, 30) + datetime.timedelta(days=float(cell))
        text = re.sub("[年月]", "-", cell).replace("日", "")
        first = day_first and NUMERIC_DATE.fullmatch(text) is not None
        try:
            # Two defaults show whether the year or month was left out. A missing day is the first.
            one, other = (
                dateutil.parser.parse(text, dayfirst=first, ignoretz=True, default=datetime.datetime(*start, 1))
                for start in ((2000, 1), (2004, 3))
            )
        except ValueError, ArithmeticError:
            raise ValueError(f"is no date; {fix}") from None
        if one != other or not 1900 < one.year < 2200 or (is_number(cell) and cell.isdigit() and len(cell) < 8):
            raise ValueError(f"is no whole date; {fix}")
        return one

    return pd.to_datetime(sheet.parse(column, read))
