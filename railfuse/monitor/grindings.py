"""The grindings, and what each one changed."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from railfuse.data import places
from railfuse.data.readers.sheet import read_sheet
from railfuse.errors import UserError, require, suggest

DRAWS = 1000
MOST_BLOCKS = 200
LEAST_WINDOWS = 3  # for an interval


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


@dataclass
class Pair:
    """The last run before a grinding of one rail, and the first run after it.

    Parameters
    ----------
    section, side, date : the rail and its grinding.
    before, after : a row per window of each run.
    """

    section: str
    side: str
    date: pd.Timestamp
    before: pd.DataFrame
    after: pd.DataFrame

    @property
    def name(self) -> str:
        return f"{self.section} {self.side}".strip()


def pairs(windows: pd.DataFrame, grindings: pd.DataFrame) -> Iterator[Pair]:
    """Either side may be empty. Grindings with no run between them, as over two nights, count as one."""
    for (section, side), rail in windows.groupby(["section", "side"]):
        dates = dates_for(grindings, section, side)
        days = rail["date"].dt.normalize()
        for date in dates:
            untimed = (rail["date"] == days) | (date == date.normalize())
            if ((days == date.normalize()) & (untimed | (rail["date"] == date))).any():
                raise UserError(
                    f"{section} was recorded and ground on {date:%Y-%m-%d}, so that run may be before or after; "
                    "add a time of day to both dates"
                )
        for date, following in zip(dates, [*dates[1:], pd.Timestamp.max], strict=False):
            before = rail["date"] < date
            after = (rail["date"] > date) & (rail["date"] < following)
            if after.any() or following == pd.Timestamp.max:
                last = before & (days == days[before].max())
                first = after & (days == days[after].min())
                yield Pair(section, side, date, rail[last], rail[first])


def change_rates(compared: list[Pair], features: list[str]) -> pd.DataFrame:
    """(after - before) / before for each feature, with what does not depend on its arithmetic."""
    tables = []
    for pair in compared:
        before, after = (run[features].to_numpy() for run in (pair.before, pair.after))
        rng = np.random.default_rng(0)
        squares = len(before) * before.var(axis=0) + len(after) * after.var(axis=0)
        ranks = rankdata(np.concatenate([before, after]), axis=0)[: len(before)]
        with np.errstate(invalid="ignore", divide="ignore"):  # a silent channel's cells stay blank
            low, high = np.percentile(_means(after, rng) / _means(before, rng) - 1, [2.5, 97.5], axis=0)
            has_interval = min(len(before), len(after)) >= LEAST_WINDOWS
            pooled_spread = np.sqrt(squares / (len(before) + len(after) - 2))
            table = {
                "section": pair.section,
                "side": pair.side,
                "grinding_date": pair.date,
                "feature": features,
                "before": before.mean(axis=0),
                "after": after.mean(axis=0),
                "change_rate": after.mean(axis=0) / before.mean(axis=0) - 1,
                "low": low if has_interval else np.nan,
                "high": high if has_interval else np.nan,
                "auc": (ranks.mean(axis=0) - (len(before) + 1) / 2) / len(after),
                "effect_size": (after.mean(axis=0) - before.mean(axis=0)) / pooled_spread,
                "windows_before": len(before),
                "windows_after": len(after),
            }
        tables.append(pd.DataFrame(table).replace([np.inf, -np.inf], np.nan))
    return pd.concat(tables, ignore_index=True)


def _means(values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Bootstrap means, drawn in blocks since neighbouring windows are alike."""
    blocks = np.array_split(values, min(round(len(values) ** (2 / 3)), MOST_BLOCKS))
    counts = rng.multinomial(len(blocks), np.full(len(blocks), 1 / len(blocks)), DRAWS)
    return counts @ [block.sum(axis=0) for block in blocks] / (counts @ list(map(len, blocks)))[:, None]
