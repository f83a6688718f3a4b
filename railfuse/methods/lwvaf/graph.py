"""The neighbour graph and the Laplacian scores on it (eq. 3 to 6), in memory linear in the windows."""

import functools
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from railfuse.errors import require

PART = 1 << 16  # points searched at a time
WORTH_THREADS = 2000  # points
NO_SPREAD = 1e-14  # of the largest variance, as along the difference of two equal features
ROUNDING = 1e-6  # float32's


@dataclass
class Graph:
    """Each point's k nearest others.

    Parameters
    ----------
    points : (windows, features).
    neighbours, distances : (windows, k), their rows and the squared distances to them.
    """

    points: np.ndarray
    neighbours: np.ndarray
    distances: np.ndarray

    @classmethod
    def of(cls, points: np.ndarray, k: int) -> Graph:
        """With k points or fewer, each is joined to all the others."""
        require(len(points) > 1, "LWVAF needs at least two windows; add recordings, or lower dataset.window_s")
        k = min(k, len(points) - 1)
        # Features rise and fall together, and a tree prunes far better along their principal axes.
        centred = points - points.mean(axis=0)
        variances, axes = np.linalg.eigh(centred.T @ centred)
        turned = np.einsum("nf,fa->na", centred, axes[:, variances >= NO_SPREAD * variances.max()])
        # No point can use more than k + 1 copies of a repeated window, and more would stall the tree.
        copies = np.zeros(len(points), int)  # how many equal points come before each
        if not pd.Series(turned[:, -1]).is_unique:
            copies = pd.DataFrame(points).groupby(list(range(points.shape[1]))).cumcount().to_numpy()
        kept = np.flatnonzero(copies <= k)
        spare = np.flatnonzero(copies > k)
        tree = KDTree(turned[kept], leafsize=16, balanced_tree=False, compact_nodes=False)
        order = np.concatenate([kept[tree.indices], spare])  # the tree's own, which is kind to the processor's cache
        neighbours = np.empty((len(points), k), np.intp)
        distances = np.empty((len(points), k))
        for rows in np.split(order, range(PART, len(order), PART)):
            far, near = tree.query(turned[rows], k + 1, workers=-1 if len(rows) > WORTH_THREADS else 1)
            # The nearest is the point itself, or else a copy, which then takes its place further down.
            near = kept[near]
            neighbours[rows] = np.where(near[:, 1:] == rows[:, None], near[:, :1], near[:, 1:])
            distances[rows] = far[:, 1:] ** 2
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
        self.neighbours[entered] = np.take_along_axis(names, best, 1)
        self.distances[entered] = np.take_along_axis(offered, best, 1)
        nearest = np.argpartition(squared, k - 1, axis=1)[:, :k]
        self.neighbours = np.concatenate([self.neighbours, nearest])
        self.distances = np.concatenate([self.distances, np.take_along_axis(squared, nearest, 1)])

    def scores(self, t: float) -> np.ndarray:
        """Eq. 5 with a heat kernel of t σ², σ² being the mean squared length of an edge. NaN for a constant feature."""
        # Eq. 5 sums over ordered pairs: an edge that only one of its ends chose stands for both directions.
        counts = 2.0 - self._mutual()
        weights = counts * np.exp(-self.distances / (t * np.average(self.distances, weights=counts) or 1.0))
        scores = np.full(self.points.shape[1], np.nan)
        for place, feature in enumerate(np.ascontiguousarray(self.points.T)):
            if (spread := feature.std()) > ROUNDING * np.abs(feature).mean():
                gaps = feature.take(self.neighbours) - feature[:, None]
                scores[place] = np.einsum("nk,nk,nk->", gaps, gaps, weights) / spread**2
        return scores

    def _mutual(self) -> np.ndarray:
        """Whether each neighbour chose the point too: yes within its reach, and at its very reach by its list."""
        reach = functools.reduce(np.maximum, self.distances.T).take(self.neighbours)
        mutual = self.distances < reach * (1 - ROUNDING)
        rows, places = np.nonzero(~mutual & (self.distances <= reach * (1 + ROUNDING)))
        mutual[rows, places] = (self.neighbours[self.neighbours[rows, places]] == rows[:, None]).any(axis=1)
        return mutual


def laplacian_scores(features: np.ndarray, k: int = 8, t: float = 0.5) -> np.ndarray:
    return Graph.of(features, k).scores(t)


def weights_from(scores: np.ndarray) -> np.ndarray:
    """Eq. 6, scaled to sum to 1. A constant feature gets none, and scores of 0 share everything."""
    require(not np.isnan(scores).all(), "every window has the same features; check that the sensors were recording")
    inverse = (scores == 0).astype(float) if (scores == 0).any() else np.nan_to_num(1 / scores)
    return inverse / inverse.sum()
