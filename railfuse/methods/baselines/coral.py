"""Correlation alignment: the standard shallow baseline for another operating condition."""

import importlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from railfuse.data.samples import Samples
from railfuse.methods.estimators.ridge import Ridge
from railfuse.methods.scaling import Scale
from railfuse.methods.tabular import USUAL_FEATURES, Tabular
from railfuse.tags import tagged

SOURCE = 1  # skada's labels of the two domains
TARGET = -1
LEAST_TARGET = 3  # samples, below which Ledoit and Wolf's covariance has no full rank


@tagged("coral")
@dataclass(kw_only=True, eq=False, repr=False)
class Coral(Tabular):
    """Sun, Feng and Saenko (2016), *Return of frustratingly easy domain adaptation*, through skada.

    The training features, (samples, features), are given the target's mean and covariance, and ridge regression is
    fitted on them. They are a signal's statistics, spectrum and envelope spectrum, a picture's backbone summary, or a
    table's columns.

    Parameters
    ----------
    adaptation : with False the target is ignored, which gives the control.
    backbone : a name on huggingface.co, or a folder.
    """

    adaptation: bool = True

    ablations: ClassVar[Mapping[str, str]] = {"adaptation": "no_adaptation"}
    adapts: ClassVar[bool] = True

    def prepare(self, samples: Samples) -> None:
        super().prepare(samples)
        importlib.import_module("skada")

    def _fit(self, samples: Samples) -> None:
        features = self._features(samples)
        self.scale_ = Scale.of(features)
        self.ridge_ = Ridge().fit(self.scale_(features), samples.codes, samples.split_groups)

    def _fit_adapted(self, samples: Samples, target: Samples) -> None:
        from skada import CORALAdapter

        if not self.adaptation or len(target) < LEAST_TARGET:
            return self._fit(samples)
        features = np.vstack([self._features(samples), self._features(target)])
        self.scale_ = Scale.of(features)
        domains = np.repeat([SOURCE, TARGET], [len(samples), len(target)])
        adapter = CORALAdapter()
        aligned = adapter.fit_transform(self.scale_(features), sample_domain=domains)[: len(samples)]
        self.ridge_ = Ridge().fit(aligned + adapter.mean_target_, samples.codes, samples.split_groups)

    def _predict_proba(self, samples: Samples) -> np.ndarray:
        return self.ridge_.predict_proba(self.scale_(self._features(samples)))

    def _features(self, samples: Samples) -> np.ndarray:
        return self.table(samples, [*USUAL_FEATURES, "backbone"])[1]
