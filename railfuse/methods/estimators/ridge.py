"""Ridge regression on class indicators, for far more features than samples."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import softmax
from sklearn.linear_model import RidgeCV

from railfuse.methods.estimators.temperature import fit_sharpness
from railfuse.methods.scaling import Scale


@dataclass(eq=False)
class Ridge:
    """Its penalty and its probabilities come from leave-one-out predictions, which cost nothing extra."""

    def fit(self, features: np.ndarray, codes: np.ndarray) -> Self:
        self.scale_ = Scale.of(features)
        targets = 2 * np.eye(codes.max() + 1)[codes] - 1
        penalties = features.shape[1] * np.logspace(-5, 1, 13)
        ridge = RidgeCV(penalties, scoring="neg_mean_squared_error", store_cv_results=True)
        ridge.fit(self.scale_(features.astype(float)), targets)
        self.weights_, self.offsets_ = ridge.coef_.T, ridge.intercept_
        self.sharpness_ = fit_sharpness(ridge.cv_results_[..., np.abs(penalties - ridge.alpha_).argmin()], codes)
        return self

    def predict_proba(self, features: np.ndarray) -> np.ndarray:
        return softmax(self.sharpness_ * (self.scale_(features.astype(float)) @ self.weights_ + self.offsets_), axis=1)
