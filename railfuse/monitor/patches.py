"""Finding where a rail stands out from its background, and at which wavelength."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from railfuse.features.wavelengths import BANDS, OCTAVE, PEAK, STEPS, THIRD, WAVENUMBERS, band_means
from railfuse.methods.lwvaf.background import STANDS_OUT, TELLING_SPAN, by_frequency
from railfuse.monitor.rail import BRIDGED_CELLS, PROMINENT, Rail, summit

LEAST_CELLS = 4  # 20 m
PEAKED = 2  # of a band's excess, over that of the others
SCATTER = 3  # by which that must be more in a single cell
HYSTERESIS = 0.4  # of the limit's power, down to which a stretch goes on
FAINT = 1e-3  # of the power further in
MOSTLY = 0.5
CLEARLY = np.log(1.25)


@dataclass
class Patch:
    """Successive places of one rail that stand out at one wavelength.

    Parameters
    ----------
    rail : which.
    span : its places, as rows of `rail.latest`.
    band : the narrow band at the middle of its peak.
    worst : the squared level that its worst 20 m exceed.
    """

    rail: Rail
    span: slice
    band: int
    worst: float

    @property
    def bands(self) -> slice:
        return slice(max(self.band - PEAK // 2, 0), self.band + PEAK // 2 + 1)

    @property
    def rows(self) -> slice:
        """Its cells, of every run."""
        borders = np.append(self.rail.firsts, len(self.rail.cells))
        return slice(borders[self.span.start], borders[self.span.stop])

    @property
    def spectrum(self) -> np.ndarray:
        return mean_spectrum(self.rail.latest[self.span])

    @property
    def wavelength_mm(self) -> float:
        excess = np.nan_to_num(self.spectrum - self.rail.background)[self.bands].clip(min=1e-30) ** 2
        return float(1000 / np.exp(np.average(np.log(WAVENUMBERS[self.bands]), weights=excess)))

    def belongs_to(self, other: Patch) -> bool:
        """Whether it lies mostly on the other, as an overtone does, and is not far the worse there."""
        shared = slice(max(self.span.start, other.span.start), min(self.span.stop, other.span.stop))
        if shared.stop - shared.start <= MOSTLY * (self.span.stop - self.span.start):
            return False
        ours, theirs = np.median(self.rail.ratios[shared, [self.band, other.band]], axis=0)
        return bool(ours < STANDS_OUT * theirs)

    def rises(self) -> bool:
        """Whether it is a peak as it was recorded too: above where the slope of the longer waves would lead.

        The bend that the wheel's contact patch makes can stand out from a background that is slightly off.
        """
        logs = np.log(self.rail.as_recorded(self.rows).clip(min=1e-30))
        longer = np.arange(max(self.band - PEAK - OCTAVE, 0), max(self.band - PEAK, 0))
        longer = longer[np.isfinite(logs[longer])]
        if len(longer) < THIRD:  # at the end of the spectrum, it must fall away on the other side
            return not logs[self.band] - logs[min(self.band + PEAK + 1, BANDS - 1)] < np.log(STANDS_OUT)
        slope = min(np.polyfit(longer, logs[longer], 1)[0], 0) if len(longer) > 2 * THIRD else 0
        return not logs[self.band] - np.median(logs[longer] + slope * (self.band - longer)) < np.log(PROMINENT)

    def holds(self, others: list[Patch]) -> bool:
        """Whether one of them is a part of it."""
        alike = [other.span for other in others if abs(other.band - self.band) <= THIRD]
        return any(span.start < self.span.stop and self.span.start < span.stop for span in alike)

    def keeps_wavelength(self) -> bool | None:
        """Whether the peak keeps its wavelength as the speed changes, or its frequency. None if that cannot be told."""
        rail = self.rail
        speeds = rail.cells["speed_kmh"].to_numpy()[self.rows]
        if speeds.max() < TELLING_SPAN * speeds.min():
            return None
        shifts = np.round(STEPS * np.log10(speeds / speeds.min())).astype(int)
        excess = np.log(np.nan_to_num(band_means(rail.spectra[self.rows]) / band_means(rail.background)).clip(min=1))
        at_wavelength = excess[:, self.bands].mean(axis=0).max()
        moved = np.nan_to_num(by_frequency(excess, shifts, BANDS + shifts.max()))
        at_frequency = moved[:, self.band : self.band + shifts.max() + 1].mean(axis=0).max()
        return None if abs(at_wavelength - at_frequency) < CLEARLY else bool(at_wavelength > at_frequency)


def mean_spectrum(spectra: np.ndarray) -> np.ndarray:
    counts = np.count_nonzero(~np.isnan(spectra), axis=0)
    return np.nansum(spectra, axis=0, dtype=float) / np.where(counts, counts, np.nan)


def patches(rail: Rail) -> tuple[list[Patch], list[Patch]]:
    """Those that reach the limit, and the others."""
    overall = np.median(rail.ratios[:, np.isfinite(rail.latest).any(axis=0)], axis=1, keepdims=True)
    stands_out = (rail.ratios >= STANDS_OUT) & (rail.ratios >= PEAKED * overall)
    near_limit = _connected(rail, stands_out & (rail.levels >= HYSTERESIS * rail.limits))
    over = _apart([patch for patch in near_limit if patch.worst >= rail.limits[patch.band]], [])
    return over, _apart([patch for patch in _connected(rail, stands_out) if not patch.holds(over)], over)


def _connected(rail: Rail, is_marked: np.ndarray) -> list[Patch]:
    """The regions of (places, bands) that are marked and have a wavelength, joined across short gaps; worst first."""
    rows = np.append(0, np.diff(rail.places).clip(max=BRIDGED_CELLS + 2).cumsum())
    spaced = np.zeros((rows[-1] + 1, BANDS), bool)
    spaced[rows] = is_marked
    labels = ndimage.label(ndimage.maximum_filter1d(spaced, BRIDGED_CELLS + 1, axis=0))[0][rows] * is_marked
    found = []
    for label, (span, bands) in enumerate(ndimage.find_objects(labels), start=1):
        is_own = labels[span, bands] == label
        strongest = bands.start + int((np.log(rail.ratios[span, bands].clip(min=1)) * is_own).sum(axis=0).argmax())
        if is_own.any(axis=1).sum() >= LEAST_CELLS and _is_peak(rail, span, strongest):
            band = summit(mean_spectrum(rail.latest[span]) - rail.background, strongest)
            worst = float(np.sort(rail.levels[span, band])[-LEAST_CELLS])
            found.append(Patch(rail, _trimmed(span, rail.levels[span, band]), band, worst))
    found = [patch for patch in found if patch.rises()]
    return sorted(found, key=lambda patch: -np.log(rail.ratios[patch.span, patch.band].clip(min=1)).sum())


def _is_peak(rail: Rail, span: slice, band: int) -> bool:
    """Corrugation's excess falls off within an octave to either side. That of joints and crossings is broad.

    A short patch scatters more, so its fall must be steeper. At the end of the spectrum, one steep side will do.
    """
    is_resolved = np.isfinite(rail.latest[span]).mean(axis=0) >= MOSTLY
    ratios = np.where(is_resolved, np.median(rail.ratios[span], axis=0), np.nan)
    sides = ratios[max(band - OCTAVE, 0) : band + 1], ratios[band : band + OCTAVE + 1]
    needed = PEAKED * (1 + SCATTER / np.sqrt(span.stop - span.start))
    falls = [ratios[band] / np.fmin.reduce(side) for side in sides if np.isfinite(side).sum() > PEAK]
    return bool(falls) and min(falls) >= (needed if len(falls) == len(sides) else PEAKED * needed)


def _trimmed(span: slice, levels: np.ndarray) -> slice:
    """Without the end cells that only overhear their neighbours, since frames overlap."""

    def overhearing(ends: np.ndarray) -> int:
        faint = int(np.argmax(ends[: LEAST_CELLS + 1] >= FAINT * np.median(ends[: 3 * LEAST_CELLS])))
        return max(faint, int(STANDS_OUT * ends[0] < np.median(ends[1:LEAST_CELLS])))

    return slice(span.start + overhearing(levels), span.stop - overhearing(levels[::-1]))


def _apart(found: list[Patch], taken: list[Patch]) -> list[Patch]:
    """Without those that mostly lie on an earlier one, as its overtones do."""
    kept: list[Patch] = []
    for patch in found:
        if not any(patch.belongs_to(other) for other in (*taken, *kept)):
            kept.append(patch)
    return kept
