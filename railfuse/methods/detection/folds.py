"""Healthy samples in folds that keep groups whole."""

import numpy as np

from railfuse.data.samples import Samples
from railfuse.protocols.folds import Split, assign_folds

FOLDS = 5


def independent_groups(samples: Samples) -> np.ndarray:
    """A number per sample. Where there is one group, successive runs of its samples stand in."""
    groups = samples.split_groups
    return groups if groups.max() else np.arange(len(samples)) * min(FOLDS, len(samples)) // len(samples)


def healthy_splits(groups: np.ndarray, seed: int) -> list[Split]:
    count = min(FOLDS, len(np.unique(groups)))
    folds = assign_folds(np.zeros(len(groups), int), groups, count, seed)
    return [Split(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in range(count)]
