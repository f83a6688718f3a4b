"""The features that MI-PSO-RBF and its baselines share: extracted, selected and standardised alike."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from railfuse.data.samples import Kind, Samples
from railfuse.errors import require, suggest
from railfuse.features import pulses
from railfuse.methods.base import Details, Method, one_of, positive
from railfuse.methods.estimators.selection import MutualInformationSelector
from railfuse.methods.scaling import Scale
from railfuse.protocols.folds import Split, group_splits

INNER_FOLDS = 4


@dataclass(kw_only=True, eq=False, repr=False)
class SelectedFeatures(Method):
    """A classifier on a few features. A table gives its columns, and a signal nine for each channel.

    A subclass supplies `classifier`.

    Parameters
    ----------
    clean : whether to remove each signal's drift and noise first.
    features : `all` nine, or the `paper`'s six.
    keep : how many to keep, by mutual information.
    estimator : of mutual information: `knn` or `kde`.
    emphasis : factors on standardised features, such as {"spacing": 1.5}.
    mi : with False, every feature is kept.
    """

    clean: bool = True
    features: str = "all"
    keep: int = 6
    estimator: str = "knn"
    emphasis: dict[str, float] = field(default_factory=dict)
    mi: bool = True

    kinds: ClassVar[tuple[Kind, ...]] = ("signal", "table")
    ablations: ClassVar[Mapping[str, str]] = {"mi": "no_mi"}
    takes_speed_out: ClassVar[bool] = True

    def classifier(self, features: np.ndarray, codes: np.ndarray, groups: np.ndarray) -> Any:
        """A fitted object with `predict_proba`, for (samples, features). Any tuning must keep the `groups` whole."""
        raise NotImplementedError

    def splits(self, codes: np.ndarray, groups: np.ndarray) -> list[Split]:
        """For tuning. There are none where a class has a single group."""
        return group_splits(codes, groups, INNER_FOLDS, self.seed)

    def validate(self) -> None:
        one_of(self, "features", "all", "paper")
        one_of(self, "estimator", "knn", "kde")
        positive(self, "keep")

    def check(self, samples: Samples) -> None:
        known = [*pulses.NAMES, *(name for modality in samples.modalities.values() for name in modality.channels)]
        for name in self.emphasis:
            require(name in known, f"method.emphasis names no feature {name!r}; {suggest(name, known)}")

    def _fit(self, samples: Samples) -> None:
        self.names_, table = self._table(samples)
        self.information_ = []
        self.kept_ = np.ones(len(self.names_), bool)
        if self.mi:
            selector = MutualInformationSelector(self.keep, self.estimator, self.seed).fit(table, samples.codes)
            self.information_ = list(selector.scores_)
            self.kept_ = selector.get_support()
        self.scale_ = Scale.of(table[:, self.kept_])
        emphasis = [self.emphasis.get(name.rpartition(" ")[2], 1.0) for name in self.names_]
        self.emphasis_ = np.array(emphasis)[self.kept_]
        self.classifier_ = self.classifier(self._inputs(table), samples.codes, samples.split_groups)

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
