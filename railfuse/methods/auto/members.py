"""One learner on one view."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from railfuse.methods.estimators.attention import Attention
from railfuse.methods.estimators.ridge import Ridge
from railfuse.methods.estimators.svm import SupportVectors
from railfuse.methods.scaling import Scale
from railfuse.protocols.folds import spread_rows
from railfuse.tags import tagged

MOST_ROWS = 4000  # per tree or kernel, which keeps the cost linear in the samples
MOST_BAGS = 1500
TREES_A_NETWORK = 70  # so that judging takes one network, and the final fit three
TRIED_SHARE = 0.3  # of the features, at each split of a tree
MOST_TRIED = 200
# A family is calibrated as a whole on held-out groups, so a member must be equally bold when judged and when refitted.
RIDGE_INVERSE_TEMPERATURE = 4.0


@tagged("auto_member")
@dataclass(eq=False)
class Member:
    """A classifier on one table of features, (samples, features).

    Parameters
    ----------
    view : the name of that table.
    learner : `trees`, `ridge` or `svm`; or `attention`, whose table is (samples, patches, features).
    weight : its share in its family's average.
    """

    view: str
    learner: str
    weight: float = 1.0

    def fit(self, features: np.ndarray, codes: np.ndarray, groups: np.ndarray, seed: int, trees: int) -> np.ndarray:
        """Returns each feature's share in the decision."""
        count = features.shape[1]
        self.scale_ = Scale.of(features) if self.learner == "svm" else None
        self.model_: Any
        if self.learner == "trees":
            from railfuse.methods.estimators.extra_trees import extra_trees

            tried = min(max(round(TRIED_SHARE * count), round(count**0.5)), MOST_TRIED)
            self.model_, shares = extra_trees(features, codes, trees, tried, MOST_ROWS, seed)
        elif self.learner == "attention":
            rows = spread_rows(codes, MOST_BAGS, seed)
            self.model_ = Attention(-(-trees // TREES_A_NETWORK)).fit(features[rows], codes[rows], seed)
            shares = np.ones(count)
        elif self.scale_:
            rows = spread_rows(codes, MOST_ROWS, seed)
            self.model_ = SupportVectors().fit(self.scale_(features[rows]), codes[rows], [])
            shares = np.ones(count)
        else:
            self.model_ = Ridge().fit(features, codes, groups)
            self.model_.inverse_temperature_ = RIDGE_INVERSE_TEMPERATURE
            shares = np.square(self.model_.weights_).sum(axis=1)
        return np.divide(shares, np.sum(shares) or 1)

    def predict_proba(self, features: np.ndarray) -> np.ndarray:
        return self.model_.predict_proba(self.scale_(features) if self.scale_ else features)
