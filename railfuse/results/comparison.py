"""Summaries of configurations, and which of their differences are real."""

import itertools
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from railfuse.protocols.statistics import ALPHA, Estimate, holm
from railfuse.results.records import WHOLE, Outcome
from railfuse.tasks import Task


def estimate(outcome: Outcome, metric: str, minus: Outcome | None = None) -> Estimate:
    """A metric's mean, or its paired difference from another outcome on the folds that both have."""
    return outcome.estimator.estimate(metric, outcome.scores, minus.scores if minus else None)


def compare(outcomes: list[Outcome]) -> list["Comparison"]:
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
        self.outcomes = sorted(self.outcomes, key=lambda outcome: -outcome.scores.values[self.metric].mean())

    @property
    def task(self) -> Task:
        return self.outcomes[0].task

    @property
    def metric(self) -> str:
        """The one that ranks."""
        return next(iter(self.task.metrics))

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
            for metric in self.task.metrics
            for first, second in itertools.combinations(self.outcomes, 2)
        ]
        pairs = pd.DataFrame(rows, columns=["metric", "first", "second", "difference", "low", "high", "p"])
        return pairs.assign(p_holm=pairs.groupby("metric")["p"].transform(lambda p: holm(p.to_numpy())))

    def leaders(self, metric: str) -> set[str]:
        """The best and those not distinguishable from it; none where no test could be made."""
        pairs = self.pairs[self.pairs["metric"] == metric].dropna(subset="p_holm")
        if pairs.empty:
            return set()
        best = pd.Series({outcome.name: outcome.scores.values[metric].mean() for outcome in self.outcomes}).idxmax()
        close = pairs[(pairs["p_holm"] >= ALPHA) & ((pairs["first"] == best) | (pairs["second"] == best))]
        return {str(best), *close["first"], *close["second"]}

    @cached_property
    def summary(self) -> pd.DataFrame:
        """summary.csv's rows, in the order of `outcomes`."""
        leaders = {metric: self.leaders(metric) for metric in self.task.metrics}
        rows = []
        for outcome in self.outcomes:
            row = outcome.columns | {"seeds": len({trial.result.seed for trial in outcome.trials})}
            for name, metric in self.task.metrics.items():
                found = estimate(outcome, name)
                row[f"{name}_mean"] = found.mean
                row[f"{name}_std"] = outcome.scores.values[name].std()
                row[f"{name}_low"] = np.clip(found.low, metric.lowest, 1)
                row[f"{name}_high"] = np.clip(found.high, metric.lowest, 1)
                row[f"{name}_best"] = outcome.name in leaders[name]
            rows.append(row | {"fit_seconds": outcome.fit_seconds, "published_accuracy": outcome.published})
        return pd.DataFrame(rows)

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
        (honest.dataset, honest.name, *(one.scores.values["accuracy"].mean() for one in (shuffled, honest)))
        for shuffled, honest in itertools.permutations(outcomes, 2)
        if honest.caption.keeps_groups and not shuffled.caption.keeps_groups and _alike(shuffled, honest)
    ]
    gaps = pd.DataFrame(rows, columns=["dataset", "method", "samples shuffled", "groups held out"])
    return gaps.assign(gap=gaps["samples shuffled"] - gaps["groups held out"])


def _alike(one: Outcome, other: Outcome) -> bool:
    return one.identity.content == other.identity.content and one.name == other.name and one.interval == other.interval


def _but_ablation(outcome: Outcome) -> dict:
    return {name: value for name, value in outcome.columns.items() if name.partition(".")[0] != "ablation"}
