"""Rows of a feature table that are copies up to rounding.

In a table of small whole numbers, rows are equal by chance. That shows in its near misses: where rows often lie a few
steps apart, lying none apart proves nothing.
"""

import numpy as np

RESOLUTION = 2e-4  # of a column's spread, where its values have no coarser step
EQUAL = 0.5  # steps
NEAR = 5.0
JUDGED_ROWS = 1000  # whose near misses are counted


def copies(table: np.ndarray) -> list[tuple[int, int]]:
    """Pairs of rows of (samples, features)."""
    from scipy.spatial import KDTree

    table = table[:, np.ptp(table, axis=0) > 0].astype(float)
    if not table.size:
        return []
    distinct, first, kinds, counts = np.unique(
        table, axis=0, return_index=True, return_inverse=True, return_counts=True
    )
    smallest_gaps = [np.diff(np.unique(column)).min() for column in distinct.T]
    in_steps = distinct / np.maximum(smallest_gaps, RESOLUTION * distinct.std(axis=0))
    tree = KDTree(in_steps)
    _, nearest = tree.query(in_steps, [2], p=np.inf, distance_upper_bound=EQUAL)
    has_twin = nearest[:, 0] < len(distinct)
    matched = (has_twin | (counts > 1)).mean()
    if not matched:
        return []

    judged = in_steps[:: 1 + len(distinct) // JUDGED_ROWS]
    within = [tree.query_ball_point(judged, radius, p=np.inf, return_length=True) for radius in (EQUAL, NEAR)]
    if (within[1] > within[0]).mean() > matched / 2:
        return []
    exact = zip(first[kinds.ravel()].tolist(), range(len(table)), strict=True)
    rounded = zip(first[has_twin].tolist(), first[nearest[has_twin, 0]].tolist(), strict=True)
    return [(one, other) for one, other in (*exact, *rounded) if one != other]
