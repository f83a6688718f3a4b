"""Checking each run's sensors: silent, in another unit, or changed since the run before.

Corrugation lifts a few bands. What lifts or lowers all of them alike is the sensor.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from railfuse.errors import UserError
from railfuse.features.wavelengths import BANDS, SLOWEST_KMH, STEPS
from railfuse.methods.lwvaf.background import by_frequency
from railfuse.monitor.places import RAIL, rail_name, runs_of
from railfuse.monitor.profile import Profile

# In decibels, over all bands
SILENT_DB = 18  # below the louder part of the same pass
OTHER_UNIT_DB = 15  # from the other passes; g and m/s² are 19.8 apart
DEAD_DB = 30
CHANGED_DB = {"vibration": 4.5, "sound": 7.5}  # from the run before; a train's own noise varies widely
MOST_DB_A_DECADE = 40  # that speed may account for

LOUDER_PART = 0.9
LEAST_CELLS = 20  # of a recording that is a pass of its own; shorter ones are judged with their run
JUDGED_CELLS = 400
FREQUENCIES = BANDS + 2 * STEPS  # for speeds up to 1,000 km/h
CLIPPED_CELLS = 8
ROUNDING = 1e-6
LEAST_STOP_S = 5
STEADY_KMH = 0.01  # a measured speed varies by more


@dataclass
class Outline:
    """One sensor over many cells.

    Parameters
    ----------
    decibels : (frequencies,), its median level at each.
    speed_kmh : their median.
    """

    decibels: np.ndarray
    speed_kmh: float

    @classmethod
    def of(cls, profile: Profile, rows: np.ndarray, channel: int) -> Outline:
        """As recorded."""
        rows = rows[:: 1 + len(rows) // JUDGED_CELLS]
        speeds = profile.cells["speed_kmh"].to_numpy()[rows]
        shifts = np.round(STEPS * np.log10(speeds / SLOWEST_KMH)).astype(int).clip(0, FREQUENCIES - BANDS)
        spectra = by_frequency(profile.powers[rows, channel], shifts, FREQUENCIES)
        return cls(_decibels(_median(spectra.T)), float(np.median(speeds)))

    @property
    def level(self) -> float:
        return float(_median(self.decibels))

    def above(self, other: Outline) -> float:
        """In decibels, beyond what the two speeds can account for. NaN if either has nothing."""
        difference = _median(self.decibels - other.decibels)
        by_speed = MOST_DB_A_DECADE * np.log10(self.speed_kmh / other.speed_kmh)
        return float(difference - np.clip(difference, min(by_speed, 0), max(by_speed, 0)))


def check_levels(new: Profile, earlier: Profile | None, channels: list[str], stated: list[bool]) -> list[str]:
    """Blank what silent and dead sensors gave, and refuse a run that seems to be in another unit. Returns notes.

    `stated` says for each channel whether every row gives its unit.
    """
    passes = _passes(new.cells)
    notes = []
    for channel, name in enumerate(channels):
        for rows in passes:
            new.powers[rows[_is_silent(new, rows, channel)], channel] = np.nan
        outlines = [Outline.of(new, rows, channel) for rows in passes]
        heard = sorted((one for one in outlines if not np.isnan(one.level)), key=lambda one: one.level)
        reference = Outline.of(earlier, np.arange(len(earlier)), channel) if earlier else None
        if reference is None or np.isnan(reference.level):
            reference = heard[len(heard) // 2] if heard else outlines[0]
        for rows, outline in zip(passes, outlines, strict=True):
            above = outline.above(reference)
            if np.isnan(outline.level) or above < -(OTHER_UNIT_DB if stated[channel] else DEAD_DB):
                new.powers[rows, channel] = np.nan
                notes.append(f"{name} seems dead in {_described(new.cells, rows)}, which is left out.")
            elif _is_clipped(new.extremes[rows, channel]) and not abs(above) > OTHER_UNIT_DB:
                notes.append(f"{name} is clipped in {_described(new.cells, rows)}, so its highest levels read too low.")
            elif abs(above) > OTHER_UNIT_DB and not stated[channel]:
                by_side = " (or left_unit and right_unit)" if new.cells["side"].iloc[rows[0]] else ""
                raise UserError(
                    f"{name} reads about {10 ** (abs(above) / 20):.2g} times {'more' if above > 0 else 'less'} in "
                    f"{_described(new.cells, rows)} than in other runs, in every band, as if its unit or its sensor "
                    f"differed; give each row's unit, g or m/s2, in a column {name.partition('.')[0]}_unit{by_side}, "
                    "or remove it"
                )
    return notes


def require_no_hidden_stop(new: Profile, is_silent: np.ndarray) -> None:
    """With one speed for a whole recording, a stop would put everything after it in the wrong place."""
    cells = new.cells.assign(is_quiet=is_silent & (np.ptp(new.extremes, axis=2) > 0).any(axis=1), is_heard=~is_silent)
    suspects = cells["owner"].isin(cells.loc[cells["is_quiet"] & cells["position"].notna(), "owner"])
    for _, own in cells[suspects].groupby("owner"):
        before_end = own[own["time_s"] < own.loc[own["is_heard"], "time_s"].max()]
        stops = before_end[before_end["is_quiet"]].groupby((~before_end["is_quiet"]).cumsum())["time_s"]
        stop = stops.min()[stops.max() - stops.min() >= LEAST_STOP_S]
        if np.ptp(own["speed_kmh"]) < STEADY_KMH and len(stop):
            raise UserError(
                f"{own['recording'].iloc[0]} falls silent at {stop.min():.0f} s, as at a standstill, so one speed "
                "cannot place what follows; give speed_kmh as a channel (file#Speed), or cut the file at the stop"
            )


def changed_gain(profile: Profile, rows: np.ndarray, rows_before: np.ndarray, channel: int, kind: str) -> float:
    """By how much a sensor's power has changed between two runs over the same places; 1 unless that is marked."""
    above = Outline.of(profile, rows, channel).above(Outline.of(profile, rows_before, channel))
    return 10 ** (above / 10) if abs(above) > CHANGED_DB[kind] else 1.0


def _passes(cells: pd.DataFrame) -> list[np.ndarray]:
    is_long = cells.groupby("owner")["owner"].transform("size") >= LEAST_CELLS
    keys = [*(cells[name] for name in RAIL), runs_of(cells), cells["owner"].where(is_long, -1)]
    return list(cells.groupby(keys).indices.values())


def _is_silent(profile: Profile, rows: np.ndarray, channel: int) -> np.ndarray:
    levels = _decibels(_median(profile.powers[rows, channel]))
    if np.isnan(levels).all():
        return np.ones(len(rows), bool)
    speeds = profile.cells["speed_kmh"].to_numpy()[rows]
    by_speed = MOST_DB_A_DECADE * np.log10(speeds.max() / speeds)
    return ~(levels + by_speed > np.nanquantile(levels, LOUDER_PART) - SILENT_DB)


def _is_clipped(extremes: np.ndarray) -> bool:
    """Whether many cells span exactly the widest range."""
    ranges = np.ptp(extremes, axis=1)
    return bool(np.count_nonzero(ranges > (1 - ROUNDING) * ranges.max()) >= CLIPPED_CELLS)


def _described(cells: pd.DataFrame, rows: np.ndarray) -> str:
    first = cells.iloc[rows[0]]
    others = cells["owner"].iloc[rows].nunique() - 1
    rail = rail_name(first["section"], first["side"])
    return first["recording"] + (f" and {others} more" if others else "") + (f" ({rail})" if rail != "all" else "")


def _decibels(powers: np.ndarray) -> np.ndarray:
    return 10 * np.log10(np.where(powers > 0, powers, np.nan))


def _median(values: np.ndarray) -> np.ndarray:
    """Along the last axis, ignoring NaN; several times as fast as numpy's."""
    middles = np.count_nonzero(~np.isnan(values), axis=-1, keepdims=True) // 2
    return np.take_along_axis(np.sort(values), middles, axis=-1)[..., 0]
