"""From the lines in a signal's envelope to a verdict, with its reasons."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.special import softmax

from railfuse.errors import listing
from railfuse.features.bearing.lines import CLEAR_DB, FAINT_DB, FAULTS, LEAST_TURNS, STRONG_DB, Line

HEALTHY = "healthy"
UNCLEAR = "unclear"
STATES = (HEALTHY, *FAULTS)
TITLES = {"outer": "outer-race", "inner": "inner-race", "ball": "ball", "cage": "cage"}
# A cage's lines lie among those of belts and of slow changes in load, so they must stand higher.
USUAL_LIMITS = CLEAR_DB + np.array([0, 0, 0, 4.0])
DOUBT_DB = CLEAR_DB - FAINT_DB  # below a limit, within which the verdict is unclear
OVER_BASELINE_DB = 3
CLEAR_SIDEBANDS_DB = 8  # from which they count for a fault
MOST_SUPPORT_DB = 2  # that they add to its level
SIDEBAND_WEIGHT_DB = 3  # for or against a fault that must have them, where two faults claim the same lines
ALIKE_DB = 3  # within which lines are taken for one family
HUM_HZ = np.array([100, 120])  # twice the supply's frequency, at which motors and transformers buzz
COINCIDENT = 0.002  # the relative distance within which two lines cannot be told apart
SOFTNESS_DB = 1.5  # over which the odds of a fault grow by a factor of e
CAGE = FAULTS.index("cage")


@dataclass
class Reading:
    """One signal's evidence.

    Parameters
    ----------
    lines : for each of `FAULTS`, and last for the strongest other rate of impact; each from its best channel.
    channels : the places of those channels.
    limits : (`FAULTS`,), the level in dB from which each fault counts as found.
    """

    lines: list[Line]
    channels: list[int]
    limits: np.ndarray = field(default_factory=USUAL_LIMITS.copy)

    @classmethod
    def of(cls, evidence: np.ndarray) -> Reading:
        """From (channels, `FAULTS` + 1, the fields of `Line`)."""
        channels = np.nan_to_num(evidence[..., Line._fields.index("level")], nan=-np.inf).argmax(axis=0).tolist()
        return cls([Line(*evidence[channel, place].tolist()) for place, channel in enumerate(channels)], channels)

    @cached_property
    def levels(self) -> np.ndarray:
        """(`FAULTS`,), with what sidebands add. NaN where a fault cannot be looked for."""
        levels, sidebands = np.array([(line.level, line.sidebands) for line in self.lines[:-1]]).T
        return levels + np.nan_to_num((sidebands - CLEAR_SIDEBANDS_DB) / 2).clip(0, MOST_SUPPORT_DB)

    @cached_property
    def margins(self) -> np.ndarray:
        """(`FAULTS`,): how far each stands over its limit. Of those that are over, the likeliest has the most."""
        margins = np.nan_to_num(self.levels - self.limits, nan=-np.inf)
        for place, line in enumerate(self.lines[:-1]):
            if _mimic(line, FAULTS[place]):
                margins[place] = min(margins[place], -DOUBT_DB / 2)
            elif margins[place] > 0 and not np.isnan(line.sidebands):
                support = line.sidebands - max(line.level / 2, CLEAR_SIDEBANDS_DB)
                margins[place] += np.clip(support, -min(SIDEBAND_WEIGHT_DB, margins[place]), SIDEBAND_WEIGHT_DB)
        if margins[:CAGE].max() >= -DOUBT_DB:  # a damaged ball or race modulates at the cage's rate too
            margins[CAGE] = min(margins[CAGE], margins[:CAGE].max() - DOUBT_DB)
        return margins

    @property
    def suspect(self) -> int:
        """The place in `FAULTS` of the likeliest."""
        return int(self.margins.argmax())

    def probabilities(self) -> np.ndarray:
        """(`STATES`,). They rank the states, and are not calibrated."""
        return softmax(np.append(0, self.margins) / SOFTNESS_DB)

    def verdict(self) -> tuple[str, str]:
        """One of `STATES` or `UNCLEAR`, and a sentence of reasons."""
        margins = self.margins
        place = self.suspect
        if margins[place] >= 0:
            others = [FAULTS[other] for other in np.flatnonzero(margins[:CAGE] >= 0) if other != place]
            also = f" Lines also stand at the {listing(others)} rate." if others else ""
            return FAULTS[place], f"{self._describe(place)}.{also}"
        if doubt := self._doubt():
            return UNCLEAR, doubt
        unseen = [fault for fault, level in zip(FAULTS, self.levels, strict=True) if np.isnan(level)]
        but = f" Not looked for: {listing(unseen)}." if unseen else ""
        nearest = f"{FAULTS[place]}, has {self.levels[place]:.0f} of the {self.limits[place]:.0f} dB needed"
        return HEALTHY, f"No fault's lines stand out: the nearest, {nearest}.{but}"

    def _doubt(self) -> str:
        *faults, other = self.lines
        if np.isnan(self.levels[:2]).any():
            return (
                f"The races' lines cannot be looked for: that takes a live sensor, {LEAST_TURNS} turns of the shaft, "
                "and a sampling rate over six times their frequency."
            )
        place = self.suspect
        if self.margins[place] >= -DOUBT_DB:
            cause = _mimic(faults[place], FAULTS[place]) or "a healthy bearing can show as much"
            return f"{self._describe(place)}, but {cause}."
        if any(line.gross >= limit + DOUBT_DB for line, limit in zip(faults[:CAGE], self.limits, strict=False)):
            return "Something strikes once a turn, and its harmonics could hide damage."
        if other.level >= max(STRONG_DB, np.nanmax(self.levels) + ALIKE_DB) and not _mimic(other):
            return (
                f"Impacts repeat at {other.order:.2f} orders ({other.level:.0f} dB), which is no fault of this "
                "bearing; check the rpm and the fault orders, or look at a neighbour."
            )
        return ""

    def _describe(self, place: int) -> str:
        line = self.lines[place]
        has_sidebands = line.sidebands >= CLEAR_SIDEBANDS_DB
        sidebands = f", with sidebands at {line.sidebands:.0f} dB" if has_sidebands else ""
        return (
            f"Three {TITLES[FAULTS[place]]} harmonics of {line.order:.2f} orders ({line.order * line.shaft_hz:.1f} Hz) "
            f"stand {line.level:.0f} dB over the floor in the envelope of {line.low_hz:.0f} to {line.high_hz:.0f} Hz"
            f"{sidebands}"
        )


def limits_over(healthy: np.ndarray) -> np.ndarray:
    """(`FAULTS`,), from the (recordings, `FAULTS`) levels of a machine when it was known to be healthy."""
    highest = np.nan_to_num(healthy, nan=-np.inf).max(axis=0)
    return np.maximum(highest + OVER_BASELINE_DB, USUAL_LIMITS - DOUBT_DB)


def _mimic(line: Line, fault: str = "") -> str:
    """What else strikes at just that rate, if anything does. A damaged ball also gives lines at its spin."""
    if np.isnan(line.level):
        return ""
    if (np.abs(line.order * line.shaft_hz / HUM_HZ - 1) < COINCIDENT).any():
        return "electrical hum has just that rate"
    if line.is_refined and abs(line.order - round(line.order)) < COINCIDENT * line.order:
        return f"so would blades or teeth, at just {round(line.order)} a turn"
    for share, level in ((3, line.thirds), (2, -np.inf if fault == "ball" else line.halves)):
        if fault and level >= max(line.gross - ALIKE_DB, FAINT_DB):
            return f"they belong to impacts at {line.order / share:.2f} orders, which is no fault of this bearing"
    return ""
