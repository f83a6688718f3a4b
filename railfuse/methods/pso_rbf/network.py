"""A Gaussian radial basis network with a softmax output (eq. 1 and 2)."""

import functools
import itertools
import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from railfuse.methods.estimators.held_out import HeldOut
from railfuse.methods.estimators.temperature import fit_inverse_temperature, untested_inverse_temperature
from railfuse.methods.pso_rbf.swarm import Swarm
from railfuse.tags import tagged

# Both are in order of preference.
WIDTHS = (1.5, 1.0, 2.0, 0.75, 3.0, 0.5, 5.0)  # times the usual distance from a centre to its neighbours
PENALTIES = (1e-2, 1e-4, 1.0, 1e-6)
MOVES = (2.0, 1.0, 2.0)  # the scales on which centres, log widths and weights may move
LOWEST_EXPONENT = -70  # an underflow would be slow
BLOCK = 512  # samples at a time, so that the whole swarm's activations stay in the processor's cache


class SwarmLoss:
    """The mean squared error of every particle's network, from two matrix products.

    A particle holds the centres, the logarithms of the widths, and the output weights. A call takes
    (particles, parameters) and gives (particles,).

    Parameters
    ----------
    features, codes, weights : the training set, (samples, features), with each sample's class and weight.
    neurons : in the hidden layer.
    """

    def __init__(self, features: np.ndarray, codes: np.ndarray, weights: np.ndarray, neurons: int) -> None:
        self.inputs = features.shape[1]
        self.neurons = neurons
        self.classes = codes.max() + 1
        # With these rows, -|x - c|² / 2σ² is linear in each particle's coefficients.
        lifted = np.vstack([features.T, -0.5 * (features**2).sum(axis=1), np.full(len(features), -0.5)])
        arrays = lifted, np.eye(self.classes)[:, codes], weights / weights.sum() / self.classes
        self.blocks = [
            [np.ascontiguousarray(array[..., start : start + BLOCK], np.float32) for array in arrays]
            for start in range(0, len(features), BLOCK)
        ]

    def unpack(self, particles: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        count = len(particles)
        centres_end = self.neurons * self.inputs
        widths_end = centres_end + self.neurons
        centres = particles[:, :centres_end].reshape(count, self.neurons, -1)
        outputs = particles[:, widths_end:].reshape(count, -1, self.neurons)
        return centres, np.exp(particles[:, centres_end:widths_end]), outputs

    def __call__(self, particles: np.ndarray) -> np.ndarray:
        centres, widths, outputs = self.unpack(particles)
        coefficients = np.ones((*widths.shape, self.inputs + 2), np.float32)
        coefficients[..., :-2] = centres
        coefficients[..., -1] = np.einsum("pnf,pnf->pn", centres, centres)
        coefficients /= (widths * widths)[..., None]
        total = np.zeros(len(particles))
        for lifted, targets, weights in self.blocks:
            hidden = coefficients @ lifted
            if hidden.min() < LOWEST_EXPONENT:
                hidden.clip(LOWEST_EXPONENT, 0, out=hidden)
            errors = outputs @ np.exp(hidden, out=hidden)
            errors -= errors.max(axis=1, keepdims=True)
            np.exp(errors, out=errors)
            errors /= errors.sum(axis=1, keepdims=True)
            errors -= targets
            total += (np.square(errors, out=errors) @ weights).sum(axis=1)
        return total


@tagged("rbf_classifier")
@dataclass(eq=False, repr=False)
class RbfClassifier(ClassifierMixin, BaseEstimator):
    """k-means++ centres and least-squares weights, on standardised (samples, features).

    The width and the ridge penalty are those with the least error on held-out groups.

    Parameters
    ----------
    neurons : in the hidden layer.
    swarm : refines the centres, widths and weights, if given.
    class_weight : by class.
    random_state : of k-means and the swarm.

    Attributes
    ----------
    centres_, widths_, outputs_ : (neurons, features), (neurons,) and (classes, neurons).
    history_ : the swarm's best loss at each iteration.
    """

    neurons: int = 15
    swarm: Swarm | None = None
    class_weight: dict[Any, float] | None = None
    random_state: int | None = 0

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Give each sample's group, unless the rows are independent."""
        X, y = validate_data(self, X, y, dtype=float, ensure_min_samples=2)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        weights = np.array([(self.class_weight or {}).get(label, 1.0) for label in self.classes_])[codes]
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # repeated samples
            clusters = KMeans(min(self.neurons, len(X)), n_init=3, random_state=self.random_state).fit(X)
        self.centres_ = clusters.cluster_centers_
        self._least_squares(X, codes, weights, HeldOut(codes, groups))
        self.history_: list[float] = []
        if self.swarm:
            loss = SwarmLoss(X, codes, weights, len(self.centres_))
            best, self.history_ = self.swarm.minimise(loss, *self.particle(), np.random.default_rng(self.random_state))
            self.centres_, self.widths_, self.outputs_ = (part[0].astype(float) for part in loss.unpack(best[None]))
        return self

    def particle(self) -> tuple[np.ndarray, np.ndarray]:
        """This network as a position, and the scale on which each of its parameters may move."""
        parts = self.centres_, np.log(self.widths_), self.outputs_
        scales = np.repeat(MOVES, [part.size for part in parts])
        return np.concatenate([part.ravel() for part in parts]), scales

    def _least_squares(self, X: np.ndarray, codes: np.ndarray, weights: np.ndarray, held_out: HeldOut) -> None:
        gaps = np.sort(cdist(self.centres_, self.centres_), axis=1)[:, 1:3]  # to the two nearest other centres
        usual_gap = (float(np.median(gaps)) if gaps.size else 0.0) or 1.0
        distances = cdist(X, self.centres_, "sqeuclidean")
        roots = np.sqrt(weights)[:, None]
        targets = np.eye(len(self.classes_))[codes] * roots

        @functools.lru_cache(maxsize=1)
        def decomposed(width: float) -> Any:
            return np.linalg.svd(np.exp(-distances / (2 * (width * usual_gap) ** 2)) * roots, full_matrices=False)

        def residuals(width: float, penalty: float) -> np.ndarray:
            left, values, _ = decomposed(width)
            return held_out.residuals(left, values**2 / (values**2 + penalty), targets)

        rows = held_out.rows
        width, penalty = held_out.choose(list(itertools.product(WIDTHS, PENALTIES)), lambda pair: residuals(*pair))
        left, values, right = decomposed(width)
        self.widths_ = np.full(len(self.centres_), width * usual_gap)
        self.outputs_ = targets.T @ left * (values / (values**2 + penalty)) @ right
        if len(rows):
            scores = (targets[rows] - residuals(width, penalty)) / roots[rows]
            self.outputs_ *= fit_inverse_temperature(scores, codes[rows], held_out.group_count)
        else:
            self.outputs_ *= untested_inverse_temperature(targets / roots)

    def logits(self, X: Any) -> np.ndarray:
        """(samples, classes), before the softmax."""
        check_is_fitted(self)
        distances = cdist(validate_data(self, X, dtype=float, reset=False), self.centres_, "sqeuclidean")
        return np.exp(-distances / (2 * self.widths_**2)) @ self.outputs_.T

    def predict_proba(self, X: Any) -> np.ndarray:
        return softmax(self.logits(X), axis=1)

    def predict(self, X: Any) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]
