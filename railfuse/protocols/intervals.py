"""How a protocol turns the scores of its folds into an interval and a paired test."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
import pandas as pd

from railfuse.protocols.statistics import Estimate, corrected_t, from_error, most_cautious
from railfuse.tags import tagged

DRAWS = 500
WEIGHTS_AT_ONCE = 4_000_000
TRIAL = ["seed", "trained_on", "fold"]  # what tells trials apart
FOLD = ["trained_on", "fold"]


@dataclass
class Layout:
    """Where a configuration's trials trained and tested.

    Parameters
    ----------
    groups : (samples,), each one's split group as a number from 0.
    seeds : (trials,).
    is_train, is_test : (trials, samples).
    """

    groups: np.ndarray
    seeds: np.ndarray
    is_train: np.ndarray
    is_test: np.ndarray

    @cached_property
    def tested_by_seed(self) -> np.ndarray:
        """(seeds, samples)."""
        return np.array([self.is_test[self.seeds == seed].any(axis=0) for seed in np.unique(self.seeds)])

    @property
    def varies_by_seed(self) -> bool:
        return bool((self.tested_by_seed != self.tested_by_seed[0]).any())

    @cached_property
    def tested_groups(self) -> int:
        return len(np.unique(self.groups[self.is_test.any(axis=0)]))

    @cached_property
    def trained_groups(self) -> int:
        return len(np.unique(self.groups[self.is_train.any(axis=0)]))


@dataclass
class Scores:
    """One configuration's scores, as an interval needs them.

    Parameters
    ----------
    values : (trials, metrics), indexed by `TRIAL`. Configurations on the same splits share the index.
    read_layout : gives its `Layout`.
    weighted : from a trial's place and (draws, its test samples) weights to each metric's (draws,).
    """

    values: pd.DataFrame
    read_layout: Callable[[], Layout]
    weighted: Callable[[int, np.ndarray], dict[str, np.ndarray]]

    @cached_property
    def layout(self) -> Layout:
        return self.read_layout()

    @cached_property
    def means(self) -> pd.Series:
        """By metric. Every fold counts alike, whatever its size."""
        return self.values.groupby(FOLD).mean().mean()

    @cached_property
    def bootstrap(self) -> pd.DataFrame:
        """(draws, metrics): the means under random weights on the groups, the same for every configuration.

        It is Rubin's (1981) Bayesian bootstrap, whose weights are never zero, so that no draw loses a class.
        """
        groups = self.layout.groups
        rng = np.random.default_rng(0)
        batches = np.array_split(np.arange(DRAWS), min(1 + DRAWS * len(groups) // WEIGHTS_AT_ONCE, DRAWS))
        weights = (rng.exponential(size=(len(batch), groups.max() + 1)) for batch in batches)
        return pd.concat(map(self._weighted_means, weights), ignore_index=True)

    def _weighted_means(self, group_weights: np.ndarray) -> pd.DataFrame:
        layout = self.layout
        by_trial = []
        for place, is_test in enumerate(layout.is_test):
            scores = self.weighted(place, group_weights[:, layout.groups[is_test]])
            by_trial.append(np.column_stack([scores[metric] for metric in self.values]).ravel())
        means = pd.DataFrame(np.array(by_trial), self.values.index).groupby(FOLD).mean().mean()
        return pd.DataFrame(means.to_numpy().reshape(len(group_weights), -1), columns=self.values.columns)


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
        return corrected_t(_values(metric, scores, minus).to_numpy(), _odds(scores.layout.is_test))


@tagged("group_bootstrap")
class GroupBootstrap(Interval):
    """For test sets that no seed changes: Student's t, with its error from a bootstrap over the test groups.

    The training groups are a sample too, so the variance grows as Nadeau and Bengio's does, by the ratio of tested
    to trained groups. That between seeds is added.
    """

    title = "bootstrap over test groups"

    def estimate(self, metric: str, scores: Scores, minus: Scores | None = None) -> Estimate:
        values = _values(metric, scores, minus)
        groups = scores.layout.tested_groups
        if groups < 2:
            return Estimate(_mean(values))
        draws = scores.bootstrap[metric] - (minus.bootstrap[metric] if minus else 0)
        variance = draws.var() * (groups + 1) / (groups - 1)  # Dirichlet weights spread less than the mean does
        variance *= 1 + groups / scores.layout.trained_groups
        by_seed = values.groupby("seed").mean().dropna()
        variance += by_seed.var() / len(by_seed) if len(by_seed) > 1 else 0
        found = from_error(_mean(values), np.sqrt(variance), groups - 1)
        all_one_way = 2.0 ** (1 - groups)  # the chance that every group favours the same side
        return found._replace(p=np.maximum(found.p, all_one_way))


@tagged("across_values")
class AcrossValues(Interval):
    """For a mean over the values of a column, which must hold both for other groups and for other values.

    The first is `CorrectedT` on each seed's mean where seeds test different groups, and otherwise `GroupBootstrap`.
    The second is Student's t on the folds' means, with as many cases as values were tested. The wider one counts.
    """

    title = "the wider of those over groups and over tested values"

    def estimate(self, metric: str, scores: Scores, minus: Scores | None = None) -> Estimate:
        values = _values(metric, scores, minus)
        layout = scores.layout
        if layout.varies_by_seed:
            found = corrected_t(values.groupby("seed").mean().to_numpy(), _odds(layout.tested_by_seed), _mean(values))
        else:
            found = GroupBootstrap().estimate(metric, scores, minus)
        by_fold = values.groupby(FOLD).mean().dropna()
        count = by_fold.index.get_level_values("fold").nunique()
        if count < 2:
            return found
        return most_cautious(found, from_error(found.mean, by_fold.std() / np.sqrt(count), count - 1))


def _values(metric: str, scores: Scores, minus: Scores | None) -> pd.Series:
    return scores.values[metric] - (minus.values[metric] if minus else 0)


def _mean(values: pd.Series) -> float:
    return float(values.groupby(FOLD).mean().mean())


def _odds(is_test: np.ndarray) -> float:
    """The tested samples over the rest, whether or not all of those were trained on."""
    return float(is_test.sum() / max((~is_test).sum(), 1))
