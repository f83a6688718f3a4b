"""A random forest on the log envelope spectrum: what a bearing analyst would try first."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from railfuse.data.pace import paced
from railfuse.data.samples import Kind, Samples
from railfuse.features.envelopes import log_envelope_spectrum
from railfuse.methods.base import Method, positive
from railfuse.methods.estimators.forest import Forest
from railfuse.tags import tagged


@tagged("envelope_forest")
@dataclass(kw_only=True, eq=False, repr=False)
class EnvelopeForest(Method):
    """Breiman's forest on each channel's envelope spectrum in up to 100 bands, (samples, channels × bands).

    Parameters
    ----------
    trees : their number.
    """

    trees: int = 300

    kinds: ClassVar[tuple[Kind, ...]] = ("signal",)
    takes_speed_out: ClassVar[bool] = True

    def validate(self) -> None:
        positive(self, "trees")

    def _fit(self, samples: Samples) -> None:
        forest = RandomForestClassifier(self.trees, random_state=self.seed)
        self.forest_ = Forest.of(forest.fit(self._features(samples), samples.codes))

    def _predict_proba(self, samples: Samples) -> np.ndarray:
        return self.forest_.predict_proba(self._features(samples))

    def _features(self, samples: Samples) -> np.ndarray:
        signals = samples.modalities.values()
        spectra = [signal.derive(log_envelope_spectrum, paced(signal), rate=signal.rate) for signal in signals]
        return np.hstack([spectrum.reshape(len(samples), -1) for spectrum in spectra])
