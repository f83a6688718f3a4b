"""Whether a sample's impacts are those of training at another speed, or new ones; a model would misread either."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from railfuse.data.modality import Modality
from railfuse.data.pace import PACE, Pace
from railfuse.data.samples import Samples
from railfuse.features.bearing.combs import PLANE_START, STEP
from railfuse.features.bearing.lines import CLEAR_DB, FAINT_DB
from railfuse.methods.impacts import comb_spectra, is_struck
from railfuse.tags import tagged

REFERENCES = 200
# In steps of a comb spectrum, which are 1% each
TOLERATED = 3  # beyond the speeds of training, by any method
REACH = 36  # from 70% to 143% of the speed
CORRECTED = 10  # further off, one fault's lines could be taken for another's
SAME_RATE = 5
NEW_DB = 17
ALIKE_DB = 2  # below a sample's strongest line, within which another counts as that too
GOOD_MATCH = 0.7  # a cosine
BETTER = 0.15  # than any match at the speeds of training


@tagged("speed_check")
@dataclass
class SpeedCheck:
    """One signal's rates of impact in training.

    Parameters
    ----------
    references : (samples, steps), of unit length.
    heard : (steps,), whether some training sample has its strongest impacts at about that rate.
    """

    references: np.ndarray
    heard: np.ndarray

    @classmethod
    def of(cls, signal: Modality, pace: Pace | None) -> SpeedCheck | None:
        """None for a sensor that hears no impacts."""
        some = signal.take(np.linspace(0, len(signal) - 1, min(len(signal), REFERENCES)).astype(int))
        spectra = comb_spectra(some, pace)
        if not is_struck(spectra):
            return None
        heard = _strongest(spectra, CLEAR_DB).any(axis=0)
        return cls(_profiles(spectra), maximum_filter1d(heard, 2 * SAME_RATE + 1))

    def is_new(self, signal: Modality, pace: Pace | None) -> np.ndarray:
        """(samples,): whether it is struck hard at a rate that no training sample is."""
        strongest = _strongest(comb_spectra(signal, pace), NEW_DB)
        return strongest.any(axis=1) & ~(strongest & self.heard).any(axis=1)

    def speeds(self, signal: Modality, pace: Pace | None, tolerated: int, reach: int) -> np.ndarray:
        """(samples,): each one's speed over the one that the model takes it for. It is 1 unless it clearly differs."""
        shifts = np.arange(-reach, reach + 1)
        profiles = _profiles(comb_spectra(signal, pace))
        if not profiles.any():
            return np.ones(len(profiles))
        profiles = np.pad(profiles, [(0, 0), (reach, reach)])
        shifted = np.lib.stride_tricks.sliding_window_view(profiles, self.references.shape[1], axis=1)
        matches = np.array([(shifted[:, place] @ self.references.T).max(axis=1) for place in range(len(shifts))])
        usual = matches[np.abs(shifts) <= tolerated].max(axis=0)
        differs = matches.max(axis=0) > np.maximum(usual + BETTER, GOOD_MATCH)
        return np.where(differs, np.exp(STEP * shifts[matches.argmax(axis=0)]), 1)


def speed_checks(samples: Samples, pace: Pace | None) -> dict[str, SpeedCheck]:
    """For each signal that hears impacts."""
    signals = {name: modality for name, modality in samples.modalities.items() if modality.kind == "signal"}
    return {name: check for name, signal in signals.items() if (check := SpeedCheck.of(signal, pace))}


def apparent_speeds(
    checks: dict[str, SpeedCheck], samples: Samples, pace: Pace | None, tolerated: int = TOLERATED, reach: int = REACH
) -> np.ndarray:
    """(samples,), by the signal that differs most."""
    found = [check.speeds(samples.modalities[name], pace, tolerated, reach) for name, check in checks.items()]
    speeds = np.array([np.ones(len(samples)), *found])
    return speeds[np.abs(np.log(speeds)).argmax(axis=0), np.arange(len(samples))]


def realigned(checks: dict[str, SpeedCheck], samples: Samples, pace: Pace | None) -> Samples:
    """With each signal's `PACE` corrected by what its own lines say, where a speed is unknown or a little wrong."""
    speeds = apparent_speeds(checks, samples, pace, tolerated=1, reach=CORRECTED)
    if (speeds == 1).all():
        return samples
    modalities = dict(samples.modalities)
    for name, signal in samples.modalities.items():
        if signal.kind == "signal":
            paces = signal.conditions.get(PACE, np.ones(len(signal.source))).copy()
            paces[signal.rows] *= speeds
            modalities[name] = replace(signal.uncached(), conditions={**signal.conditions, PACE: paces})
    return replace(samples, modalities=modalities)


def _strongest(spectra: np.ndarray, least_db: float) -> np.ndarray:
    """(samples, steps above the shaft's rate): where each has its strongest impacts, if those reach that level."""
    levels = spectra.max(axis=(1, 2))[:, PLANE_START:]
    top = levels.max(axis=1, keepdims=True)
    return (levels >= top - ALIKE_DB) & (top >= least_db)


def _profiles(spectra: np.ndarray) -> np.ndarray:
    """(samples, steps): the lines of any channel and band, or zeros where none is clear."""
    levels = spectra.max(axis=(1, 2))
    lines = gaussian_filter1d((levels - FAINT_DB).clip(min=0), 1, axis=-1)
    has_line = levels.max(axis=1, keepdims=True) >= CLEAR_DB
    return np.divide(lines, np.linalg.norm(lines, axis=1, keepdims=True), out=np.zeros_like(lines), where=has_line)
