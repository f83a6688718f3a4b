"""Extremely randomised trees (Geurts, Ernst and Wehenkel 2006), grown in full.

`auto` grows thousands of small trees a seed, on which scikit-learn spends far longer checking than growing.
"""

import numba
import numpy as np

from railfuse.methods.estimators.forest import Forest

ALIKE = 1e-7  # within which a feature's values count as one
NO_SPLIT = (-1, np.float32(0), 0.0)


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
    by_class = np.argsort(codes, kind="stable")
    columns = np.ascontiguousarray(features[by_class].T, np.float32)
    labels = codes[by_class].astype(np.int64)
    count = min(len(codes), most_rows)
    rows = np.sort([rng.permutation(len(codes))[:count] for _ in range(trees)]).astype(np.uint32)
    nodes = trees * (2 * count - 1)
    children = np.empty((nodes, 2), np.int32)
    asked = np.zeros(nodes, np.int32)
    thresholds = np.zeros(nodes, np.float32)
    votes = np.zeros(nodes, np.int32)
    roots = np.empty(trees, np.int64)
    falls = np.zeros(len(columns))
    used = _grow(columns, labels, rows, tried, seed, roots, children, asked, thresholds, votes, falls)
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
    """Fills the arrays from `roots` on, and gives the number of nodes.

    A node owns a run of its tree's rows, which stay in the order of their classes.
    """
    np.random.seed(seed)  # noqa: NPY002  (numba's own generator, and not numpy's)
    order = np.arange(len(columns))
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
            children[node, 0] = children[node, 1] = node
            votes[node] = codes[own[0]]
            is_mixed = codes[own[0]] != codes[own[-1]]
            feature, threshold, fall = _best_split(columns, codes, own, tried, order) if is_mixed else NO_SPLIT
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
            elif is_mixed:  # no feature tells its rows apart
                votes[node] = codes[own[int(np.random.random() * len(own))]]  # noqa: NPY002
            node += 1
    return used


@numba.njit(cache=True, fastmath=True)
def _best_split(
    columns: np.ndarray, codes: np.ndarray, rows: np.ndarray, tried: int, order: np.ndarray
) -> tuple[int, np.float32, float]:
    """Of `tried` varying features, each cut at random. The feature is -1 if none varies.

    A set's purity is the sum of its classes' squared counts, over its size.
    """
    borders = _borders(codes, rows)
    whole = np.int64(0)
    for kind in range(len(borders) - 1):
        whole += np.int64(borders[kind + 1] - borders[kind]) ** 2
    values = np.empty(len(rows), np.float32)
    best_feature = -1
    best_threshold = np.float32(0)
    best_purity = -1.0
    drawn = 0
    # With both sides pure, the purity is the number of rows, which no other feature can beat.
    while tried and drawn < len(order) and best_purity < len(rows):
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
        purity = _purity(values, borders, threshold)
        if purity > best_purity:
            best_feature = feature
            best_threshold = threshold
            best_purity = purity
    return best_feature, best_threshold, best_purity - whole / len(rows)


@numba.njit(cache=True)
def _borders(codes: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The places where each class begins, and where the last ends."""
    borders = np.zeros(len(rows) + 1, np.uint32)
    count = 1
    for place in range(1, len(rows) + 1):
        if place == len(rows) or codes[rows[place]] != codes[rows[place - 1]]:
            borders[count] = place
            count += 1
    return borders[:count]


@numba.njit(cache=True, inline="always")
def _purity(values: np.ndarray, borders: np.ndarray, threshold: np.float32) -> float:
    """Of both sides together."""
    size = left = right = np.int64(0)
    for kind in range(len(borders) - 1):
        above = 0
        for place in range(borders[kind], borders[kind + 1]):
            above += values[place] > threshold
        below = np.int64(borders[kind + 1] - borders[kind]) - above
        size += above
        left += below * below
        right += above * above
    return right / size + left / (len(values) - size)


@numba.njit(cache=True)
def _partition(values: np.ndarray, rows: np.ndarray, threshold: np.float32) -> int:
    """Puts the rows that go left first, each side in its old order, and gives their number."""
    others = np.empty_like(rows)
    left = 0
    for place, row in enumerate(rows):
        rows[left] = others[place - left] = row
        left += values[row] <= threshold
    for place in range(left, len(rows)):
        rows[place] = others[place - left]
    return left
