"""The contract that every method keeps."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self, cast

import numpy as np

from railfuse.arguments import default_arguments, parameters_of, require_settings
from railfuse.data.derived import at_versions
from railfuse.data.pace import Pace
from railfuse.data.samples import Kind, Samples
from railfuse.data.spec import InputSpec
from railfuse.errors import NotApplicable, UserError, listing, require
from railfuse.methods.detection.outputs import Explanation, HeldOutScores
from railfuse.tags import tag_of

PER_TRIAL = ("seed", "device")  # the runner sets these, so they are no settings


@dataclass
class Details:
    """What a fitted method has to show beyond its scores. The report draws whatever is here.

    Parameters
    ----------
    curves : by name, (step, value) points. Those whose names share a first word share a plot.
    bars : by title, a value for each name.
    """

    curves: Mapping[str, list[tuple[int, float]]] = field(default_factory=dict)
    bars: Mapping[str, Mapping[str, float]] = field(default_factory=dict)


@dataclass(kw_only=True, eq=False, repr=False)
class Method:
    """From samples to class probabilities. A subclass supplies `_fit` and `_predict_proba`.

    Its fields are its settings, and what it learns goes into attributes that end in an underscore.

    Parameters
    ----------
    seed : for everything random in a fit.
    device : where torch runs, for a method that `uses_gpu`.

    Attributes
    ----------
    kinds, tasks : the kinds of input and the tasks that it takes.
    ablations : for each boolean field that switches a part off, the name of the method without that part.
    adapts : whether it learns from unlabelled samples of the target too, in `_fit_adapted`.
    takes_speed_out : whether its signals come with speed taken out, as `Pace` does that, where speeds are known.
    classes_ : the columns of `predict_proba`.
    inputs_ : what it was fitted on, to which later input is aligned.
    feature_versions_ : the version of each feature that it was fitted on.
    pace_ : the speed that it brings samples to, if it does.
    """

    seed: int = 0
    device: str = "cpu"

    kinds: ClassVar[tuple[Kind, ...]] = ("signal", "image", "table")
    tasks: ClassVar[tuple[str, ...]] = ("classify",)
    ablations: ClassVar[Mapping[str, str]] = {}
    adapts: ClassVar[bool] = False
    takes_speed_out: ClassVar[bool] = False
    pace_ = cast("Pace | None", None)  # as in a model that was stored without one

    # What a subclass supplies

    def _fit(self, samples: Samples) -> None:
        """Learn from `samples.codes`, which run over `classes_`."""
        raise NotImplementedError(f"{type(self).__name__} needs a _fit(samples)")

    def _fit_adapted(self, samples: Samples, target: Samples) -> None:
        """In place of `_fit`, for a method that `adapts`. The target's samples have no labels, and are never tested."""
        raise NotImplementedError(f"{type(self).__name__} adapts, so it needs a _fit_adapted(samples, target)")

    def _predict_proba(self, samples: Samples) -> np.ndarray:
        """(samples, classes). Each row may depend on its own sample alone."""
        raise NotImplementedError(f"{type(self).__name__} needs a _predict_proba(samples)")

    def _fit_healthy(self, samples: Samples) -> HeldOutScores | None:
        """For the task `detect`: learn what these unlabelled samples are like.

        One that cheaply knows their scores with each group held out returns those, and is then fitted only once.
        """
        raise NotImplementedError(f"{type(self).__name__} detects, so it needs a _fit_healthy(samples)")

    def _anomaly(self, samples: Samples) -> np.ndarray:
        """(samples,), higher for those less like the healthy ones. Each may depend on its own sample alone."""
        raise NotImplementedError(f"{type(self).__name__} detects, so it needs an _anomaly(samples)")

    def _explain(self, samples: Samples) -> list[Explanation]:
        """Where and why each is odd, as far as a detector can say."""
        return [Explanation() for _ in range(len(samples))]

    def detector_for(self) -> Method:
        """What does the detecting for this method."""
        return self

    def finder_for(self) -> Method:
        """What learns from marked stretches for this method."""
        from railfuse.methods.scanning.sliding import Sliding

        return Sliding(classifier=self, seed=self.seed, device=self.device)

    def validate(self) -> None:
        """Raise `UserError` for a setting that makes no sense, whatever the data."""

    def select(self, samples: Samples) -> list[str]:
        """The modalities to use, in order."""
        return [name for name, modality in samples.modalities.items() if modality.kind in self.kinds]

    def check(self, samples: Samples) -> None:
        """Raise `NotApplicable` if the selected modalities cannot be used."""

    def prepare(self, samples: Samples) -> None:
        """Download or import what every trial needs. It runs once, before workers start."""

    def uses_gpu(self, samples: Samples) -> bool:
        return False

    def details(self) -> Details:
        return Details()

    def layers(self, samples: Samples) -> dict[str, np.ndarray]:
        """The samples as each named layer represents them, for t-SNE."""
        return {}

    # Fitting and predicting

    def usable(self, samples: Samples) -> Samples:
        """The modalities that this method would use, without the user's metadata. Raises if it cannot run."""
        self.validate()
        names = self.select(samples)
        if not names:
            raise NotApplicable(
                f"needs {' or '.join(self.kinds)} data, but {samples.name} has only {samples.contents()}; "
                "choose another method or dataset"
            )
        samples = replace(samples.only(names), metadata=None)
        self.check(samples)
        return samples

    def accept(self, samples: Samples) -> Samples:
        """As `usable`, and note the input so that later input can be aligned to it."""
        samples = self.usable(samples)
        self.inputs_ = InputSpec.of(samples)
        self.feature_versions_: dict[str, int] = {}
        if self.takes_speed_out:
            self.pace_ = Pace.of(samples)
        return self.pace_.applied(samples) if self.pace_ else samples

    def fit(self, samples: Samples, target: Samples | None = None) -> Self:
        require("label" in samples.meta, "training needs labels")
        samples = self.accept(samples).with_present_classes()
        require(len(samples.classes) > 1, "training needs labels of two classes or more")
        self.classes_ = samples.classes
        with at_versions(self.feature_versions_):
            if target is None:
                self._fit(samples)
            else:
                self._fit_adapted(samples, self.conform(target))
        return self

    def conform(self, samples: Samples) -> Samples:
        """The modalities seen in training, aligned to them and without labels."""
        samples = self.inputs_.conform(samples).without_labels()
        return self.pace_.applied(samples) if self.pace_ else samples

    def predict_proba(self, samples: Samples) -> np.ndarray:
        """A row per sample and a column per class in `classes_`. Labels are never looked at."""
        with at_versions(self.feature_versions_):
            probabilities = np.asarray(self._predict_proba(self.conform(samples)), dtype=float)
        expected = len(samples), len(self.classes_)
        if probabilities.shape != expected:
            raise UserError(f"_predict_proba gave the shape {probabilities.shape}; give (samples, classes), {expected}")
        totals = probabilities.sum(axis=1, keepdims=True)
        if not np.isfinite(probabilities).all():
            raise FloatingPointError("the model gave probabilities that are not numbers")
        require(probabilities.min() >= 0 and totals.min() > 0, "_predict_proba gave scores; give probabilities")
        return probabilities / totals

    def predict(self, samples: Samples) -> np.ndarray:
        return np.array(self.classes_)[self.predict_proba(samples).argmax(axis=1)]

    def probed(self, samples: Samples) -> np.ndarray:
        """What a stored model records for its probe."""
        return self.predict_proba(samples)

    def parts(self) -> list[Method]:
        """Itself, and every fitted method inside it."""
        return [self]

    # Settings

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """As scikit-learn's `clone` needs it. Its base class is not used, since importing that takes half a second."""
        parameters = parameters_of(type(self))
        return {name: getattr(self, name) for name, one in parameters.items() if one.kind != one.VAR_KEYWORD}

    def set_params(self, **settings: Any) -> Self:
        require_settings(type(self).__name__, settings, self.get_params())
        vars(self).update(settings)
        return self

    def __repr__(self) -> str:
        defaults = default_arguments(type(self))
        changed = {
            name: repr(value) for name, value in self.get_params().items() if repr(value) != repr(defaults.get(name))
        }
        return f"{type(self).__name__}({', '.join(map('='.join, changed.items()))})"

    def definition(self) -> Any:
        """The class or function that says what this method is."""
        return type(self)

    def settings(self) -> dict[str, Any]:
        return {name: value for name, value in self.get_params(deep=False).items() if name not in PER_TRIAL}

    def defaults(self) -> dict[str, Any]:
        return {name: value for name, value in default_arguments(type(self)).items() if name not in PER_TRIAL}

    def switches(self) -> dict[str, str]:
        """The settings that can be ablated, with their ablations' names. The user's own that default to True can."""
        kinds = type(self).__mro__ if tag_of(type(self)) else type(self).__mro__[1:]
        inherited = default_arguments(next(kind for kind in kinds if kind.__module__.startswith("railfuse.")))
        own = [name for name, default in self.defaults().items() if default is True and name not in inherited]
        return {name: f"no_{name}" for name in own} | dict(self.ablations)

    def with_settings(self, settings: Mapping[str, Any]) -> Self:
        return type(self)(**self.get_params(deep=False) | dict(settings))

    def unfitted(self, seed: int, device: str = "cpu") -> Self:
        """A copy with the same settings, for one trial."""
        fresh = type(self)(**copy.deepcopy(self.get_params(deep=False)))
        fresh.seed = seed
        fresh.device = device
        return fresh


def one_of(method: object, setting: str, *choices: object) -> None:
    value = getattr(method, setting)
    require(value in choices, f"method.{setting} is {value!r}; choose from {listing(choices)}")


def positive(method: object, *settings: str) -> None:
    for setting in settings:
        value = getattr(method, setting)
        require(value is None or value > 0, f"method.{setting} must be above 0, got {value}")
