"""Feature selection by mutual information with the class (eq. 3 of the MI-PSO-RBF paper)."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import rel_entr
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin, mutual_info_classif
from sklearn.utils.validation import check_is_fitted, validate_data

GRID = 1024


def kernel_density_information(values: np.ndarray, codes: np.ndarray) -> float:
    """Mutual information in nats, from a Gaussian density per class with Silverman's bandwidth.

    It works on ranks, which leave the information unchanged and keep outliers from squeezing the grid.
    """
    _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
    cells = ((np.cumsum(counts) - counts / 2)[inverse] / len(values) * GRID).astype(int)
    joint = np.zeros((codes.max() + 1, GRID))
    for code in range(len(joint)):
        own = cells[codes == code]
        bandwidth = max(0.9 * own.std() * len(own) ** -0.2, 1)
        joint[code] = gaussian_filter1d(np.bincount(own, minlength=GRID) / len(values), bandwidth)
    return float(rel_entr(joint, joint.sum(axis=0) * joint.sum(axis=1, keepdims=True)).sum())


@dataclass(eq=False, repr=False)
class MutualInformationSelector(SelectorMixin, BaseEstimator):
    """Keeps the features that say most about the class: (samples, features) becomes (samples, k).

    Parameters
    ----------
    k : how many, or all if there are fewer.
    estimator : `knn` (Ross 2014) or `kde`, by Gaussian densities.
    random_state : of the jitter that `knn` adds.

    Attributes
    ----------
    scores_ : (features,), in bits.
    """

    k: int = 6
    estimator: str = "knn"
    random_state: int | None = 0

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, dtype=float, ensure_min_samples=2)
        codes = np.unique(y, return_inverse=True)[1]
        if self.estimator == "kde" or np.bincount(codes).max() < 2:
            nats = np.array([kernel_density_information(column, codes) for column in X.T])
        else:
            nats = mutual_info_classif(X, codes, random_state=self.random_state)
        self.scores_ = np.where(np.ptp(X, axis=0) > 0, nats / np.log(2), 0.0)
        return self

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return np.argsort(np.argsort(-self.scores_, kind="stable")) < self.k

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
