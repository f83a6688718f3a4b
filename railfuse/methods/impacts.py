"""Comb spectra as methods take them: in orders where the model knows a speed, and otherwise in hertz."""

import numpy as np

from railfuse.data.modality import Modality
from railfuse.data.pace import Pace, paced
from railfuse.features.bearing import combs
from railfuse.features.bearing.lines import CLEAR_DB

STRUCK_SHARE = 0.25  # of the samples, from which a sensor counts as hearing impacts


def comb_spectra(signal: Modality, pace: Pace | None) -> np.ndarray:
    """(samples, channels, bands, steps), in dB."""
    shaft_hz = pace.reference / 60 if pace and pace.column == "rpm" else combs.USUAL_SHAFT_HZ
    return signal.derive(combs.comb_spectrum, paced(signal), rate=signal.rate, shaft_hz=shaft_hz)


def is_struck(spectra: np.ndarray) -> bool:
    """Whether enough samples repeat an impact faster than a shaft turns, as damaged bearings and gears do."""
    return bool((spectra[..., combs.PLANE_START :].max(axis=(1, 2, 3)) >= CLEAR_DB).mean() >= STRUCK_SHARE)
