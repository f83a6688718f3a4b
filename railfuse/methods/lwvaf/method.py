"""The Laplacian-weighted indicator (eq. 7)."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from railfuse.data.samples import Samples
from railfuse.errors import NotApplicable
from railfuse.methods.base import Details, positive
from railfuse.methods.lwvaf.graph import laplacian_scores, weights_from
from railfuse.methods.lwvaf.indicator import Indicator, role
from railfuse.tags import tagged

PUBLISHED_SCORES = {"sound": (0.86, 4.2, 2.1), "vibration": (0.84, 2.8, 0.13)}  # eq. 11: RMS, deviation, energy
MEMORY = 20_000  # windows kept for later updates


@tagged("lwvaf", version=2)
@dataclass(kw_only=True, eq=False, repr=False)
class Lwvaf(Indicator):
    """LWVAF, from *Laplacian Manifold Learning Based Vibro-Acoustic Feature Fusion for Rail Corrugation Condition
    Characterization*: the sum of the features, each weighted by one over its Laplacian score.

    Parameters
    ----------
    k : neighbours in the graph.
    t : the heat kernel's width, times the mean squared length of an edge.
    published_weights : whether to use eq. 11's, on unscaled features and eq. 10's energy.
    laplacian : with False, the weights are equal.
    sound, vibration : whether to use those signals.

    The others are `Indicator`'s.

    Attributes
    ----------
    scale_, scores_, weights_ : (features,), in the order of `names_`.
    """

    k: int = 8
    t: float = 0.5
    published_weights: bool = False
    laplacian: bool = True
    sound: bool = True
    vibration: bool = True

    ablations: ClassVar[Mapping[str, str]] = {
        "laplacian": "equal_weights",
        "sound": "vibration_only",
        "vibration": "sound_only",
    }

    def validate(self) -> None:
        super().validate()
        positive(self, "k", "t")

    def select(self, samples: Samples) -> list[str]:
        signals = super().select(samples)
        wanted = [name for name in signals if getattr(self, role(name))]
        if signals and not wanted:
            raise NotApplicable("has no signal left under this ablation; a column counts as sound if its name says so")
        return wanted

    def _choose_bands(self, samples: Samples) -> None:
        super()._choose_bands(samples)
        self.sums_energy_ = self.published_weights

    def learn(self, features: np.ndarray) -> None:
        self.reference_ = features[np.linspace(0, len(features) - 1, min(len(features), MEMORY)).astype(int)]
        if self.published_weights:
            roles = [role(name) for name, sensor in self.inputs_.sensors.items() for _ in sensor.channels]
            self.adopt(np.ones(features.shape[1]), np.concatenate([PUBLISHED_SCORES[name] for name in roles]))
        else:
            scale = scale_of(features)
            self.adopt(scale, laplacian_scores(features / scale, self.k, self.t))

    def adopt(self, scale: np.ndarray, scores: np.ndarray) -> None:
        self.scale_ = scale
        self.scores_ = scores
        equal = np.where(np.isnan(scores), np.nan, 1.0)  # a constant feature still gets no weight
        self.weights_ = weights_from(scores if self.laplacian else equal)

    def combine(self, features: np.ndarray) -> np.ndarray:
        return features / self.scale_ @ self.weights_

    def details(self) -> Details:
        return Details(bars={"weight in the indicator": dict(zip(self.names_, self.weights_, strict=True))})


def scale_of(features: np.ndarray) -> np.ndarray:
    """Each feature's mean. Nothing is centred, since a change rate needs a true zero."""
    means = features.mean(axis=0)
    return np.where(means > 0, means, 1.0)
