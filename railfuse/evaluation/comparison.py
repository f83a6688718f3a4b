"""Summaries of configurations, and which of their differences are real."""

import itertools
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from railfuse.evaluation.metrics import LOWEST, METRICS
from railfuse.evaluation.outcomes import Outcome
from railfuse.evaluation.statistics import Estimate, corrected_t, from_draws, holm

ALPHA = 0.05


def estimate(outcome: Outcome, metric: str, minus: Outcome | None = None) -> Estimate:
    """A metric's mean, or its paired difference from another outcome on the seeds that both have."""
    values = outcome.values(metric) - (minus.values(metric) if minus else 0)
    if outcome.resampled:
        return corrected_t(values.to_numpy(), outcome.values("tested").sum() / outcome.values("trained").sum())
    return from_draws(values.mean(), outcome.draws[metric] - (minus.draws[metric] if minus else 0))


@dataclass
class Comparison:
    """The outcomes of one panel, best accuracy first."""

    outcomes: list[Outcome]

    def __post_init__(self) -> None:
        self.outcomes = sorted(self.outcomes, key=lambda outcome: -outcome.values("accuracy").mean())
        self.pairs = self._pairs()

    def _pairs(self) -> pd.DataFrame:
        """Every pair on every metric. All pairs count in Holm's correction, since the best is picked afterwards."""
        rows = [
            (metric, first.name, second.name, *estimate(first, metric, second))
            for metric in METRICS
            for first, second in itertools.combinations(self.outcomes, 2)
        ]
        pairs = pd.DataFrame(rows, columns=["metric", "first", "second", "difference", "low", "high", "p"])
        return pairs.assign(p_holm=pairs.groupby("metric")["p"].transform(lambda p: holm(p.to_numpy())))

    def leaders(self, metric: str) -> set[str]:
        """The best and those not distinguishable from it; none where no test could be made."""
        pairs = self.pairs[self.pairs["metric"] == metric].dropna(subset="p_holm")
        if pairs.empty:
            return set()
        best = pd.Series({outcome.name: outcome.values(metric).mean() for outcome in self.outcomes}).idxmax()
        close = pairs[(pairs["p_holm"] >= ALPHA) & ((pairs["first"] == best) | (pairs["second"] == best))]
        return {str(best), *close["first"], *close["second"]}

    @cached_property
    def summary(self) -> pd.DataFrame:
        leaders = {metric: self.leaders(metric) for metric in METRICS}
        rows = []
        for outcome in self.outcomes:
            row = outcome.columns | {"seeds": len(outcome.trials)}
            for metric in METRICS:
                found = estimate(outcome, metric)
                low, high = np.clip([found.low, found.high], LOWEST[metric], 1)
                row |= {f"{metric}_mean": found.mean, f"{metric}_std": outcome.values(metric).std()}
                row |= {f"{metric}_low": low, f"{metric}_high": high}
                row[f"{metric}_best"] = outcome.name in leaders[metric]
            rows.append(
                row | {"fit_seconds": outcome.values("fit_seconds").mean(), "published_accuracy": outcome.published}
            )
        return pd.DataFrame(rows)

    def ablation_effects(self) -> dict[str, Estimate]:
        """The change in accuracy from each ablation, against the same configuration without it."""
        return {
            outcome.name: estimate(outcome, "accuracy", whole)
            for outcome, whole in itertools.permutations(self.outcomes, 2)
            if outcome.columns["ablation"] != "none"
            and _apart_from(outcome, "ablation") == _apart_from(whole, "ablation")
            and whole.columns["ablation"] == "none"
        }


def leakage_gaps(outcomes: list[Outcome]) -> pd.DataFrame:
    """Accuracy with samples shuffled against groups held out, for configurations that have both."""
    rows = [
        (honest.columns["dataset"], honest.name, leaky.values("accuracy").mean(), honest.values("accuracy").mean())
        for leaky, honest in itertools.permutations(outcomes, 2)
        if leaky.columns["split"].startswith("paper")
        and honest.columns["split"] == "grouped"
        and (leaky.data, leaky.name) == (honest.data, honest.name)
    ]
    gaps = pd.DataFrame(rows, columns=["dataset", "method", "samples shuffled", "groups held out"])
    return gaps.assign(gap=gaps["samples shuffled"] - gaps["groups held out"])


def _apart_from(outcome: Outcome, group: str) -> dict:
    return {name: value for name, value in outcome.columns.items() if name.split(".")[0] != group}
