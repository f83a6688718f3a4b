"""Fitting a planned method on a training set, with any tuning inside it."""

import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np

from railfuse.data.samples import Samples
from railfuse.errors import UserError
from railfuse.methods.base import Method
from railfuse.methods.tuning import Candidate, Settings
from railfuse.protocols import Fold, Protocol
from railfuse.runs.devices import choose_device
from railfuse.runs.plan import Planned
from railfuse.runs.pool import on_one_thread
from railfuse.tasks.base import Tested

TIE_BREAK = 1e-4  # the second metric's weight beside the first's, when candidates are scored


@dataclass
class Fitted:
    """The outcome of a `Fitter`.

    Parameters
    ----------
    method : fitted.
    chosen : the tuned settings. There are none where the training set had too few groups to hold any out.
    tried : every candidate, with its score on the inner splits.
    """

    method: Method
    chosen: Settings = field(default_factory=dict)
    tried: list[Candidate] = field(default_factory=list)


@dataclass
class Fitter:
    """Fits on one fold's training set, and never sees its test set.

    Parameters
    ----------
    planned : the method, the task and what to tune.
    protocol : gives the kind of the inner splits.
    train, target : the labelled samples, and those to adapt to, without labels.
    seed, device : of every fit.
    """

    planned: Planned
    protocol: Protocol
    train: Samples
    target: Samples
    seed: int
    device: str

    def fit(self) -> Fitted:
        inner = self.protocol.inner(self.train, self.seed) if self.planned.tuning else []
        if not inner:
            return Fitted(self._learn({}, self.train))
        tried = self.planned.tuning.search(self.planned.method, lambda one: self._score(one, inner), self.seed)
        best = max(tried, key=lambda candidate: np.nan_to_num(candidate.score, nan=-np.inf))
        return Fitted(self._learn(best.settings, self.train), best.settings, tried)

    def _learn(self, settings: Settings, train: Samples) -> Method:
        seed_globally(self.seed)
        method = self.planned.method.with_settings(settings) if settings else self.planned.method
        method = method.unfitted(self.seed, self.device)
        return self.planned.task.learn(method, self.protocol.prepare(train), self.target)

    def _score(self, settings: Settings, inner: list[Fold]) -> float:
        """The mean over the inner folds. Settings that cannot be fitted, as where a loss diverges, get NaN."""
        task = self.planned.task
        first, second, *_ = task.metrics
        found = []
        for fold in inner:
            test = self.train.take(fold.test)
            try:
                outputs = task.outputs(self._learn(settings, self.train.take(fold.train)), test)
            except FloatingPointError, UserError:
                return np.nan
            scores = task.scores(Tested(test.classes, test.codes, outputs))
            found.append(scores[first] + TIE_BREAK * np.nan_to_num(scores[second]))
        return float(np.mean(found))


@contextmanager
def fitter(planned: Planned, protocol: Protocol, fold: Fold) -> Iterator[Fitter]:
    method = planned.method
    samples = planned.samples
    device = choose_device(planned.device) if method.uses_gpu(method.usable(samples)) else "cpu"
    with on_one_thread():
        target = samples.take(fold.adapt).without_labels()
        yield Fitter(planned, protocol, samples.take(fold.train), target, fold.seed, device)


def seed_globally(seed: int) -> None:
    """For the user's code that draws from the libraries' own generators."""
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)
