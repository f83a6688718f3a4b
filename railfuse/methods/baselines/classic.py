"""Classic classifiers on MI-PSO-RBF's features, each tuned inside the training set."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from railfuse.methods.estimators.forest import Forest
from railfuse.methods.estimators.svm import GeneticSupportVectors, SupportVectors
from railfuse.methods.selected import SelectedFeatures
from railfuse.protocols.folds import Split, spread_rows
from railfuse.tags import tagged

Learner = Callable[[np.ndarray, np.ndarray, Any], Any]  # features, codes and a setting give a fitted model
# The first of each is used where no group can be held out.
LEAF_SIZES = (1, 3, 8)
PENALTIES = (1.0, 0.03, 0.3, 3.0, 10.0)
WIDTHS = (0.5, 0.1, 0.15, 0.2, 0.3, 0.4, 0.7, 1.0, 1.5)
TREES = 300
TUNING_TREES = 60
LOWEST_EXPONENT = -80  # an underflow would be slow
HIDDEN_UNITS = 32
ITERATIONS = 300
JUDGED_ROWS = 400  # of each inner split, for a classifier that compares every row with every other
ROWS_AT_ONCE = 128


def tuned(learn: Learner, settings: Sequence[Any], features: np.ndarray, codes: np.ndarray, splits: list[Split]) -> Any:
    """Refit with the setting whose Brier score on the inner splits is best; with no splits, the first."""
    truth = np.eye(codes.max() + 1)[codes]

    def brier(setting: Any) -> float:
        return sum(
            np.square(learn(features[train], codes[train], setting).predict_proba(features[test]) - truth[test]).sum()
            for train, test in splits
        )

    return learn(features, codes, min(settings, key=brier))


@tagged("svm", version=3)
@dataclass(kw_only=True, eq=False, repr=False)
class Svm(SelectedFeatures):
    """A Gaussian SVM, with C and gamma from a grid.

    Its parameters are `SelectedFeatures`'.
    """

    def classifier(self, features: np.ndarray, codes: np.ndarray, groups: np.ndarray) -> SupportVectors:
        return SupportVectors().fit(features, codes, self.splits(codes, groups))


@tagged("ga_svm", version=3)
@dataclass(kw_only=True, eq=False, repr=False)
class GaSvm(SelectedFeatures):
    """A Gaussian SVM, with C and gamma from a genetic algorithm.

    Its parameters are `SelectedFeatures`'.
    """

    def classifier(self, features: np.ndarray, codes: np.ndarray, groups: np.ndarray) -> SupportVectors:
        return GeneticSupportVectors(seed=self.seed).fit(features, codes, self.splits(codes, groups))


@tagged("random_forest")
@dataclass(kw_only=True, eq=False, repr=False)
class RandomForest(SelectedFeatures):
    """A random forest, with its leaf size tuned.

    Its parameters are `SelectedFeatures`'.
    """

    def classifier(self, features: np.ndarray, codes: np.ndarray, groups: np.ndarray) -> Forest:
        from sklearn.ensemble import RandomForestClassifier

        def learn(x: np.ndarray, y: np.ndarray, leaf: int) -> Forest:
            trees = TREES if x is features else TUNING_TREES
            return Forest.of(RandomForestClassifier(trees, min_samples_leaf=leaf, random_state=self.seed).fit(x, y))

        return tuned(learn, LEAF_SIZES, features, codes, self.splits(codes, groups))


@tagged("mlp")
@dataclass(kw_only=True, eq=False, repr=False)
class Mlp(SelectedFeatures):
    """A perceptron with one hidden layer, with its weight penalty tuned.

    Its parameters are `SelectedFeatures`'.
    """

    def classifier(self, features: np.ndarray, codes: np.ndarray, groups: np.ndarray) -> Any:
        from sklearn.neural_network import MLPClassifier

        def learn(x: np.ndarray, y: np.ndarray, penalty: float) -> MLPClassifier:
            network = MLPClassifier(
                (HIDDEN_UNITS,), solver="lbfgs", alpha=penalty, max_iter=ITERATIONS, random_state=self.seed
            )
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                return network.fit(x, y)

        return tuned(learn, PENALTIES, features, codes, self.splits(codes, groups))


@tagged("parzen")
@dataclass(eq=False)
class Parzen:
    """Specht (1990), *Probabilistic neural networks*: a Gaussian kernel on every training sample.

    Parameters
    ----------
    features, codes : the training set, (samples, features) and (samples,).
    width : the kernel's.
    """

    features: np.ndarray
    codes: np.ndarray
    width: float

    def predict_proba(self, features: np.ndarray) -> np.ndarray:
        truth = np.eye(self.codes.max() + 1)[self.codes]
        parts = np.array_split(features, 1 + len(features) // ROWS_AT_ONCE)
        known = self.features / self.width**2
        halves = (known * self.features).sum(axis=1) / 2
        sums = []
        for part in parts:
            exponents = part @ known.T - halves
            exponents -= exponents.max(axis=1, keepdims=True)
            sums.append(np.exp(exponents.clip(min=LOWEST_EXPONENT).astype(np.float32)) @ truth)
        return np.concatenate(sums) / np.concatenate(sums).sum(axis=1, keepdims=True)


@tagged("pnn", version=2)
@dataclass(kw_only=True, eq=False, repr=False)
class Pnn(SelectedFeatures):
    """A probabilistic neural network, with its kernel's width tuned.

    Its parameters are `SelectedFeatures`'.
    """

    def classifier(self, features: np.ndarray, codes: np.ndarray, groups: np.ndarray) -> Parzen:
        splits = self.splits(codes, groups)
        few = [Split(train, test[spread_rows(codes[test], JUDGED_ROWS, self.seed)]) for train, test in splits]
        return tuned(Parzen, WIDTHS, features, codes, few)
