"""`task=detect`"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np
import pandas as pd

from railfuse.data.labels import as_classes, as_names, classes_named
from railfuse.data.manifest import Manifest
from railfuse.data.samples import Samples
from railfuse.errors import listing, require
from railfuse.protocols import Grouped, Protocol
from railfuse.protocols.later import Later, dates_of
from railfuse.tags import tagged
from railfuse.tasks import metrics
from railfuse.tasks.base import Drawing, Metric, Task, Tested
from railfuse.tasks.classify import DECIMALS, POOLED, Classify, probability_table

if TYPE_CHECKING:
    from railfuse.methods.base import Method

HEALTHY = "healthy"  # the label of data that has none
ANOMALY = "anomaly"  # the name of an alarm, unless the data has just one other class


@tagged("detect")
@dataclass
class Detect(Task):
    """Tell what is unlike the healthy samples, having learned from those alone.

    Outputs are (samples, 2), for healthy and for the rest. The second passes one half at the alarm.

    Parameters
    ----------
    healthy : the label or labels of healthy samples. By default it is the dataset's `healthy`, else its only label,
        else one such as `healthy`, `normal` or `good`.
    false_alarms : the share of samples from unseen healthy groups that may raise the alarm.
    """

    healthy: list[str | int] | str | int | None = None
    false_alarms: float = 0.05

    metrics: ClassVar[Mapping[str, Metric]] = {
        "auc": Classify.metrics["auc"],  # first, and so what methods are ranked by
        **Classify.metrics,
        "false_alarms": Metric("False alarms", 0, lower_is_better=True),
    }
    can_tune: ClassVar[bool] = False

    def load(self, data: Manifest | Samples) -> Samples:
        require(0 < self.false_alarms < 0.5, f"false_alarms must lie between 0 and 0.5, got {self.false_alarms}")
        stated = self.healthy if self.healthy is not None or isinstance(data, Samples) else data.healthy
        wanted = as_names(stated)
        if isinstance(data, Manifest) and not data.has_labels():
            data = replace(data, unlabelled=wanted[0] if wanted else HEALTHY)
        samples = super().load(data)
        if "label" not in samples.meta:
            labels = as_classes(pd.Series(HEALTHY, samples.meta.index))
            samples = replace(samples, meta=samples.meta.assign(label=labels))
        return replace(samples, learned=_healthy_classes(samples, wanted))

    def for_data(self, samples: Samples) -> Self:
        return replace(self, healthy=list(samples.learned))

    def protocol_for(self, samples: Samples, protocol: Protocol) -> Protocol:
        """One machine has no other to be tested on, so its later dates are."""
        groups = samples.meta.loc[samples.is_learned, "split_group"].nunique()
        is_one_machine = groups == 1 or not samples.grouping.stated
        if type(protocol) is Grouped and is_one_machine and dates_of(samples) is not None:
            return Later(shots=protocol.shots)
        return protocol

    def learn(self, method: Method, train: Samples, target: Samples) -> Method:
        from railfuse.methods.detection.alarm import Alarm

        names = self._names(train.classes)
        alarm = Alarm(detector=method.detector_for(), false_alarms=self.false_alarms, names=names, seed=method.seed)
        return alarm.fit(train)

    def finish(self, method: Method, train: Samples) -> None:
        method.watch_machines(train)  # type: ignore[attr-defined]

    def outputs(self, method: Method, test: Samples) -> np.ndarray:
        return method.predict_proba(test.without_labels()).round(DECIMALS)

    def further_scores(self, method: Method, test: Samples) -> dict[str, float]:
        from railfuse.tasks.heat_scores import heat_scores

        return heat_scores(method, test)  # type: ignore[arg-type]

    def weighted_scores(self, tested: Tested, weights: np.ndarray) -> dict[str, np.ndarray]:
        _, codes, outputs, _ = self._binary(tested)
        scores = metrics.weighted_scores(codes, outputs, weights)
        if not codes.any():  # nothing but accuracy and false alarms can be told without faults
            scores = {name: values if name == "accuracy" else values * np.nan for name, values in scores.items()}
        with np.errstate(invalid="ignore"):
            rate = weights @ ((codes == 0) & (outputs.argmax(axis=1) == 1)) / (weights @ (codes == 0))
        return {name: (scores | {"false_alarms": rate})[name] for name in self.metrics}

    def mean_outputs(self, outputs: np.ndarray, owners: np.ndarray) -> np.ndarray:
        """By the mean score, as in `predict`."""
        from railfuse.methods.detection.alarm import as_probabilities, as_scores

        return as_probabilities(super().mean_outputs(as_scores(outputs[:, 1]), owners)[:, 0])

    def predictions(self, tested: Tested) -> pd.DataFrame:
        return probability_table(self._names(tested.classes), tested.outputs)

    def drawings(self, title: str, trials: Mapping[str, Sequence[Tested]]) -> list[Drawing]:
        from railfuse.tasks import class_figures, detect_figures

        binary = {name: [*map(self._binary, tested)] for name, tested in trials.items()}
        matrices = {name: Classify().confusion(tested) for name, tested in binary.items()}
        by_class = {name: Tested.pooled(tested) for name, tested in trials.items()}
        scores = "Each trial's own limit is at 1, and its usual healthy score at 0."
        return [
            Drawing("confusion", "Confusion matrices", partial(class_figures.confusions, title, matrices), POOLED),
            Drawing("scores", "Scores by class", partial(detect_figures.scores, title, by_class), scores),
            Drawing("roc", "ROC curves", partial(detect_figures.rocs, title, binary), "Means of the trials' curves."),
        ]

    def per_class(self, trials: Sequence[Tested]) -> pd.DataFrame:
        pooled = Tested.pooled(trials)
        alarms = pd.Series(pooled.outputs.argmax(axis=1)).groupby(pooled.codes).agg(alarms="mean", tested="size")
        return alarms.set_axis(np.array(pooled.classes)[alarms.index]).reset_index(names="class")

    def is_right(self, predictions: pd.DataFrame) -> pd.Series:
        healthy = self._healthy
        return predictions["label"].isin(healthy) == predictions["predicted"].isin(healthy)

    def notes(self) -> list[str]:
        return [f"Healthy against the rest: AUC by the score, the others by an alarm set for {self.false_alarms:g}."]

    @property
    def _healthy(self) -> list[str]:
        return as_names(self.healthy)

    def _names(self, classes: list[str]) -> tuple[str, str]:
        healthy = self._healthy
        others = [name for name in classes if name not in healthy]
        return healthy[0], others[0] if len(others) == 1 else ANOMALY

    def _binary(self, tested: Tested) -> Tested:
        is_fault = ~np.isin(tested.classes, self._healthy)
        return tested._replace(classes=list(self._names(tested.classes)), codes=is_fault[tested.codes].astype(int))


def _healthy_classes(samples: Samples, wanted: list[str]) -> tuple[str, ...]:
    from railfuse.methods.bearing.classes import is_healthy

    found = classes_named("dataset.healthy", wanted, samples.classes) or list(filter(is_healthy, samples.classes))
    require(
        found or len(samples.classes) == 1,
        f"say which of {listing(samples.classes)} is healthy with dataset.healthy=, or that the rows without a "
        "label are with dataset.unlabelled=healthy",
    )
    return tuple(found or samples.classes)
