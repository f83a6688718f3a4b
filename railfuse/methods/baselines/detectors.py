"""Detectors on plain features."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from sklearn.covariance import LedoitWolf
from sklearn.ensemble import IsolationForest

from railfuse.data.samples import Samples
from railfuse.methods.base import positive
from railfuse.methods.scaling import Scale
from railfuse.methods.tabular import USUAL_FEATURES, Tabular
from railfuse.tags import tagged


@tagged("mahalanobis", version=2)
@dataclass(kw_only=True, eq=False, repr=False)
class Mahalanobis(Tabular):
    """The distance from the healthy mean, under Ledoit and Wolf's covariance.

    It takes a signal's log band powers, a picture's backbone summary and a table's columns.

    Parameters
    ----------
    backbone : a name on huggingface.co, or a folder.
    """

    tasks: ClassVar[tuple[str, ...]] = ("detect",)

    def _fit_healthy(self, samples: Samples) -> None:
        features = self._features(samples)
        self.scale_ = Scale.of(features)
        covariance = LedoitWolf(store_precision=False).fit(self.scale_(features)).covariance_
        variances, axes = np.linalg.eigh(covariance)
        self.whitening_ = axes / np.sqrt(variances.clip(min=1e-6))

    def _anomaly(self, samples: Samples) -> np.ndarray:
        return np.log1p(np.linalg.norm(self.scale_(self._features(samples)) @ self.whitening_, axis=1))

    def _features(self, samples: Samples) -> np.ndarray:
        return self.table(samples, ["spectrum", "backbone"])[1]


@tagged("isolation_forest", version=2)
@dataclass(kw_only=True, eq=False, repr=False)
class Isolation(Tabular):
    """Liu, Ting and Zhou (2008), *Isolation forest*, on a signal's statistics, spectrum and envelope spectrum, a
    picture's statistics and backbone summary, and a table's columns.

    Parameters
    ----------
    trees : their number.
    backbone : a name on huggingface.co, or a folder.
    """

    trees: int = 200

    tasks: ClassVar[tuple[str, ...]] = ("detect",)

    def validate(self) -> None:
        positive(self, "trees")

    def _fit_healthy(self, samples: Samples) -> None:
        self.forest_ = IsolationForest(n_estimators=self.trees, random_state=self.seed).fit(self._features(samples))

    def _anomaly(self, samples: Samples) -> np.ndarray:
        return -self.forest_.score_samples(self._features(samples))

    def _features(self, samples: Samples) -> np.ndarray:
        return self.table(samples, [*USUAL_FEATURES, "backbone"])[1]
