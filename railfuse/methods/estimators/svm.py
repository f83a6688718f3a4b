"""A Gaussian support vector classifier, tuned and calibrated on inner splits."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
import sklearn
from scipy.special import softmax
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from railfuse.data.splits import Sides
from railfuse.methods.estimators.temperature import fit_sharpness

Setting = tuple[float, float]  # log10 of C, and of gamma times the number of features
USUAL: Setting = (1.0, 0.0)


@dataclass(eq=False)
class SupportVectors:
    """Expects standardised features. It keeps the support vectors, and evaluates them itself."""

    def fit(self, features: np.ndarray, codes: np.ndarray, splits: list[Sides]) -> Self:
        trials: dict[Setting, np.ndarray] = {}
        checked = np.concatenate([check for _, check in splits]) if splits else np.arange(len(codes))

        def score(setting: Setting) -> float:
            """Accuracy on the inner splits. Ties go to the setting nearest the usual one."""
            if setting not in trials:
                trials[setting] = np.concatenate(
                    [self._solve(features[fit], codes[fit], setting).scores(features[check]) for fit, check in splits]
                )
            return (trials[setting].argmax(1) == codes[checked]).mean() - 1e-6 * np.hypot(*np.subtract(setting, USUAL))

        self.setting_ = self.search(score) if splits else USUAL
        self._solve(features, codes, self.setting_)
        self.sharpness_ = fit_sharpness(trials[self.setting_] if splits else self.scores(features), codes[checked])
        return self

    def search(self, score: Callable[[Setting], float]) -> Setting:
        return max(itertools.product((-1.0, 0.0, 1.0, 2.0, 3.0), (-2.0, -1.0, -0.5, 0.0, 0.5, 1.0)), key=score)

    def _solve(self, features: np.ndarray, codes: np.ndarray, setting: Setting) -> Self:
        self.gamma_, count = 10 ** setting[1] / features.shape[1], codes.max() + 1
        with sklearn.config_context(skip_parameter_validation=True):
            svc = SVC(C=10 ** setting[0], gamma=self.gamma_).fit(features, codes)
        # A column per pair of classes, positive for the first. scikit-learn flips the sign of a lone pair.
        owners, sign = codes[svc.support_], -1 if count == 2 else 1
        pairs = list(itertools.combinations(range(count), 2))
        columns = [svc.dual_coef_[j - 1] * (owners == i) + svc.dual_coef_[i] * (owners == j) for i, j in pairs]
        self.vectors_, self.duals_, self.offsets_ = (
            svc.support_vectors_,
            sign * np.transpose(columns),
            sign * svc.intercept_,
        )
        self.contests_ = np.array([np.eye(count)[i] - np.eye(count)[j] for i, j in pairs])
        return self

    def scores(self, features: np.ndarray) -> np.ndarray:
        """Each class's margin in its hardest contest."""
        parts = np.array_split(features, 1 + len(features) // 4096)
        margins = np.concatenate([rbf_kernel(part, self.vectors_, gamma=self.gamma_) @ self.duals_ for part in parts])
        margins += self.offsets_
        return np.column_stack([(margins * side)[:, side != 0].min(axis=1) for side in self.contests_.T])

    def predict_proba(self, features: np.ndarray) -> np.ndarray:
        return softmax(self.sharpness_ * self.scores(features), axis=1)


@dataclass(eq=False)
class GeneticSupportVectors(SupportVectors):
    """Searches the same ranges with tournaments, blending, mutation and one elite."""

    population: int = 12
    generations: int = 8
    seed: int = 0

    def search(self, score: Callable[[Setting], float]) -> Setting:
        rng, low, high = np.random.default_rng(self.seed), (-1, -2), (3, 1)
        genes = np.vstack([USUAL, rng.uniform(low, high, (self.population - 1, 2))])
        for _ in range(self.generations):
            fitness = np.array([score(tuple(gene)) for gene in genes])
            elite = genes[fitness.argmax()]
            rivals = rng.integers(len(genes), size=(2, 2, len(genes)))
            mothers, fathers = genes[np.where(fitness[rivals[0]] > fitness[rivals[1]], *rivals)]
            children = mothers + rng.uniform(-0.25, 1.25, genes.shape) * (fathers - mothers)
            children += rng.normal(0, 0.4, genes.shape) * (rng.random(genes.shape) < 0.2)
            genes = np.vstack([elite, children[1:].clip(low, high)])
        return float(elite[0]), float(elite[1])
