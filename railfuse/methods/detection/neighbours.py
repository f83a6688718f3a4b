"""How far a sample lies from every class, in the views that keep the known classes apart."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from railfuse.tags import tagged

MOST_COLUMNS = 256  # a wider view is projected at random
BORROWED = 0.05  # of the mean variance, as in `Gauge`
CHOOSINESS = 0.05  # a view whose AUC is lower by this gets 1/e of the weight
QUANTILE = 0.95
ROWS_AT_ONCE = 4096


@tagged("neighbour_view")
@dataclass
class Directions:
    """One view of the training samples, as directions from their mean, which a louder specimen keeps.

    Parameters
    ----------
    mean, scales : (features,).
    references : (samples, columns), of unit length.
    """

    mean: np.ndarray
    scales: np.ndarray
    references: np.ndarray

    @classmethod
    def of(cls, features: np.ndarray) -> Directions:
        variances = features.var(axis=0)
        scales = np.sqrt(variances + BORROWED * variances.mean()) + 1e-12
        view = cls(features.mean(axis=0), scales, np.empty(0))
        view.references = view._directions(features).astype(np.float16)
        return view

    def distances(self, features: np.ndarray) -> np.ndarray:
        """(samples, references), from 0 to 2."""
        return 1 - self._directions(features) @ self.references.T.astype(np.float32)

    def _directions(self, features: np.ndarray) -> np.ndarray:
        standard = ((features - self.mean) / self.scales).astype(np.float32)
        if standard.shape[1] > MOST_COLUMNS:
            fixed_stream = np.random.RandomState(0)
            signs = fixed_stream.randint(0, 2, (standard.shape[1], MOST_COLUMNS), dtype=np.int8)
            standard = standard @ (2 * signs - 1).astype(np.float32)
        return standard / (np.linalg.norm(standard, axis=1, keepdims=True) + 1e-12)


@tagged("neighbours")
@dataclass
class Neighbours:
    """The distance to the nearest training sample, averaged over views.

    A view counts by how well it would show a class to be new: by how much farther a sample is from the other classes
    than from other groups of any class.

    Parameters
    ----------
    views, weights : by name.
    limit : what one in twenty samples of held-out groups passes.
    """

    views: dict[str, Directions]
    weights: dict[str, float]
    limit: float

    @classmethod
    def of(cls, tables: Mapping[str, np.ndarray], codes: np.ndarray, groups: np.ndarray) -> Neighbours:
        """From each view's (samples, features)."""
        views = {name: Directions.of(features) for name, features in tables.items()}
        nearest = []
        areas = []
        for name, view in views.items():
            distances = np.where(groups[:, None] == groups, 2, view.distances(tables[name]))
            nearest.append(distances.min(axis=1))
            of_other_classes = np.where(codes[:, None] == codes, 2, distances).min(axis=1)
            areas.append((of_other_classes[:, None] > nearest[-1]).mean())
        weights = softmax(np.array(areas) / CHOOSINESS) / (np.std(nearest, axis=1) + 1e-3)
        return cls(
            views, dict(zip(views, weights.tolist(), strict=True)), float(np.quantile(weights @ nearest, QUANTILE))
        )

    def scores(self, tables: Mapping[str, np.ndarray]) -> np.ndarray:
        """(samples,), above 1 for one that is unlike every class."""
        total = 0.0
        for name, view in self.views.items():
            parts = np.array_split(tables[name], 1 + len(tables[name]) // ROWS_AT_ONCE)
            total += self.weights[name] * np.concatenate([view.distances(part).min(axis=1) for part in parts])
        return np.divide(total, max(self.limit, 1e-9))
