"""A trial, and a configuration with its trials."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import BeforeValidator

from railfuse import tags
from railfuse.errors import require
from railfuse.files import digest
from railfuse.methods.tuning import Candidate
from railfuse.protocols import Caption, Fold
from railfuse.protocols.intervals import TRIAL, Interval, Layout, Scores
from railfuse.protocols.values import in_order
from railfuse.tasks.base import BY_RECORDING, Metric, Task, Tested

WHOLE = "none"  # the ablation's name when every part is on
OF_THE_SETTING = ("dataset.", "split.", "task.")  # swept keys that say what was tested on, and not what was tested
USUAL_TASK = "classify"  # which titles leave out
SHOTS = "split.shots"


def _by_metric(figures: Any) -> Any:
    """A bare number is an accuracy."""
    return {"accuracy": figures} if isinstance(figures, int | float) else figures or {}


Published = Annotated[dict[str, float], BeforeValidator(_by_metric)]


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
    tuning : the settings that are tuned, each with its values or range; and any budget.
    orders : a hash of the bearings' fault orders, if any are given.
    """

    content: str
    channels: dict[str, list[str]]
    protocol: Part
    task: Part
    method: Part
    noise_db: list[float] | None
    tuning: dict[str, Any] = field(default_factory=dict)
    orders: str = ""


@dataclass
class Result:
    """What a trial scored.

    Parameters
    ----------
    seed, fold : which trial it was. The fold has a name only where the protocol gives one.
    scores : by metric.
    fit_seconds : on one thread.
    trained, tested : the numbers of samples.
    trained_on : the value that was trained on, where the protocol has one.
    chosen : the settings that tuning chose.
    """

    seed: int
    fold: str
    scores: dict[str, float]
    fit_seconds: float
    trained: int
    tested: int
    trained_on: str = ""
    chosen: dict[str, Any] = field(default_factory=dict)

    @property
    def title(self) -> str:
        return Fold.title_of(self.fold, self.trained_on)

    @property
    def which(self) -> dict[str, Any]:
        """The columns that tell it from its configuration's other trials."""
        names = {"fold": self.fold, "trained_on": self.trained_on}
        return {"seed": self.seed} | {column: name for column, name in names.items() if name}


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
    tried : the settings that tuning tried.
    """

    curves: dict[str, list[tuple[int, float]]]
    bars: dict[str, dict[str, float]]
    versions: dict[str, str]
    finished: float
    embeddings: Embeddings = field(default_factory=Embeddings)
    robustness: dict[str, float] = field(default_factory=dict)
    tried: list[Candidate] = field(default_factory=list)


@dataclass
class Trial:
    """One fit and its test. Its larger parts are read when first needed.

    Parameters
    ----------
    result : its scores.
    read_samples : gives `sample, recording, group, split_group, label, side` for every sample, and `p0, p1, ...` for
        those tested.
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
    def key(self) -> tuple[int, str, str]:
        return self.result.seed, self.result.trained_on, self.result.fold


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
    published : the figures that its paper gives, by metric.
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
    published: Published
    remarks: list[str]
    format_version: int
    trials: list[Trial] = field(default_factory=list)

    @property
    def columns(self) -> dict[str, Any]:
        """What stands before its scores in a CSV file."""
        names = {"dataset": self.dataset, "method": self.method, "ablation": self.ablation, "split": self.caption.short}
        return names | self.swept | ({"tuned": " ".join(self.tuned)} if self.tuned else {})

    @property
    def name(self) -> str:
        """What tells it from the others on the same data and splits."""
        ablation = [] if self.ablation == WHOLE else [self.ablation]
        tuned = ["tuned"] if self.tuned else []
        return " ".join([self.method, *ablation, *tuned, *self._swept(of_the_setting=False)])

    @property
    def label(self) -> str:
        """Its name and what else was swept, for a list that shows the dataset and the split beside it."""
        return " ".join([self.name, *self._swept(of_the_setting=True)])

    @property
    def tuned(self) -> list[str]:
        """The names of the settings that are tuned."""
        return list(self.identity.tuning.get("space", ()))

    @property
    def setting(self) -> str:
        """The data and the splits, in words."""
        return ", ".join([self.dataset, *self.task_words, *self._swept(of_the_setting=True), str(self.caption)])

    @property
    def task_words(self) -> list[str]:
        return [] if self.identity.task.tag == USUAL_TASK else [self.identity.task.tag]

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
        return [tested_in(trial.samples, self.classes) for trial in self.trials]

    @cached_property
    def results(self) -> list[Result]:
        """Each trial's. One that was stored before its task had some metric is scored again."""
        results = [trial.result for trial in self.trials]
        for place, result in enumerate(results):
            if not result.scores.keys() >= self.task.metrics.keys():
                results[place] = replace(result, scores=self.task.scores(self.tested[place]) | result.scores)
        return results

    @property
    def metrics(self) -> dict[str, Metric]:
        """The task's, and the same by recording where recordings have several samples."""
        by_recording = {BY_RECORDING + name: metric for name, metric in self.task.metrics.items()}
        return {name: metric for name, metric in {**self.task.metrics, **by_recording}.items() if self._has(name)}

    @cached_property
    def scores(self) -> Scores:
        index = pd.MultiIndex.from_tuples([trial.key for trial in self.trials], names=TRIAL)
        values = pd.DataFrame([result.scores for result in self.results], index, list(self.metrics), dtype=float)
        return Scores(values, self._layout, lambda place, weights: self.task.all_scores(self.tested[place], weights))

    @cached_property
    def folds(self) -> dict[tuple[str, str], Outcome]:
        """Each named fold's trials alone, in order, by the value trained on and the value tested."""
        by_fold: dict[tuple[str, str], list[Trial]] = {}
        for trial in self.trials:
            if trial.result.fold:
                by_fold.setdefault(trial.key[1:], []).append(trial)
        order = in_order(list({name for names in by_fold for name in names}))
        keys = sorted(by_fold, key=lambda names: [order.index(name) for name in names])
        return {names: replace(self, trials=by_fold[names]) for names in keys}

    @property
    def fit_seconds(self) -> float:
        return float(np.mean([trial.result.fit_seconds for trial in self.trials]))

    def _has(self, metric: str) -> bool:
        return metric in self.results[0].scores

    def _layout(self) -> Layout:
        groups, _ = pd.factorize(self.trials[0].samples["split_group"].str.lower(), sort=True)
        seeds = np.array([trial.result.seed for trial in self.trials])
        is_train = np.array([trial.samples["side"] == "train" for trial in self.trials])
        return Layout(groups, seeds, is_train, np.array([trial.samples["side"] == "test" for trial in self.trials]))

    def _swept(self, of_the_setting: bool) -> list[str]:
        given = {key: value for key, value in self.swept.items() if value is not None}
        return [f"{key}={value}" for key, value in given.items() if key.startswith(OF_THE_SETTING) == of_the_setting]


def tested_in(samples: pd.DataFrame, classes: list[str]) -> Tested:
    """From a trial's table of samples."""
    rows = samples[samples["side"] == "test"]
    recordings = None if samples["recording"].is_unique else pd.factorize(rows["recording"])[0]
    outputs = rows.filter(regex=r"^p\d+$").to_numpy()
    return Tested(classes, pd.Index(classes).get_indexer(rows["label"]), outputs, recordings)


def _tagged(tag: str, base: type) -> Any:
    kind = tags.newest(tag)
    require(isinstance(kind, type) and issubclass(kind, base), f"the run needs {tag!r}; upgrade railfuse")
    return kind
