"""One learner on one view."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier

from railfuse.methods.estimators.forest import Forest
from railfuse.methods.estimators.ridge import Ridge
from railfuse.methods.estimators.svm import SupportVectors
from railfuse.methods.scaling import Scale

MOST_ROWS = 4000  # per tree or kernel, which keeps the cost linear in the samples


@dataclass(eq=False)
class Member:
    view: str
    learner: str  # trees, ridge or svm
    weight: float = 1.0

    def fit(self, features: np.ndarray, codes: np.ndarray, seed: int, trees: int) -> np.ndarray:
        """Returns each feature's share in the decision."""
        many, count = len(codes) > MOST_ROWS, features.shape[1]
        self.scale_ = Scale.of(features) if self.learner == "svm" else None
        self.model_: Any
        if self.learner == "trees":
            tried = min(max(round(0.3 * count), round(count**0.5)), 200)
            bagging = {"bootstrap": True, "max_samples": MOST_ROWS} if many else {}
            forest = ExtraTreesClassifier(trees, max_features=tried, random_state=seed, **bagging).fit(features, codes)
            self.model_ = Forest.of(forest)
            shares = sum(tree.tree_.compute_feature_importances() for tree in forest.estimators_)
        elif self.scale_:
            rows = spread_rows(codes, MOST_ROWS, seed)
            self.model_, shares = SupportVectors().fit(self.scale_(features[rows]), codes[rows], []), np.ones(count)
        else:
            self.model_ = Ridge().fit(features, codes)
            shares = np.square(self.model_.weights_).sum(axis=1)
        return np.divide(shares, np.sum(shares) or 1)

    def predict_proba(self, features: np.ndarray) -> np.ndarray:
        return self.model_.predict_proba(self.scale_(features) if self.scale_ else features)


def spread_rows(codes: np.ndarray, most: int, seed: int) -> np.ndarray:
    """About `most` rows, with every class in its own proportion and none lost."""
    rng, share = np.random.default_rng(seed), min(most / len(codes), 1)
    classes = [rng.permutation(np.flatnonzero(codes == code)) for code in np.unique(codes)]
    return np.sort(np.concatenate([rows[: max(round(share * len(rows)), 10)] for rows in classes]))
