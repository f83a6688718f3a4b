"""What smooth track gives at each frequency and speed, and what a measurement would have been at another speed.

Corrugation keeps its wavelength as the speed changes, and a resonance keeps its frequency. So the level that a
frequency has at every speed belongs to the vehicle and the track, and what rises above it is on the rail.
"""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri

from railfuse.features import wavelengths
from railfuse.features.wavelengths import OCTAVE, PEAK, STEPS, band_means, running_median
from railfuse.tags import tagged

# Powers of speed, for a mean square
AXLE_BOX = 4  # acceleration is the rail's curvature times the speed squared
ROLLING_NOISE = 3  # the rule of thumb, 30 log v
USUAL_SLOPE = 2  # of the background at one frequency, where the data has one speed
STEEPEST_SLOPE = 16  # as where the wheel's contact patch cuts off short waves
FOLLOWS_TRACK = 0.5  # a background that grows more slowly is the recorder's own noise
# Ratios of power
STANDS_OUT = 4
RESONANT = 2
TOLERANCE = 1.6  # by which the background may contradict the physics
BLINDING = 10  # of the noise, to the background at the usual speed

MOST_MISFIT = np.log(1.4)  # beyond it, the track differs too much from speed to speed to learn a law from
QUIET_QUANTILE = 0.1
TELLING_SPAN = 1.25  # of the speeds, from which a wavelength can be told from a frequency
SPEED_STEP = 2  # narrow bands by which one class of speeds differs from the next
ENOUGH_SPEEDS = 7  # classes, for each frequency to have a slope of its own
AVERAGED = 4  # successive spectra
SMOOTHED = 3  # neighbouring bands
LEAST_SPECTRA = 3  # of a class of speeds
MOST_SPECTRA = 4000
SPEED_ROUNDING = 0.005
# A band of few waves scatters widely. In 10 m of smooth track, one in 100,000 passes these by chance.
DEGREES_OF_FREEDOM = 2 + 10 * PEAK * np.diff(wavelengths.EDGES)
BEYOND_CHANCE = np.maximum(STANDS_OUT, chdtri(DEGREES_OF_FREEDOM, 1e-5) / DEGREES_OF_FREEDOM)


def quiet_level(powers: np.ndarray) -> np.ndarray:
    """Along the first axis, the median of those that do not stand out from the quietest. NaN is ignored."""
    ordered = np.sort(powers, axis=0)
    counts = np.count_nonzero(~np.isnan(powers), axis=0)
    quietest = np.take_along_axis(ordered, (QUIET_QUANTILE * counts).astype(int)[None], axis=0)
    quiet = np.count_nonzero(ordered <= STANDS_OUT * quietest, axis=0)
    middle = np.take_along_axis(ordered, np.stack([(quiet - 1).clip(min=0) // 2, quiet // 2]), axis=0)
    return np.sqrt(middle[0]) * np.sqrt(middle[1])


def averaged(spectra: np.ndarray) -> np.ndarray:
    """The means of successive spectra, which scatter less. Of very many, an even selection is kept."""
    starts = np.arange(0, max(len(spectra) - AVERAGED + 1, 1), AVERAGED * (1 + len(spectra) // MOST_SPECTRA))
    groups = spectra[np.minimum(starts[:, None] + np.arange(AVERAGED), len(spectra) - 1)]
    with warnings.catch_warnings(action="ignore"):  # a band that nothing resolves stays NaN
        return np.nanmean(groups, axis=1, dtype=float)


def speed_classes(speeds: np.ndarray, usual: float, is_known: np.ndarray) -> list[np.ndarray]:
    """The known rows, by speeds about 12% apart. A speed with too few of them is left out, unless all are."""
    rows = np.flatnonzero(is_known & (speeds > 0))
    steps = np.round(STEPS * np.log10(speeds[rows] / usual)) // SPEED_STEP
    classes = [rows[steps == step] for step in np.unique(steps)]
    return [members for members in classes if len(members) >= LEAST_SPECTRA] or [rows]


def by_frequency(spectra: np.ndarray, shifts: np.ndarray, width: int) -> np.ndarray:
    """Spectra against wavelength, each moved by its own number of bands so that equal frequencies line up."""
    moved = np.full((len(spectra), width), np.nan, spectra.dtype)
    np.put_along_axis(moved, shifts[:, None] + np.arange(spectra.shape[1]), spectra, axis=1)
    return moved


@dataclass
class Converted:
    """Spectra at the usual speed. Each array is (spectra, bands).

    Parameters
    ----------
    powers : as they would have been at that speed.
    excess, gains : the part of the recorded power that stands out from the background, and what that was multiplied by.
    trusted : whether that gain rests on physics that the background bears out, or on the background itself.
    blind : whether noise at so low a speed could hide corrugation.
    """

    powers: np.ndarray
    excess: np.ndarray
    gains: np.ndarray
    trusted: np.ndarray
    blind: np.ndarray


@tagged("background")
@dataclass
class Background:
    """At each frequency, a power law in speed.

    Parameters
    ----------
    speed_kmh : the usual speed.
    lowest : the place of the first frequency among the wavelength bands at that speed; 0 or less.
    levels, slopes : (frequencies,), the log of the power at that speed, and its exponent in speed. NaN if never seen.
    span : the highest speed that it was fitted on, over the lowest.
    misfit : how far the whole spectrum at each speed lies from the law, as the RMS of a logarithm.
    """

    speed_kmh: float
    lowest: int
    levels: np.ndarray
    slopes: np.ndarray
    span: float
    misfit: float = 0.0

    @classmethod
    def of(cls, spectra: np.ndarray, speeds: np.ndarray, usual: float) -> Background:
        """From (spectra, bands) in the order of the track, each with its speed in km/h."""
        is_known = np.count_nonzero(spectra > 0, axis=1) > 0
        if not is_known.any():
            return cls(usual, 0, np.full(spectra.shape[1], np.nan), np.zeros(spectra.shape[1]), 1.0)
        log_speeds = np.log(np.where(is_known, speeds, usual) / usual)
        shifts = np.round(log_speeds * STEPS / np.log(10)).astype(int)
        lowest = min(int(shifts.min()), 0)
        width = spectra.shape[1] + max(shifts.max(), 0) - lowest
        classes = speed_classes(speeds, usual, is_known)
        table = []
        for rows in classes:
            moved = by_frequency(spectra[rows], shifts[rows] - lowest, width)
            table.append(quiet_level(band_means(averaged(np.where(moved > 0, moved, np.nan)), SMOOTHED)))
        centres = np.array([np.median(log_speeds[rows]) for rows in classes])
        levels, slopes = _power_laws(np.log(table), centres)
        offsets = np.nanmedian(np.log(table) - levels - slopes * centres[:, None], axis=1)
        return cls(usual, lowest, levels, slopes, float(np.exp(np.ptp(centres))), float(offsets.std()))

    @property
    def tells(self) -> bool:
        """Whether the speeds differed enough to tell a wavelength from a frequency."""
        return self.span >= TELLING_SPAN

    def at(self, speeds: np.ndarray, bands: int = wavelengths.BANDS) -> np.ndarray:
        """(speeds, bands). Beyond the frequencies that were seen, the nearest one stands in."""
        log_speeds = np.log(speeds / self.speed_kmh)[:, None]
        levels, slopes = (self._looked_up(values, log_speeds, bands) for values in (self.levels, self.slopes))
        return np.exp(levels + slopes * log_speeds)

    def convert(self, spectra: np.ndarray, speeds: np.ndarray, is_axle_box: bool, learn: bool) -> Converted:
        """Corrugation is scaled by the speed law, and the rest as the background changes.

        The law is that of the physics, unless the background contradicts it and may be `learn`ed from.
        """
        log_speeds, rows = _rounded(speeds, self.speed_kmh)
        here = self.at(self.speed_kmh * np.exp(log_speeds[:, 0]))
        usual = self.at(np.array([self.speed_kmh]))
        gains, trusted = self._gains(log_speeds, is_axle_box, learn and self.tells and self.misfit < MOST_MISFIT)
        is_noisy = here * gains > BLINDING * usual
        here, scales, gains = (table.astype(np.float32)[rows] for table in (here, usual / here, gains))
        stands_out = band_means(spectra) >= BEYOND_CHANCE * band_means(here)
        excess = np.where(stands_out, spectra - here, 0).clip(min=0)
        powers = (spectra - excess) * scales + excess * gains
        return Converted(powers, excess, gains, trusted[rows], is_noisy[rows] & ~stands_out)

    def _gains(self, log_speeds: np.ndarray, is_axle_box: bool, learn: bool) -> tuple[np.ndarray, np.ndarray]:
        """Slight roughness is everywhere, so the background at one wavelength shows how the response changes."""
        physics = np.exp(-(AXLE_BOX if is_axle_box else ROLLING_NOISE) * log_speeds) * np.ones(wavelengths.BANDS)
        if not learn:
            return physics, np.full(physics.shape, is_axle_box)
        least_here, most_here = self._from_track(log_speeds)
        least_usual, most_usual = self._from_track(np.zeros((1, 1)))
        with np.errstate(divide="ignore", invalid="ignore"):
            least = least_usual / most_here
            most = most_usual / least_here
            agrees = (physics * TOLERANCE >= least) & (physics <= most * TOLERANCE)
            is_measured = most < RESONANT * least
        keeps_physics = agrees & (is_axle_box | ~is_measured)
        gains = np.where(keeps_physics | (log_speeds == 0), physics, physics.clip(least, most))
        return gains, is_measured | (agrees & is_axle_box)

    def _from_track(self, log_speeds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The least and the most of the background that can come from the track, and not from the recorder."""
        whole = self.at(self.speed_kmh * np.exp(log_speeds[:, 0]))
        is_seen = self._looked_up(np.isnan(self.levels).astype(float), log_speeds, wavelengths.BANDS, 1) == 0
        follows = is_seen & (self._looked_up(self.slopes, log_speeds, wavelengths.BANDS) >= FOLLOWS_TRACK)
        densities = np.where(is_seen, whole / wavelengths.WAVENUMBERS, np.inf)
        white_floor = densities.min(axis=1, keepdims=True) * wavelengths.WAVENUMBERS
        return np.where(follows, whole - white_floor, 0).clip(min=0), np.where(is_seen, whole, np.inf)

    def _looked_up(
        self, values: np.ndarray, log_speeds: np.ndarray, bands: int, outside: float | None = None
    ) -> np.ndarray:
        places = np.arange(bands) + log_speeds * STEPS / np.log(10) - self.lowest
        known = np.flatnonzero(~np.isnan(values))
        if not len(known):
            return np.full(places.shape, np.nan)
        return np.interp(places, known, values[known], outside, outside)


def _rounded(speeds: np.ndarray, usual: float) -> tuple[np.ndarray, np.ndarray]:
    """The distinct log speeds as a column, and each speed's row in it."""
    steps = np.round(np.log(speeds.clip(min=wavelengths.SLOWEST_KMH) / usual) / SPEED_ROUNDING)
    distinct, rows = np.unique(steps, return_inverse=True)
    return SPEED_ROUNDING * distinct[:, None], rows


def _power_laws(table: np.ndarray, log_speeds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A line through each column of (speeds, frequencies) log powers, which corrugation lifts at only a few speeds."""

    def levels_under(slopes: np.ndarray) -> np.ndarray:
        return np.log(quiet_level(np.exp(table - slopes * log_speeds[:, None])))

    def bounded(slopes: np.ndarray) -> np.ndarray:
        return np.nan_to_num(slopes, nan=USUAL_SLOPE).clip(0, STEEPEST_SLOPE)

    slower, faster = np.triu_indices(len(table), 1)
    with warnings.catch_warnings(action="ignore"):  # a frequency that one speed alone shows has no slope
        own = np.nanmedian((table[faster] - table[slower]) / (log_speeds[faster] - log_speeds[slower])[:, None], axis=0)
    shared = bounded(running_median(own, 2 * OCTAVE + 1))
    is_resonant = wavelengths.prominence(np.exp(levels_under(shared))) > RESONANT
    is_well_seen = np.count_nonzero(~np.isnan(table), axis=0) >= ENOUGH_SPEEDS
    slopes = np.where((is_resonant | is_well_seen) & ~np.isnan(own), bounded(running_median(own, PEAK)), shared)
    return levels_under(slopes), slopes
