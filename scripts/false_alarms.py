"""How often two equally good methods are told apart: `python -m scripts.false_alarms`.

Each method is a nearest-mean classifier on its own sensor, and the two sensors are equally informative. Every group and
every load shifts each sensor's features in its own way.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy.stats

from railfuse.data.samples import Samples
from railfuse.protocols import Fixed, Fold, Grouped, LeaveOut, Paper, Protocol, Transfer
from railfuse.protocols.intervals import TRIAL, Layout, Scores
from railfuse.protocols.statistics import ALPHA

WORLDS = 2000
LOADS = 4
FEATURES = 4
CLASS_GAP = 0.6  # in units of the noise
GROUP_SPREAD = 0.5
LOAD_SPREAD = 0.3


@dataclass
class Case:
    """A protocol, and the shape of the data that it is tried on.

    Parameters
    ----------
    protocol : its folds and its test are the real ones.
    groups, each : their number, and the samples in each.
    nested : whether a group has one load, and not all.
    """

    protocol: Protocol
    groups: int = 24
    each: int = 8
    nested: bool = False


CASES = {
    "grouped": Case(Grouped()),
    "grouped, 2 shots": Case(Grouped(shots=2)),
    "paper, independent samples": Case(Paper(), groups=192, each=1, nested=True),
    "fixed": Case(Fixed()),
    "leave_out": Case(LeaveOut(by="load")),
    "leave_out, a value per group": Case(LeaveOut(by="load"), nested=True),
    "leave_out, groups held out": Case(LeaveOut(by="load", hold_out_groups=True)),
    "leave_out, one value tested": Case(LeaveOut(by="load", test=0), nested=True),
    "transfer": Case(Transfer(by="load")),
    "transfer, 8 groups": Case(Transfer(by="load"), groups=8),
    "transfer, a value per group": Case(Transfer(by="load"), nested=True),
    "transfer, groups held out": Case(Transfer(by="load", hold_out_groups=True)),
    "transfer, adapting": Case(Transfer(by="load", adapt=True)),
}


def rejection_rates(case: Case, worlds: int, seeds: int = 10) -> tuple[float, float]:
    """The share of simulated datasets with p < 0.05, by the protocol's test and by a plain paired t over the trials."""
    groups = np.repeat(np.arange(case.groups), case.each)
    codes = groups % 2
    loads = (groups // 2 if case.nested else np.arange(len(groups))) % LOADS
    sides = np.where(groups // 2 % 4 == 0, "test", "train")
    samples = Samples.from_arrays({"none": np.zeros((len(groups), 1))}, codes, groups, load=loads, split=sides)
    folds = case.protocol.trials(samples, range(seeds))
    layout = _layout(groups, folds)
    # A test of one value speaks of that value alone, so there the sensors must be equally good at it.
    load_spread = 0 if len({fold.name for fold in folds} - {""}) == 1 else LOAD_SPREAD
    rng = np.random.default_rng(0)
    rejected = []
    for _ in range(worlds):
        sensors = CLASS_GAP * codes[:, None] + rng.normal(size=(2, len(groups), FEATURES))
        sensors += rng.normal(0, GROUP_SPREAD, (2, case.groups, FEATURES))[:, groups]
        sensors += rng.normal(0, load_spread if folds[0].name else 0, (2, LOADS, FEATURES))[:, loads]
        one, other = (_scores(sensor, codes, folds, layout) for sensor in sensors)
        differences = (one.values - other.values)["accuracy"]
        plain = scipy.stats.ttest_1samp(differences, 0).pvalue if differences.std() > 1e-9 else np.nan
        rejected.append([case.protocol.interval.estimate("accuracy", one, other).p < ALPHA, plain < ALPHA])
    ours, plain = np.mean(rejected, axis=0)
    return ours, plain


def _layout(groups: np.ndarray, folds: list[Fold]) -> Layout:
    rows = np.arange(len(groups))
    is_train = np.array([np.isin(rows, fold.train) for fold in folds])
    is_test = np.array([np.isin(rows, fold.test) for fold in folds])
    return Layout(groups, np.array([fold.seed for fold in folds]), is_train, is_test)


def _scores(features: np.ndarray, codes: np.ndarray, folds: list[Fold], layout: Layout) -> Scores:
    hits = []
    for fold in folds:
        means = np.array([features[fold.train][codes[fold.train] == code].mean(axis=0) for code in (0, 1)])
        hits.append(np.square(features[fold.test, None] - means).sum(axis=2).argmin(axis=1) == codes[fold.test])

    def weighted(place: int, weights: np.ndarray) -> dict[str, np.ndarray]:
        return {"accuracy": weights @ hits[place] / weights.sum(axis=1)}

    index = pd.MultiIndex.from_tuples([fold.key for fold in folds], names=TRIAL)
    return Scores(pd.DataFrame({"accuracy": [one.mean() for one in hits]}, index), lambda: layout, weighted)


if __name__ == "__main__":
    for name, case in CASES.items():
        ours, plain = rejection_rates(case, WORLDS)
        print(f"{name}: {ours:.1%}; a plain paired t {plain:.1%}", flush=True)
