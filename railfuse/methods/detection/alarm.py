"""A detector, with the level at which it raises the alarm."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from railfuse.data.derived import at_versions
from railfuse.data.labels import meaning
from railfuse.data.samples import Samples
from railfuse.data.spec import InputSpec
from railfuse.errors import require
from railfuse.methods.base import Method
from railfuse.methods.detection.folds import FOLDS, healthy_splits, independent_groups
from railfuse.methods.detection.outputs import Explanation, HeldOutScores
from railfuse.methods.detection.speed import SpeedTrend, log_speeds, speed_column
from railfuse.protocols.later import dates_of
from railfuse.tags import tagged

LEAST_HISTORY = 20  # dates, from which a machine gets an alarm of its own
MOST_MACHINES = 100
LEAST_GAP = 1e-9  # between the usual score and the limit


@tagged("alarm")
@dataclass(kw_only=True, eq=False, repr=False)
class Alarm(Method):
    """Learns from healthy samples, and says which others are unlike them.

    Parameters
    ----------
    detector : a method that has `_fit_healthy` and `_anomaly`.
    false_alarms : the share of samples from unseen healthy groups that may raise the alarm.
    names : of the two classes: healthy, and the rest.

    Attributes
    ----------
    usual_, limit_ : the detector's median score on held-out groups, and the one from which the alarm is raised.
    machines_ : by group, an alarm on that machine's own history, where `watch_machines` made one.
    """

    detector: Method = field(default_factory=Method)
    false_alarms: float = 0.05
    names: tuple[str, str] = ("healthy", "anomaly")

    def fit(self, samples: Samples, target: Samples | None = None) -> Self:
        """Every sample is taken for healthy."""
        require(len(samples) > 1, "a detector needs several healthy samples; add recordings, or lower dataset.window_s")
        samples = samples.without_labels()
        groups = independent_groups(samples)
        self.detector, held_out = _fitted(self.detector, samples)
        rows, scores = held_out or self._cross_fitted(samples, groups)
        self.speed_column_ = speed_column(samples)
        speeds = log_speeds(samples, self.speed_column_)[rows]
        self.trend_ = SpeedTrend.of(scores[:, None], speeds, groups[rows])
        steady = self.trend_.removed(scores[:, None], speeds)[:, 0]
        self.usual_ = float(np.median(steady))
        self.limit_ = max(limit_for(steady, groups[rows], self.false_alarms), self.usual_ + LEAST_GAP)
        self.machines_: dict[str, Alarm] = {}
        self.classes_ = list(self.names)
        self.inputs_: InputSpec = self.detector.inputs_
        self.feature_versions_ = self.detector.feature_versions_
        return self

    def watch_machines(self, samples: Samples) -> None:
        """Machines differ more from each other than from their own past, so one with a long record is held to that."""
        has_pictures = any(sensor.kind == "image" for sensor in self.inputs_.sensors.values())
        if has_pictures or (dates := dates_of(samples)) is None or samples.meta["group"].nunique() < 2:
            return
        for group, own in list(dates.groupby(samples.meta["group"]))[:MOST_MACHINES]:
            if own.nunique() >= LEAST_HISTORY:
                periods = pd.qcut(own.rank(method="dense"), FOLDS, labels=False, duplicates="drop").astype(str)
                history = samples.take(own.index)
                history = replace(history, meta=history.meta.assign(split_group=periods.to_numpy()))
                self.machines_[str(meaning(group))] = replace(self).fit(history)

    def scores(self, samples: Samples) -> np.ndarray:
        """(samples,): 0 for a usual healthy sample, and over 1 for an alarm."""
        found = np.empty(len(samples))
        for alarm, rows in self._shares(samples):
            found[rows] = alarm._own_scores(samples.take(rows))
        return found

    def predict_proba(self, samples: Samples) -> np.ndarray:
        """The second column rises with the score, and passes one half at the alarm. It is no probability of a fault."""
        return as_probabilities(self.scores(samples))

    def explain(self, samples: Samples) -> list[Explanation]:
        found: dict[int, Explanation] = {}
        for alarm, rows in self._shares(samples):
            detector = alarm.detector
            with at_versions(detector.feature_versions_):
                found |= dict(zip(rows, detector._explain(detector.conform(samples.take(rows))), strict=True))
        return [found[row] for row in range(len(samples))]

    def parts(self) -> list[Method]:
        return [self, *(part for inner in (self.detector, *self.machines_.values()) for part in inner.parts())]

    def _cross_fitted(self, samples: Samples, groups: np.ndarray) -> HeldOutScores:
        scores = np.empty(len(samples))
        for train, test in healthy_splits(groups, self.seed):
            detector, _ = _fitted(self.detector, samples.take(train))
            scores[test] = _scored(detector, samples.take(test))
        return HeldOutScores(np.arange(len(samples)), scores)

    def _shares(self, samples: Samples) -> list[tuple[Alarm, np.ndarray]]:
        """Each alarm with the rows that it judges."""
        if not self.machines_:
            return [(self, np.arange(len(samples)))]
        names = samples.meta["group"].map(lambda group: str(meaning(group)))
        rows = names.groupby(names.where(names.isin(self.machines_), "")).indices
        return [(self.machines_.get(name, self), own) for name, own in rows.items()]

    def _own_scores(self, samples: Samples) -> np.ndarray:
        raw = _scored(self.detector, samples)[:, None]
        steady = self.trend_.removed(raw, log_speeds(samples, self.speed_column_))[:, 0]
        return (steady - self.usual_) / (self.limit_ - self.usual_)


def limit_for(scores: np.ndarray, groups: np.ndarray, rate: float) -> float:
    """The score that a sample of a new group passes at that rate, at most.

    It is the higher of two. The conformal quantile holds for any distribution, if the samples are independent.
    Student's prediction bound counts only the groups as independent, which matters where they are few.
    """
    conformal = np.quantile(scores, min(np.ceil((len(scores) + 1) * (1 - rate)) / len(scores), 1))
    count = max(len(np.unique(groups)), 2)
    margin = stdtrit(count - 1, 1 - rate) * scores.std(ddof=1) * np.sqrt(1 + 1 / count)
    return float(max(conformal, scores.mean() + margin))


def as_probabilities(scores: np.ndarray) -> np.ndarray:
    """(samples, 2). The curve has heavy tails, so that no two scores round to one."""
    anomalous = 0.5 + 0.5 * (scores - 1) / (1 + np.abs(scores - 1))
    return np.column_stack([1 - anomalous, anomalous])


def as_scores(anomalous: np.ndarray) -> np.ndarray:
    """The inverse, from the second column."""
    signed = 2 * anomalous - 1
    return 1 + signed / (1 - np.abs(signed)).clip(min=LEAST_GAP)


def _fitted(detector: Method, samples: Samples) -> tuple[Method, HeldOutScores | None]:
    fresh = detector.unfitted(detector.seed, detector.device)
    samples = fresh.accept(samples)
    with at_versions(fresh.feature_versions_):
        return fresh, fresh._fit_healthy(samples)


def _scored(detector: Method, samples: Samples) -> np.ndarray:
    with at_versions(detector.feature_versions_):
        scores = np.asarray(detector._anomaly(detector.conform(samples)), dtype=float)
    require(scores.shape == (len(samples),), f"_anomaly gave the shape {scores.shape}; give a score for each sample")
    if not np.isfinite(scores).all():
        raise FloatingPointError("the detector gave scores that are not numbers")
    return scores
