"""`Rail`: what each place of one rail last measured, against what smooth track gives there."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.ndimage import binary_dilation, median_filter

from railfuse.features import wavelengths
from railfuse.features.wavelengths import BANDS, OCTAVE, PEAK, THIRD, WAVELENGTHS_MM, band_means
from railfuse.methods.lwvaf.background import STANDS_OUT, averaged, quiet_level
from railfuse.methods.lwvaf.speeds import SpeedLaw
from railfuse.monitor.distance import CELL_M
from railfuse.monitor.line import Line
from railfuse.monitor.places import NOWHERE, cell_places, latest, runs_of
from railfuse.monitor.profile import RECORDING, Profile

SLEEPERS_MM = (500, 760)
SLEEPER_HARMONICS = (2, 3)
PROMINENT = 2.5  # of a peak's power over the spectrum's trend
RISING = 1.6  # the least rise of power that the averages of a whole rail show for certain
SMOOTHED_CELLS = 7  # a weld or a joint shows in three, so a median removes it, and keeps a patch's ends
BRIDGED_CELLS = 6  # a grinder does not lift for less
APART = 1 << 32  # places between recordings that have no position


def summit(powers: np.ndarray, band: int) -> int:
    """The highest band near that one. Sums over five bands hold a narrow peak wherever it lies among them."""
    first = max(band - PEAK // 2, 0)
    return first + int(np.nan_to_num(powers[first : band + PEAK // 2 + 1], nan=-np.inf).argmax())


@dataclass
class Rail:
    """One rail of one section. Its spectra are squared levels at the usual speed.

    Parameters
    ----------
    section, side, line, law : which, and how it is understood.
    profile : the whole survey's.
    cells : every cell since its last grinding, in order of `place` and `run`, with its `row` in the profile.
    spectra, trusted : (cells, bands). A band that a cell could not judge is NaN.
    quiet : (bands,), its own smoothest track, at any date.
    was_ground : whether it has been measured after a grinding.
    """

    section: str
    side: str
    line: Line
    law: SpeedLaw
    profile: Profile
    cells: pd.DataFrame
    spectra: np.ndarray
    trusted: np.ndarray
    quiet: np.ndarray
    was_ground: bool

    @classmethod
    def of(cls, profile: Profile, rows: np.ndarray, line: Line, law: SpeedLaw, ground: list[pd.Timestamp]) -> Rail:
        cells = profile.cells.iloc[rows].reset_index(drop=True)
        speeds = cells["speed_kmh"].to_numpy()
        converted = law.convert(profile.spectra(line.main, rows), speeds)
        spectra = line.squared_levels(np.where(converted.blind, np.nan, converted.powers))
        cells = cells.assign(
            run=runs_of(cells), place=cell_places(cells), row=rows, gain=profile.gains[rows, line.main]
        )
        is_placed = cells["place"] != NOWHERE
        own_places = -APART * (cells.groupby(RECORDING).ngroup() + 1) + (cells["travelled"] // CELL_M).astype(np.int64)
        cells["place"] = cells["place"].where(is_placed, own_places)
        counts = (is_placed | (cells["run"] == cells["run"].max())) & ~np.isnan(spectra).all(axis=1)
        counts &= ~(cells["date"] < max(ground, default=pd.NaT))
        kept = cells[counts].sort_values(["place", "run"]).index
        was_ground = bool(ground) and bool((cells["date"] > min(ground)).any())
        own = cells.loc[kept].reset_index(drop=True), spectra[kept], converted.trusted[kept]
        return cls(
            cells["section"][0], cells["side"][0], line, law, profile, *own, quiet_level(averaged(spectra)), was_ground
        )

    @cached_property
    def firsts(self) -> np.ndarray:
        """(places,): the row of each one's first cell."""
        return np.flatnonzero(np.diff(self.cells["place"], prepend=NOWHERE // 2))

    @cached_property
    def places(self) -> np.ndarray:
        return self.cells["place"].to_numpy()[self.firsts]

    @cached_property
    def latest(self) -> np.ndarray:
        """(places, bands): the mean of the last run that could judge each."""
        is_known = ~np.isnan(self.spectra)
        runs = np.where(is_known, self.cells["run"].to_numpy(np.int32)[:, None], np.int32(-1 << 30))
        counts = np.diff(self.firsts, append=len(self.cells))
        is_last = is_known & (runs == np.repeat(np.maximum.reduceat(runs, self.firsts), counts, axis=0))
        sums = np.add.reduceat(np.where(is_last, self.spectra, 0), self.firsts)
        with np.errstate(invalid="ignore"):
            return sums / np.add.reduceat(is_last, self.firsts, dtype=np.float32)

    @cached_property
    def _line_background(self) -> np.ndarray:
        """(bands,), raised as far as this rail is markedly rougher in every band."""
        smooth = self.line.squared_levels(self.law.background.at(np.array([self.line.usual_kmh]))[0])
        return smooth * max(np.nanmedian(self.quiet / smooth) / STANDS_OUT, 1)

    @cached_property
    def throughout(self) -> np.ndarray:
        """(bands,): whether even its smoothest track stands out from other speeds, or from other rails."""
        if self.was_ground and not self.law.may_learn:  # what grinding leaves as it was is this track's resonance
            return np.zeros(BANDS, bool)
        smooth = band_means(self.quiet)
        longer = pd.Series(smooth).rolling(OCTAVE, min_periods=1).min().to_numpy()
        is_peak = smooth > RISING * longer  # and no mere bend, such as the wheel's contact patch makes
        return is_peak & (smooth > (RISING if self.law.may_learn else STANDS_OUT) * band_means(self._line_background))

    @cached_property
    def sleepers(self) -> np.ndarray:
        """(bands,): where a wave that is there all along has the spacing of sleepers, or is a weaker overtone of it."""
        found = np.zeros(BANDS, bool)
        smooth = band_means(self.quiet)
        is_peak = self.throughout & (smooth > PROMINENT * band_means(self._line_background))
        is_peak |= (wavelengths.prominence(smooth) > PROMINENT) & (not self.law.may_learn)
        is_peak &= (wavelengths.shares(*SLEEPERS_MM) > 0.5) & self.line.has_speeds
        if is_peak.any():
            band = int(np.where(is_peak, self.quiet, 0).argmax())
            for multiple in (1, *SLEEPER_HARMONICS):
                overtone = band + round(wavelengths.STEPS * np.log10(multiple))
                found[max(overtone - THIRD, 0) : overtone + THIRD + 1] |= not smooth[overtone] > smooth[band]
        return found

    @cached_property
    def background(self) -> np.ndarray:
        """(bands,): what this rail would give if it were smooth."""
        own = np.maximum(self.quiet, np.nan_to_num(self._line_background) / 2)
        is_corrugated = binary_dilation(self.throughout, iterations=THIRD) & ~self.sleepers
        smooth = np.where(is_corrugated, np.fmin(own, self._line_background), own)
        if self.line.limit and not self.law.background.tells:  # the user's limit holds for whatever a peak may be
            smooth = np.where(self.sleepers, smooth, smooth / wavelengths.prominence(smooth).clip(min=1))
        return smooth

    @cached_property
    def ratios(self) -> np.ndarray:
        """(places, bands): the power in a peak around each band over the background's, without short events."""
        ratios = np.nan_to_num(band_means(self.latest) / band_means(self.background).astype(np.float32), nan=1.0)
        pieces = np.split(ratios, np.flatnonzero(np.diff(self.places) > BRIDGED_CELLS + 1) + 1)
        return np.concatenate([median_filter(piece, (SMOOTHED_CELLS, 1), mode="mirror") for piece in pieces])

    @cached_property
    def levels(self) -> np.ndarray:
        """(places, bands): the same, as squared levels."""
        return self.ratios * (PEAK * band_means(self.background)).astype(np.float32)

    @cached_property
    def limits(self) -> np.ndarray:
        """(bands,), squared, for the power in a peak around each."""
        smooth = PEAK * band_means(self.background)
        if self.line.limit:
            return np.fmax(self.line.limit**2, STANDS_OUT * smooth)
        return smooth * 10 ** (self.line.margin_db / 10)

    def doubts(self) -> list[int]:
        """The bands of peaks that are there all along at one speed, as a resonance or corrugation would be."""
        if self.law.background.tells and not (self.was_ground and not self.law.may_learn):
            return []
        smooth = band_means(self.quiet)
        heights = np.where(self.sleepers, 1, wavelengths.prominence(smooth))
        if self.line.limit:
            heights = np.where(PEAK * smooth < self.line.limit**2, 1, heights)
        bands: list[int] = []
        for band in np.argsort(-heights)[: np.count_nonzero(heights > PROMINENT)]:
            if all(abs(band - other) > 2 * THIRD for other in bands):
                bands.append(int(band))
        return [summit(self.quiet, band) for band in bands]

    def as_recorded(self, rows: slice) -> np.ndarray:
        """(bands,): the median of those cells' last run, with no background or speed taken out."""
        cells = latest(self.cells.iloc[rows])
        spectra = self.line.squared_levels(self.profile.spectra(self.line.main, cells["row"].to_numpy()))
        return pd.DataFrame(band_means(spectra)).median().to_numpy()

    def shortest_mm(self) -> float:
        """Of the wavelengths that most of it was measured at."""
        return float(WAVELENGTHS_MM[np.isfinite(self.latest).mean(axis=0) > 0.5].min(initial=np.inf))
