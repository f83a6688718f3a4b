"""MI-PSO-RBF as a `Method`, and the plain network that it is measured against."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import ClassVar

import numpy as np

from railfuse.data.samples import Samples
from railfuse.errors import NotApplicable, suggest
from railfuse.methods.base import Details, one_of, positive
from railfuse.methods.estimators.temperature import fit_inverse_temperature, untested_inverse_temperature
from railfuse.methods.pso_rbf.network import RbfClassifier
from railfuse.methods.pso_rbf.swarm import Swarm
from railfuse.methods.selected import SelectedFeatures
from railfuse.tags import tagged


@tagged("rbf", version=2)
@dataclass(kw_only=True, eq=False, repr=False)
class Rbf(SelectedFeatures):
    """An RBF network with k-means++ centres and least-squares weights: the paper's baseline.

    Parameters
    ----------
    neurons : in the hidden layer.
    class_weights : by the class's name, such as {"shelling": 1.5}.

    The others are `SelectedFeatures`'.
    """

    neurons: int = 15
    class_weights: dict[str, float] = field(default_factory=dict)

    def validate(self) -> None:
        super().validate()
        positive(self, "neurons")

    def check(self, samples: Samples) -> None:
        super().check(samples)
        for name, weight in self.class_weights.items():
            if name.casefold() not in map(str.casefold, samples.classes) or weight <= 0:
                raise NotApplicable(f"cannot weight class {name!r} by {weight}; {suggest(name, samples.classes)}")

    def swarm(self) -> Swarm | None:
        return None

    def classifier(self, features: np.ndarray, codes: np.ndarray, groups: np.ndarray) -> RbfClassifier:
        names = [name.casefold() for name in self.classes_]
        weights = {names.index(name.casefold()): weight for name, weight in self.class_weights.items()}
        return RbfClassifier(self.neurons, self.swarm(), weights, self.seed).fit(features, codes, groups)


@tagged("pso_rbf", version=3)
@dataclass(kw_only=True, eq=False, repr=False)
class PsoRbf(Swarm, Rbf):
    """MI-PSO-RBF, from *Intelligent Classification Method for Rail Defects in Magnetic Flux Leakage Testing Based on
    Feature Selection and Parameter Optimization*: `Rbf`, refined by a particle swarm.

    Parameters
    ----------
    pso : with False there is no swarm, which leaves `Rbf`.

    The others are `Swarm`'s, `Rbf`'s and `SelectedFeatures`'.
    """

    pso: bool = True

    ablations: ClassVar[Mapping[str, str]] = {**Rbf.ablations, "pso": "no_pso", "schedules": "fixed_coefficients"}

    def validate(self) -> None:
        super().validate()
        one_of(self, "inertia", "piecewise", "decay")
        positive(self, "particles", "iterations", "max_speed", "patience")

    def swarm(self) -> Swarm | None:
        return Swarm(**{setting.name: getattr(self, setting.name) for setting in fields(Swarm)}) if self.pso else None

    def classifier(self, features: np.ndarray, codes: np.ndarray, groups: np.ndarray) -> RbfClassifier:
        """The swarm grows sure of the groups that it learns from, so its confidence is set again on others."""
        fit = super().classifier
        network = fit(features, codes, groups)
        group_count = len(np.unique(groups))
        if not self.pso or group_count == len(groups):
            return network
        if splits := self.splits(codes, groups):
            logits = [
                fit(features[train], codes[train], groups[train]).logits(features[test]) for train, test in splits
            ]
            tested = np.concatenate([split.test for split in splits])
            network.outputs_ *= fit_inverse_temperature(np.concatenate(logits), codes[tested], group_count)
        else:
            network.outputs_ *= untested_inverse_temperature(network.logits(features))
        return network

    def details(self) -> Details:
        curves = {"swarm_loss": list(enumerate(self.classifier_.history_))} if self.pso else {}
        return replace(super().details(), curves=curves)
