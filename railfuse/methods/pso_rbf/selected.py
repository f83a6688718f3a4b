"""The features that MI-PSO-RBF and its baselines share: extracted, selected and standardised alike."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from railfuse.data.samples import Kind, Samples
from railfuse.data.splits import Sides, inner_splits
from railfuse.errors import require, suggest
from railfuse.features import pulses
from railfuse.methods.base import Details, Method, one_of, positive
from railfuse.methods.pso_rbf.selection import MutualInformationSelector
from railfuse.methods.scaling import Scale


@dataclass(kw_only=True, eq=False, repr=False)
class SelectedFeatures(Method):
    """A subclass supplies `classifier`. A table's columns are used as they are; a signal gives nine per channel."""

    clean: bool = True
    features: str = "all"
    keep: int = 6
    estimator: str = "knn"
    emphasis: dict[str, float] = field(default_factory=dict)
    mi: bool = True

    kinds: ClassVar[tuple[Kind, ...]] = ("signal", "table")

    def classifier(self, features: np.ndarray, codes: np.ndarray, splits: list[Sides]) -> Any:
        """A fitted object with `predict_proba`. `splits` are for tuning, and may be empty."""
        raise NotImplementedError

    def check(self, samples: Samples) -> list[str]:
        one_of(self, "features", "all", "paper")
        one_of(self, "estimator", "knn", "kde")
        positive(self, "keep")
        known = [*pulses.NAMES, *(name for modality in samples.modalities.values() for name in modality.channels)]
        for name in self.emphasis:
            require(name in known, f"method.emphasis names no feature {name!r}; {suggest(name, known)}")
        return super().check(samples)

    def _fit(self, samples: Samples) -> None:
        self.names_, table = self._table(samples)
        self.information_, self.kept_ = [], np.ones(len(self.names_), bool)
        if self.mi:
            selector = MutualInformationSelector(self.keep, self.estimator, self.seed).fit(table, samples.codes)
            self.information_, self.kept_ = list(selector.scores_), selector.get_support()
        self.scale_ = Scale.of(table[:, self.kept_])
        emphasis = [self.emphasis.get(name.rpartition(" ")[2], 1.0) for name in self.names_]
        self.emphasis_ = np.array(emphasis)[self.kept_]
        self.classifier_ = self.classifier(self._inputs(table), samples.codes, inner_splits(samples, 4, self.seed))

    def _predict_proba(self, samples: Samples) -> np.ndarray:
        return self.classifier_.predict_proba(self._inputs(self._table(samples)[1]))

    def details(self) -> Details:
        if not self.mi:
            return Details()
        information = dict(zip(self.names_, self.information_, strict=True))
        selected = dict(zip(self.names_, self.kept_.astype(float), strict=True))
        return Details(bars={"mutual information (bits)": information, "share of seeds that selected it": selected})

    def _inputs(self, table: np.ndarray) -> np.ndarray:
        return self.scale_(table[:, self.kept_]) * self.emphasis_

    def _table(self, samples: Samples) -> tuple[list[str], np.ndarray]:
        wanted = pulses.PAPER_SIX if self.features == "paper" else pulses.NAMES
        names: list[str] = []
        columns = []
        for name, modality in samples.modalities.items():
            if modality.kind == "table":
                names += modality.channels
                columns.append(modality.values())
            else:
                found = modality.derive(pulses.pulse_features, rate=modality.rate, clean=self.clean)
                names += [f"{channel} {feature}" for channel in modality.channel_names(name) for feature in wanted]
                columns.append(found[..., list(map(pulses.NAMES.index, wanted))].reshape(len(samples), -1))
        return names, np.hstack(columns).astype(float)
