"""The Laplacian-weighted indicator (eq. 7)."""

from dataclasses import dataclass

import numpy as np

from railfuse.data.samples import Samples
from railfuse.errors import NotApplicable
from railfuse.methods.base import Details, positive
from railfuse.methods.lwvaf.graph import laplacian_scores, weights_from
from railfuse.methods.lwvaf.indicator import Indicator, role

PUBLISHED_SCORES = {"sound": (0.86, 4.2, 2.1), "vibration": (0.84, 2.8, 0.13)}  # eq. 11: RMS, deviation, energy
MEMORY = 20_000  # windows kept for later updates


@dataclass(kw_only=True, eq=False, repr=False)
class Lwvaf(Indicator):
    k: int = 8
    t: float = 0.5
    published_weights: bool = False
    laplacian: bool = True
    sound: bool = True
    vibration: bool = True

    def check(self, samples: Samples) -> list[str]:
        positive(self, "k", "t")
        signals = [name for name, modality in samples.modalities.items() if modality.kind == "signal"]
        wanted = [name for name in signals if getattr(self, role(name))]
        if signals and not wanted:
            raise NotApplicable("has no signal left under this ablation; a column counts as sound if its name says so")
        return super().check(samples.only(wanted) if signals else samples)

    def learn(self, features: np.ndarray) -> None:
        self.reference_ = features[np.linspace(0, len(features) - 1, min(len(features), MEMORY)).astype(int)]
        if self.published_weights:
            roles = [role(name) for name, layout in self.inputs_.items() for _ in layout["channels"]]
            self.adopt(np.ones(features.shape[1]), np.concatenate([PUBLISHED_SCORES[name] for name in roles]))
        else:
            scale = scale_of(features)
            self.adopt(scale, laplacian_scores(features / scale, self.k, self.t))

    def adopt(self, scale: np.ndarray, scores: np.ndarray) -> None:
        self.scale_, self.scores_ = scale, scores
        self.weights_ = weights_from(scores if self.laplacian else scores * 0 + 1)

    def combine(self, features: np.ndarray) -> np.ndarray:
        return features / self.scale_ @ self.weights_

    def details(self) -> Details:
        return Details(bars={"weight in the indicator": dict(zip(self.names_, self.weights_, strict=True))})


def scale_of(features: np.ndarray) -> np.ndarray:
    """Each feature's mean. Nothing is centred, since a change rate needs a true zero."""
    means = features.mean(axis=0)
    return np.where(means > 0, means, 1.0)
