"""A trial, and a configuration with its trials."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from railfuse import tags
from railfuse.errors import require
from railfuse.files import digest
from railfuse.protocols import Caption
from railfuse.protocols.intervals import Interval, Scores
from railfuse.tasks.base import Task, Tested

WHOLE = "none"  # the ablation's name when every part is on
OF_THE_SETTING = ("dataset.", "split.", "task.")  # swept keys that say what was tested on, and not what was tested


@dataclass
class Part:
    """A method, a protocol or a task, as far as it decides a trial's result.

    Parameters
    ----------
    tag : railfuse's name for it, or the import path of the user's own.
    version : its number, or a hash of the user's source.
    settings : those that differ from its defaults.
    """

    tag: str
    version: str
    settings: dict[str, Any]


@dataclass
class Identity:
    """All that decides a configuration's trials, but for the seed.

    Parameters
    ----------
    content : a hash of the values, labels and groups.
    channels : by modality, the names of its channels or columns.
    protocol, task, method : how the data was split, what was asked, and who answered.
    noise_db : the levels of noise that robustness was scored at, if it was.
    """

    content: str
    channels: dict[str, list[str]]
    protocol: Part
    task: Part
    method: Part
    noise_db: list[float] | None


@dataclass
class Result:
    """What a trial scored.

    Parameters
    ----------
    seed, fold : which trial it was. The fold has a name only where the protocol gives one.
    scores : by metric.
    fit_seconds : on one thread.
    trained, tested : the numbers of samples.
    """

    seed: int
    fold: str
    scores: dict[str, float]
    fit_seconds: float
    trained: int
    tested: int


@dataclass
class Embeddings:
    """Test samples in two dimensions.

    Parameters
    ----------
    labels : each one's class.
    layers : by the layer's name, (samples, 2).
    """

    labels: list[str] = field(default_factory=list)
    layers: dict[str, list[list[float]]] = field(default_factory=dict)


@dataclass
class Extras:
    """What a trial has to show beyond its scores.

    Parameters
    ----------
    curves, bars : the method's own `Details`.
    versions : of the libraries.
    finished : in seconds since 1970.
    embeddings : for seed 0 of a method that has layers.
    robustness : the first metric, by condition.
    """

    curves: dict[str, list[tuple[int, float]]]
    bars: dict[str, dict[str, float]]
    versions: dict[str, str]
    finished: float
    embeddings: Embeddings = field(default_factory=Embeddings)
    robustness: dict[str, float] = field(default_factory=dict)


@dataclass
class Trial:
    """One fit and its test. Its larger parts are read when first needed.

    Parameters
    ----------
    result : its scores.
    read_samples : gives `sample, group, split_group, label, side` for every sample, and `p0, p1, ...` for those tested.
    read_extras : gives the rest.
    """

    result: Result
    read_samples: Callable[[], pd.DataFrame]
    read_extras: Callable[[], Extras]

    @cached_property
    def samples(self) -> pd.DataFrame:
        return self.read_samples()

    @cached_property
    def extras(self) -> Extras:
        return self.read_extras()

    @cached_property
    def test_rows(self) -> pd.DataFrame:
        return self.samples[self.samples["side"] == "test"].reset_index(drop=True)

    @property
    def key(self) -> tuple[int, str]:
        return self.result.seed, self.result.fold


@dataclass
class Outcome:
    """A configuration and its trials.

    Parameters
    ----------
    key : names its folder and its runs in MLflow.
    dataset, method, ablation : the names that tables give it.
    swept : the values of any other keys that tell it from its neighbours.
    caption : what its split holds out, and any leak or confound.
    identity : what decides its results.
    interval : the tag of its protocol's interval.
    classes : the dataset's.
    settings : every one, by config group, for people to read.
    published : the accuracy that its paper gives, if any.
    remarks : what was left out of the data or looks wrong in it.
    format_version : of the railfuse that ran it.
    trials : in order of seed and fold.
    """

    key: str
    dataset: str
    method: str
    ablation: str
    swept: dict[str, Any]
    caption: Caption
    identity: Identity
    interval: str
    classes: list[str]
    settings: dict[str, Any]
    published: float | None
    remarks: list[str]
    format_version: int
    trials: list[Trial] = field(default_factory=list)

    @property
    def columns(self) -> dict[str, Any]:
        """What stands before its scores in a CSV file."""
        names = {"dataset": self.dataset, "method": self.method, "ablation": self.ablation, "split": self.caption.short}
        return names | self.swept

    @property
    def name(self) -> str:
        """What tells it from the others on the same data and splits."""
        ablation = [] if self.ablation == WHOLE else [self.ablation]
        return " ".join([self.method, *ablation, *self._swept(of_the_setting=False)])

    @property
    def setting(self) -> str:
        """The data and the splits, in words."""
        return ", ".join([self.dataset, *self._swept(of_the_setting=True), str(self.caption)])

    @property
    def pairing(self) -> str:
        """Outcomes that share this were tested on the same samples, so their differences can be paired."""
        return digest(self.dataset, self.identity.content, vars(self.identity.protocol), vars(self.identity.task))

    @cached_property
    def task(self) -> Task:
        return _tagged(self.identity.task.tag, Task)(**self.identity.task.settings)

    @cached_property
    def estimator(self) -> Interval:
        return _tagged(self.interval, Interval)()

    @cached_property
    def tested(self) -> list[Tested]:
        """Each trial's test set."""
        classes = pd.Index(self.classes)
        return [
            Tested(self.classes, classes.get_indexer(rows["label"]), rows.filter(regex=r"^p\d+$").to_numpy())
            for rows in (trial.test_rows for trial in self.trials)
        ]

    @cached_property
    def scores(self) -> Scores:
        results = [trial.result for trial in self.trials]
        index = pd.MultiIndex.from_tuples([trial.key for trial in self.trials], names=["seed", "fold"])
        values = pd.DataFrame([result.scores for result in results], index, list(self.task.metrics), dtype=float)
        test_to_train = sum(result.tested for result in results) / sum(result.trained for result in results)
        return Scores(values, test_to_train, self._test_groups, self._weighted)

    @property
    def fit_seconds(self) -> float:
        return float(np.mean([trial.result.fit_seconds for trial in self.trials]))

    def _test_groups(self) -> np.ndarray:
        return self.trials[0].test_rows["split_group"].to_numpy()

    def _weighted(self, weights: np.ndarray) -> pd.DataFrame:
        each = [self.task.weighted_scores(tested, weights) for tested in self.tested]
        return pd.DataFrame({metric: np.mean([one[metric] for one in each], axis=0) for metric in self.task.metrics})

    def _swept(self, of_the_setting: bool) -> list[str]:
        given = {key: value for key, value in self.swept.items() if value is not None}
        return [f"{key}={value}" for key, value in given.items() if key.startswith(OF_THE_SETTING) == of_the_setting]


def _tagged(tag: str, base: type) -> Any:
    kind = tags.newest(tag)
    require(isinstance(kind, type) and issubclass(kind, base), f"the run needs {tag!r}; upgrade railfuse")
    return kind
