"""Summaries of configurations, and which of their differences are real."""

import itertools
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from railfuse.protocols.statistics import ALPHA, ROUNDING, Estimate, holm
from railfuse.results.records import SHOTS, WHOLE, Outcome
from railfuse.tasks.base import Metric, Task


def estimate(outcome: Outcome, metric: str, minus: Outcome | None = None) -> Estimate:
    """A metric's mean, or its paired difference from another outcome on the folds that both have."""
    return outcome.estimator.estimate(metric, outcome.scores, minus.scores if minus else None)


def compare(outcomes: list[Outcome]) -> list[Comparison]:
    """A comparison for each set of data and splits."""
    paired: dict[str, list[Outcome]] = {}
    for outcome in outcomes:
        paired.setdefault(outcome.pairing, []).append(outcome)
    return [Comparison(alike) for alike in paired.values()]


@dataclass
class Comparison:
    """Configurations on the same data and splits.

    Parameters
    ----------
    outcomes : they are sorted, best first by the task's first metric.
    """

    outcomes: list[Outcome]

    def __post_init__(self) -> None:
        self.outcomes = sorted(self.outcomes, key=lambda outcome: -np.nan_to_num(outcome.scores.means[self.metric]))

    @property
    def task(self) -> Task:
        return self.outcomes[0].task

    @property
    def metric(self) -> str:
        """The one that ranks."""
        return next(iter(self.task.metrics))

    @property
    def metrics(self) -> dict[str, Metric]:
        return self.outcomes[0].metrics

    @property
    def captioned(self) -> Outcome:
        """The outcome whose caption stands for all: one that knows of a leak or a confound, else the newest."""
        return max(self.outcomes, key=lambda one: (one.caption.leaky, len(one.caption.confounds), one.format_version))

    @property
    def setting(self) -> str:
        return self.captioned.setting

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """Every pair on every metric. All pairs count in Holm's correction, since the best is picked afterwards."""
        rows = [
            (metric, first.name, second.name, *estimate(first, metric, second))
            for metric in self.metrics
            for first, second in itertools.combinations(self.outcomes, 2)
        ]
        pairs = pd.DataFrame(rows, columns=["metric", "first", "second", "difference", "low", "high", "p"])
        return pairs.assign(p_holm=pairs.groupby("metric")["p"].transform(lambda p: holm(p.to_numpy())))

    def best(self, metric: str) -> list[str]:
        """Those with the highest mean. A lone configuration is not among any."""
        means = pd.Series({outcome.name: outcome.scores.means[metric] for outcome in self.outcomes})
        means *= -1 if self.metrics[metric].lower_is_better else 1
        return list(means.index[means >= means.max() - ROUNDING]) if len(means) > 1 else []

    def worse(self, metric: str) -> set[str]:
        """Those that the paired test tells from the best."""
        best = self.best(metric)
        pairs = self.pairs[(self.pairs["metric"] == metric) & (self.pairs["p_holm"] < ALPHA)]
        with_best = pairs[pairs["first"].isin(best[:1]) | pairs["second"].isin(best[:1])]
        return {*with_best["first"], *with_best["second"]} - set(best)

    @cached_property
    def summary(self) -> pd.DataFrame:
        """summary.csv's rows, in the order of `outcomes`."""
        best = {metric: self.best(metric) for metric in self.metrics}
        worse = {metric: self.worse(metric) for metric in self.metrics}
        rows = []
        for outcome in self.outcomes:
            row = outcome.columns | {"seeds": len({trial.result.seed for trial in outcome.trials})}
            for name, metric in self.metrics.items():
                found = estimate(outcome, name)
                row[f"{name}_mean"] = found.mean
                row[f"{name}_std"] = outcome.scores.values[name].std()
                row[f"{name}_low"] = np.clip(found.low, metric.lowest, metric.highest)
                row[f"{name}_high"] = np.clip(found.high, metric.lowest, metric.highest)
                row[f"{name}_best"] = outcome.name in best[name]
                row[f"{name}_worse"] = outcome.name in worse[name]
            row |= {"fit_seconds": outcome.fit_seconds, "published_accuracy": None}
            rows.append(row | {f"published_{name}": figure for name, figure in outcome.published.items()})
        return pd.DataFrame(rows)

    @cached_property
    def folds(self) -> dict[tuple[str, str], Comparison]:
        """The same comparison on each named fold alone, by the value trained on and the value tested."""
        keys = dict.fromkeys(key for outcome in self.outcomes for key in outcome.folds)
        return {key: Comparison([one.folds[key] for one in self.outcomes if key in one.folds]) for key in keys}

    def swept_settings(self) -> list[str]:
        """The settings of one method in which several of its rows differ, so that the test set picks among them."""
        values: dict[tuple[str, str, str], set[str]] = {}
        for outcome in self.outcomes:
            for key, value in outcome.swept.items():
                if key.startswith("method.") and key != "method.version":
                    values.setdefault((outcome.method, outcome.ablation, key), set()).add(str(value))
        return list(dict.fromkeys(key.removeprefix("method.") for (*_, key), seen in values.items() if len(seen) > 1))

    def ablation_effects(self) -> dict[str, Estimate]:
        """The change in the first metric from each ablation, against the same configuration without it."""
        return {
            ablated.name: estimate(ablated, self.metric, whole)
            for ablated, whole in itertools.permutations(self.outcomes, 2)
            if ablated.ablation != WHOLE and whole.ablation == WHOLE and _but_ablation(ablated) == _but_ablation(whole)
        }


def leakage_gaps(outcomes: list[Outcome]) -> pd.DataFrame:
    """Accuracy with samples shuffled against groups held out, for configurations that have both."""
    rows = [
        (honest.dataset, honest.name, *(one.scores.means["accuracy"] for one in (shuffled, honest)))
        for shuffled, honest in itertools.permutations(outcomes, 2)
        if honest.caption.keeps_groups and not shuffled.caption.keeps_groups and _alike(shuffled, honest)
    ]
    gaps = pd.DataFrame(rows, columns=["dataset", "method", "samples shuffled", "groups held out"])
    return gaps.assign(gap=gaps["samples shuffled"] - gaps["groups held out"])


def _alike(one: Outcome, other: Outcome) -> bool:
    facts = [(each.identity.content, each.name, each.interval, each.swept.get(SHOTS)) for each in (one, other)]
    return facts[0] == facts[1]


def _but_ablation(outcome: Outcome) -> dict:
    return {name: value for name, value in outcome.columns.items() if name.partition(".")[0] != "ablation"}
