"""The records as the tables of a run's CSV files."""

from collections.abc import Callable, Iterable
from typing import Any

import pandas as pd

from railfuse.results.comparison import Comparison
from railfuse.results.records import OF_THE_SETTING, Outcome, Result, Trial
from railfuse.tasks.base import Tested

KEYS = ("dataset", "method", "ablation", "split", "seed")
FIRST = (*KEYS, "accuracy", "auc", "f1", "mcc", "kappa", "fit_seconds")  # of results.csv


def results(outcomes: list[Outcome]) -> pd.DataFrame:
    rows = [result_row(outcome, trial.result) for outcome in outcomes for trial in outcome.trials]
    return _ordered(pd.DataFrame(rows), FIRST)


def result_row(outcome: Outcome, result: Result) -> dict[str, Any]:
    chosen = {f"chosen.{name}": str(value) for name, value in result.chosen.items()}
    return outcome.columns | result.which | result.scores | {"fit_seconds": result.fit_seconds} | chosen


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
        parts += [
            one.samples[["sample", "group", "side"]].assign(**shared, **one.result.which) for one in trials.values()
        ]
    return pd.concat(parts, ignore_index=True)


def summary(comparisons: list[Comparison]) -> pd.DataFrame:
    return pd.concat([comparison.summary for comparison in comparisons], ignore_index=True)


def pairs(comparisons: list[Comparison]) -> pd.DataFrame:
    """Empty where no two configurations share their data and splits."""
    parts = [comparison.pairs.assign(setting=comparison.setting) for comparison in comparisons]
    return pd.concat([part for part in parts if len(part)] or parts, ignore_index=True)


def folds(comparisons: list[Comparison]) -> pd.DataFrame:
    """As `summary`, with a row per configuration and named fold. Empty where no protocol names its folds."""
    parts = [
        one.summary.assign(fold=tested, **({"trained_on": trained_on} if trained_on else {}))
        for comparison in comparisons
        for (trained_on, tested), one in comparison.folds.items()
    ]
    return _ordered(pd.concat(parts, ignore_index=True), [*KEYS, "fold", "trained_on"]) if parts else pd.DataFrame()


def classes(outcomes: list[Outcome]) -> pd.DataFrame:
    parts = [outcome.task.per_class(outcome.tested).assign(**outcome.columns) for outcome in outcomes]
    return _ordered(pd.concat(parts, ignore_index=True), [*KEYS, *(name for one in outcomes for name in one.swept)])


def tuning(outcomes: list[Outcome]) -> pd.DataFrame:
    """Every candidate of every trial, with its score on the inner splits."""
    rows = [
        outcome.columns
        | trial.result.which
        | {f"tried.{name}": str(value) for name, value in candidate.settings.items()}
        | {"inner_score": candidate.score, "chosen": candidate.settings == trial.result.chosen}
        for outcome in outcomes
        for trial in outcome.trials
        for candidate in trial.extras.tried
    ]
    return pd.DataFrame(rows)


def _per_trial(outcomes: list[Outcome], rows: Callable[[Outcome, Trial, Tested], pd.DataFrame]) -> pd.DataFrame:
    parts = [
        rows(outcome, trial, tested).assign(**outcome.columns, **trial.result.which)
        for outcome in outcomes
        for trial, tested in zip(outcome.trials, outcome.tested, strict=True)
    ]
    swept = [name for outcome in outcomes for name in outcome.swept]
    return _ordered(pd.concat(parts, ignore_index=True), [*KEYS, *swept])


def _ordered(table: pd.DataFrame, first: Iterable[str]) -> pd.DataFrame:
    return table[[name for name in dict.fromkeys([*first, *table]) if name in table]]
