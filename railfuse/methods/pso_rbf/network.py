"""A Gaussian radial basis network with a softmax output (eq. 1 and 2)."""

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

from railfuse.methods.estimators.temperature import fit_sharpness
from railfuse.methods.pso_rbf.swarm import Swarm

WIDTHS = (0.5, 0.75, 1.0, 1.5, 2.0, 3.0, 5.0)  # times the usual distance from a centre to its neighbours
PENALTIES = (1e-6, 1e-4, 1e-2, 1.0)
BLOCK = 512  # samples at a time, so that the whole swarm's activations stay in the processor's cache


class SwarmLoss:
    """The mean squared error of every particle's network, from two matrix products.

    A particle holds the centres, the logarithms of the widths, and the output weights.
    """

    def __init__(self, features: np.ndarray, codes: np.ndarray, weights: np.ndarray, neurons: int) -> None:
        self.inputs, self.neurons, self.classes = features.shape[1], neurons, codes.max() + 1
        # With these rows, -|x - c|² / 2σ² is linear in each particle's coefficients. Powers of 2 are quicker than of e.
        lifted = np.vstack([features.T, -0.5 * (features**2).sum(axis=1), np.full(len(features), -0.5)]) / np.log(2)
        arrays = lifted, np.eye(self.classes)[:, codes], weights / weights.sum() / self.classes
        self.blocks = [
            [np.ascontiguousarray(array[..., start : start + BLOCK], np.float32) for array in arrays]
            for start in range(0, len(features), BLOCK)
        ]

    def unpack(self, particles: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        count, first, second = len(particles), self.neurons * self.inputs, self.neurons * (self.inputs + 1)
        centres = particles[:, :first].reshape(count, self.neurons, -1)
        return centres, np.exp(particles[:, first:second]), particles[:, second:].reshape(count, -1, self.neurons)

    def __call__(self, particles: np.ndarray) -> np.ndarray:
        centres, widths, outputs = self.unpack(particles)
        coefficients = np.ones((*widths.shape, self.inputs + 2), np.float32)
        coefficients[..., :-2], coefficients[..., -1] = centres, np.einsum("pnf,pnf->pn", centres, centres)
        coefficients /= (widths * widths)[..., None]
        total = np.zeros(len(particles))
        for lifted, targets, weights in self.blocks:
            hidden = coefficients @ lifted
            if hidden.min() < -100:  # an underflow would be slow
                hidden.clip(-100, 0, out=hidden)
            errors = outputs @ np.exp2(hidden, out=hidden)
            errors -= errors.max(axis=1, keepdims=True)
            np.exp(errors, out=errors)
            errors /= errors.sum(axis=1, keepdims=True)
            errors -= targets
            total += (np.square(errors, out=errors) @ weights).sum(axis=1)
        return total


@dataclass(eq=False, repr=False)
class RbfClassifier(ClassifierMixin, BaseEstimator):
    """k-means++ centres and least-squares weights, which a `swarm` then refines if one is given.

    The width and the ridge penalty are those with the least leave-one-out error. Standardise the features first.
    """

    neurons: int = 15
    swarm: Swarm | None = None
    class_weight: dict[Any, float] | None = None
    random_state: int | None = 0

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, dtype=float, ensure_min_samples=2)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        weights = np.array([(self.class_weight or {}).get(label, 1.0) for label in self.classes_])[codes]
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # repeated samples
            clusters = KMeans(min(self.neurons, len(X)), n_init=3, random_state=self.random_state).fit(X)
        self.centres_ = clusters.cluster_centers_
        self._least_squares(X, codes, weights)
        self.history_: list[float] = []
        if self.swarm:
            loss = SwarmLoss(X, codes, weights, len(self.centres_))
            best, self.history_ = self.swarm.minimise(loss, *self.particle(), np.random.default_rng(self.random_state))
            self.centres_, self.widths_, self.outputs_ = (part[0].astype(float) for part in loss.unpack(best[None]))
        return self

    def particle(self) -> tuple[np.ndarray, np.ndarray]:
        """This network as a position, and the scale on which each of its parameters may move."""
        parts = self.centres_, np.log(self.widths_), self.outputs_
        scales = np.repeat([2.0, 1.0, 2.0], [part.size for part in parts])
        return np.concatenate([part.ravel() for part in parts]), scales

    def _least_squares(self, X: np.ndarray, codes: np.ndarray, weights: np.ndarray) -> None:
        gaps = np.sort(cdist(self.centres_, self.centres_), axis=1)[:, 1:3]
        usual = (float(np.median(gaps)) if gaps.size else 0.0) or 1.0
        distances, roots = cdist(X, self.centres_, "sqeuclidean"), np.sqrt(weights)[:, None]
        targets, best = np.eye(len(self.classes_))[codes] * roots, np.inf
        for width in usual * np.array(WIDTHS):
            left, values, right = np.linalg.svd(np.exp(-distances / (2 * width**2)) * roots, full_matrices=False)
            projected = left.T @ targets
            for penalty in PENALTIES:
                kept = values**2 / (values**2 + penalty)
                missed = (targets - left @ (kept[:, None] * projected)) / (1 - left**2 @ kept)[:, None]
                if (error := np.square(missed).sum()) < best:
                    best, held_out = error, (targets - missed) / roots
                    self.widths_ = np.full(len(self.centres_), width)
                    self.outputs_ = projected.T * (values / (values**2 + penalty)) @ right
        self.outputs_ *= fit_sharpness(held_out, codes)

    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        distances = cdist(validate_data(self, X, dtype=float, reset=False), self.centres_, "sqeuclidean")
        return softmax(np.exp(-distances / (2 * self.widths_**2)) @ self.outputs_.T, axis=1)

    def predict(self, X: Any) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]
