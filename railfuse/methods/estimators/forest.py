"""A scikit-learn forest as flat arrays, which save quickly, run no code and outlive library versions."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from railfuse.tags import tagged

ROWS_AT_ONCE = 1024


@tagged("forest")
@dataclass(eq=False)
class Forest:
    """Every node of every tree, end to end.

    Parameters
    ----------
    roots : (trees,), the place of each tree's first node.
    children : (nodes, 2), left and right. A leaf is its own child.
    features, thresholds : (nodes,). A sample goes right if that feature exceeds that threshold.
    shares : (nodes, classes); or (nodes,), the one class that each votes for.
    classes : their number, in that case.
    """

    roots: np.ndarray
    children: np.ndarray
    features: np.ndarray
    thresholds: np.ndarray
    shares: np.ndarray
    classes: int = 0

    @classmethod
    def of(cls, fitted: Any) -> Forest:
        trees = [estimator.tree_ for estimator in fitted.estimators_]
        sizes = [tree.node_count for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])
        children = np.concatenate([np.column_stack([tree.children_left, tree.children_right]) for tree in trees])
        children = np.where(
            children < 0, np.arange(len(children))[:, None], children + np.repeat(roots, sizes)[:, None]
        )
        return cls(
            roots,
            children.astype(np.int32),
            np.concatenate([tree.feature for tree in trees]).clip(min=0).astype(np.int32),
            np.concatenate([tree.threshold for tree in trees]),
            np.concatenate([tree.value[:, 0] for tree in trees]).astype(np.float32),
        )

    def predict_proba(self, features: np.ndarray) -> np.ndarray:
        parts = np.array_split(features.astype(np.float32), 1 + len(features) // ROWS_AT_ONCE)
        return np.concatenate([self._mean(self.shares[self._leaves(part)]) for part in parts])

    def _mean(self, shares: np.ndarray) -> np.ndarray:
        if not self.classes:
            return shares.mean(axis=1, dtype=float)
        cells = shares + self.classes * np.arange(len(shares))[:, None]
        votes = np.bincount(cells.ravel(), minlength=len(shares) * self.classes)
        return votes.reshape(-1, self.classes) / len(self.roots)

    def _leaves(self, features: np.ndarray) -> np.ndarray:
        rows = np.arange(len(features))[:, None]
        nodes = np.tile(self.roots, (len(features), 1))
        for _ in self.children:  # no path is longer
            right = features[rows, self.features[nodes]] > self.thresholds[nodes]
            following = self.children[nodes, right.astype(np.intp)]
            if (following == nodes).all():
                break
            nodes = following
        return nodes
