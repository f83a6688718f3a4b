"""The sampling rate among the settings that an instrument writes above or beside its data."""

import itertools
import re
from collections.abc import Iterator, Sequence

from railfuse.data.readers.cells import key
from railfuse.data.readers.clocks import SECONDS, Timing

INTERVAL = re.compile(r"(sampl(?:e|ing)_?(?:interval|period)|x?_?increment|delta_?[xt]|time_interval)(?:_(\w+))?")
RATE = re.compile(r"(sampl(?:e|ing)_?(?:rate|freq|frequency)|fs)(?:_(\w+))?")
HERTZ = {
    f"{prefix}{unit}": scale
    for prefix, scale in (("", 1.0), ("k", 1e3), ("m", 1e6), ("g", 1e9))
    for unit in ("hz", "s_s", "sa_s", "sps")
}
VALUE = re.compile(r"\+?(\d+(?:[.,]\d+)?(?:[eE][+-]?\d{1,2})?)\s*(\D*)")
AMBIGUOUS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")  # 25.600
LEAST_PLAIN_HZ = 60  # a smaller number with no unit may be in kHz


def timing_among(rows: Sequence[list[str]]) -> Timing | None:
    """None unless those that state one agree."""
    found = {timing.rate: timing for name, value in _pairs(rows) if (timing := _timing(name, value))}
    return next(iter(found.values())) if len(found) == 1 else None


def _pairs(rows: Sequence[list[str]]) -> Iterator[tuple[str, str]]:
    """A value stands after its name in one cell, in the next cell, or below it."""
    for cells, below in itertools.pairwise([*rows, []]):
        for place, cell in enumerate(cells):
            name, *value = re.split("[:=]", cell, maxsplit=1)
            beside = cells[place + 1 : place + 3]
            if value and value[0].strip():
                yield name, value[0].strip()
            elif beside and VALUE.fullmatch(beside[0]):
                unit = beside[-1] if key(beside[-1]) in HERTZ | SECONDS else ""
                yield name, f"{beside[0]} {unit}"
            elif place < len(below) and len(below) > 2:
                yield name, below[place]


def _timing(name: str, text: str) -> Timing | None:
    value = VALUE.fullmatch(text)
    named = RATE.fullmatch(key(name)) or INTERVAL.fullmatch(key(name))
    if not (value and named) or AMBIGUOUS.fullmatch(value[1]):
        return None
    number = float(value[1].replace(",", "."))
    unit = key(value[2]) or named[2] or ""
    if named.re is RATE and number > 0 and (unit in HERTZ or (not unit and number >= LEAST_PLAIN_HZ)):
        return Timing(number * HERTZ.get(unit, 1), "setting", name=name.strip("# "))
    if named.re is INTERVAL and number > 0 and (unit in SECONDS or (not unit and number < 1)):
        return Timing.of_interval(value[1], "setting", name.strip("# "), SECONDS.get(unit, 1))
    return None
