"""A Gaussian support vector classifier, tuned and calibrated on inner splits."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy
from scipy.special import softmax

from railfuse.methods.estimators.temperature import fit_inverse_temperature, untested_inverse_temperature
from railfuse.protocols.folds import Split, spread_rows
from railfuse.tags import tagged

Setting = tuple[float, float]  # log10 of C, and of gamma times the number of features
USUAL: Setting = (1.0, 0.0)
LOG_COSTS = (-1.0, 0.0, 1.0, 2.0, 3.0)
LOG_GAMMAS = (-2.0, -1.0, -0.5, 0.0, 0.5, 1.0)
TIE_BREAK = 1e-6
SEARCH_ROWS = 500
FINALISTS = 4
FINAL_ROWS = 3000
ROWS_AT_ONCE = 4096
OVERSHOOT = 0.25  # how far beyond its parents a child may lie
MUTATION_RATE = 0.2
MUTATION_SIZE = 0.4


@tagged("support_vectors")
@dataclass(eq=False)
class SupportVectors:
    """scikit-learn's SVC on standardised features, kept as plain arrays and evaluated here.

    Attributes
    ----------
    vectors_ : (support vectors, features).
    duals_, offsets_ : (support vectors, pairs of classes) and (pairs,), positive for the first class of a pair.
    contests_ : (pairs, classes), with 1 for the first class of each pair and -1 for the second.
    """

    def fit(self, features: np.ndarray, codes: np.ndarray, splits: list[Split]) -> Self:
        """C, gamma and the probabilities come from `splits`. With none, they are the usual and modest ones."""
        if not splits:
            self.setting_ = USUAL
            self._solve(features, codes, USUAL)
            self.inverse_temperature_ = untested_inverse_temperature(self.scores(features))
            return self
        held_out = _HeldOut(self, features, codes, _thinned(splits, codes, SEARCH_ROWS))
        self.setting_ = self.search(held_out.accuracy)
        if len(codes) > SEARCH_ROWS:  # a fit costs about the square of its rows, so only the best are tried on more
            finalists = sorted(held_out.scores, key=held_out.accuracy)[-FINALISTS:]
            held_out = _HeldOut(self, features, codes, _thinned(splits, codes, FINAL_ROWS))
            self.setting_ = max(finalists, key=held_out.accuracy)
        self.inverse_temperature_ = fit_inverse_temperature(held_out.scores[self.setting_], held_out.truth)
        return self._solve(features, codes, self.setting_)

    def search(self, score: Callable[[Setting], float]) -> Setting:
        return max(itertools.product(LOG_COSTS, LOG_GAMMAS), key=score)

    def _solve(self, features: np.ndarray, codes: np.ndarray, setting: Setting) -> Self:
        import sklearn.svm

        self.gamma_ = 10 ** setting[1] / features.shape[1]
        classes = codes.max() + 1
        with sklearn.config_context(skip_parameter_validation=True):
            svc = sklearn.svm.SVC(C=10 ** setting[0], gamma=self.gamma_).fit(features, codes)
        owners = codes[svc.support_]
        sign = -1 if classes == 2 else 1  # scikit-learn flips a lone pair
        pairs = list(itertools.combinations(range(classes), 2))
        columns = [svc.dual_coef_[j - 1] * (owners == i) + svc.dual_coef_[i] * (owners == j) for i, j in pairs]
        self.vectors_ = svc.support_vectors_
        self.duals_ = sign * np.transpose(columns)
        self.offsets_ = sign * svc.intercept_
        self.contests_ = np.array([np.eye(classes)[i] - np.eye(classes)[j] for i, j in pairs])
        return self

    def scores(self, features: np.ndarray) -> np.ndarray:
        """(samples, classes): each class's margin in its hardest contest."""
        parts = np.array_split(features, 1 + len(features) // ROWS_AT_ONCE)
        kernels = (
            np.exp(-self.gamma_ * scipy.spatial.distance.cdist(part, self.vectors_, "sqeuclidean")) for part in parts
        )
        margins = np.concatenate([kernel @ self.duals_ for kernel in kernels])
        margins += self.offsets_
        return np.column_stack([(margins * signs)[:, signs != 0].min(axis=1) for signs in self.contests_.T])

    def predict_proba(self, features: np.ndarray) -> np.ndarray:
        return softmax(self.inverse_temperature_ * self.scores(features), axis=1)


class _HeldOut:
    """Each setting's scores on the inner splits, worked out once.

    Parameters
    ----------
    machine, features, codes, splits : what is fitted, and on what.
    """

    def __init__(self, machine: SupportVectors, features: np.ndarray, codes: np.ndarray, splits: list[Split]) -> None:
        self.fit = lambda rows, setting: machine._solve(features[rows], codes[rows], setting)
        self.features = features
        self.splits = splits
        self.truth = codes[np.concatenate([split.test for split in splits])]
        self.scores: dict[Setting, np.ndarray] = {}

    def accuracy(self, setting: Setting) -> float:
        """Ties go to the setting nearest the usual one."""
        if setting not in self.scores:
            parts = [self.fit(train, setting).scores(self.features[test]) for train, test in self.splits]
            self.scores[setting] = np.concatenate(parts)
        right = (self.scores[setting].argmax(axis=1) == self.truth).mean()
        return right - TIE_BREAK * np.hypot(*np.subtract(setting, USUAL))


def _thinned(splits: list[Split], codes: np.ndarray, most: int) -> list[Split]:
    """With at most about so many rows to learn from, and to test on."""
    return [Split(*(rows[spread_rows(codes[rows], most, seed=0)] for rows in split)) for split in splits]


@tagged("genetic_support_vectors")
@dataclass(eq=False)
class GeneticSupportVectors(SupportVectors):
    """Searches the same ranges with tournaments, blending, mutation and one elite.

    Parameters
    ----------
    population, generations : the size of the search.
    seed : of its random choices.
    """

    population: int = 12
    generations: int = 8
    seed: int = 0

    def search(self, score: Callable[[Setting], float]) -> Setting:
        rng = np.random.default_rng(self.seed)
        low = min(LOG_COSTS), min(LOG_GAMMAS)
        high = max(LOG_COSTS), max(LOG_GAMMAS)
        genes = np.vstack([USUAL, rng.uniform(low, high, (self.population - 1, 2))])
        for _ in range(self.generations):
            fitness = np.array([score(tuple(gene)) for gene in genes])
            elite = genes[fitness.argmax()]
            rivals = rng.integers(len(genes), size=(2, 2, len(genes)))
            mothers, fathers = genes[np.where(fitness[rivals[0]] > fitness[rivals[1]], *rivals)]
            children = mothers + rng.uniform(-OVERSHOOT, 1 + OVERSHOOT, genes.shape) * (fathers - mothers)
            children += rng.normal(0, MUTATION_SIZE, genes.shape) * (rng.random(genes.shape) < MUTATION_RATE)
            genes = np.vstack([elite, children[1:].clip(low, high)])
        return float(elite[0]), float(elite[1])
