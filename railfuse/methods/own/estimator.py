"""Any scikit-learn classifier as a method."""

import inspect
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.base import ClassifierMixin, OutlierMixin, RegressorMixin, clone
from sklearn.compose import ColumnTransformer
from sklearn.neighbors import LocalOutlierFactor
from sklearn.pipeline import Pipeline

from railfuse.arguments import default_arguments
from railfuse.data.samples import Samples
from railfuse.errors import NotApplicable, require, suggest
from railfuse.importing import own_code
from railfuse.methods.estimators.temperature import fit_inverse_temperature, untested_inverse_temperature
from railfuse.methods.own.wrapper import Wrapper
from railfuse.methods.scaling import Scale
from railfuse.methods.storage.encoding import NOT_STORED
from railfuse.methods.tabular import FEATURES, USUAL_FEATURES, Tabular
from railfuse.protocols.folds import Split, inner_splits
from railfuse.tags import tagged

RAW = "raw"
INNER_FOLDS = 5


@tagged("estimator")
@dataclass(kw_only=True, eq=False, repr=False)
class Estimator(Wrapper, Tabular):
    """The user's classifier, detector or pipeline, on (samples, features) or on raw (samples, channels, points).

    A `random_state` of None and a keyword `seed` get the trial's seed. A `cv` that is None or a number becomes
    splits that keep groups whole.

    Parameters
    ----------
    make : the classifier, its class, or a function that returns it.
    arguments : keywords of that class or function, or the classifier's own parameters, such as `svc__C`.
    features : a table always gives its columns. Each channel of a signal gives any of `statistics` (9), `spectrum`
        (32 bands), `envelope` (up to 100) and `waveform`; a picture, `statistics` (12) or `backbone`. `raw` stands
        alone. By default it is `raw` for aeon's estimators, and otherwise the first three.
    backbone : a name on huggingface.co, or a folder.
    """

    make: Any = field(default=None, metadata={NOT_STORED: True})
    arguments: dict[str, Any] = field(default_factory=dict, metadata={NOT_STORED: True})
    features: list[str] | str | None = None

    @property
    def tasks(self) -> tuple[str, ...]:  # type: ignore[override]
        _, last = list(_steps(self._made(self.arguments)))[-1]
        return ("detect",) if _is_detector(last) else ("classify",)

    def own_defaults(self) -> dict[str, Any]:
        estimator = self._made({})
        parameters = estimator.get_params() if hasattr(estimator, "get_params") else {}
        return parameters | super().own_defaults()

    def validate(self) -> None:
        known = [RAW, *dict.fromkeys(name for names in FEATURES.values() for name in names)]
        wanted = self._wanted()
        for name in wanted:
            require(name in known, f"method.features cannot be {name!r}; {suggest(name, known)}")
        require(RAW not in wanted or len(wanted) == 1, "method.features=raw stands alone; use waveform beside others")

    def select(self, samples: Samples) -> list[str]:
        wanted = set(self._wanted())
        kinds = {"signal"} if RAW in wanted else {"table", *(kind for kind in FEATURES if wanted & set(FEATURES[kind]))}
        names = [name for name, modality in samples.modalities.items() if modality.kind in kinds]
        if not names:
            raise NotApplicable(f"finds no {' or '.join(self._wanted())} in {samples.contents()}; set method.features=")
        return names

    def check(self, samples: Samples) -> None:
        sizes = {modality.lengths().max() for modality in samples.modalities.values()}
        if RAW in self._wanted() and len(sizes) > 1:
            raise NotApplicable("takes raw signals of one length and rate; keep those with dataset.modalities=[a,b]")

    def uses_backbone(self, samples: Samples) -> bool:
        return "backbone" in self._wanted() and super().uses_backbone(samples)

    def _fit(self, samples: Samples) -> None:
        estimator = self._made(self.arguments)
        self.features_ = self._wanted()
        self.by_name_ = any(isinstance(step, ColumnTransformer) for _, step in _steps(estimator))
        self.estimator_ = self._fitted(samples)
        if not hasattr(self.estimator_, "predict_proba") and hasattr(self.estimator_, "decision_function"):
            self.inverse_temperature_ = self._calibration(samples)

    def _predict_proba(self, samples: Samples) -> np.ndarray:
        inputs = self._inputs(samples)
        if hasattr(self.estimator_, "predict_proba"):
            return self.estimator_.predict_proba(inputs)
        if hasattr(self.estimator_, "decision_function"):
            return softmax(self.inverse_temperature_ * _scores(self.estimator_, inputs), axis=1)
        return np.eye(len(self.classes_))[self.estimator_.predict(inputs)]

    def _fit_healthy(self, samples: Samples) -> None:
        """Features are standardised first, which most detectors assume and few do."""
        self.features_ = self._wanted()
        self.by_name_ = False
        inputs = self._inputs(samples)
        self.scale_ = Scale.of(inputs, 0 if inputs.ndim == 2 else (0, 2))
        estimator = self._seeded(self._made(self.arguments))
        for _, step in _steps(estimator):
            if isinstance(step, LocalOutlierFactor):
                step.set_params(novelty=True)  # or it would judge only its training samples
        self.estimator_ = estimator.fit(self.scale_(inputs))

    def _anomaly(self, samples: Samples) -> np.ndarray:
        """PyOD's scores rise with oddness, and scikit-learn's fall."""
        inputs = self.scale_(self._inputs(samples))
        if hasattr(self.estimator_, "score_samples"):
            return -self.estimator_.score_samples(inputs)
        return self.estimator_.decision_function(inputs)

    def _seeded(self, estimator: Any) -> Any:
        parameters = estimator.get_params() if hasattr(estimator, "get_params") else {}
        seeds = {
            name: self.seed for name, value in parameters.items() if name.endswith("random_state") and value is None
        }
        return estimator.set_params(**seeds) if seeds else estimator

    def _made(self, arguments: dict[str, Any]) -> Any:
        """A new, unfitted classifier."""
        keywords = self.keywords()
        with own_code(f"making {self.origin or self.definition().__qualname__}"):
            is_made = hasattr(self.make, "fit") and not inspect.isclass(self.make)
            # Keywords without a default must be given even to learn the defaults of the rest.
            required = {name: self.arguments[name] for name in self._required() if name in self.arguments}
            given = (
                ({"seed": self.seed} if "seed" in keywords else {})
                | required
                | {name: value for name, value in arguments.items() if name in keywords}
            )
            estimator = clone(self.make if is_made else self.make(**given), safe=False)
        _, last = list(_steps(estimator))[-1]
        is_classifier = _is_detector(last) or (hasattr(type(last), "predict") and not isinstance(last, RegressorMixin))
        require(is_classifier, f"{self.origin or 'the method'} ends in a {type(last).__name__}, which is no classifier")
        parameters = {name: value for name, value in arguments.items() if name not in keywords}
        return estimator.set_params(**parameters) if parameters else estimator

    def _required(self) -> set[str]:
        return set(self.keywords()) - set(default_arguments(self.make) if self.keywords() else ())

    def _wanted(self) -> list[str]:
        if self.features:
            return [self.features] if isinstance(self.features, str) else list(self.features)
        _, first = next(_steps(self._made(self.arguments)))
        is_aeons = any(kind.__module__.startswith("aeon.") for kind in type(first).__mro__)
        return [RAW] if is_aeons else list(USUAL_FEATURES)

    def _fitted(self, samples: Samples) -> Any:
        estimator = self._seeded(self._made(self.arguments))
        parameters = estimator.get_params() if hasattr(estimator, "get_params") else {}
        changes: dict[str, Any] = {}
        for prefix, _ in _steps(estimator):
            if isinstance(folds := parameters.get(f"{prefix}cv", ""), int | None):
                changes[f"{prefix}cv"] = self._splits(samples, folds)
        if changes:
            estimator.set_params(**changes)
        estimator.fit(self._inputs(samples), samples.codes)
        return estimator

    def _splits(self, samples: Samples, folds: int | None) -> list[tuple[np.ndarray, np.ndarray]]:
        splits = inner_splits(samples, folds or INNER_FOLDS, self.seed)
        require(splits, "its cv needs two training groups of every class; add groups, or fix its parameters")
        return [(train, test) for train, test in splits]

    def _calibration(self, samples: Samples) -> float:
        """For a classifier that gives only scores."""
        splits = inner_splits(samples, INNER_FOLDS, self.seed)
        if not splits or not all(self._can_nest(samples, split) for split in splits):
            return untested_inverse_temperature(_scores(self.estimator_, self._inputs(samples)))
        scores = [
            _scores(self._fitted(samples.take(train)), self._inputs(samples.take(test))) for train, test in splits
        ]
        tested = np.concatenate([split.test for split in splits])
        return fit_inverse_temperature(np.concatenate(scores), samples.codes[tested], samples.split_groups.max() + 1)

    def _can_nest(self, samples: Samples, split: Split) -> bool:
        """Whether a classifier that holds groups out for itself still has enough of them."""
        has_cv = any(hasattr(step, "cv") for _, step in _steps(self.estimator_))
        return not has_cv or bool(inner_splits(samples.take(split.train), 2, self.seed))

    def _inputs(self, samples: Samples) -> Any:
        if RAW in self.features_:
            return np.concatenate([self.feature(name, m, "waveform") for name, m in samples.modalities.items()], axis=1)
        names, table = self.table(samples, self.features_)
        return pd.DataFrame(table, columns=names) if self.by_name_ else table


def _steps(estimator: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The estimator, or a pipeline's steps, which all see every training row; each with its parameters' prefix."""
    if isinstance(estimator, Pipeline):
        for name, step in estimator.steps:
            yield from _steps(step, f"{prefix}{name}__")
    else:
        yield prefix, estimator


def _is_detector(estimator: Any) -> bool:
    is_pyods = any(kind.__module__.startswith("pyod.") for kind in type(estimator).__mro__)
    is_marked = is_pyods or isinstance(estimator, OutlierMixin)
    return is_marked or (hasattr(estimator, "score_samples") and not isinstance(estimator, ClassifierMixin))


def _scores(estimator: Any, inputs: Any) -> np.ndarray:
    """(samples, classes)."""
    scores = estimator.decision_function(inputs)
    return np.column_stack([-scores, scores]) / 2 if scores.ndim == 1 else scores
