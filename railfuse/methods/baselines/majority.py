"""The floor that any method must clear."""

from dataclasses import dataclass

import numpy as np

from railfuse.data.samples import Samples
from railfuse.methods.base import Method
from railfuse.tags import tagged


@tagged("majority")
@dataclass(kw_only=True, eq=False, repr=False)
class Majority(Method):
    """Gives every sample the classes' shares of the training set. It has no settings."""

    def _fit(self, samples: Samples) -> None:
        self.shares_ = np.bincount(samples.codes) / len(samples)

    def _predict_proba(self, samples: Samples) -> np.ndarray:
        return np.tile(self.shares_, (len(samples), 1))
