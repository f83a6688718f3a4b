"""`task=classify`"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, ClassVar

import numpy as np
import pandas as pd

from railfuse.data.manifest import Manifest
from railfuse.data.samples import Samples
from railfuse.errors import require
from railfuse.tags import tagged
from railfuse.tasks import metrics
from railfuse.tasks.base import Drawing, Metric, Task, Tested

if TYPE_CHECKING:
    from railfuse.methods.base import Method

MAX_CLASSES = 1000
DECIMALS = 10  # so that any reader of predictions.csv sees the ties that were scored
HEALTHY_WINDOWS = 10  # for each faulty one, on a track that is mostly sound
POOLED = "Every seed's test samples together."
AVERAGED = "Means of the seeds' curves. The table of classes has the areas under them."


@tagged("classify")
@dataclass
class Classify(Task):
    """Name each sample's class, having learned from labelled samples. Outputs are (samples, classes) probabilities."""

    metrics: ClassVar[Mapping[str, Metric]] = {
        "accuracy": Metric("Accuracy", 0),
        "auc": Metric("AUC", 0),
        "f1": Metric("F1", 0),
        "mcc": Metric("MCC", -1),
        "kappa": Metric("Kappa", -1),
        "balanced_accuracy": Metric("Balanced accuracy", 0),
    }

    def for_source(self, data: Manifest | Samples) -> Task:
        from railfuse.tasks.scan import Scan

        return Scan() if isinstance(data, Manifest) and data.events else self

    def load(self, data: Manifest | Samples) -> Samples:
        samples = super().load(data)
        require("label" in samples.meta, f"{samples.name} has no labels to learn from; give them")
        many = f"{samples.name} has over {MAX_CLASSES} classes; check that the label column holds classes"
        require(len(samples.classes) <= MAX_CLASSES, many)
        return samples

    def learn(self, method: Method, train: Samples, target: Samples) -> Method:
        if method.adapts and len(target):
            method.fit(train, target)
        else:
            method.fit(train)
        return method

    def outputs(self, method: Method, test: Samples) -> np.ndarray:
        """A class that the method never saw gets a probability of 0."""
        probabilities = np.zeros((len(test), len(test.classes)))
        known = pd.Index(test.classes).get_indexer(method.classes_)
        probabilities[:, known] = method.predict_proba(test.without_labels())
        return probabilities.round(DECIMALS)

    def weighted_scores(self, tested: Tested, weights: np.ndarray) -> dict[str, np.ndarray]:
        return metrics.weighted_scores(tested.codes, tested.outputs, weights)

    def scan_threshold(self, trials: Sequence[Tested]) -> float | None:
        from railfuse.methods.bearing.classes import is_healthy
        from railfuse.methods.scanning.candidates import best_threshold

        pooled = Tested.pooled(trials)
        is_fault = ~np.array([*map(is_healthy, pooled.classes)])
        faulty = is_fault[pooled.codes]
        if faulty.all() or not faulty.any():
            return None
        weight = HEALTHY_WINDOWS * faulty.sum() / (~faulty).sum()
        return max(best_threshold(pooled.outputs[:, is_fault].sum(axis=1), faulty, faulty.sum(), weight), 0.5)

    def predictions(self, tested: Tested) -> pd.DataFrame:
        return probability_table(tested.classes, tested.outputs)

    def drawings(self, title: str, trials: Mapping[str, Sequence[Tested]]) -> list[Drawing]:
        from railfuse.tasks import class_figures as figures

        pooled = {name: Tested.pooled(tested) for name, tested in trials.items()}
        matrices = {name: self.confusion(tested) for name, tested in trials.items()}
        return [
            Drawing("confusion", "Confusion matrices", partial(figures.confusions, title, matrices), POOLED),
            Drawing("classes", "Precision, recall and F1 per class", partial(figures.per_class, title, pooled), POOLED),
            Drawing("roc", "ROC curves", partial(figures.rocs, title, trials), AVERAGED),
        ]

    def per_class(self, trials: Sequence[Tested]) -> pd.DataFrame:
        pooled = Tested.pooled(trials)
        table = pd.DataFrame({"class": pooled.classes} | metrics.per_class(pooled.codes, pooled.outputs))
        areas = [metrics.class_areas(one.codes, one.outputs, np.ones((1, len(one.codes))))[:, 0] for one in trials]
        table.insert(len(table.columns) - 1, "auc", pd.DataFrame(areas).mean())
        return table

    def diagnostics(self, tested: Tested) -> dict[str, float]:
        return {"Calibration error": metrics.calibration_error(tested.codes, tested.outputs)}


def probability_table(classes: Sequence[str], probabilities: np.ndarray) -> pd.DataFrame:
    """`predicted`, and `p_<class>` for each class."""
    return pd.DataFrame(probability_columns(classes, probabilities))


def probability_columns(classes: Sequence[str], probabilities: np.ndarray) -> dict[str, np.ndarray]:
    by_class = {f"p_{name}": column for name, column in zip(classes, probabilities.T, strict=True)}
    return {"predicted": np.array(classes)[probabilities.argmax(axis=1)], **by_class}
