"""What ridge regression would predict for groups that it had not seen, without fitting it again."""

from collections.abc import Callable, Sequence

import numpy as np

from railfuse.protocols.folds import group_splits

MOST_FOLDS = 10


class HeldOut:
    """Cross-validation of a linear smoother in closed form, with groups kept whole.

    Parameters
    ----------
    codes : each sample's class.
    groups : each sample's group, as a number. With None, each sample is its own.

    Attributes
    ----------
    rows : the samples that can be held out, in the order of `residuals`. There are none if a class has one group.
    group_count : the number of independent cases behind them.
    """

    def __init__(self, codes: np.ndarray, groups: np.ndarray | None) -> None:
        groups = np.arange(len(codes)) if groups is None else np.unique(groups, return_inverse=True)[1]
        self.group_count = int(groups.max()) + 1
        self.one_by_one = self.group_count == len(codes) and np.median(np.bincount(codes)) > 1
        self.folds = [] if self.one_by_one else [split.test for split in group_splits(codes, groups, MOST_FOLDS, 0)]
        self.rows = np.arange(len(codes)) if self.one_by_one else np.concatenate([np.arange(0), *self.folds])
        self.groups = groups[self.rows]

    def choose[Setting](self, settings: Sequence[Setting], residuals: Callable[[Setting], np.ndarray]) -> Setting:
        """The setting with the least held-out error. `settings` come in order of preference.

        Among a few groups the least is mostly luck, so the first that is within a standard error of it is taken.
        """
        if not len(self.rows):
            return settings[0]
        errors = np.array([np.bincount(self.groups, np.square(residuals(one)).sum(axis=1)) for one in settings])
        excess = errors - errors[errors.sum(axis=1).argmin()]  # (settings, groups)
        margin = 0 if self.one_by_one else excess.std(axis=1, ddof=1) / np.sqrt(self.group_count)
        return settings[int(np.argmax(excess.mean(axis=1) <= margin))]

    def residuals(self, basis: np.ndarray, kept: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """(rows, outputs), for the smoother H = basis · diag(kept) · basisᵀ.

        A fold's held-out residuals are (I - H)⁻¹ of its own, with I - H cut down to that fold.
        """
        in_sample = targets - basis @ (kept[:, None] * (basis.T @ targets))
        if self.one_by_one:
            return in_sample / (1 - basis**2 @ kept)[:, None]
        return np.concatenate([_solve(basis[fold] * np.sqrt(kept), in_sample[fold]) for fold in self.folds])


def _solve(factor: np.ndarray, values: np.ndarray) -> np.ndarray:
    """(I - factor · factorᵀ)⁻¹ values, in whichever of the factor's two sizes is smaller (Woodbury's identity)."""
    rows, columns = factor.shape
    if rows <= columns:
        return np.linalg.solve(np.eye(rows) - factor @ factor.T, values)
    return values + factor @ np.linalg.solve(np.eye(columns) - factor.T @ factor, factor.T @ values)
