"""The CSV files of a run."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from railfuse.evaluation.comparison import Comparison
from railfuse.evaluation.metrics import METRICS
from railfuse.evaluation.outcomes import KEYS, Outcome, Trial
from railfuse.files import write_csv

FILES = ("results.csv", "predictions.csv", "splits.csv", "summary.csv", "summary.md", "summary.tex", "report.html")


def results_table(outcomes: list[Outcome]) -> pd.DataFrame:
    measured = ["seed", *METRICS, "fit_seconds"]
    rows = [o.columns | {name: t.result[name] for name in measured} for o in outcomes for t in o.trials.values()]
    table = pd.DataFrame(rows)
    return table[list(dict.fromkeys([*KEYS, *measured, *table]))]


def write_records(folder: Path, comparisons: list[Comparison]) -> None:
    outcomes = [outcome for comparison in comparisons for outcome in comparison.outcomes]
    write_csv(folder / "results.csv", results_table(outcomes))
    write_csv(folder / "predictions.csv", _per_trial(outcomes, _predictions))
    write_csv(folder / "splits.csv", _splits(comparisons))
    write_csv(folder / "summary.csv", pd.concat([comparison.summary for comparison in comparisons]))
    pairs = [c.pairs.assign(setting=c.outcomes[0].setting) for c in comparisons if len(c.outcomes) > 1]
    if pairs:
        write_csv(folder / "comparisons.csv", pd.concat(pairs))
    if probed := [outcome for outcome in outcomes if outcome.settings["noise_db"] is not None]:
        write_csv(folder / "robustness.csv", _per_trial(probed, _robustness))


def _per_trial(outcomes: list[Outcome], rows: Callable[[Outcome, Trial], pd.DataFrame]) -> pd.DataFrame:
    table = pd.concat([rows(o, t).assign(**o.columns, seed=seed) for o in outcomes for seed, t in o.trials.items()])
    keys = [*KEYS, "seed", *(name for outcome in outcomes for name in outcome.columns)]
    return table[list(dict.fromkeys([*keys, *table]))]


def _predictions(outcome: Outcome, trial: Trial) -> pd.DataFrame:
    predicted = np.array(outcome.classes)[trial.probabilities.argmax(axis=1)]
    probabilities = pd.DataFrame(trial.probabilities, columns=outcome.classes).add_prefix("p_")
    return trial.tested[["sample", "group", "label"]].assign(predicted=predicted).join(probabilities)


def _robustness(outcome: Outcome, trial: Trial) -> pd.DataFrame:
    return pd.DataFrame(trial.details["robustness"].items(), columns=["condition", "accuracy"])


def _splits(comparisons: list[Comparison]) -> pd.DataFrame:
    """Each seed's sides, once for all the methods that share them."""
    parts = []
    for comparison in comparisons:
        shared = {k: v for k, v in comparison.outcomes[0].columns.items() if k.split(".")[0] in ("dataset", "split")}
        trials = {seed: trial for outcome in comparison.outcomes for seed, trial in outcome.trials.items()}
        parts += [t.samples[["sample", "group", "side"]].assign(**shared, seed=seed) for seed, t in trials.items()]
    return pd.concat(parts)
