"""LWVAF's features as they would have been at the line's usual speed."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from railfuse.features import wavelengths
from railfuse.methods.lwvaf.background import ROLLING_NOISE, Background, Converted, quiet_level, speed_classes
from railfuse.tags import tagged

MOSTLY = 0.7  # of the corrugation band
STEEPEST = 6


class Adjusted(NamedTuple):
    """One channel's (windows, 3) `levels`; whether each window `resolves` the band, and its speed law is `trusted`."""

    levels: np.ndarray
    resolves: np.ndarray
    trusted: np.ndarray


def usual_speed(speeds: np.ndarray) -> float:
    """The median by distance, for windows of one duration."""
    ordered = np.sort(speeds)
    return float(ordered[np.searchsorted(ordered.cumsum(), ordered.sum() / 2)])


@tagged("speed_law")
@dataclass
class SpeedLaw:
    """How one channel's readings change with speed.

    Parameters
    ----------
    background : what smooth track gives.
    is_axle_box : whether the physics is known.
    may_learn : whether the background may overrule the physics.
    exponent : of the speed, in the mean square of all that is not corrugation.
    """

    background: Background
    is_axle_box: bool
    may_learn: bool = True
    exponent: float = ROLLING_NOISE

    def convert(self, spectra: np.ndarray, speeds: np.ndarray) -> Converted:
        return self.background.convert(spectra, speeds, self.is_axle_box, self.may_learn)

    def fit_exponent(self, levels: np.ndarray, spectra: np.ndarray, speeds: np.ndarray) -> SpeedLaw:
        rest = _rest(levels, spectra, self.convert(spectra, speeds))
        classes = speed_classes(speeds, self.background.speed_kmh, rest > 0)
        if len(classes) > 1:
            table = np.log([[np.median(speeds[rows]), quiet_level(rest[rows])] for rows in classes])
            self.exponent = float(np.polyfit(table[:, 0], table[:, 1], 1)[0].clip(0, STEEPEST))
        return self

    def adjust(self, levels: np.ndarray, spectra: np.ndarray, speeds: np.ndarray, band_mm: np.ndarray) -> Adjusted:
        """Scale (windows, 3) RMS, deviation and band energy as the windows' (windows, bands) spectra are scaled."""
        converted = self.convert(spectra, speeds)
        inside = wavelengths.shares(*band_mm)
        rms, _, energy = levels.T
        with np.errstate(invalid="ignore", divide="ignore"):  # where nothing is resolved, nothing changes
            band_gain = np.nan_to_num(converted.powers) @ inside / (np.nan_to_num(spectra) @ inside)
            excess_gain = np.nansum(converted.excess * converted.gains, axis=1) / converted.excess.sum(axis=1)
        rest = _rest(levels, spectra, converted)
        rest_gain = (self.background.speed_kmh / speeds.clip(min=wavelengths.SLOWEST_KMH)) ** self.exponent
        rms = np.sqrt((rms**2 - rest) * np.nan_to_num(excess_gain, nan=1.0) + rest * rest_gain)
        whole = MOSTLY * inside.sum()
        is_blind = (converted.blind @ inside >= whole) & (converted.excess @ inside == 0)
        resolves = (~np.isnan(spectra) @ inside >= whole) & ~is_blind
        adjusted = np.column_stack([rms, rms, energy * np.nan_to_num(band_gain, nan=1.0)])
        return Adjusted(adjusted, resolves, converted.trusted @ inside >= whole)


def _rest(levels: np.ndarray, spectra: np.ndarray, converted: Converted) -> np.ndarray:
    """Each window's mean square without its corrugation."""
    whole = levels[:, 0] ** 2
    excess = converted.excess.sum(axis=1)
    # Where corrugation dominates, the difference would be a small one between two large numbers.
    return np.where(2 * excess > whole, np.nansum(spectra - converted.excess, axis=1), whole - excess).clip(max=whole)
