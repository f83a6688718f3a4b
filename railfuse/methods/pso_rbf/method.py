"""MI-PSO-RBF as a `Method`, and the plain network that it is measured against."""

from dataclasses import dataclass, field, fields, replace

import numpy as np

from railfuse.data.samples import Samples
from railfuse.data.splits import Sides
from railfuse.errors import NotApplicable, suggest
from railfuse.methods.base import Details, one_of, positive
from railfuse.methods.pso_rbf.network import RbfClassifier
from railfuse.methods.pso_rbf.selected import SelectedFeatures
from railfuse.methods.pso_rbf.swarm import Swarm


@dataclass(kw_only=True, eq=False, repr=False)
class Rbf(SelectedFeatures):
    neurons: int = 15
    class_weights: dict[str, float] = field(default_factory=dict)

    def check(self, samples: Samples) -> list[str]:
        positive(self, "neurons")
        for name, weight in self.class_weights.items():
            if name.casefold() not in map(str.casefold, samples.classes) or weight <= 0:
                raise NotApplicable(f"cannot weight class {name!r} by {weight}; {suggest(name, samples.classes)}")
        return super().check(samples)

    def swarm(self) -> Swarm | None:
        return None

    def classifier(self, features: np.ndarray, codes: np.ndarray, splits: list[Sides]) -> RbfClassifier:
        names = [name.casefold() for name in self.classes_]
        weights = {names.index(name.casefold()): weight for name, weight in self.class_weights.items()}
        network = RbfClassifier(self.neurons, self.swarm(), weights, self.seed).fit(features, codes)
        return network.set_params(class_weight=None)  # they have done their work, and JSON has no numeric keys


@dataclass(kw_only=True, eq=False, repr=False)
class PsoRbf(Swarm, Rbf):
    pso: bool = True

    def check(self, samples: Samples) -> list[str]:
        one_of(self, "inertia", "piecewise", "decay")
        positive(self, "particles", "iterations", "max_speed", "patience")
        return super().check(samples)

    def swarm(self) -> Swarm | None:
        return Swarm(**{setting.name: getattr(self, setting.name) for setting in fields(Swarm)}) if self.pso else None

    def details(self) -> Details:
        return replace(
            super().details(), curves={"swarm_loss": list(enumerate(self.classifier_.history_))} if self.pso else {}
        )
