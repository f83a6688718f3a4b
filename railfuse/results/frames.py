"""The records as the tables of a run's CSV files."""

from collections.abc import Callable, Iterable
from typing import Any

import pandas as pd

from railfuse.results.comparison import Comparison
from railfuse.results.records import OF_THE_SETTING, Outcome, Trial
from railfuse.tasks.base import Tested

KEYS = ("dataset", "method", "ablation", "split", "seed")


def results(outcomes: list[Outcome]) -> pd.DataFrame:
    rows = [
        outcome.columns | _which(trial) | trial.result.scores | {"fit_seconds": trial.result.fit_seconds}
        for outcome in outcomes
        for trial in outcome.trials
    ]
    metrics = [metric for outcome in outcomes for metric in outcome.task.metrics]
    return _ordered(pd.DataFrame(rows), [*KEYS, *metrics, "fit_seconds"])


def predictions(outcomes: list[Outcome]) -> pd.DataFrame:
    def rows(outcome: Outcome, trial: Trial, tested: Tested) -> pd.DataFrame:
        return trial.test_rows[["sample", "group", "label"]].join(outcome.task.predictions(tested))

    return _per_trial(outcomes, rows)


def robustness(outcomes: list[Outcome]) -> pd.DataFrame:
    def rows(outcome: Outcome, trial: Trial, tested: Tested) -> pd.DataFrame:
        return pd.DataFrame(trial.extras.robustness.items(), columns=["condition", next(iter(outcome.task.metrics))])

    return _per_trial(outcomes, rows)


def splits(comparisons: list[Comparison]) -> pd.DataFrame:
    """Each fold's training and test samples, once for all the methods that share them."""
    parts = []
    for comparison in comparisons:
        columns = comparison.captioned.columns
        shared = {name: value for name, value in columns.items() if f"{name}.".startswith(OF_THE_SETTING)}
        trials = {trial.key: trial for outcome in comparison.outcomes for trial in outcome.trials}
        parts += [one.samples[["sample", "group", "side"]].assign(**shared, **_which(one)) for one in trials.values()]
    return pd.concat(parts, ignore_index=True)


def summary(comparisons: list[Comparison]) -> pd.DataFrame:
    return pd.concat([comparison.summary for comparison in comparisons], ignore_index=True)


def pairs(comparisons: list[Comparison]) -> pd.DataFrame:
    """Empty where no two configurations share their data and splits."""
    parts = [comparison.pairs.assign(setting=comparison.setting) for comparison in comparisons]
    return pd.concat([part for part in parts if len(part)] or parts, ignore_index=True)


def _which(trial: Trial) -> dict[str, Any]:
    return {"seed": trial.result.seed} | ({"fold": trial.result.fold} if trial.result.fold else {})


def _per_trial(outcomes: list[Outcome], rows: Callable[[Outcome, Trial, Tested], pd.DataFrame]) -> pd.DataFrame:
    parts = [
        rows(outcome, trial, tested).assign(**outcome.columns, **_which(trial))
        for outcome in outcomes
        for trial, tested in zip(outcome.trials, outcome.tested, strict=True)
    ]
    swept = [name for outcome in outcomes for name in outcome.swept]
    return _ordered(pd.concat(parts, ignore_index=True), [*KEYS, *swept])


def _ordered(table: pd.DataFrame, first: Iterable[str]) -> pd.DataFrame:
    return table[list(dict.fromkeys([*first, *table]))]
