"""Names and numbers as people type them."""

import re
import unicodedata
from collections.abc import Iterable

import numpy as np
import pandas as pd

from railfuse.errors import UserError

NUMBER = re.compile(r"[+\-−]?(\d+([.,'’ \xa0\u202f]\d+)*[.,]?|[.,]\d+)([eE][+-]?\d+)?", re.ASCII)
PLAIN = r"-?[0-9]{1,30}(?:\.[0-9]*)?(?:[eE][+-]?[0-9]{1,2})?"
MISSING = re.compile(r"[+-]?(nan|inf|infinity)|n/?a|null|none|#[a-z/0]+[!?]?|", re.IGNORECASE)
UNIT = re.compile(
    r"[\[(].*[\])]|[-–—%]|[nµμumkM]?(s|m|g|V|A|Pa|Hz|N|Nm|T)|[mk]?m/(s(\^?2|²|/s)?|h)|m\.?s\^?-2|°C?|deg|dBA?"
    r"|sec(ond)?s?|volts?|amps?|rpm|counts?|gauss|units?|text|sequence|(milli|micro)seconds?|a\.u\.",
    re.IGNORECASE,
)
INVISIBLE = dict.fromkeys(map(ord, "\0\u200b\ufeff"))
THOUSANDS = r"[+-]?[1-9]\d{0,2}(?:%s\d{3})+"

AXIS_WORDS = (
    "t|time|times|timestamp|time_stamp|date|datetime|date_time|elapsed|seconds|zeit|index|idx|id|sample|samples"
    "|row|no|nr|number|distance|dist|meter|meters|metre|metres|km|mileage|chainage|position|speed|rpm"
)
AXIS = re.compile(
    rf"({AXIS_WORDS})(_(s|sec|ms|us|μs|ns|m|mm|km|kmh|km_h|kph|mph|m_s|rpm|utc|no|nr|number|index))?"
    r"|.*_(id|speed|speed_kmh|rpm)|unnamed_\d+"
)


def tidy(text: str) -> str:
    """Text without stray spaces or invisible marks, and with accents in one spelling."""
    if text.isascii() and text.isprintable() and " " not in text:
        return text
    return " ".join(unicodedata.normalize("NFC", text).translate(INVISIBLE).split())


def key(name: str) -> str:
    """The form in which names are compared: `Speed (km/h)` becomes `speed_km_h`."""
    return re.sub(r"[\W_]+", "_", tidy(name).casefold()).strip("_")


def is_number(cell: str) -> bool:
    return NUMBER.fullmatch(cell) is not None


def is_unit_row(cells: Iterable[str]) -> bool:
    filled = [cell for cell in cells if cell]
    return bool(filled) and all(UNIT.fullmatch(cell) for cell in filled)


def is_axis(name: str, values: np.ndarray) -> bool:
    """Whether a column counts time, rows, distance or speed, and so measures nothing of the specimen."""
    name = key(name)
    if AXIS.fullmatch(name):
        return True
    values = values[:1000].astype(float)
    steps = np.diff(values)
    if (steps > 0).sum() < 6 or not (steps >= 0).all():
        return False
    if not name or name.isdigit():  # without a name, only a straight line will do
        off_line = np.abs(values - np.linspace(values[0], values[-1], len(values))).max()
        return bool(off_line <= max(np.median(steps[steps > 0]), 0.01 * steps.sum()))
    return any(re.fullmatch(AXIS_WORDS, word) for word in name.split("_"))


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark that the cells prove, if any: `1,234` proves nothing, `0,5` and `1,234.5` do."""
    for cell in cells:
        marks = re.findall("[.,]", cell)
        if not marks or not is_number(cell):
            continue
        if len(set(marks)) == 2:
            return marks[-1]
        if len(marks) == 1 and not re.fullmatch(THOUSANDS % "[.,]", cell):
            return marks[0]
    return None


def numbers(cells: pd.Series, where: str, mark: str | None) -> np.ndarray:
    """Read a column of text, whose index is the line number. A blank cell gives NaN.

    `mark` is the file's decimal mark, used where the column's own cells leave it open.
    """
    text = cells.astype(str).str.strip().str.replace("−", "-")
    if mark == "." and text.str.fullmatch(PLAIN).all():
        return text.to_numpy(dtype=float)
    text = text.str.replace(r"(?<=\d)['’ \xa0\u202f](?=\d{3}(?!\d))", "", regex=True)
    distinct = text.unique()
    mark = decimal_mark(distinct) or mark

    def read(cell: str) -> float:
        if not cell:
            return np.nan
        problem = "is not a finite number; correct or remove it"
        if mark is None and re.fullmatch(THOUSANDS % "[.,]", cell):
            problem = "may have a decimal or a thousands mark; write it without the mark, or with 4 decimals"
        elif is_number(cell):
            point, other = (",", r"\.") if mark == "," else (".", ",")
            grouped = re.fullmatch(THOUSANDS % other + rf"([{point}]\d*)?", cell)
            plain = (re.sub(other, "", cell) if grouped else cell).replace(",", ".")
            if plain.count(".") < 2 and not re.search(r"['’\s]", plain) and np.isfinite(float(plain)):
                return float(plain)
        raise UserError(f"{where}, line {text.index[text == cell][0]}: {cell!r} {problem}")

    return text.map({cell: read(cell) for cell in distinct}).to_numpy(dtype=float)
