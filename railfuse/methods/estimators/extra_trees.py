"""Extremely randomised trees (Geurts, Ernst and Wehenkel 2006), grown in full.

`auto` grows thousands of small trees a seed, on which scikit-learn spends far longer checking than growing.
"""

import numba
import numpy as np

from railfuse.methods.estimators.forest import Forest

ALIKE = 1e-7  # within which a feature's values count as one


def extra_trees(
    features: np.ndarray, codes: np.ndarray, trees: int, tried: int, most_rows: int, seed: int
) -> tuple[Forest, np.ndarray]:
    """The forest, and each feature's share in the fall of Gini's impurity.

    Parameters
    ----------
    features, codes : (samples, features) and (samples,).
    trees, tried : their number, and that of the features which are tried at each split.
    most_rows : drawn at random for each tree, if there are more.
    seed : of every random choice.
    """
    rng = np.random.default_rng(seed)
    columns = np.ascontiguousarray(features.T, np.float32)
    count = min(len(codes), most_rows)
    rows = np.array([rng.permutation(len(codes))[:count] for _ in range(trees)])
    nodes = trees * (2 * count - 1)
    children = np.empty((nodes, 2), np.int32)
    asked = np.zeros(nodes, np.int32)
    thresholds = np.zeros(nodes, np.float32)
    votes = np.zeros(nodes, np.int32)
    roots = np.empty(trees, np.int64)
    falls = np.zeros(len(columns))
    used = _grow(columns, codes.astype(np.int64), rows, tried, seed, roots, children, asked, thresholds, votes, falls)
    kept = children[:used].copy(), asked[:used].copy(), thresholds[:used].copy(), votes[:used].copy()
    return Forest(roots, *kept, classes=int(codes.max()) + 1), falls / (falls.sum() or 1)


@numba.njit(cache=True)
def _grow(
    columns: np.ndarray,
    codes: np.ndarray,
    all_rows: np.ndarray,
    tried: int,
    seed: int,
    roots: np.ndarray,
    children: np.ndarray,
    asked: np.ndarray,
    thresholds: np.ndarray,
    votes: np.ndarray,
    falls: np.ndarray,
) -> int:
    """Fills the arrays from `roots` on, and gives the number of nodes. A node owns a run of its tree's rows."""
    np.random.seed(seed)  # noqa: NPY002  (numba's own generator, and not numpy's)
    order = np.arange(len(columns))
    counts = np.zeros((2, codes.max() + 1), np.int64)
    runs = np.empty((2 * all_rows.shape[1], 2), np.int64)
    used = 0
    for tree in range(len(all_rows)):
        rows = all_rows[tree]
        root = roots[tree] = node = used
        runs[0, 0] = 0
        runs[0, 1] = len(rows)
        used += 1
        while node < used:
            start = runs[node - root, 0]
            own = rows[start : runs[node - root, 1]]
            feature, threshold, fall = _best_split(columns, codes, own, tried, order, counts)
            children[node, 0] = children[node, 1] = node
            votes[node] = codes[own[0]]  # the rows are shuffled, so a mixed leaf votes at random
            if feature >= 0:
                asked[node] = feature
                thresholds[node] = threshold
                falls[feature] += fall
                middle = start + _partition(columns[feature], own, threshold)
                for side in range(2):
                    children[node, side] = used
                    runs[used - root, 0] = middle if side else start
                    runs[used - root, 1] = start + len(own) if side else middle
                    used += 1
            node += 1
    return used


@numba.njit(cache=True, fastmath=True)
def _best_split(
    columns: np.ndarray, codes: np.ndarray, rows: np.ndarray, tried: int, order: np.ndarray, counts: np.ndarray
) -> tuple[int, float, float]:
    """Of `tried` varying features, each cut at random. The feature is -1 where the rows need no split, or have none.

    `counts` is (2, classes) of zeros, to work in. Sums of squared counts are kept up row by row, so that the number of
    classes costs nothing.
    """
    labels = np.empty(len(rows), np.int64)
    values = np.empty(len(rows), np.float32)
    whole = 0
    for place in range(len(rows)):
        labels[place] = label = codes[rows[place]]
        whole += 2 * counts[0, label] + 1
        counts[0, label] += 1
    best_feature = -1
    best_threshold = np.float32(0)
    best_purity = -1.0
    drawn = 0
    # With both sides pure, the purity is the number of rows, which no other feature can beat.
    while tried and drawn < len(order) and whole < len(rows) ** 2 and best_purity < len(rows):
        pick = drawn + int(np.random.random() * (len(order) - drawn))  # noqa: NPY002
        feature = order[pick]
        order[pick] = order[drawn]
        order[drawn] = feature
        drawn += 1
        low = high = columns[feature, rows[0]]
        for place in range(len(rows)):
            values[place] = value = columns[feature, rows[place]]
            low = min(low, value)
            high = max(high, value)
        if high <= low + ALIKE:
            continue
        tried -= 1
        threshold = np.float32(low + (high - low) * np.random.random())  # noqa: NPY002
        threshold = threshold if threshold < high else low
        size = 0
        right = 0  # the sum of the squared counts on that side, and of their products with the node's
        crossed = 0
        for place in range(len(rows)):
            goes = int(values[place] > threshold)
            right += goes * (2 * counts[1, labels[place]] + 1)
            crossed += goes * counts[0, labels[place]]
            counts[1, labels[place]] += goes
            size += goes
        for label in labels:
            counts[1, label] = 0
        purity = right / size + (whole - 2 * crossed + right) / (len(rows) - size)
        if purity > best_purity:
            best_feature = feature
            best_threshold = threshold
            best_purity = purity
    for label in labels:
        counts[0, label] = 0
    return best_feature, best_threshold, best_purity - whole / len(rows)  # type: ignore[return-value]


@numba.njit(cache=True)
def _partition(values: np.ndarray, rows: np.ndarray, threshold: float) -> int:
    """Puts the rows that go left first, and gives their number."""
    left = 0
    for place in range(len(rows)):
        row = rows[place]
        if values[row] <= threshold:
            rows[place] = rows[left]
            rows[left] = row
            left += 1
    return left
