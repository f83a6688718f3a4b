"""How a protocol turns the scores of its folds into an interval and a paired test."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
import pandas as pd

from railfuse.protocols.statistics import Estimate, corrected_t, from_draws
from railfuse.tags import tagged

DRAWS = 2000
WEIGHTS_AT_ONCE = 4_000_000


@dataclass
class Scores:
    """One configuration's scores, as an interval needs them.

    Parameters
    ----------
    values : (folds, metrics). Configurations on the same splits share the index.
    test_to_train : the size of the test sets over that of the training sets.
    test_groups : gives the split group of each test sample of the first fold.
    weighted : from (draws, test samples) weights to (draws, metrics), as the mean over folds.
    """

    values: pd.DataFrame
    test_to_train: float
    test_groups: Callable[[], np.ndarray]
    weighted: Callable[[np.ndarray], pd.DataFrame]

    @cached_property
    def bootstrap(self) -> pd.DataFrame:
        """(draws, metrics), with the test groups drawn again and again. Every configuration gets the same draws."""
        groups, names = pd.factorize(self.test_groups(), sort=True)
        if len(names) < 2:
            return self.values[:0]
        rng = np.random.default_rng(0)
        chances = np.full(len(names), 1 / len(names))
        batches = np.array_split(np.arange(DRAWS), min(1 + DRAWS * len(groups) // WEIGHTS_AT_ONCE, DRAWS))
        weights = (rng.multinomial(len(names), chances, len(batch))[:, groups] for batch in batches)
        return pd.concat(map(self.weighted, weights), ignore_index=True)


class Interval:
    """A way to estimate a metric's mean, or its paired difference between two configurations."""

    title: ClassVar[str]

    def estimate(self, metric: str, scores: Scores, minus: Scores | None = None) -> Estimate:
        raise NotImplementedError


@tagged("corrected_t")
class CorrectedT(Interval):
    """For splits that overlap: Nadeau and Bengio (2003), *Inference for the generalization error*."""

    title = "corrected resampled t"

    def estimate(self, metric: str, scores: Scores, minus: Scores | None = None) -> Estimate:
        values = scores.values[metric] - (minus.values[metric] if minus else 0)
        return corrected_t(values.to_numpy(), scores.test_to_train)


@tagged("group_bootstrap")
class GroupBootstrap(Interval):
    """For one fixed test set, on which seeds vary only the weights: the percentile bootstrap over its groups."""

    title = "bootstrap over test groups"

    def estimate(self, metric: str, scores: Scores, minus: Scores | None = None) -> Estimate:
        values = scores.values[metric] - (minus.values[metric] if minus else 0)
        draws = scores.bootstrap[metric] - (minus.bootstrap[metric] if minus else 0)
        return from_draws(values.mean(), draws.to_numpy())
