"""Stratified folds that keep groups whole, for a protocol's own splits and for a method's inner ones."""

from typing import NamedTuple

import numpy as np

from railfuse.data.samples import Samples

NO_ROWS = np.arange(0)
LEAST_ROWS = 10  # of a class, when rows are thinned out


class Split(NamedTuple):
    """The indices to learn from, and those to test on. A list of these serves as scikit-learn's `cv=`."""

    train: np.ndarray
    test: np.ndarray


class Fold(NamedTuple):
    """One trial's indices and seed.

    `name` is the tested value and `trained_on` the one that was trained on, where a protocol has such. `adapt` are
    samples of the target that are never tested, and that a method which adapts may see without their labels.
    """

    name: str
    train: np.ndarray
    test: np.ndarray
    seed: int
    trained_on: str = ""
    adapt: np.ndarray = NO_ROWS

    @property
    def key(self) -> tuple[int, str, str]:
        return self.seed, self.trained_on, self.name

    @property
    def title(self) -> str:
        return self.title_of(self.name, self.trained_on)

    @staticmethod
    def title_of(tested: str, trained_on: str) -> str:
        return f"{trained_on} to {tested}" if trained_on else tested


def class_sizes(codes: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """(groups, classes): the number of samples."""
    sizes = np.zeros((groups.max() + 1, codes.max() + 1), int)
    np.add.at(sizes, (groups, codes), 1)
    return sizes


def groups_per_class(codes: np.ndarray, groups: np.ndarray) -> np.ndarray:
    return (class_sizes(codes, groups) > 0).sum(axis=0)


def learned_groups(samples: Samples) -> dict[str, int]:
    """By each class that is trained on, its number of groups."""
    counts = groups_per_class(samples.codes[samples.is_learned], samples.split_groups[samples.is_learned])
    return {name: int(count) for name, count in zip(samples.classes, counts, strict=False) if count}


def assign_folds(codes: np.ndarray, groups: np.ndarray, count: int, shuffle: int) -> np.ndarray:
    """Each sample's fold. Groups stay whole, and each class's groups are spread evenly, rarest class first."""
    sizes = class_sizes(codes, groups)
    has_class = sizes > 0
    group_sizes = sizes.sum(axis=1).tolist()
    rng = np.random.default_rng(shuffle)
    fold_of = np.full(len(sizes), -1)
    fold_sizes = [0] * count
    for code in np.argsort(has_class.sum(axis=0), kind="stable"):
        of_this_class = np.bincount(fold_of[has_class[:, code] & (fold_of >= 0)], minlength=count).tolist()
        turns = rng.permutation(count).tolist()
        for group in rng.permutation(np.flatnonzero(has_class[:, code] & (fold_of < 0))).tolist():
            emptiest = min(turns, key=lambda fold: (of_this_class[fold], fold_sizes[fold]))
            fold_of[group] = emptiest
            of_this_class[emptiest] += 1
            fold_sizes[emptiest] += group_sizes[group]
    return fold_of[groups]


def group_splits(codes: np.ndarray, groups: np.ndarray, most: int, seed: int) -> list[Split]:
    """Up to `most` splits, each of which trains on every class. There are none where a class has a single group."""
    count = min(most, groups_per_class(codes, groups).min())
    if count < 2:
        return []
    folds = assign_folds(codes, groups, count, seed)
    splits = [Split(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in range(count)]
    return [split for split in splits if len(split.test) and set(codes[split.train]) == set(codes)]


def inner_splits(samples: Samples, most: int, seed: int) -> list[Split]:
    """Splits of a training set for tuning and calibration, which keep together what the outer protocol does."""
    return group_splits(samples.codes, samples.split_groups, most, seed)


def spread_rows(codes: np.ndarray, most: int, seed: int) -> np.ndarray:
    """About `most` rows, with every class in its own proportion and none lost."""
    rng = np.random.default_rng(seed)
    share = min(most / len(codes), 1)
    classes = [rng.permutation(np.flatnonzero(codes == code)) for code in np.unique(codes)]
    return np.sort(np.concatenate([rows[: max(round(share * len(rows)), LEAST_ROWS)] for rows in classes]))
