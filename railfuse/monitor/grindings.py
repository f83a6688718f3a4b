"""The grindings, and the measurements on either side of each."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from railfuse.data import places
from railfuse.data.readers.sheet import read_sheet
from railfuse.errors import UserError, require, suggest
from railfuse.monitor.places import RAIL, by_place, earliest, latest, rail_name


def read_grindings(path: Path, windows: pd.DataFrame) -> pd.DataFrame:
    """`section, side, date`, where a blank side means both. Names take the recordings' spelling."""
    sheet = read_sheet(path, {"section", "date"})
    for column in ("section", "date"):
        require(column in sheet.cells, f"{path} has no column {column!r}; it needs section and date")
        require(windows[column].notna().all(), f"grindings need a {column} for every recording; add it to the manifest")
    sections = {name.casefold(): name for name in windows["section"].unique()}
    sides = sorted(set(windows["side"]) - {""})

    def section(cell: str) -> str:
        if cell.casefold() not in sections:
            raise ValueError(f"has no recordings; {suggest(cell, sections.values())}")
        return sections[cell.casefold()]

    def side(cell: str) -> str:
        name = places.side(cell)
        if name not in ("", "both", *sides):
            raise ValueError(f"is no side of the recordings; {suggest(name, ['both', *sides])}")
        return "" if name == "both" else name

    ground = sheet.parse("side", side) if "side" in sheet.cells else ""
    return pd.DataFrame(
        {"section": sheet.parse("section", section), "side": ground, "date": places.dates(sheet, "date")}
    )


def dates_for(grindings: pd.DataFrame, section: str, side: str) -> list[pd.Timestamp]:
    own = (grindings["section"] == section) & grindings["side"].isin(["", side])
    return sorted(set(grindings.loc[own, "date"]))


def no_grindings() -> pd.DataFrame:
    return pd.DataFrame({"section": [], "side": [], "date": pd.to_datetime([])})


@dataclass
class Pair:
    """Each place's last measurement before a grinding of one rail, and its first after it.

    Parameters
    ----------
    section, side, date : the rail and its grinding.
    before, after : the windows, `by_place`. Either may be empty.
    """

    section: str
    side: str
    date: pd.Timestamp
    before: pd.DataFrame
    after: pd.DataFrame

    @property
    def name(self) -> str:
        return rail_name(self.section, self.side)

    @property
    def is_whole(self) -> bool:
        return bool(len(self.before) and len(self.after))


def pairs(windows: pd.DataFrame, grindings: pd.DataFrame) -> Iterator[Pair]:
    """Grindings with no run between them, as over two nights, count as one."""
    for (section, side), rail in windows.groupby(RAIL):
        dates = dates_for(grindings, section, side)
        if not dates:
            continue
        days = rail["date"].dt.normalize()
        for date in dates:
            untimed = (rail["date"] == days) | (date == date.normalize())
            if ((days == date.normalize()) & (untimed | (rail["date"] == date))).any():
                raise UserError(
                    f"{section} was recorded and ground on {date:%Y-%m-%d}, so that run may be before or after; "
                    "add a time of day to both dates"
                )
        placed = by_place(rail)
        since = pd.Timestamp.min
        for date, following in zip(dates, [*dates[1:], pd.Timestamp.max], strict=False):
            before = placed[placed["date"].between(since, date, "neither")]
            after = placed[placed["date"].between(date, following, "neither")]
            if len(after) or following == pd.Timestamp.max:
                yield Pair(section, side, date, latest(before), earliest(after))
                since = date
