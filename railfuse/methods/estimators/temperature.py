"""Turning scores into probabilities with one fitted number."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax


def fit_sharpness(scores: np.ndarray, codes: np.ndarray, evidence: int | None = None) -> float:
    """The factor on `scores` (1 / temperature) that gives softmax the best log loss.

    Targets are softened by Laplace's rule on `evidence` independent samples, so that scores which are
    never wrong do not become certainties.
    """
    doubt = 1 / ((evidence or len(codes)) + 2)
    targets = (1 - doubt) * np.eye(scores.shape[1])[codes] + doubt / scores.shape[1]
    unit = float(np.std(scores - scores.mean(axis=1, keepdims=True))) or 1.0

    def loss(power: float) -> float:
        return -float((targets * log_softmax(np.exp(power) / unit * scores, axis=1)).sum())

    return float(np.exp(minimize_scalar(loss, bounds=(-3, 5), options={"xatol": 1e-3}).x) / unit)
