"""Classic classifiers on MI-PSO-RBF's features, each tuned inside the training side."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.exceptions import ConvergenceWarning

from railfuse.data.splits import Sides
from railfuse.methods.estimators.forest import Forest
from railfuse.methods.estimators.svm import GeneticSupportVectors, SupportVectors
from railfuse.methods.pso_rbf.selected import SelectedFeatures

Learner = Callable[[np.ndarray, np.ndarray, Any], Any]  # features, codes and a setting give a fitted model


def tuned(learn: Learner, settings: Sequence[Any], features: np.ndarray, codes: np.ndarray, splits: list[Sides]) -> Any:
    """Refit with the setting whose Brier score on the inner splits is best; with no splits, the first."""
    truth = np.eye(codes.max() + 1)[codes]

    def brier(setting: Any) -> float:
        return sum(
            np.square(learn(features[fit], codes[fit], setting).predict_proba(features[check]) - truth[check]).sum()
            for fit, check in splits
        )

    return learn(features, codes, min(settings, key=brier))


@dataclass(kw_only=True, eq=False, repr=False)
class Svm(SelectedFeatures):
    def classifier(self, features: np.ndarray, codes: np.ndarray, splits: list[Sides]) -> SupportVectors:
        return SupportVectors().fit(features, codes, splits)


@dataclass(kw_only=True, eq=False, repr=False)
class GaSvm(SelectedFeatures):
    def classifier(self, features: np.ndarray, codes: np.ndarray, splits: list[Sides]) -> SupportVectors:
        return GeneticSupportVectors(seed=self.seed).fit(features, codes, splits)


@dataclass(kw_only=True, eq=False, repr=False)
class RandomForest(SelectedFeatures):
    def classifier(self, features: np.ndarray, codes: np.ndarray, splits: list[Sides]) -> Forest:
        from sklearn.ensemble import RandomForestClassifier

        def learn(x: np.ndarray, y: np.ndarray, leaf: int) -> Forest:
            trees = 300 if x is features else 60  # fewer while tuning
            return Forest.of(RandomForestClassifier(trees, min_samples_leaf=leaf, random_state=self.seed).fit(x, y))

        return tuned(learn, (1, 3, 8), features, codes, splits)


@dataclass(kw_only=True, eq=False, repr=False)
class Mlp(SelectedFeatures):
    def classifier(self, features: np.ndarray, codes: np.ndarray, splits: list[Sides]) -> Any:
        from sklearn.neural_network import MLPClassifier

        def learn(x: np.ndarray, y: np.ndarray, penalty: float) -> MLPClassifier:
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                return MLPClassifier((32,), solver="lbfgs", alpha=penalty, max_iter=300, random_state=self.seed).fit(
                    x, y
                )

        return tuned(learn, (1.0, 0.03, 0.3, 3.0, 10.0), features, codes, splits)


@dataclass(eq=False)
class Parzen:
    """Specht's probabilistic neural network: a Gaussian kernel on every training sample."""

    features: np.ndarray
    codes: np.ndarray
    width: float

    def predict_proba(self, features: np.ndarray) -> np.ndarray:
        truth, parts = np.eye(self.codes.max() + 1)[self.codes], np.array_split(features, 1 + len(features) // 1024)
        kernels = (softmax(-cdist(part, self.features, "sqeuclidean") / (2 * self.width**2), axis=1) for part in parts)
        return np.concatenate([kernel @ truth for kernel in kernels])


@dataclass(kw_only=True, eq=False, repr=False)
class Pnn(SelectedFeatures):
    def classifier(self, features: np.ndarray, codes: np.ndarray, splits: list[Sides]) -> Parzen:
        return tuned(Parzen, (0.5, 0.1, 0.15, 0.2, 0.3, 0.4, 0.7, 1.0, 1.5), features, codes, splits)
