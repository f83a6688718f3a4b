"""The neighbour graph and the Laplacian scores on it (eq. 3 to 6), in memory linear in the windows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from railfuse.errors import require

PART = 1 << 16


@dataclass
class Graph:
    """Each point's nearest others, and its squared distances to them."""

    points: np.ndarray
    neighbours: np.ndarray
    distances: np.ndarray

    @classmethod
    def of(cls, points: np.ndarray, k: int) -> "Graph":
        """With k points or fewer, each is joined to all the others."""
        require(len(points) > 1, "LWVAF needs at least two windows; add recordings, or lower dataset.window_s")
        k = min(k, len(points) - 1)
        # No point can use more than k + 1 copies of a repeated window, and more would stall the tree.
        hashes = pd.util.hash_pandas_object(pd.DataFrame(points), index=False)
        kept = np.flatnonzero(hashes.groupby(hashes).cumcount() <= k)
        tree = KDTree(points[kept], leafsize=32, balanced_tree=False)
        order = np.concatenate([kept[tree.indices], np.setdiff1d(np.arange(len(points)), kept, True)])
        neighbours, distances = np.empty((len(points), k), np.int32), np.empty((len(points), k))
        for rows in np.split(order, range(PART, len(order), PART)):  # in the tree's order, which is kind to the cache
            far, near = tree.query(points[rows], k + 1, workers=-1 if len(rows) > 2000 else 1)
            others = kept[near] != rows[:, None]
            others[others.all(axis=1), -1] = False
            neighbours[rows], distances[rows] = kept[near][others].reshape(-1, k), far[others].reshape(-1, k) ** 2
        return cls(points, neighbours, distances)

    def add(self, new: np.ndarray) -> None:
        """Section 5.5: join a few new points, changing only the neighbourhoods that they enter."""
        count, k = self.neighbours.shape
        self.points = np.concatenate([self.points, new])
        squared = cdist(new, self.points, "sqeuclidean")
        np.fill_diagonal(squared[:, count:], np.inf)
        entered = np.flatnonzero((squared[:, :count] < self.distances.max(axis=1)).any(axis=0))
        offered = np.hstack([self.distances[entered], squared[:, entered].T])
        names = np.hstack([self.neighbours[entered], np.tile(count + np.arange(len(new)), (len(entered), 1))])
        best = np.argpartition(offered, k - 1, axis=1)[:, :k]
        self.neighbours[entered], self.distances[entered] = (np.take_along_axis(x, best, 1) for x in (names, offered))
        nearest = np.argpartition(squared, k - 1, axis=1)[:, :k]
        self.neighbours = np.concatenate([self.neighbours, nearest])
        self.distances = np.concatenate([self.distances, np.take_along_axis(squared, nearest, 1)])

    def scores(self, t: float) -> np.ndarray:
        """Eq. 5 with a heat kernel of t σ², σ² being the mean squared length of an edge. NaN for a constant feature."""
        parts = np.split(np.arange(len(self.points)), range(PART, len(self.points), PART))
        # Eq. 5 sums over ordered pairs: an edge that only one of its ends chose stands for both directions.
        mutual = [(self.neighbours.take(self.neighbours[rows], 0) == rows[:, None, None]).any(axis=2) for rows in parts]
        counts = 2.0 - np.concatenate(mutual)
        weights = counts * np.exp(-self.distances / (t * np.average(self.distances, weights=counts) or 1.0))
        total = sum(
            weights[rows].ravel()
            @ np.square(self.points.take(self.neighbours[rows], 0) - self.points[rows, None]).reshape(
                -1, self.points.shape[1]
            )
            for rows in parts
        )
        varies = self.points.std(axis=0) > 1e-6 * np.abs(self.points).mean(axis=0)  # beyond float32's rounding
        return total / np.where(varies, self.points.var(axis=0), np.nan)


def laplacian_scores(features: np.ndarray, k: int = 8, t: float = 0.5) -> np.ndarray:
    return Graph.of(features, k).scores(t)


def weights_from(scores: np.ndarray) -> np.ndarray:
    """Eq. 6, scaled to sum to 1. A constant feature gets none, and scores of 0 share everything."""
    require(not np.isnan(scores).all(), "every window has the same features; check that the sensors were recording")
    inverse = (scores == 0).astype(float) if (scores == 0).any() else np.nan_to_num(1 / scores)
    return inverse / inverse.sum()
