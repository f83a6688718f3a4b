"""The units of the sensors, from the manifest or from the channels' names."""

import re
from dataclasses import dataclass

from railfuse.data.readers.cells import key
from railfuse.data.recorded import Recorded
from railfuse.errors import require

ACCELERATION = "m/s2"
GRAVITY = 9.80665
ACCELERATIONS = {"g": GRAVITY, "gn": GRAVITY, "mg": GRAVITY / 1000, "mm_s2": 0.001, "mm_s_2": 0.001}
ACCELERATIONS |= dict.fromkeys(["m_s2", "m_s_2", "m_s_s", "ms_2", "ms2", "m_sec2", "m_sec_2"], 1.0)
OTHER_QUANTITIES = {"m_s", "mm_s", "in_s", "m", "mm", "um", "μm", "pa", "n", "kn"}  # unlike volts or counts
MULTIPLE = re.compile(r"(\d+(?:[.,]\d+)?(?:[eE][+-]?\d+)?)?\s*(.*)")
IN_BRACKETS = re.compile(r".*[\[(](.+)[\])]")


@dataclass(frozen=True)
class Unit:
    """What a value of 1 in a file means.

    Parameters
    ----------
    name : `m/s2` for any acceleration, otherwise as it was written; blank if it is not stated.
    size : how many of those.
    """

    name: str = ""
    size: float = 1.0

    @classmethod
    def parse(cls, text: str) -> Unit:
        """As in `g`, `m/s²` or, for a WAV file's full scale, `50 g`."""
        number, name = MULTIPLE.findall(text)[0]
        size = float(number.replace(",", ".") or 1)
        if not size or (number and not name):
            raise ValueError("is no unit; write g or m/s2, after a number if a value of 1 is that many")
        name = key(name.replace("²", "2").replace("⁻", "-"))
        return cls(ACCELERATION, size * ACCELERATIONS[name]) if name in ACCELERATIONS else cls(name, size)

    @property
    def may_be_acceleration(self) -> bool:
        return self.name not in OTHER_QUANTITIES

    def in_terms_of(self, other: Unit, channel: str) -> float:
        """A row with no unit is taken to have the others'. The check of the sensors shows if it has not."""
        if not (self.name and other.name):
            return 1.0
        fix = "convert the files, or state both as multiples of one unit, as in 0.001 Pa"
        require(self.name == other.name, f"{channel} is in {other.name} and also in {self.name}; {fix}")
        return self.size / other.size


PAPERS_UNITS = {ACCELERATION: Unit(ACCELERATION, GRAVITY), "pa": Unit("pa")}  # which eq. 11's weights are for


def first_stated(units: list[Unit]) -> Unit:
    return next((unit for unit in units if unit.name), Unit())


def units_of(recorded: Recorded, modality: str) -> list[list[Unit]]:
    """By row and channel."""
    column = recorded.columns[modality]
    names = [name for name in (f"{column.name}_unit", "unit") if name in column.sheet.cells]
    is_general = names[:1] == ["unit"]  # which may as well name a machine
    stated = list(column.sheet.parse(names[0], _general if is_general else Unit.parse)) if names else []
    units = []
    for row, (entry, order) in enumerate(zip(column.entries, recorded.streams[modality].orders, strict=True)):
        titles = [IN_BRACKETS.fullmatch(entry.facts["titles"][place]) for place in order]
        in_titles = [_general(title[1]) if title else Unit() for title in titles]
        units.append([stated[row]] * len(order) if stated and stated[row].name else in_titles)
    return units


def _general(text: str) -> Unit:
    """Text that need not be a unit counts only if it is a known one."""
    unit = Unit() if text[:1].isdigit() else Unit.parse(text)
    return unit if unit.name == ACCELERATION or not unit.may_be_acceleration else Unit()
