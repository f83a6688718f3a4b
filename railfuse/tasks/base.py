"""What every task supplies."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd

from railfuse.data.manifest import Manifest
from railfuse.data.samples import Samples
from railfuse.protocols import Protocol

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from railfuse.methods.base import Method

BY_RECORDING = "recording_"  # before a metric's name


class Metric(NamedTuple):
    """Its heading in tables, and the least and the most that it can be."""

    title: str
    lowest: float
    lower_is_better: bool = False
    highest: float = 1


class Tested(NamedTuple):
    """One trial's test set: the dataset's `classes`, each sample's class `codes`, and (samples, ...) `outputs`.

    `recordings` names each sample's, unless every recording of the dataset is one sample.
    """

    classes: list[str]
    codes: np.ndarray
    outputs: np.ndarray
    recordings: np.ndarray | None = None

    @classmethod
    def pooled(cls, trials: Sequence[Tested]) -> Tested:
        codes = np.concatenate([trial.codes for trial in trials])
        return cls(trials[0].classes, codes, np.concatenate([trial.outputs for trial in trials]))


class Drawing(NamedTuple):
    """A figure for the report, which is also saved as figures/`name`.svg and .pdf. `draw` is called for each."""

    name: str
    heading: str
    draw: Callable[[], Figure | None]
    caption: str


class Task:
    """A question that methods answer. A method takes it if its `tasks` hold what this one `needs`.

    Attributes
    ----------
    metrics : by their columns' names. The first ranks the methods.
    can_tune : whether settings may be chosen by those metrics on the training set.
    can_spoil : whether it can be scored with noisy and dead sensors.
    """

    metrics: ClassVar[Mapping[str, Metric]]
    can_tune: ClassVar[bool] = True
    can_spoil: ClassVar[bool] = True

    def needs(self, tag: str) -> str:
        """What a method must be able to do, given this task's own tag."""
        return tag

    def for_source(self, data: Manifest | Samples) -> Task:
        """The task that the user means, if the data leaves no doubt that it is another."""
        return self

    def load(self, data: Manifest | Samples) -> Samples:
        """The samples as this task needs them. It raises if the question cannot be asked of them."""
        return data if isinstance(data, Samples) else data.load()

    def for_data(self, samples: Samples) -> Self:
        """With whatever the samples settle, so that its records can be read without them."""
        return self

    def protocol_for(self, samples: Samples, protocol: Protocol) -> Protocol:
        return protocol

    def learn(self, method: Method, train: Samples, target: Samples) -> Method:
        """The method, fitted on what it may learn from. `target` holds any samples to adapt to, without labels."""
        raise NotImplementedError

    def finish(self, method: Method, train: Samples) -> None:
        """Add what only the stored model needs."""

    def outputs(self, method: Method, test: Samples) -> np.ndarray:
        """(samples, ...), from inputs without labels."""
        raise NotImplementedError

    def weighted_scores(self, tested: Tested, weights: np.ndarray) -> dict[str, np.ndarray]:
        """Each metric, for each row of (weightings, samples), which says how often each sample counts."""
        raise NotImplementedError

    def all_scores(self, tested: Tested, weights: np.ndarray) -> dict[str, np.ndarray]:
        """As `weighted_scores`, and the same again for whole recordings, each with the mean of its outputs."""
        scores = self.weighted_scores(tested, weights)
        if tested.recordings is None:
            return scores
        _, firsts, owners = np.unique(tested.recordings, return_index=True, return_inverse=True)
        means = self.mean_outputs(tested.outputs, owners)
        whole = self.weighted_scores(Tested(tested.classes, tested.codes[firsts], means), weights[:, firsts])
        return scores | {BY_RECORDING + name: values for name, values in whole.items()}

    def mean_outputs(self, outputs: np.ndarray, owners: np.ndarray) -> np.ndarray:
        """A row for each owner."""
        return pd.DataFrame(outputs).groupby(owners).mean().to_numpy()

    def scores(self, tested: Tested) -> dict[str, float]:
        """An undefined metric is NaN."""
        weighted = self.all_scores(tested, np.ones((1, len(tested.codes))))
        return {name: float(values[0]) for name, values in weighted.items()}

    def further_scores(self, method: Method, test: Samples) -> dict[str, float]:
        """Any that need more than the outputs. They get no interval."""
        return {}

    def scan_threshold(self, trials: Sequence[Tested]) -> float | None:
        """The confidence from which a scan with the stored model should list an event, if the trials tell."""
        return None

    def notes(self) -> list[str]:
        """Sentences for below its tables."""
        return []

    def is_right(self, predictions: pd.DataFrame) -> pd.Series:
        return predictions["label"] == predictions["predicted"]

    def predictions(self, tested: Tested) -> pd.DataFrame:
        """The outputs as predictions.csv has them, beginning with `predicted`."""
        raise NotImplementedError

    def drawings(self, title: str, trials: Mapping[str, Sequence[Tested]]) -> list[Drawing]:
        """The figures of how well each configuration did. The first goes to MLflow too."""
        return []

    def confusion(self, trials: Sequence[Tested]) -> pd.DataFrame:
        """(true classes, predicted ones): how many test samples, over all trials."""
        pooled = Tested.pooled(trials)
        predicted = self.predictions(pooled)["predicted"]
        counts = pd.crosstab(np.array(pooled.classes)[pooled.codes], predicted)
        columns = dict.fromkeys([*pooled.classes, *counts.columns])
        return counts.reindex(index=pooled.classes, columns=list(columns), fill_value=0)

    def per_class(self, trials: Sequence[Tested]) -> pd.DataFrame:
        """A row per class, with `class` and its own scores. It is empty where a task has none."""
        return pd.DataFrame()

    def diagnostics(self, tested: Tested) -> dict[str, float]:
        """Further figures for the report, by their headings, from every trial's test set together."""
        return {}
