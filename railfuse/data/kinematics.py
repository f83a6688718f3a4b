"""A rolling bearing's fault orders, as a manifest states them or from its geometry."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from railfuse.data.places import quantity
from railfuse.data.readers.sheet import Sheet
from railfuse.errors import UserError, listing, require

ORDERS = ("bpfo", "bpfi", "bsf", "ftf")
# By quantity, the columns that may give it. Both diameters must end in the same unit, if in any.
GEOMETRY = {
    "balls": r"(n_|num_|number_of_)?(balls|rollers|(rolling_)?elements)|(ball|roller)_count",
    "ball_diameter": r"(ball|roller|(rolling_)?element)_diameter(_mm|_in)?",
    "pitch_diameter": r"pitch_diameter(_mm|_in)?",
    "contact_angle": r"contact_angle(_deg)?",
}
COLUMNS = "|".join([*ORDERS, *GEOMETRY.values()])
MILLIMETRES = {"mm": 1.0, "in": 25.4}
LEAST_BALLS = 3
HIGHEST_ORDER = 60  # a higher number is a frequency in Hz
MISMATCH = 0.05  # between the cage's order as stated and as the two races' orders give it
HOW = "bpfo, bpfi, bsf and ftf as multiples of the shaft speed, or balls, ball_diameter and pitch_diameter"


class Geometry(NamedTuple):
    """The number of rolling elements, the two diameters in one unit, and the contact angle in degrees."""

    balls: float
    ball_diameter: float
    pitch_diameter: float
    contact_angle: float = 0.0

    def orders(self) -> dict[str, float]:
        """Per turn of the inner ring, with the outer one fixed. A damaged ball strikes twice in each spin, `bsf`."""
        ratio = self.ball_diameter / self.pitch_diameter * np.cos(np.radians(self.contact_angle))
        return {
            "bpfo": self.balls / 2 * (1 - ratio),
            "bpfi": self.balls / 2 * (1 + ratio),
            "bsf": self.pitch_diameter / (2 * self.ball_diameter) * (1 - ratio**2),
            "ftf": (1 - ratio) / 2,
        }


PADERBORN = Geometry(8, 6.75, 28.55)  # its 6203


def read_orders(sheet: Sheet) -> pd.DataFrame:
    """Each row's `ORDERS`, NaN where unknown, or no columns at all. Those that are stated beat the geometry's."""
    found = pd.DataFrame(np.nan, sheet.cells.index, ORDERS)
    for name in ORDERS:
        if name in sheet.cells:
            found[name] = quantity(sheet, name, {"x": 1})
    found = found.fillna(_from_geometry(sheet))
    found["ftf"] = found["ftf"].fillna(found["bpfo"] / (found["bpfo"] + found["bpfi"]))
    _require_possible(sheet, found)
    return found if found.notna().any(axis=None) else found[[]]


def _from_geometry(sheet: Sheet) -> pd.DataFrame:
    columns = {name: sheet.cells.filter(regex=f"^({pattern})$").columns for name, pattern in GEOMETRY.items()}
    lacking = [name for name in Geometry._fields[:3] if not len(columns[name])]
    if lacking:
        is_begun = len(lacking) == 1 and "bpfo" not in sheet.cells
        require(not is_begun, f"{sheet.path} gives a bearing's geometry without {listing(lacking)}; add that column")
        return pd.DataFrame()
    balls = sheet.numbers(columns["balls"][0])
    ball, pitch = (quantity(sheet, columns[name][0], MILLIMETRES) for name in Geometry._fields[1:3])
    angles = [quantity(sheet, column, {"°": 1, "deg": 1}) for column in columns["contact_angle"]]
    angle = np.nan_to_num(angles[0]) if angles else np.zeros(len(balls))
    with np.errstate(all="ignore"):
        overlap = ball > pitch * np.sin(np.pi / balls)
        _refuse(sheet, (balls < LEAST_BALLS) | (balls % 1 > 0), "a bearing has a whole number of balls, and 3 or more")
    _refuse(
        sheet, (ball <= 0) | overlap, "balls of that diameter do not fit that pitch diameter; give both in one unit"
    )
    _refuse(sheet, (angle < 0) | (angle > 90), "the contact angle must be from 0 to 90 degrees")
    return pd.DataFrame(Geometry(balls, ball, pitch, angle).orders(), sheet.cells.index)  # type: ignore[arg-type]


def _require_possible(sheet: Sheet, orders: pd.DataFrame) -> None:
    bpfo, bpfi, _, ftf = orders.to_numpy().T
    in_hertz = "fault orders are multiples of the shaft speed, so divide any in Hz by rpm / 60"
    _refuse(sheet, (orders <= 0).any(axis=1).to_numpy(), "a fault order must be above 0, or blank")
    _refuse(sheet, (orders > HIGHEST_ORDER).any(axis=1).to_numpy() | (ftf >= 1), in_hertz)
    _refuse(sheet, bpfo > bpfi, "bpfo is above bpfi, which no bearing's is; swap them")
    cage = bpfo / (bpfo + bpfi)
    is_off = np.minimum(np.abs(ftf - cage), np.abs(1 - ftf - cage)) > MISMATCH  # the second, if the outer ring turns
    _refuse(sheet, is_off, "ftf should be bpfo / (bpfo + bpfi); check all three, or leave ftf out")


def _refuse(sheet: Sheet, is_wrong: np.ndarray, reason: str) -> None:
    if is_wrong.any():
        raise UserError(f"{sheet.path}, line {sheet.cells.index[is_wrong.argmax()]}: {reason}")
