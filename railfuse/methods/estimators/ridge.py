"""Ridge regression on class indicators, for far more features than samples."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import softmax

from railfuse.methods.estimators.held_out import HeldOut
from railfuse.methods.estimators.temperature import fit_inverse_temperature, untested_inverse_temperature
from railfuse.methods.scaling import Scale
from railfuse.protocols.folds import spread_rows
from railfuse.tags import tagged

PENALTIES = np.logspace(-5, 1, 13)  # per feature
USUAL_PENALTY = 0.1  # unless held-out groups speak against it
MOST_EXACT = 2000  # rows or features, whichever are fewer
JUDGED_ROWS = 1500
ROWS_AT_ONCE = 1024
NEGLIGIBLE = 1e-12  # of the largest eigenvalue


@tagged("ridge")
@dataclass(eq=False)
class Ridge:
    """A linear classifier whose penalty and probabilities come from held-out groups, at the cost of one fit.

    Attributes
    ----------
    weights_, offsets_ : (features, classes) and (classes,), on standardised features.
    inverse_temperature_ : the factor on the scores before their softmax.
    """

    def fit(self, features: np.ndarray, codes: np.ndarray, groups: np.ndarray | None = None) -> Self:
        """`features` is (samples, features). Give `samples.split_groups`, unless the rows are independent."""
        is_large = min(features.shape) > MOST_EXACT
        return self._fit_large(features, codes, groups) if is_large else self._fit_exactly(features, codes, groups)

    def _fit_exactly(self, features: np.ndarray, codes: np.ndarray, groups: np.ndarray | None) -> Self:
        self.scale_ = Scale.of(features)
        standard = self.scale_(features.astype(float))
        centre = standard.mean(axis=0)
        standard -= centre
        targets = 2 * np.eye(codes.max() + 1)[codes] - 1
        basis, eigenvalues = _principal_axes(standard)
        held_out = HeldOut(codes, groups)
        with_mean = np.column_stack([basis, np.full(len(codes), len(codes) ** -0.5)])  # which is not penalised

        def residuals(penalty: float) -> np.ndarray:
            return held_out.residuals(with_mean, np.append(eigenvalues / (eigenvalues + penalty), 1), targets)

        preferred = sorted(PENALTIES, key=lambda candidate: abs(np.log(candidate / USUAL_PENALTY)))
        penalty = self.penalty_ = held_out.choose([candidate * features.shape[1] for candidate in preferred], residuals)
        self.weights_ = standard.T @ (basis @ (basis.T @ targets / (eigenvalues + penalty)[:, None]))
        self.offsets_ = targets.mean(axis=0) - centre @ self.weights_
        if len(held_out.rows):
            scores = targets[held_out.rows] - residuals(penalty)
            self.inverse_temperature_ = fit_inverse_temperature(scores, codes[held_out.rows], held_out.group_count)
        else:
            self.inverse_temperature_ = untested_inverse_temperature(targets)
        return self

    def _fit_large(self, features: np.ndarray, codes: np.ndarray, groups: np.ndarray | None) -> Self:
        """Choosing costs the cube of the rows, so some choose and all are then fitted."""
        from sklearn.linear_model import Ridge as Solver

        rows = spread_rows(codes, JUDGED_ROWS, seed=0)
        self._fit_exactly(features[rows], codes[rows], None if groups is None else groups[rows])
        targets = 2 * np.eye(codes.max() + 1, dtype=np.float32)[codes] - 1
        solver = Solver(self.penalty_, copy_X=False).fit(self.scale_(features.astype(np.float32, copy=False)), targets)
        self.weights_ = solver.coef_.T.astype(float)
        self.offsets_ = solver.intercept_.astype(float)
        return self

    def predict_proba(self, features: np.ndarray) -> np.ndarray:
        """(samples, classes)."""
        parts = np.array_split(features, 1 + len(features) // ROWS_AT_ONCE)
        scores = np.concatenate([self.scale_(part.astype(float)) @ self.weights_ for part in parts]) + self.offsets_
        return softmax(self.inverse_temperature_ * scores, axis=1)


def _principal_axes(features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The left singular vectors, (samples, axes), and the squared singular values, from the smaller Gram matrix."""
    is_wide = features.shape[1] >= len(features)
    eigenvalues, vectors = np.linalg.eigh(features @ features.T if is_wide else features.T @ features)
    kept = eigenvalues > NEGLIGIBLE * eigenvalues.max()
    eigenvalues = eigenvalues[kept]
    vectors = vectors[:, kept]
    return (vectors if is_wide else features @ vectors / np.sqrt(eigenvalues)), eigenvalues
