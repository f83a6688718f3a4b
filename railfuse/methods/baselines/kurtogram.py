"""The textbook rule for bearings."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from railfuse.data.samples import Samples
from railfuse.features.bearing.kurtogram import kurtogram_lines
from railfuse.methods.bearing.classes import named_states
from railfuse.methods.bearing.fault_lines import FaultLines, at_fault_orders
from railfuse.methods.bearing.rule import HEALTHY, SOFTNESS_DB
from railfuse.tags import tagged

USUAL_LIMIT_DB = 14.0
LIMITS_DB = np.arange(8, 30, 0.5)


@tagged("kurtogram")
@dataclass(kw_only=True, eq=False, repr=False)
class Kurtogram(FaultLines):
    """Antoni (2007), *Fast computation of the kurtogram*: the most impulsive band, then the highest fault line.

    It has no settings.

    Attributes
    ----------
    limit_ : the height in dB from which a line is a fault. It is what best parts the training set's healthy class from
        its damaged races, where it has both.
    """

    def _fit(self, samples: Samples) -> None:
        states = [set(named_states(name)) for name in self.classes_]
        is_healthy = np.array([found == {HEALTHY} for found in states])[samples.codes]
        is_damaged = np.array([bool(found & {"outer", "inner"}) for found in states])[samples.codes]
        self.limit_ = USUAL_LIMIT_DB
        if is_healthy.any() and is_damaged.any():
            is_over = self._levels(samples).max(axis=1)[:, None] >= LIMITS_DB
            parting = is_over[is_damaged].mean(axis=0) - is_over[is_healthy].mean(axis=0)
            self.limit_ = float(np.median(LIMITS_DB[parting == parting.max()]))
        super()._fit(samples)

    def _states(self, samples: Samples) -> np.ndarray:
        margins = self._levels(samples) - self.limit_
        healthy = np.zeros(len(samples))
        return softmax(np.column_stack([healthy, margins, healthy - np.inf]) / SOFTNESS_DB, axis=1)  # no cage

    def _levels(self, samples: Samples) -> np.ndarray:
        return at_fault_orders(samples, kurtogram_lines).max(axis=1)
