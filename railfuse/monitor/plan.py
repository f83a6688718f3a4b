"""The plan: the stretches that need grinding, and when each reaches the limit."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from railfuse.data.motion import KMH
from railfuse.data.places import chainage
from railfuse.features import wavelengths
from railfuse.features.wavelengths import THIRD
from railfuse.monitor.changes import growth_notes
from railfuse.monitor.condition import RULE_OF_THUMB_REACH, speed_laws
from railfuse.monitor.distance import CELL_M
from railfuse.monitor.grindings import dates_for
from railfuse.monitor.patches import Patch, mean_spectrum, patches
from railfuse.monitor.places import MONTH, RAIL, history, latest, slope_a_month
from railfuse.monitor.rail import Rail
from railfuse.monitor.survey import Survey

TRADE_BANDS_MM = ((10, 30), (30, 100), (100, 300), (300, 1000))
THIRDS_MM = (1000, 800, 630, 500, 400, 315, 250, 200, 160, 125, 100, 80, 63, 50, 40, 31.5, 25, 20, 16, 12.5, 10)
BAND_COLUMNS = [f"level_{shortest}_{longest}_mm" for shortest, longest in TRADE_BANDS_MM]
COLUMNS = ["section", "side", "start", "end", "wavelength_mm", "level", "growth", "reaches_limit", "limit", "worst"]
COLUMNS += ["unit", "measured", "frequency_hz", *BAND_COLUMNS, "stretch", "note"]
RESOLVED_SHARE = 0.7  # of a band, for it to have a level
HORIZON_MONTHS = 12
LEAST_RISE = 1.15  # of the level over the runs, for a forecast to bring a stretch into the plan
WHOLE_RAIL = 0.9


@dataclass
class Plan:
    """What the survey says should be done.

    Parameters
    ----------
    rails : those with a measurement since their last grinding.
    stretches : a row for each that is over the limit or will be within a year; the most pressing first.
    patches : the same, in that order.
    slight, resonances : how many more stand out but are under the limit, or keep their frequency.
    """

    rails: list[Rail] = field(default_factory=list)
    stretches: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=COLUMNS))
    patches: list[Patch] = field(default_factory=list)
    slight: int = 0
    resonances: int = 0

    @classmethod
    def of(cls, survey: Survey) -> Plan:
        plan = cls(_rails(survey))
        found = []
        for rail in plan.rails:
            over, under = patches(rail)
            for patch in (*over, *under):
                keeps_wavelength = patch.keeps_wavelength()
                if keeps_wavelength is False:
                    plan.resonances += 1
                    continue
                row = _described(patch, bool(keeps_wavelength))
                if row.pop("is_due"):
                    found.append((patch, row))
                else:
                    plan.slight += 1
        found.sort(key=lambda pair: _urgency(pair[1]))
        plan.patches = [patch for patch, _ in found]
        plan.stretches = pd.DataFrame([row for _, row in found], columns=COLUMNS)
        return plan

    def spectra(self) -> pd.DataFrame:
        """Levels in the trade's bands and in thirds of an octave: of each stretch, each rail and its background."""
        named = list(zip(self.stretches["stretch"], self.patches, strict=True))
        found = [(patch.rail, name, patch.spectrum) for name, patch in named]
        for rail in self.rails:
            found += [(rail, "whole rail", mean_spectrum(rail.latest)), (rail, "background", rail.background)]
        rows = [
            {"section": rail.section, "side": rail.side, "stretch": name, "unit": rail.line.unit}
            | _band_levels(spectrum)
            | dict(zip((f"third_{middle:g}_mm" for middle in THIRDS_MM), thirds(spectrum), strict=True))
            for rail, name, spectrum in found
        ]
        return pd.DataFrame(rows)


def thirds(spectrum: np.ndarray) -> np.ndarray:
    """The level in each of `THIRDS_MM`."""
    return np.sqrt(spectrum.reshape(-1, THIRD).sum(axis=1))


def _urgency(row: dict) -> tuple[bool, float]:
    """Those over the limit by how far, and then the others by their date."""
    if row["worst"] >= row["limit"]:
        return False, -row["level"] / row["limit"]
    return True, row["reaches_limit"].timestamp()


def _rails(survey: Survey) -> list[Rail]:
    profile = survey.profile
    if profile is None:
        return []
    laws = speed_laws(profile, survey.line, survey.line.main)
    rails = [
        Rail.of(profile, rows, survey.line, laws[section], dates_for(survey.grindings, section, side))
        for (section, side), rows in profile.cells.groupby(RAIL).indices.items()
    ]
    return [rail for rail in rails if len(rail.cells)]


def _band_levels(spectrum: np.ndarray) -> dict[str, float]:
    levels = {}
    for column, band in zip(BAND_COLUMNS, TRADE_BANDS_MM, strict=True):
        shares = wavelengths.shares(*band)
        is_resolved = np.isfinite(spectrum) @ shares >= RESOLVED_SHARE * shares.sum()
        levels[column] = float(np.sqrt(np.nan_to_num(spectrum) @ shares)) if is_resolved else np.nan
    return levels


def _described(patch: Patch, keeps_wavelength: bool) -> dict:
    rail = patch.rail
    line = rail.line
    cells = _measured_cells(patch)
    now = latest(cells)
    row = {
        "section": rail.section,
        "side": rail.side,
        "unit": line.unit,
        "measured": now["date"].quantile(0.5, "lower"),
    }
    row["level"] = float(np.sqrt(np.nansum(patch.spectrum[patch.bands])))
    row["worst"] = float(np.sqrt(patch.worst))
    row["limit"] = float(np.sqrt(rail.limits[patch.band]))
    row["frequency_hz"] = line.usual_kmh / KMH * 1000 / patch.wavelength_mm
    if line.has_speeds:
        row |= {"wavelength_mm": patch.wavelength_mm} | _band_levels(patch.spectrum)
    notes: list[str] = []
    row |= _extent(now, line.has_speeds) | _outlook(cells, row, notes)
    if rail.throughout[patch.bands].any() and len(rail.places[patch.span]) >= WHOLE_RAIL * len(rail.places):
        other_cause = "a wavy wheel" if keeps_wavelength or rail.law.may_learn else "a resonance of this track"
        notes.append(f"all along the rail, as {other_cause} would be too")
    return row | {"note": "; ".join(notes)}


def _measured_cells(patch: Patch) -> pd.DataFrame:
    """Its cells of every run that could judge its wavelength, with their squared level as `value`."""
    rail = patch.rail
    spectra = rail.spectra[patch.rows, patch.bands]
    reach = np.where(rail.trusted[patch.rows, patch.band], np.inf, RULE_OF_THUMB_REACH)
    cells = rail.cells.iloc[patch.rows].assign(value=np.nansum(spectra, axis=1), reach=reach)
    return cells[~np.isnan(spectra).all(axis=1)]


def _extent(now: pd.DataFrame, has_speeds: bool) -> dict:
    """In chainage where that is known, and otherwise within the recording."""
    metres = now["position"] + now["drift_m"]
    if metres.notna().all():
        start = round(metres.min() - CELL_M / 2)
        end = round(metres.max() + CELL_M / 2)
        return {"start": start, "end": end, "stretch": f"{chainage(start)} to {chainage(end)}"}
    extent = {"stretch": f"{now['recording'].iloc[0]}, {now['time_s'].min():.0f} to {now['time_s'].max():.0f} s"}
    if has_speeds:
        extent |= {
            "start": round(now["travelled"].min() - CELL_M / 2),
            "end": round(now["travelled"].max() + CELL_M / 2),
        }
    return extent


def _outlook(cells: pd.DataFrame, row: dict, notes: list[str]) -> dict:
    """Corrugation feeds itself, so its level grows by a share each month."""
    runs = history(cells)
    rises = np.sqrt(runs["value"] / runs["newest"]).astype(float)
    rate = slope_a_month(runs["date"], np.log(rises))
    notes.extend(growth_notes(rate, cells))
    if row["worst"] >= row["limit"]:
        has_been_over = (rises * row["worst"] >= row["limit"])[::-1].cummin()[::-1]
        since = min([*runs.loc[has_been_over, "date"], row["measured"]])
        return {"growth": np.expm1(rate), "reaches_limit": since, "is_due": True}
    months = np.log(row["limit"] / row["worst"]) / rate if rate > 0 else np.inf
    is_due = months <= HORIZON_MONTHS and rises.iloc[0] * LEAST_RISE <= 1
    date = (row["measured"] + months * MONTH).normalize() if is_due else pd.NaT
    return {"growth": np.expm1(rate), "reaches_limit": date, "is_due": is_due}
