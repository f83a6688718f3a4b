"""Ways to measure a table of features against the healthy ones."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy

from railfuse.methods.detection.folds import healthy_splits
from railfuse.methods.detection.speed import SpeedTrend
from railfuse.tags import tagged

SHRINKAGE = 0.1  # added to each eigenvalue of the correlations
MOST_AXES = 64
MOST_REFERENCES = 1000
NEIGHBOURS = 3
ROWS_AT_ONCE = 10_000
LEAST_SPREAD = 1e-6
# Of the mean variance, added to each feature's, so that one which happened to be steady cannot dominate
BORROWED = {"distance": 0.05, "nearest": 0.05, "rise": 0.25}


@tagged("gauge")
@dataclass(eq=False)
class Gauge:
    """One number from (samples, features), in standard deviations of what held-out healthy groups give.

    Parameters
    ----------
    kind : `distance` is Mahalanobis's, whichever way a sample differs. `nearest` is that from the nearest healthy
        samples, which allows for several healthy states. `rise` is the most that any feature has risen.
    has_one_unit : whether the features are alike, such as levels in dB, and so may share their spread.
    """

    kind: str
    has_one_unit: bool = True

    def fit(self, features: np.ndarray, speeds: np.ndarray, groups: np.ndarray, seed: int) -> np.ndarray:
        """Returns the training samples' readings, each with its group left out. `speeds` are logarithms, or NaN."""
        held_out = np.empty(len(features))
        for train, test in healthy_splits(groups, seed):
            held_out[test] = self._learn(features[train], speeds[train], groups[train])._raw(
                features[test], speeds[test]
            )
        self._learn(features, speeds, groups)
        self.usual_ = float(np.median(held_out))
        self.spread_ = max(float(held_out.std()), LEAST_SPREAD)
        return (held_out - self.usual_) / self.spread_

    def read(self, features: np.ndarray, speeds: np.ndarray) -> np.ndarray:
        return (self._raw(features, speeds) - self.usual_) / self.spread_

    def excess(self, features: np.ndarray, speeds: np.ndarray) -> np.ndarray:
        """(samples, features): over the healthy mean at that speed, in the features' own unit."""
        return self.trend_.removed(features, speeds) - self.mean_

    def _learn(self, features: np.ndarray, speeds: np.ndarray, groups: np.ndarray) -> Self:
        self.trend_ = SpeedTrend.of(features, speeds, groups)
        steady = self.trend_.removed(features, speeds)
        self.mean_ = steady.mean(axis=0)
        variances = steady.var(axis=0)
        borrowed = BORROWED[self.kind] * variances.mean() if self.has_one_unit else 0
        self.scales_ = np.sqrt(variances + borrowed) + LEAST_SPREAD * (np.abs(self.mean_) + 1e-6)
        if self.kind == "nearest":
            kept = np.linspace(0, len(steady) - 1, min(len(steady), MOST_REFERENCES)).astype(int)
            self.references_ = ((steady[kept] - self.mean_) / self.scales_).astype(np.float32)
        if self.kind == "distance":
            _, values, axes = np.linalg.svd((steady - self.mean_) / self.scales_, full_matrices=False)
            variances = values**2 / len(steady)
            self.axes_ = axes[:MOST_AXES].astype(np.float32)
            self.variances_ = variances[:MOST_AXES] + SHRINKAGE
            self.rest_ = SHRINKAGE + float(variances[MOST_AXES:].sum() / max(features.shape[1] - MOST_AXES, 1))
        return self

    def _raw(self, features: np.ndarray, speeds: np.ndarray) -> np.ndarray:
        standard = self.excess(features, speeds) / self.scales_
        if self.kind == "rise":
            return standard.max(axis=1)
        if self.kind == "nearest":
            parts = np.array_split(standard, 1 + len(standard) // ROWS_AT_ONCE)
            gaps = [
                np.sort(scipy.spatial.distance.cdist(part, self.references_), axis=1)[:, :NEIGHBOURS].mean(axis=1)
                for part in parts
            ]
            return np.log1p(np.concatenate(gaps))
        along = (standard @ self.axes_.T) ** 2
        off = ((standard**2).sum(axis=1) - along.sum(axis=1)).clip(min=0)
        return 0.5 * np.log((along / self.variances_).sum(axis=1) + off / self.rest_ + 1)
