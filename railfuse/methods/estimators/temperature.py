"""Turning scores into probabilities with one fitted number (Guo et al. 2017, temperature scaling)."""

import numpy as np
import scipy
from scipy.special import log_softmax

LOG_BOUNDS = (-3, 5)  # of the inverse temperature, for scores of unit spread
UNTESTED = 1.0  # for scores of unit spread, where no group can be held out to say how far they hold


def fit_inverse_temperature(scores: np.ndarray, codes: np.ndarray, groups: int | None = None) -> float:
    """The factor on held-out `scores`, (samples, classes), that gives their softmax the best log loss.

    Targets are softened by Laplace's rule on the number of `groups` (by default, of samples), so that scores which
    are never wrong do not become certainties.
    """
    doubt = 1 / ((groups or len(codes)) + 2)
    targets = (1 - doubt) * np.eye(scores.shape[1])[codes] + doubt / scores.shape[1]
    spread = _spread(scores)

    def loss(log_factor: float) -> float:
        return -float((targets * log_softmax(np.exp(log_factor) / spread * scores, axis=1)).sum())

    return float(np.exp(scipy.optimize.minimize_scalar(loss, bounds=LOG_BOUNDS, options={"xatol": 1e-3}).x) / spread)


def untested_inverse_temperature(training_scores: np.ndarray) -> float:
    """A modest factor. One fitted on the training samples themselves would claim certainty."""
    return UNTESTED / _spread(training_scores)


def _spread(scores: np.ndarray) -> float:
    return float(np.std(scores - scores.mean(axis=1, keepdims=True))) or 1.0
