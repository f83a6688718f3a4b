"""The contract that every method keeps."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator

from railfuse.data.samples import Kind, Modality, Samples
from railfuse.errors import NotApplicable, UserError, listing, require


@dataclass
class Details:
    """What a fitted method has to show beyond its scores. The report draws whatever is here."""

    curves: Mapping[str, list[tuple[int, float]]] = field(default_factory=dict)  # name: (step, value)
    bars: Mapping[str, Mapping[str, float]] = field(default_factory=dict)  # title: name: value


@dataclass(kw_only=True, eq=False, repr=False)
class Method(BaseEstimator):
    """Checks its input once, so that a subclass supplies only `_fit` and `_predict_proba`.

    Fields are settings, and learned state ends in an underscore; only those two are saved.
    """

    seed: int = 0
    device: str = "cpu"

    kinds: ClassVar[tuple[Kind, ...]] = ("signal", "image", "table")

    def check(self, samples: Samples) -> list[str]:
        """The modalities that this method would use. Raises before any training if it cannot run."""
        names = [name for name, modality in samples.modalities.items() if modality.kind in self.kinds]
        if not names:
            raise NotApplicable(
                f"needs {' or '.join(self.kinds)} data, but {samples.name} has only {describe(samples)}; "
                "choose another method or dataset"
            )
        return names

    def fit(self, samples: Samples) -> Self:
        samples = self.accept(samples)
        require("label" in samples.meta and len(samples.classes) > 1, "training needs labels of two classes or more")
        self.classes_ = samples.classes
        self._fit(samples)
        return self

    def accept(self, samples: Samples) -> Samples:
        """The modalities to learn from, whose layout is noted so that later input can be held to it."""
        samples = samples.only(self.check(samples))
        self.inputs_ = {name: layout(modality) for name, modality in samples.modalities.items()}
        return samples

    def predict_proba(self, samples: Samples) -> np.ndarray:
        """A row per sample and a column per class in `classes_`. Labels are never looked at."""
        probabilities = np.asarray(self._predict_proba(self.conform(samples)), dtype=float)
        if not np.isfinite(probabilities).all():
            raise FloatingPointError("the model gave probabilities that are not numbers")
        return probabilities / probabilities.sum(axis=1, keepdims=True)

    def predict(self, samples: Samples) -> np.ndarray:
        return np.array(self.classes_)[self.predict_proba(samples).argmax(axis=1)]

    def conform(self, samples: Samples) -> Samples:
        """The modalities seen in training, without labels."""
        for name, expected in self.inputs_.items():
            if name not in samples.modalities:
                raise UserError(f"the model needs {name!r}, but the input has only {describe(samples)}; add it")
            found = layout(samples.modalities[name])
            if (found["kind"], found["rate"], len(found["channels"])) != (
                expected["kind"],
                expected["rate"],
                len(expected["channels"]),
            ):
                raise UserError(f"{name}: the model expects {expected}, got {found}")
        return samples.only(list(self.inputs_)).without_labels()

    def details(self) -> Details:
        return Details()

    def layers(self, samples: Samples) -> dict[str, np.ndarray]:
        """The samples as each named layer represents them, for t-SNE."""
        return {}

    def _fit(self, samples: Samples) -> None:
        raise NotImplementedError

    def _predict_proba(self, samples: Samples) -> np.ndarray:
        raise NotImplementedError


def layout(modality: Modality) -> dict[str, Any]:
    return {"kind": modality.kind, "rate": modality.rate, "channels": list(modality.channels)}


def describe(samples: Samples) -> str:
    return listing(f"{name} ({modality.kind})" for name, modality in samples.modalities.items())


def one_of(method: object, setting: str, *choices: object) -> None:
    value = getattr(method, setting)
    require(value in choices, f"method.{setting} is {value!r}; choose from {listing(choices)}")


def positive(method: object, *settings: str) -> None:
    for setting in settings:
        value = getattr(method, setting)
        require(value is None or value > 0, f"method.{setting} must be above 0, got {value}")
