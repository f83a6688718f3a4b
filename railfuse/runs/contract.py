"""`check_method`: the contract that railfuse's own methods are tested against, for the user's too."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from railfuse.data.samples import Samples
from railfuse.errors import NotApplicable
from railfuse.methods.base import Method
from railfuse.methods.detection.alarm import Alarm
from railfuse.methods.model import Model
from railfuse.methods.own import as_method
from railfuse.methods.storage.encoding import NotStorable
from railfuse.protocols import Grouped
from railfuse.runs.fitting import seed_globally
from railfuse.tasks.robustness import spoil

RATE = 400
GROUPS = 24
PER_GROUP = 3
PICTURE_SIDE = 16
# The made-up data has every kind. A method gets the first of these selections that it takes.
SELECTIONS = (["vibration", "image"], ["vibration", "sound"], ["vibration"], ["image"], ["features"])
LEAST_ACCURACY = 0.9
TOLERANCE = 1e-5
KINEMATICS: dict[str, Any] = {"speed_kmh": 36, "rpm": 600, "bpfo": 3.6, "bpfi": 5.4}


def check_method(method: Any, samples: Samples | None = None, learns: bool = True) -> None:
    """Raise AssertionError, with each promise that the method breaks. It fits the method three times.

    Parameters
    ----------
    method : anything that `evaluate` takes as one.
    samples : labelled data to try it on. By default it gets small made-up signals at 400 Hz, pictures or a table.
    learns : whether it must tell apart the two plain classes of that made-up data.
    """
    method = as_method(method)
    must_learn = learns and samples is None
    if samples is None:
        samples = _made_up_for(method)
    train, test = map(samples.take, Grouped(folds=2).sides(samples, seed=0))
    with threadpool_limits(1):
        case = Case(method, train, test)
        broken = [promise for promise, is_kept in PROMISES.items() if not is_kept(case)]
        if must_learn and (case.expected.argmax(axis=1) == test.codes).mean() < LEAST_ACCURACY:
            broken.append("it must learn two classes that differ plainly in pitch, level and brightness")
        broken += case.storing_problems()
    if broken:
        raise AssertionError("\n- ".join(["the method breaks the contract:", *broken]))


@dataclass
class Case:
    """A method fitted once, to compare variations with.

    Parameters
    ----------
    method : not fitted.
    train, test : groups apart.
    """

    method: Method
    train: Samples
    test: Samples

    def __post_init__(self) -> None:
        self.fitted = self.fit(self.train)
        self.expected = self.fitted.predict_proba(self.test)

    def fit(self, train: Samples) -> Method:
        seed_globally(0)
        method = self.method.unfitted(seed=0)
        if "classify" in method.tasks:
            return method.fit(train)
        return Alarm(detector=method.detector_for()).fit(train.take(train.codes == 0))  # the first class is healthy

    def stands_alone(self) -> bool:
        order = np.random.default_rng(0).permutation(len(self.test))
        shuffled = self.fitted.predict_proba(self.test.take(order))
        alone = [self.fitted.predict_proba(self.test.take([row]))[0] for row in order[:PER_GROUP]]
        return _same(shuffled, self.expected[order]) and _same(np.array(alone), self.expected[order[:PER_GROUP]])

    def ignores_names(self) -> bool:
        names = [f"x{row}" for row in range(len(self.test))]
        meta = self.test.meta.assign(sample=names, recording=names, group=names, split_group=names)
        return _same(self.fitted.predict_proba(replace(self.test, meta=meta)), self.expected)

    def forgets_other_fits(self) -> bool:
        self.fit(self.test)
        undisturbed = self.fitted.predict_proba(self.test)
        return _same(undisturbed, self.expected) and _same(self.fit(self.train).predict_proba(self.test), self.expected)

    def survives_a_dead_sensor(self) -> bool:
        try:
            for name in self.fitted.inputs_.sensors:
                with np.errstate(all="ignore"):
                    self.fitted.predict_proba(spoil(self.test, [name], None))
        except FloatingPointError, ValueError:  # the second is scikit-learn's, for a NaN
            return False
        return True

    def storing_problems(self) -> list[str]:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "model.safetensors")
            try:
                trust = Model.of(self.fitted, self.train).save(path)
            except NotStorable as error:
                return [f"it must be storable, but {error}"]
            loaded = Model.load(path, trust).method
        return [] if _same(loaded.predict_proba(self.test), self.expected) else ["it must predict the same once stored"]


PROMISES: dict[str, Callable[[Case], bool]] = {
    "a sample's prediction must not depend on other test samples, their order or their number": Case.stands_alone,
    "a prediction must not depend on the names of samples, recordings or groups": Case.ignores_names,
    "one seed must give one result, whatever else was fitted before or since": Case.forgets_other_fits,
    "a sensor that reads zero must still give probabilities": Case.survives_a_dead_sensor,
}


def _same(one: np.ndarray, other: np.ndarray) -> bool:
    return bool(np.allclose(one, other, atol=TOLERANCE))


def _made_up_for(method: Method) -> Samples:
    samples = _made_up()
    reasons = []
    for names in SELECTIONS:
        try:
            return method.usable(samples.only(names))
        except NotApplicable as error:
            reasons.append(error)
    raise NotApplicable(f"the method takes none of the made-up data (it {reasons[0]}); give check_method your samples")


def _made_up() -> Samples:
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(GROUPS), PER_GROUP)
    codes = groups % 2
    of_class = codes[:, None, None]
    phases = rng.uniform(0, 2 * np.pi, (2, len(codes), 1, 1))
    tones = (1.8 + 2.4 * of_class) * np.sin(2 * np.pi * (50 + 90 * of_class) * np.arange(RATE) / RATE + phases)
    vibration, sound = tones + rng.normal(0, 0.2, tones.shape)
    pictures = 0.15 + 0.5 * of_class[..., None] + rng.uniform(0, 0.2, (len(codes), PICTURE_SIDE, PICTURE_SIDE, 3))
    features = codes[:, None] + rng.normal(0, 0.2, (len(codes), 4))
    arrays = {"vibration": vibration, "sound": sound, "image": pictures, "features": features}
    rates = {"vibration": RATE, "sound": RATE}
    return Samples.from_arrays(arrays, np.array(["bad", "good"])[codes], groups, rates, **KINEMATICS)
